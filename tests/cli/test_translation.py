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
def test_no_form_of_memory_is_a_stranger_to_the_checks(project):
    expected = copy("language", project)
    result = emulate(project, "--sanitize", status=1)  # for its trap
    assert result.stdout == expected
    [finding] = re.findall("memcheck: .*\\n.*", result.stderr)
    assert "__launch_bounds__ allow 64" in finding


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
@pytest.mark.parametrize("architecture", ["80", "120"])
def test_gdb_shows_one_thread_of_a_kernel(project, architecture):
    need("gdb", "nvcc")
    shutil.copytree(CASES / "ptx" / "debugged", project, dirs_exist_ok=True)
    in_loop, in_function = line_with(project, "// in a loop"), line_with(project, "// in a function")
    values = {
        "threadIdx": "{x = 1, y = 0, z = 0}",
        "blockIdx.x": "2",
        "size": "4",
        "in[i]": "3.5",
        "is_odd": "true",
        "v1": "28.5",
        "tile[1][3]": "3",
        "first.position": "{1, 2}",
    }
    commands = [f"break main.cu:{in_loop} if t == 9 && i == 3", "run", *(f"print {name}" for name in values)]
    commands += [f"break main.cu:{in_function}", "continue", "print *visits", "backtrace"]
    script = " ".join(f"-ex '{each}'" for each in commands)
    shown = emulate(project, "--arch", architecture, "--gdb", "--tool-args", f"-batch {script}").stdout
    assert re.findall(r"^\$\d+ = (.*)", shown, re.MULTILINE) == [*values.values(), "3"], shown
    assert re.search(rf"#0 +weigh\w* .*main\.cu:{in_function}\n#1 .* kernel\w* .*main\.cu:", shown)


def test_fuzz_the_translator(tmp_path):
    need("nvcc")
    run("nvcc", "-G", "-ptx", CASES / "ptx" / "debugged" / "main.cu", "-o", tmp_path / "debugged.ptx")
    fuzz("ptx", [CASES / "ptx" / "forms.ptx", tmp_path / "debugged.ptx"], runs=1000)
