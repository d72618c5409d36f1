"""`cubuild nvcc` and `cubuild wrap`, against plain nvcc and inside real builds."""

import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import CUBUILD, cubuild, need, run, toolkit, write

NVCC = shutil.which("nvcc")
VERBOSE = {"CUBUILD_VERBOSE": "1"}
KERNEL = """
#include "scale.h"
__global__ void kernel(int *out) { *out = SCALE; }
int launch() { kernel<<<1, 1>>>(nullptr); return SCALE; }
"""
PROJECT = {
    "kernel.cu": KERNEL,
    "scale.h": "#define SCALE 3\n",
    "main.cpp": '#include <cstdio>\nint launch();\nint main() { std::printf("%d\\n", launch()); }\n',
}
CMAKE_LANGUAGE = "cmake_minimum_required(VERSION 3.18)\nproject(app CXX CUDA)\nadd_executable(app main.cpp kernel.cu)\n"
FIND_CUDA = """
cmake_minimum_required(VERSION 3.10)
project(app CXX)
find_package(CUDA REQUIRED)
set(CUDA_NVCC_FLAGS -arch=sm_30)
cuda_add_executable(app main.cpp kernel.cu)
"""


def code_of(path):
    """The host's and the device's code, without the names that nvcc draws from its process id."""
    if path.suffix != ".o":
        return path.read_bytes()
    host = run("objdump", "-d", "--no-show-raw-insn", path.name, cwd=path.parent).stdout
    sections = [run("readelf", "-x", name, path).stdout for name in (".nv_fatbin", "__nv_relfatbin")]
    return re.sub(r"tmpxft_\w+", "", host), sections


def outcome(folder, command, words, env=None):
    """All that a command printed and wrote. The files are then removed."""
    before = set(folder.rglob("*"))
    result = run(*command, *words, cwd=folder, env=env, status=None)
    made = {path: code_of(path) for path in sorted(set(folder.rglob("*")) - before)}
    for path in made:
        path.unlink()
    return result.returncode, result.stdout, re.sub(r"Compile time = .*", "", result.stderr), made


def assert_same_as_nvcc(folder, words, env=None, nvcc=NVCC):
    expected = outcome(folder, [nvcc], words, env)
    assert outcome(folder, [CUBUILD, nvcc], words, env) == expected
    assert outcome(folder, [CUBUILD, nvcc], words, env) == expected
    return expected


def stages_run(folder, words, env=None):
    messages = outcome(folder, [CUBUILD, "nvcc"], words, {**VERBOSE, **(env or {})})[2]
    assert "passed through" not in messages
    return set(re.findall(r"\b(cicc|ptxas|cudafe\+\+) -", messages))


def architectures(program):
    return set(re.findall(r"sm_\d+", run(toolkit("13.2") / "bin" / "cuobjdump", "-lelf", program).stdout))


@pytest.fixture
def app(tmp_path):
    return write(tmp_path / "app", PROJECT)


def test_code_depfile_and_messages_are_nvccs_on_a_miss_and_on_a_hit(app):
    write(app, {"kernel.cu": KERNEL + "__global__ void careless() { int unused; }\n", "out/.keep": ""})
    words = "-c kernel.cu -o out/k.o -MD -MP -MT target -MF out/k.dep -arch=sm_80 -Xptxas -v -O2".split()
    status, _, messages, made = assert_same_as_nvcc(app, words)
    assert status == 0 and "unused" in messages and "registers" in messages and len(made) == 2
    assert stages_run(app, words) == set()
    write(app, {"scale.h": "#define SCALE 4\n"})
    assert "cicc" in stages_run(app, words)


@pytest.mark.parametrize(
    "words",
    [
        "--ptx kernel.cu --generate-nonsystem-dependencies-with-compile",
        pytest.param("-cubin kernel.cu -arch=sm_90a --output-file=x.cubin -MD", marks=pytest.mark.slow),
        pytest.param("-fatbin kernel.cu -odir .", marks=pytest.mark.slow),
        pytest.param("-dc -c kernel.cu -Xcompiler -fPIC", marks=pytest.mark.slow),
        "-c main.cpp -MMD",
    ],
)
def test_other_products_are_nvccs(app, words):
    assert assert_same_as_nvcc(app, words.split())[0] == 0


@pytest.mark.parametrize(
    "words",
    [
        "-c none.cu",
        "-c kernel.cu -fPIC",
        "-c kernel.cu -arch=sm_20",
        "-c kernel.cu -o",
        "-c kernel.cu -MF a.d",
        "-c -dc -dw kernel.cu",
        "-c kernel.cu -optf none.rsp",
        "-c kernel.cu -include none.h",
        "-c kernel.cu -Dkernel=1",
        "-c main.cpp -o none/main.o",
    ],
)
def test_failures_are_nvccs(app, words):
    expected = outcome(app, [NVCC], words.split())
    assert expected[0] != 0
    assert outcome(app, [CUBUILD, "nvcc"], words.split()) == expected


@pytest.mark.parametrize("words", ["--version", "-MM kernel.cu", "-E main.cpp -o main.ii"])
def test_what_compiles_nothing_is_passed_on(app, words):
    assert outcome(app, [CUBUILD, "nvcc"], words.split()) == outcome(app, [NVCC], words.split())


def test_side_outputs_are_passed_through_and_verbose_says_so(app):
    result = cubuild("nvcc", "-ptx", "kernel.cu", "--keep", cwd=app, env=VERBOSE)
    assert "kernel.cu: passed through to nvcc: -keep writes or prints more" in result.stderr
    assert list(app.glob("kernel*.ii"))


def test_a_passed_through_compile_is_guarded(app):
    write(app, {"slow/g++": "#!/bin/sh\nsleep 60\n"})
    (app / "slow" / "g++").chmod(0o755)
    env = {"CUBUILD_STAGE_TIMEOUT": "0.3"}
    result = cubuild("nvcc", "-ccbin", "slow/g++", "kernel.cu", "main.cpp", cwd=app, env=env, status=1, timeout=50)
    assert "kernel.cu" in result.stderr and "stage timeout" in result.stderr and "-Xcicc -O1" in result.stderr


@pytest.mark.slow
def test_nvccs_variables_count_once_and_options_files_by_their_contents(app):
    write(app, {"a.cu": "__global__ void kernel(int *out) { *out = A + B + C; }\n", "my dir/x.h": ""})
    words = ["-ptx", "a.cu", "--options-file", "a.rsp"]
    for value in (100, 200):
        write(app, {"a.rsp": f'-I"my dir" -include x.h\r\n-DC={value}\r\n'})
        # nvcc warns when it meets -maxrregcount with two values, once for each time that it does.
        env = {"NVCC_PREPEND_FLAGS": "-DA=1 -maxrregcount=32", "NVCC_APPEND_FLAGS": "-DB=20  -maxrregcount=64"}
        _, _, messages, made = assert_same_as_nvcc(app, words, env)
        assert messages.count("redefinition") == 1 and str(value + 21).encode() in made[app / "a.ptx"]
    assert stages_run(app, words, env) == set()


def test_an_options_file_with_nvccs_second_level_of_quotes_keeps_its_meaning(app):
    write(app, {"a.cu": "__global__ void kernel(int *out) { *out = A; }\n", "a.rsp": r"-DA=\"5\""})
    assert assert_same_as_nvcc(app, ["-ptx", "a.cu", "-optf", "a.rsp"])[0] == 0


def test_a_link_named_nvcc_finds_the_next_on_path(app, tmp_path):
    (tmp_path / "nvcc").symlink_to(CUBUILD)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    assert run("nvcc", "--help", env=env).stdout == run(NVCC, "--help").stdout
    assert "CMAKE_CUDA_COMPILER_LAUNCHER" in cubuild("nvcc", "--help").stdout


def test_a_script_named_nvcc_that_calls_the_launcher_does_not_loop(tmp_path):
    write(tmp_path, {"nvcc": f'#!/bin/sh\nexec "{CUBUILD}" nvcc "$@"\n'})
    (tmp_path / "nvcc").chmod(0o755)
    assert "release" in run("nvcc", "-V", env={"PATH": f"{tmp_path}:{os.environ['PATH']}"}, timeout=50).stdout


def test_another_compiler_is_run_as_it_is(app):
    cubuild(shutil.which("g++"), "-fPIC", "-c", "main.cpp", cwd=app)
    assert (app / "main.o").exists()


@pytest.mark.slow
def test_an_older_toolkit(app):
    nvcc = toolkit("12.6") / "bin" / "nvcc"
    assert assert_same_as_nvcc(app, ["-c", "kernel.cu", "-MMD"], nvcc=nvcc)[0] == 0


@pytest.mark.slow
@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_as_cmakes_launcher(app, generator):
    need("cmake", "ninja", "make")
    write(app, {"CMakeLists.txt": CMAKE_LANGUAGE + "target_include_directories(app PRIVATE .)\n"})
    settings = [f"-DCMAKE_CUDA_COMPILER_LAUNCHER={CUBUILD}", "-DCMAKE_CUDA_ARCHITECTURES=80"]
    run("cmake", "-G", generator, "-B", "build", *settings, cwd=app)

    def build(*more):
        result = run("cmake", "--build", "build", *more, cwd=app, env=VERBOSE)
        assert "passed through" not in result.stdout + result.stderr
        return result.stdout + result.stderr

    assert "cicc" in build()
    assert "kernel.cu" not in build()
    rebuilt = build("--clean-first")
    assert "kernel.cu" in rebuilt and "cicc" not in rebuilt
    write(app, {"scale.h": "#define SCALE 5\n"})
    build()
    assert run(app / "build" / "app").stdout == "5\n"


@pytest.mark.slow
def test_wrap_revives_a_makefile_and_sums_up(app, cold_cache):
    need("make")
    makefile = """
CUDA_PATH ?= /usr/local/cuda-7.5
FLAGS = -gencode arch=compute_20,code=sm_20 -arch sm_30
app: kernel.o main.cpp
\tnvcc $(FLAGS) $^ -o $@
kernel.o: kernel.cu
\t$(CUDA_PATH)/bin/nvcc $(FLAGS) -c $<
"""
    write(app, {"Makefile": makefile})
    result = cubuild("wrap", "--arch", "90", "--", "make", "-j2", cwd=app, env={"CUDA_PATH": None})
    assert re.search(r"2 nvcc calls, 0 full hits; \d+ stages ran, 0 cached; peak memory \d+ MB", result.stderr)
    assert re.search(r"slowest files:\n(.*\n)?.* MB  kernel\.cu\n", result.stderr)
    assert architectures(app / "app") == {"sm_90"}
    assert run(app / "app").stdout == "3\n"
    again = cubuild("wrap", "--arch", "90", "--", "make", "-B", "kernel.o", cwd=app, env={"CUDA_PATH": None})
    assert "1 nvcc call, 1 full hit; 0 stages ran" in again.stderr


def test_wrap_warns_when_it_saw_no_nvcc_and_passes_on_the_status():
    result = cubuild(
        "wrap", "--", "sh", "-c", 'nvcc --version >&2; read line; echo "$line"; exit 7', input="$text\n", status=7
    )
    assert result.stdout == "$text\n" and "no nvcc call" in result.stderr
    assert "cannot run no-such-build" in cubuild("wrap", "--", "no-such-build", status=127).stderr
    assert "cubuild wrap -- make" in cubuild("wrap", "make", status=2).stderr
    assert "sm_20" in cubuild("wrap", "--arch", "20", "--", "true", status=1).stderr


def test_wrap_catches_nvcc_as_the_command_itself(app):
    assert "1 nvcc call" in cubuild("wrap", "--", "nvcc", "-ptx", "kernel.cu", cwd=app).stderr


def test_wrap_explains_a_failure_from_the_middle_of_a_long_log(app):
    script = "seq 50000; nvcc -arch=sm_20 -c kernel.cu; seq 50000; exit 2"
    result = cubuild("wrap", "--", "sh", "-c", script, cwd=app, status=2)
    assert "cause: " in result.stderr and "--arch" in result.stderr and result.stdout.count("\n") == 100000
    assert "cause: " not in cubuild("wrap", "--", "sh", "-c", script.replace("exit 2", ""), cwd=app).stderr


def test_wrap_hands_a_signal_to_its_build(tmp_path):
    script = "trap 'kill $!; exit 9' TERM; sleep 60 & echo > ready; wait"
    with subprocess.Popen([CUBUILD, "wrap", "--", "sh", "-c", script], cwd=tmp_path, stderr=subprocess.DEVNULL) as wrap:
        while not (tmp_path / "ready").exists() and wrap.poll() is None:
            time.sleep(0.05)
        wrap.send_signal(signal.SIGTERM)
        assert wrap.wait(timeout=50) == 9


def test_wrap_switches_toolkit_and_host_compiler(app):
    need("g++-11")
    write(app, {"a.cpp": "version __CUDACC_VER_MAJOR__ __CUDACC_VER_MINOR__ __GNUC__\n"})
    options = ["--cuda", toolkit("12.6"), "--host-compiler", "g++-11"]
    result = cubuild("wrap", *options, "--", "sh", "-c", '"$CUDA_HOME/bin/nvcc" -ccbin g++-4.9 -E a.cpp', cwd=app)
    assert "version 12 6 11" in result.stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("lists", "generator"), [(CMAKE_LANGUAGE, "Ninja"), (FIND_CUDA, "Unix Makefiles")], ids=["language", "FindCUDA"]
)
def test_wrap_runs_cmake_and_the_folder_works_without_it(app, lists, generator):
    need("cmake", "ninja", "make")
    write(app, {"CMakeLists.txt": lists})
    script = f'cmake -G "{generator}" -B build -DCMAKE_CUDA_ARCHITECTURES=30 && cmake --build build'
    result = cubuild("wrap", "--arch", "80", "--", "sh", "-c", script, cwd=app)
    assert "no nvcc call" not in result.stderr
    assert architectures(app / "build" / "app") == {"sm_80"}

    write(app, {"scale.h": "#define SCALE 6\n", "CMakeLists.txt": lists.replace("sm_30", "sm_80")})
    run("cmake", "-B", "build", "-DCMAKE_CUDA_ARCHITECTURES=80", cwd=app)
    result = run("cmake", "--build", "build", cwd=app, env=VERBOSE)
    assert "cicc" in result.stdout + result.stderr
    assert run(app / "build" / "app").stdout == "6\n"


def test_wrap_does_not_warn_about_a_findcuda_configure_step(app):
    need("cmake", "make")
    write(app, {"CMakeLists.txt": FIND_CUDA})
    result = cubuild("wrap", "--", "cmake", "-B", "build", cwd=app)
    assert "no nvcc call" not in result.stderr and "the build will go through it" in result.stderr


def test_wrap_runs_a_setup_script(app):
    setup = """
import os, subprocess
subprocess.check_call([os.path.join(os.environ["CUDA_HOME"], "bin", "nvcc"), "-ptx", "kernel.cu"])
assert os.path.exists(os.path.join(os.environ["CUDA_HOME"], "include", "cuda_runtime.h"))
"""
    write(app, {"setup.py": setup})
    assert "1 nvcc call" in cubuild("wrap", "--", "python3", "setup.py", cwd=app).stderr
    assert (app / "kernel.ptx").exists()


@pytest.mark.slow
def test_wrap_runs_catkin(tmp_path):
    need("catkin_make")
    lists = FIND_CUDA.replace("sm_30", "sm_80").replace(
        "(app CXX)", "(app)\nfind_package(catkin REQUIRED)\ncatkin_package()"
    )
    package = """<package format="2"><name>app</name><version>0.1.0</version><description>A test</description>
<maintainer email="app@example.org">app</maintainer><license>MIT</license><buildtool_depend>catkin</buildtool_depend>
</package>"""
    write(tmp_path / "src" / "app", {**PROJECT, "CMakeLists.txt": lists, "package.xml": package})
    env = {"PWD": tmp_path, "PATH": f"/usr/bin:{Path(NVCC).parent}:/bin"}
    result = cubuild("wrap", "--", "catkin_make", "-j1", "-DCATKIN_ENABLE_TESTING=OFF", cwd=tmp_path, env=env)
    assert re.search(r"\d+ nvcc calls", result.stderr)
    assert run(tmp_path / "devel" / "lib" / "app" / "app").stdout == "3\n"
