"""--sanitize under --emulate. In tests/cases/checks/small, a comment with a case's name marks the lines to report."""

import os
import re
import shutil
import subprocess

import pytest
import random_races
from emulation_support import emulate
from support import CASES, need, run

FAULTS = {
    "memcheck": {
        "past_end": ["block (1,0,0)", "thread (36,0,0) writes 4 bytes", "0 bytes past the end of the 400 bytes"],
        "before_start": ["4 bytes before the 128 bytes from cudaMalloc at main.cu:"],
        "half_inside": ["reads 16 bytes", "at offset 16 of the 24 bytes"],
        "misaligned": ["misaligned access", "cudaErrorMisalignedAddress"],
        "after_free": ["after they were freed"],
        "host_pointer": ["in the host's memory"],
        "null_pointer": ["a null pointer"],
        "in_header": ["thread (8,0,0) atomically updates 4 bytes"],
        "in_own_header": [", called from main.cu:"],
        "past_variable": ["of the variable ten"],
        "past_constant": ["of the variable weights"],
        "past_shared": ["thread (32,0,0)", "0 bytes past the end of the 128 bytes of the shared variable first"],
        "before_shared": ["thread (0,0,0)", "4 bytes before the 128 bytes of the shared variable row"],
        "past_dynamic": ["thread (8,0,0)", "the 32 bytes of dynamic shared memory"],
        "past_local": ["0 bytes past the end of the 32 bytes of a function's local variables"],
        "dead_frame": ["a function that has returned"],
        "past_malloc": ["0 bytes past the end of the 16 bytes from a kernel's malloc"],
        "after_kernel_free": ["a kernel's malloc, after they were freed"],
    },
    "racecheck": {
        "read_after_write": ["of the shared variable row"],
        "write_after_read": ["thread (0,0,0) reads 4 bytes", "thread (40,0,0) writes 4 bytes", "at offset 160"],
        "two_writes": ["of the shared variable winner"],
        "within_warp": ["no __syncthreads() or __syncwarp() comes"],
        "only_syncwarp": ["no __syncthreads() comes"],
        "half_warps": ["thread (16,0,0)"],
        "plain_and_atomic": ["thread (0,0,0) writes", "atomically updates"],
        "byte_in_word": ["thread (33,0,0) reads 1 byte", "at offset 3"],
        "volatile_warp": ["__syncwarp()"],
        "through_pointer": ["of the shared variable slot"],
        "far_apart": ["of the shared variable row"],
        "then_trap": ["of the shared variable row", "it trapped"],
    },
    "initcheck": {
        "never_written": ["thread (0,0,0) reads 4 bytes"],
        "short_memset": ["thread (16,0,0)", "at offset 64 of the 256 bytes"],
        "fresh_counter": ["atomically updates"],
        "copied": ["at offset 0 of the 16 bytes"],
        "one_element": ["at offset 12 of the 16 bytes"],
        "fresh_malloc": ["at offset 4 of the 16 bytes from a kernel's malloc"],
    },
    "synccheck": {
        "split_warp": ["thread (0,0,0) waits", "thread (1,0,0) waits"],
        "split_block": ["thread (32,0,0) waits"],
        "skipped_barrier": ["different barriers"],
        "not_in_mask": ["lane 16 is not in its own mask"],
    },
}


def copy(name, project):
    need("nvcc")
    shutil.copytree(CASES / "checks" / name, project, dirs_exist_ok=True)


def marked_lines(project, case):
    lines = ((path, *line) for path in project.glob("*.cuh") for line in enumerate(path.read_text().split("\n"), 1))
    return {f"{path.name}:{number}" for path, number, text in lines if text.endswith(f"// {case}")}


def check_fault(project, profile, case, phrases):
    result = run(project / "target" / f"{profile}-emulated" / "app", case, cwd=project, status=1)
    assert set(re.findall(r" at (\w+\.cuh:\d+)", result.stderr)) == marked_lines(project, case), result.stderr
    assert f"in {case}(" in result.stderr
    for phrase in phrases:
        assert phrase in result.stderr + result.stdout, result.stderr


@pytest.mark.parametrize(
    "check", [name if name == "racecheck" else pytest.param(name, marks=pytest.mark.slow) for name in FAULTS]
)
def test_a_check_reports_each_fault_and_nothing_else(project, check):
    copy("small", project)
    innocent = emulate(project, f"--sanitize={check}")
    assert innocent.stderr.endswith(f"cubuild: {check} found no errors\n")
    assert set(re.findall(r": (\w+)", innocent.stdout)) == {"cudaSuccess"}
    # Every check includes that of bounds.
    for case, phrases in {**FAULTS["memcheck"], **FAULTS[check]}.items():
        check_fault(project, "profile", case, phrases)
    emulate(project, f"--sanitize={check}", "--", next(iter(FAULTS[check])), status=1)


def reports_in_form(project, seeds, **variables):
    """What racecheck says of each launch, and how many of the kernels are in the vector form."""
    emulate(project, "--emulate-checks=racecheck", command="build", env=variables)
    app = next(project.glob("target/*-emulated/app"))
    launches = [
        (str(kernel), str(shape)) for kernel in range(len(seeds)) for shape in range(len(random_races.BLOCK_SHAPES))
    ]
    reports = {launch: subprocess.run([app, *launch], capture_output=True, text=True).stderr for launch in launches}
    return reports, run("nm", app).stdout.count("_gang\n")


@pytest.mark.slow
def test_random_races_get_the_same_reports_in_both_forms(project):
    need("nvcc")
    first = int(os.environ.get("FUZZ_SEED", "0"))
    seeds = range(first, first + 60)
    (project / "main.cu").write_text(random_races.program(seeds))
    expected, vector_kernels = reports_in_form(project, seeds, CUBUILD_EMULATE_SCALAR="1")
    assert vector_kernels == 0
    assert {"found no errors" in report for report in expected.values()} == {True, False}
    assert reports_in_form(project, seeds) == (expected, len(seeds))


@pytest.mark.slow
def test_without_inlining_a_report_gives_the_users_call(project):
    copy("small", project)
    emulate(project, "--profile", "debug", "--sanitize=racecheck")
    check_fault(project, "debug", "in_header", FAULTS["memcheck"]["in_header"])
    check_fault(project, "debug", "plain_and_atomic", FAULTS["racecheck"]["plain_and_atomic"])


@pytest.mark.slow
def test_cub_thrust_and_cooperative_groups_get_no_reports(project):
    copy("libraries", project)
    for check in ("racecheck", "initcheck"):
        assert emulate(project, f"--sanitize={check}").stdout == (project / "expected.txt").read_text()


@pytest.mark.slow
def test_calls_that_fail_and_kernels_that_outlast_the_program_are_checked(project):
    copy("calls", project)
    lines = enumerate((project / "main.cu").read_text().split("\n"), 1)
    marks = [(number, text.split("; // ")[1]) for number, text in lines if "; // " in text]
    reports = emulate(project, "--sanitize", status=1).stderr.split("cubuild: memcheck")[1:]
    for number, words in marks:
        assert any(re.search(rf" at main.cu:{number}\b", report) and words in report for report in reports), words
    assert reports[-1].startswith(f" found {len(marks)} errors")
    assert "before its kernels, which are cut short" in emulate(project, "--profile", "profile").stderr
