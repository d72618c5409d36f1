"""The local cache, and the faults that may cost time but nothing else."""

import os
import random
import shutil
import signal
import threading
import time
from contextlib import ExitStack

import pytest
from stages import (
    KERNEL,
    build_command,
    c_project,
    commands_run,
    compile_cubin,
    finish,
    hooked_toolkit,
    kernels,
    real_nvcc,
    result_of,
    started,
)
from support import CUBUILD, cubuild, cubuild_json, fuzz, need, run, write

VERBOSE = {"CUBUILD_VERBOSE": 1}


def entries(cache, pattern="*"):
    return sorted(cache.glob(f"cubuild-v*/?/{pattern}"))


def plain_cubin(folder, name="k"):
    run(real_nvcc(), "-cubin", "-arch=sm_80", f"{name}.cu", "-o", "plain.cubin", cwd=folder)
    return (folder / "plain.cubin").read_bytes()


def rebuild(folder, name="k", **env):
    (folder / f"{name}.cubin").unlink(missing_ok=True)
    return compile_cubin(real_nvcc(), folder, name, env={**VERBOSE, **env})


def test_stats_and_clear_touch_only_what_cubuild_made(project, cold_cache):
    foreign = {"notes.txt": "mine", "v1/a": "mine", "cubuild-videos/b": "mine", "0/c.b": "mine"}
    write(cold_cache, foreign)
    assert cubuild_json("cache", "stats")["size"] == 0
    kernels(project)
    rebuild(project)
    assert commands_run(rebuild(project), "cicc") == 0
    stats = cubuild_json("cache", "stats")
    assert stats["files"] == len(entries(cold_cache)) and stats["stages_cached"] >= 2 and stats["stages_ran"] >= 3
    assert "of 10 GB" in cubuild("cache", "stats").stdout

    assert "cleared" in cubuild("cache", "clear").stderr
    assert {str(path.relative_to(cold_cache)) for path in cold_cache.rglob("*") if path.is_file()} == set(foreign)
    assert commands_run(rebuild(project), "cicc") == 1


def test_cache_usage_errors():
    assert "did you mean clear" in cubuild("cache", "claer", status=2).stderr
    assert not cubuild_json("cache", "stats", "clear", status=2)["ok"]
    assert "CUBUILD_CACHE_SIZE" in cubuild("cache", env={"CUBUILD_CACHE_SIZE": "big"}, status=2).stderr


def test_eviction_keeps_what_was_used_last(project, cold_cache):
    kernels(project, 3)
    rebuild(project, "k")
    rebuild(project, "k1")
    rebuild(project, "k")
    # What a killed writer left counts as well, and is older than all else.
    litter = write(entries(cold_cache)[0].parent, {".cubuild-litter": bytes(3 << 20)}) / ".cubuild-litter"
    os.utime(litter, (1, 1))
    next(cold_cache.glob("*/totals")).write_text("damaged")
    rebuild(project, "k2", CUBUILD_CACHE_SIZE="3M")
    assert not litter.exists() and commands_run(rebuild(project, "k"), "cicc") == 0

    write(project, {"k2.cu": KERNEL % 99})
    rebuild(project, "k2", CUBUILD_CACHE_SIZE="40k")
    assert 0 < cubuild_json("cache", "stats")["size"] <= 40 << 10


@pytest.mark.slow
def test_damaged_entries_are_misses_and_get_mended(project, cold_cache):
    kernels(project)
    rebuild(project)
    expected = (project / "k.cubin").read_bytes()
    for pattern in ("*.b", "*"):
        files = entries(cold_cache, pattern)
        contents = [path.read_bytes() for path in files]
        for index, (path, data) in enumerate(zip(files, contents, strict=True)):
            flipped = data[:-5] + bytes(byte ^ 1 for byte in data[-5:-4]) + data[-4:]
            path.write_bytes([flipped, data[:-3], b"", contents[index - 1]][index % 4])
        assert commands_run(rebuild(project), "cicc") == 1
        assert (project / "k.cubin").read_bytes() == expected
        assert commands_run(rebuild(project), "cicc") == 0


def test_messages_are_replayed_and_failures_are_not_kept(project):
    nvcc = hooked_toolkit(project, 'echo >> "$HERE/log"; echo said; echo grumbled >&2; [ -e "$HERE/go" ] || exit 3')
    kernels(project)
    compile_cubin(nvcc, project, status=3)
    (project / "go").touch()
    for _ in range(2):
        result = compile_cubin(nvcc, project)
        assert (result.stdout, result.stderr) == ("said\n", "grumbled\n")
    assert (project / "log").read_text() == "\n\n"


def test_cache_that_cannot_be_made(project):
    kernels(project)
    assert compile_cubin(real_nvcc(), project, env={"CUBUILD_CACHE_DIR": project / "k.cu" / "cache"}).stderr == ""
    assert (project / "k.cubin").read_bytes() == plain_cubin(project)


def test_temporary_folder_that_nvcc_cannot_use(project, tmp_path):
    nvcc = hooked_toolkit(project, 'echo "$TMPDIR" > "$HERE/log"; cat >> "$HERE/log"')
    kernels(project)
    (tmp_path / "a, b").mkdir()
    compile_cubin(nvcc, project, env={"TMPDIR": tmp_path / "a, b"}, input="typed")
    seen = (project / "log").read_text()
    assert seen.startswith("/tmp/cubuild-") and "typed" not in seen


def run_with_mount(mount, *command, **options):
    """Runs a command after a shell line that mounts something, in a namespace of its own."""
    need("unshare", "mount")
    if run("unshare", "-rm", "true", status=None).returncode:
        pytest.skip("mount namespaces are not allowed here")
    return run("unshare", "-rm", "sh", "-c", mount + ' && exec "$@"', "sh", *command, **options)


def with_mount(mount, *argv, nvcc=None, **options):
    return run_with_mount(mount, CUBUILD, nvcc or real_nvcc(), *argv, **options)


CUBIN = ("-cubin", "-arch=sm_80", "k.cu", "-o", "k.cubin")


def test_read_only_cache_still_serves(project, cold_cache):
    kernels(project)
    rebuild(project)
    mount = f"mount --bind {cold_cache} {cold_cache} && mount -o remount,ro,bind {cold_cache}"
    assert commands_run(with_mount(mount, *CUBIN, cwd=project, env=VERBOSE), "cicc") == 0
    write(project, {"k.cu": KERNEL % 7})
    assert with_mount(mount, *CUBIN, cwd=project).stderr == ""
    assert (project / "k.cubin").read_bytes() == plain_cubin(project)


def test_full_disk_under_the_cache(project, cold_cache):
    kernels(project)
    assert with_mount(f"mount -t tmpfs -o size=16k none {cold_cache}", *CUBIN, cwd=project).stderr == ""
    assert (project / "k.cubin").read_bytes() == plain_cubin(project)


@pytest.mark.parametrize("size", ["8k", "1200k"])
def test_full_disk_under_the_temporary_files(project, tmp_path, cold_cache, size):
    kernels(project)
    (tmp_path / "tmp").mkdir()
    mount = f"mount -t tmpfs -o size={size} none {tmp_path}/tmp"
    result = with_mount(mount, *CUBIN, cwd=project, env={"TMPDIR": tmp_path / "tmp"}, status=1)
    assert "space left" in result.stderr and "TMPDIR" in result.stderr
    rebuild(project)
    assert (project / "k.cubin").read_bytes() == plain_cubin(project)


def test_full_disk_under_target(project):
    c_project(project, 1)
    mount = "mkdir target && mount -t tmpfs -o size=8k none target"
    result = run_with_mount(mount, *build_command(), cwd=project, status=1)
    assert "space left" in result.stderr
    run(*build_command(), cwd=project)
    assert result_of(project) == 0


def test_output_cut_short_by_a_disk_that_was_full_for_a_moment(project, tmp_path):
    """ptxas does not notice a full disk. The hook fills it for the first run only."""
    ptxas = real_nvcc().with_name("ptxas")
    fill = 'cat /dev/zero > "$TMPDIR/filler" 2> /dev/null'
    hook = f'[ -e "$HERE/once" ] || {{ touch "$HERE/once"; {fill}; {ptxas} "$@" && rm "$TMPDIR/filler"; exit; }}'
    kernels(project)
    (tmp_path / "tmp").mkdir()
    mount = f"mount -t tmpfs -o size=16m none {tmp_path}/tmp"
    with_mount(mount, *CUBIN, nvcc=hooked_toolkit(project, hook), cwd=project, env={"TMPDIR": tmp_path / "tmp"})
    assert (project / "k.cubin").read_bytes() == plain_cubin(project)


@pytest.mark.slow
def test_kills_at_random_moments(project, cold_cache):
    chance = random.Random(int(os.environ.get("FUZZ_SEED", 1)))
    c_project(project, 6)
    kernel = '__global__ void k(int *x) { *x = %d; }\nextern "C" int f0() { return %d; }\n'
    (project / "f0.c").unlink()
    write(project, {"f0.cu": kernel % (0, 0)})
    began = time.monotonic()
    run(*build_command(), cwd=project)
    longest = (time.monotonic() - began) / 2
    for value in range(1, 7):
        write(project, {"f0.cu": kernel % (value, value), "f1.c": f"int f1(void) {{ return {value}; }}\n"})
        for _ in range(2):
            with started(*build_command(), cwd=project) as process:
                time.sleep(chance.uniform(0, longest))
                process.send_signal(chance.choice([signal.SIGKILL, signal.SIGINT]))
                process.wait()
        run(*build_command(), cwd=project)
        assert result_of(project) == 14 + 2 * value


@pytest.mark.slow
def test_eight_builds_share_a_cache_that_is_evicted_and_cleared(tmp_path, cold_cache):
    folders = [tmp_path / f"app{index}" for index in range(8)]
    for folder in folders:
        c_project(folder, 10)
        (folder / ".git").mkdir()
    run(*build_command(), cwd=folders[0])
    shutil.rmtree(folders[0] / "target")
    done = threading.Event()

    def vandalise():
        while not done.wait(0.2):
            for path in entries(cold_cache)[::7]:
                path.unlink(missing_ok=True)

    vandal = threading.Thread(target=vandalise)
    vandal.start()
    try:
        with ExitStack() as stack:
            env = {"CUBUILD_CACHE_SIZE": "200k"}
            builds = [stack.enter_context(started(*build_command(), cwd=folder, env=env)) for folder in folders]
            finish(builds[0])
            done.set()
            vandal.join()
            cubuild("cache", "clear")
            for build in builds[1:]:
                finish(build)
    finally:
        done.set()
    assert [result_of(folder) for folder in folders] == [45] * 8


@pytest.mark.slow
def test_fuzz_cache_entries(project, cold_cache):
    write(project, {"k.cu": "__global__ void warns() { int unused; }\n"})
    rebuild(project)
    small = [path for path in entries(cold_cache) if path.stat().st_size < 20000]
    fuzz("cache_entry", small)
