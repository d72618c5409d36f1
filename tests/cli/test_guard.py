"""Timeouts, signals, and admission by memory, cores and make's jobserver. A hook in ptxas stands in for a compiler that
hangs, sleeps or is killed on cue."""

import os
import re
import signal
import time
from pathlib import Path

import pytest
from stages import (
    HOG,
    commands_run,
    compile_cubin,
    cubin_command,
    finish,
    hooked_toolkit,
    kernels,
    makefile,
    processes_in,
    read_or_empty,
    real_nvcc,
    stages_now,
    started,
    wait_for,
)
from support import CASES, CUBUILD, RELEASE, cubuild, cubuild_json, fuzz, need, run, write

WAIT_FOR_GO = 'touch "$HERE/started.$$"; until [ -e "$HERE/go" ]; do sleep 0.05; done'
LOG_OVERLAP = 'echo + >> "$HERE/log"; %s; echo - >> "$HERE/log"'
VERBOSE = {"CUBUILD_VERBOSE": 1}


def most_at_once(folder):
    running = most = 0
    for mark in (folder / "log").read_text().split():
        running += 1 if mark == "+" else -1
        most = max(most, running)
    return most


def arrivals(folder):
    return len(list(folder.glob("started.*")))


def test_runaway_is_stopped_and_leaves_nothing(project, tmp_path):
    source = CASES / "runaway" / "inlines.cu"
    env = {"CUBUILD_STAGE_TIMEOUT": "5s", "CUBUILD_REPORT_AFTER": 2}
    result = cubuild(real_nvcc(), "-c", "-arch=sm_80", source, cwd=project, env=env, status=1)
    assert re.search(r"cicc of \S*inlines.cu for sm_80 has run for [\d.]+ s and holds [\d.]+ MB", result.stderr)
    assert re.search(r"cicc of \S*inlines.cu for sm_80 was stopped: .* 5.0 s", result.stderr)
    assert "-Xcicc -O1" in result.stderr and "--stage-timeout" in result.stderr
    assert not processes_in(project) and not list(project.glob("*.o"))
    kept = Path(re.search(r"kept for a bug report: (.*)", result.stderr)[1])
    assert "__sinf" in next(kept.glob("*.ii")).read_text()


@pytest.mark.slow
def test_runaway_in_a_command_that_is_passed_through(project):
    source = CASES / "runaway" / "inlines.cu"
    result = cubuild(real_nvcc(), "--keep", "-ptx", source, cwd=project, env={"CUBUILD_STAGE_TIMEOUT": 5}, status=1)
    assert re.search(r"inlines.cu was stopped: .*\n.* MB, in cicc\n", result.stderr)
    wait_for(lambda: not processes_in(project))


def test_sleeping_stage_is_stopped_and_the_rerun_resumes(project):
    nvcc = hooked_toolkit(project, '[ -e "$HERE/go" ] || sleep 600')
    kernels(project)
    result = compile_cubin(nvcc, project, env={"CUBUILD_STALL_TIMEOUT": 3}, status=1)
    assert "ptxas of k.cu for sm_80 was stopped: it was asleep" in result.stderr
    wait_for(lambda: not processes_in(project))

    (project / "go").touch()
    kept = Path(re.search(r"kept for a bug report: (.*)", result.stderr)[1])
    run(kept / "rerun.sh")
    resumed = compile_cubin(nvcc, project, env=VERBOSE)
    assert (commands_run(resumed, "cicc"), commands_run(resumed, "ptxas")) == (0, 1)
    assert (project / "k.cubin").read_bytes() in [path.read_bytes() for path in kept.iterdir()]


def test_busy_stage_is_not_taken_for_asleep(project):
    nvcc = hooked_toolkit(project, "for i in $(seq 50); do sleep 0.1; done")
    kernels(project)
    assert compile_cubin(nvcc, project, env={"CUBUILD_STALL_TIMEOUT": 3}).stderr == ""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_signal_ends_children_and_grandchildren(project, tmp_path, number):
    nvcc = hooked_toolkit(project, 'trap "" INT TERM HUP; sleep 600 & touch "$HERE/started.1"; wait')
    kernels(project)
    scratch = tmp_path / "tmp"
    scratch.mkdir()
    with started(CUBUILD, *cubin_command(nvcc), cwd=project, env={"TMPDIR": scratch}) as process:
        wait_for(lambda: arrivals(project))
        assert list(scratch.rglob("*.ptx"))
        process.send_signal(number)
        finish(process, -number)
    wait_for(lambda: not processes_in(project), 20)
    assert not stages_now() and not (project / "k.cubin").exists()
    if number == signal.SIGKILL:
        compile_cubin(real_nvcc(), project, env={"TMPDIR": scratch})
    assert not list(scratch.rglob("*.ptx"))


def test_suspended_build_pauses_its_stages_and_holds_nobody_up(project, tmp_path):
    nvcc = hooked_toolkit(project, WAIT_FOR_GO)
    kernels(project, 2)
    tight = {"CUBUILD_MEMORY_BUDGET": "1M"}
    with started(CUBUILD, *cubin_command(nvcc), cwd=project, env=tight) as process:
        wait_for(lambda: arrivals(project))
        [stage] = wait_for(lambda: [each["pid"] for each in stages_now() if each["stage"] == "ptxas" and each["pid"]])
        process.send_signal(signal.SIGTSTP)
        wait_for(lambda: ") T " in read_or_empty(f"/proc/{stage}/stat"))
        compile_cubin(real_nvcc(), project, "k1", env=tight)
        assert len(stages_now("suspended")) == 1
        (project / "go").touch()
        process.send_signal(signal.SIGCONT)
        finish(process)


def test_status_shows_running_and_waiting_stages(project):
    assert "no stage is running" in cubuild("status").stdout
    nvcc = hooked_toolkit(project, WAIT_FOR_GO)
    kernels(project, 2)
    tight = {"CUBUILD_MEMORY_BUDGET": "1M"}
    with started(CUBUILD, *cubin_command(nvcc), cwd=project, env=tight) as first:
        wait_for(lambda: arrivals(project))
        with started(CUBUILD, *cubin_command(nvcc, "k1"), cwd=project, env=tight) as second:
            assert wait_for(lambda: stages_now("waits for memory"))[0]["cubuild_pid"] == second.pid
            [stage] = wait_for(lambda: [stage for stage in stages_now() if stage["memory"]])
            assert (stage["file"], stage["stage"], stage["arch"]) == (str(project / "k.cu"), "ptxas", "sm_80")
            assert re.search(
                r"running +[\d.]+ s +[\d.]+ MB +\d+ +ptxas +sm_80 +k.cu", cubuild("status", cwd=project).stdout
            )
            first.kill()
            (project / "go").touch()
            finish(second)


def test_stage_killed_for_memory_is_retried_alone(project):
    once = 'case "$*" in *k.ptx*) [ -e "$HERE/killed" ] || { %s; touch "$HERE/killed"; kill -9 $$; };; *) %s;; esac'
    until_other = 'until [ -e "$HERE/log" ]; do sleep 0.05; done'
    nvcc = hooked_toolkit(project, once % (until_other, LOG_OVERLAP % WAIT_FOR_GO) + "\n" + LOG_OVERLAP % "true")
    kernels(project, 2)
    env = {"CUBUILD_JOBS": 2}
    with (
        started(CUBUILD, *cubin_command(nvcc), cwd=project, env=env) as victim,
        started(CUBUILD, *cubin_command(nvcc, "k1"), cwd=project, env=env) as other,
    ):
        wait_for(lambda: (project / "killed").exists() and stages_now("waits for memory"))
        (project / "go").touch()
        assert "trying it again alone" in finish(victim)
        finish(other)
    assert most_at_once(project) == 1


@pytest.mark.parametrize(("name", "runs", "words"), [("KILL", 2, "lack of memory"), ("SEGV", 1, "Segmentation fault")])
def test_death_by_signal_is_explained_and_never_cached(project, name, runs, words):
    nvcc = hooked_toolkit(project, f'[ -e "$HERE/go" ] || {{ echo >> "$HERE/log"; ulimit -c 0; kill -{name} $$; }}')
    kernels(project)
    result = compile_cubin(nvcc, project, status=128 + getattr(signal, f"SIG{name}"))
    assert "ptxas of k.cu for sm_80" in result.stderr and words in result.stderr
    assert (project / "log").read_text().count("\n") == runs
    (project / "go").touch()
    compile_cubin(nvcc, project)


def memory_of_hogs(folder):
    pages = 0
    for process in processes_in(folder):
        if "held" in read_or_empty(f"/proc/{process}/cmdline"):
            pages += int((read_or_empty(f"/proc/{process}/statm") or "0 0").split()[1])
    return pages * os.sysconf("SC_PAGESIZE") >> 20


def peak_of_make(folder, env=None):
    peak = 0
    with started("make", "-sBj8", cwd=folder, env=env) as make:
        while make.poll() is None:
            peak = max(peak, memory_of_hogs(folder))
            time.sleep(0.05)
        finish(make)
    return peak


@pytest.mark.slow
def test_eight_hungry_files_stay_within_a_budget_that_nvcc_exceeds(project, cold_cache):
    need("make")
    nvcc = hooked_toolkit(project, f'[ -n "$CUBUILD_IN_STAGE" ] || {{ {wait_for_stages(8)}; }}\n{HOG} 250 1')
    names = kernels(project, 8)
    makefile(project, nvcc, names, prefix="")
    assert peak_of_make(project) > 800
    expected = [(project / f"{name}.cubin").read_bytes() for name in names]

    # With + every make offers its jobserver, so that memory holds the stages back, and not the count of cores.
    # The launchers count against the budget too, and under ASan they grow while they wait.
    makefile(project, nvcc, names, prefix=f"+{RELEASE} ")
    assert peak_of_make(project, {"CUBUILD_MEMORY_BUDGET": "800M"}) <= 800
    assert [(project / f"{name}.cubin").read_bytes() for name in names] == expected

    # The peaks are remembered now, so no stage has to make room.
    with open(nvcc.with_name("ptxas"), "a") as script:
        script.write("# another version\n")
    again = run("make", "-sBj8", cwd=project, env={"CUBUILD_MEMORY_BUDGET": "800M", **VERBOSE})
    assert commands_run(again, "ptxas") == 8


@pytest.fixture
def memory_group():
    """A real control group with a limit of 700 MB, under this process's own."""
    own = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    parent = f"/sys/fs/cgroup/memory{own['memory']}" if "memory" in own else f"/sys/fs/cgroup{own.get('', '')}"
    group = Path(parent) / f"cubuild-test-{os.getpid()}"
    try:
        group.mkdir()
        with open(group / ("memory.limit_in_bytes" if "memory" in own else "memory.max"), "r+") as limit:
            limit.write(str(700 << 20))
    except OSError:
        if group.exists():
            group.rmdir()
        pytest.skip("this user cannot make a control group with a memory limit")
    yield group
    wait_for(lambda: not (group / "cgroup.procs").read_text())
    group.rmdir()


@pytest.mark.slow
def test_control_group_limit_is_respected(project, memory_group):
    need("make")
    inside = ["sh", "-c", f'echo $$ > {memory_group}/cgroup.procs && exec "$@"', "sh"]
    assert "of 700 MB" in run(*inside, CUBUILD, "status").stdout
    makefile(project, hooked_toolkit(project, f"{HOG} 250 1"), kernels(project, 4), prefix=f"+{CUBUILD} ")
    assert run(*inside, "make", "-sj64", cwd=project).stderr == ""


def test_cores_are_shared_between_processes(project):
    need("make", "taskset")
    makefile(project, hooked_toolkit(project, LOG_OVERLAP % "sleep 0.5"), kernels(project, 3))
    run("taskset", "-c", min(os.sched_getaffinity(0)), "make", "-j", cwd=project)
    assert most_at_once(project) == 1


def three_architectures(nvcc):
    return [CUBUILD, nvcc, "-fatbin", "-arch=compute_70", "-code=sm_70,sm_75,sm_80", "k.cu", "-o", "k.fatbin"]


def wait_for_stages(count):
    return f'touch "$HERE/started.$$"; until [ $(ls "$HERE" | grep -c ^started) -ge {count} ]; do sleep 0.1; done'


@pytest.mark.parametrize("slots", [2, 3])
def test_jobserver_of_a_real_make_sets_the_limit(project, slots):
    need("make")
    kernels(project)
    nvcc = hooked_toolkit(project, LOG_OVERLAP % f"{wait_for_stages(slots)}; sleep 0.5")
    command = " ".join(map(str, three_architectures(nvcc)))
    write(project, {"Makefile": f"all:\n\t+{command}\n"})
    assert run("make", f"-j{slots}", cwd=project, env={"CUBUILD_STAGE_TIMEOUT": 60}).stderr == ""
    assert most_at_once(project) == slots


@pytest.mark.parametrize("interruption", [0, signal.SIGINT, signal.SIGPIPE])
def test_fifo_jobserver_gets_its_own_tokens_back(project, interruption):
    """The fifo form is make 4.4's and Ninja's. The test plays the server."""
    kernels(project)
    nvcc = hooked_toolkit(project, LOG_OVERLAP % WAIT_FOR_GO)
    os.mkfifo(project / "job slots")
    fifo = os.open(project / "job slots", os.O_RDWR | os.O_NONBLOCK)
    os.write(fifo, b"x")
    flags = f" -j2 --jobserver-auth=3,4 --jobserver-auth=fifo:{project}/job\\ slots -- A=--jobserver-auth=5,6"
    with started(*three_architectures(nvcc), cwd=project, env={"MAKEFLAGS": flags}) as process:
        wait_for(lambda: arrivals(project) == 2)
        if interruption:
            process.send_signal(interruption)
        else:
            (project / "go").touch()
        finish(process, -interruption)
    assert os.read(fifo, 10) == b"x" and most_at_once(project) == 2
    os.close(fifo)


@pytest.mark.parametrize("address", ["3,4", "-2,-2", "0,1", "fifo:/missing", "fifo:k.cu", "nonsense"])
def test_unusable_jobserver_is_ignored(project, address):
    kernels(project)
    nvcc = hooked_toolkit(project, "true")
    before = (project / "k.cu").read_text()
    assert compile_cubin(nvcc, project, env={"MAKEFLAGS": f"-j4 --jobserver-auth={address}"}).stderr == ""
    assert (project / "k.cu").read_text() == before


@pytest.mark.slow
def test_parent_that_blocks_and_ignores_the_end_of_children(project):
    def mask():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])

    kernels(project)
    compile_cubin(hooked_toolkit(project, "true"), project, preexec_fn=mask)
    assert (project / "k.cubin").exists()
    assert cubuild_json("doctor", preexec_fn=mask)["ok"]


def test_damaged_ledger_holds_nobody_up(project):
    kernels(project)
    cubuild("status")
    [ledger] = Path(os.environ["XDG_RUNTIME_DIR"]).glob("cubuild-*/ledger-*")
    ledger.write_bytes((b"\3\0\0\0" + b"\xff" * 60 + b"\1\0\0\0" * 48) * 50)
    assert cubuild_json("status")["stages"] == []
    compile_cubin(hooked_toolkit(project, "true"), project)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("CUBUILD_STAGE_TIMEOUT", "soon"),
        ("CUBUILD_STAGE_TIMEOUT", "-5"),
        ("CUBUILD_MEMORY_BUDGET", "8 gallons"),
        ("CUBUILD_CACHE_SIZE", "1e99"),
        ("CUBUILD_JOBS", "many"),
        ("CUBUILD_REMOTE", "pbs"),
        ("CUBUILD_REMOTE_CACHE", "ftp://127.0.0.1/x"),
    ],
)
def test_bad_setting_is_named(project, name, value):
    kernels(project)
    assert name in compile_cubin(real_nvcc(), project, env={name: value}, status=2).stderr


def test_settings_as_people_type_them(project):
    kernels(project)
    env = {"CUBUILD_STAGE_TIMEOUT": " 1.5 Hours\r", "CUBUILD_MEMORY_BUDGET": "8 GiB", "CUBUILD_STALL_TIMEOUT": 0}
    compile_cubin(real_nvcc(), project, env=env)


def test_fuzz_texts_that_the_engine_reads(tmp_path):
    answer = f"cubuild-node-1\t3\tnode1\t1200\t4096\t7\t0\t{'0' * 64}\tsaid\\n\ta \\303 b\\\\\n"
    samples = [
        answer * 2,
        "s -j4 --jobserver-auth=90,91 -- A=b\\ c",
        "1.5 GiB",
        "90 min",
        "https://u:p@127.0.0.1:1/x?q",
    ]
    fuzz("engine_text", list(write(tmp_path, {str(index): text for index, text in enumerate(samples)}).iterdir()))
