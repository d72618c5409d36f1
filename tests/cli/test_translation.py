"""The forms of PTX that the emulator translates, apart from single instructions, and debugging the result."""

import re
import shutil

import pytest
from emulation_support import emulate
from support import CASES, fuzz, need, run, toolkit


def copy(name, project):
    need("nvcc")
    shutil.copytree(CASES / "ptx" / name, project, dirs_exist_ok=True)
    return (project / "expected.txt").read_text()


def line_with(project, text):
    return next(n for n, line in enumerate((project / "main.cu").read_text().split("\n"), 1) if text in line)


def test_variables_calls_and_inline_assembly(project):
    expected = copy("language", project)
    assert emulate(project).stdout == expected
    refused = run(project / "target" / "release-emulated" / "app", "unsupported", status=1).stderr
    assert re.search(rf"mov\.u32 of %pm0 at \S*main\.cu:{line_with(project, '// unsupported')}\b", refused)


@pytest.mark.slow
@pytest.mark.parametrize("release", ["12.0", "13.5"])
def test_the_ptx_of_other_releases(project, release):
    expected = copy("language", project)
    assert emulate(project, "--cuda", toolkit(release), "--profile", "debug").stdout == expected


@pytest.mark.slow
@pytest.mark.parametrize("options", [(), ("--profile", "debug", "--sanitize")])
def test_separate_compilation(project, options):
    expected = copy("linked", project)
    assert emulate(project, *options).stdout == expected


@pytest.mark.slow
def test_gdb_stops_in_one_thread_of_a_kernel(project):
    need("gdb")
    copy("language", project)
    line = line_with(project, "return slots[")
    commands = [f"break main.cu:{line} if threadIdx.x == 1", "run", "print threadIdx", "print blockDim.x", "backtrace"]
    shown = emulate(project, "--gdb", "--tool-args", "-batch " + " ".join(f"-ex '{each}'" for each in commands)).stdout
    assert "$1 = {x = 1, y = 0, z = 0}\n$2 = 4\n" in shown
    assert re.search(rf"#0 +exchange\w* .*main\.cu:{line}\n#1 .* calls\w* .*main\.cu:", shown)


def test_fuzz_the_translator():
    fuzz("ptx", [CASES / "ptx" / "forms.ptx"], runs=1000)
