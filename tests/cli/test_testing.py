"""`cubuild test`."""

import os
import signal
import subprocess
import time
from xml.etree import ElementTree

import pytest
from emulation_support import WITHOUT_GPU, need_tool
from support import CUBUILD, cubuild, cubuild_json, run, write

KERNEL = """
__global__ void poke(int *cells) { cells[%d] = 7; }
int main() { int *cells; cudaMalloc(&cells, 256); poke<<<1, 1>>>(cells); return cudaDeviceSynchronize(); }
"""
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def script(text):
    """A program that runs shell text, with its own arguments as $1 and so on."""
    quoted = text.replace("\\", "\\\\").replace('"', '\\"')
    return f"""
        int execl(const char *, const char *, ...);
        int main(int n, char **w) {{ return execl("/bin/sh", "sh", "-c", "{quoted}", w[0], w[1], w[2], (char *)0); }}
    """


def states(result):
    return {test["name"]: test["status"] for test in result["tests"]}


def test_tests_are_found_run_and_reported(project):
    write(
        project,
        {
            "cubuild.toml": '[[test]]\nname = "listed"\nmain = "check.c"\nargs = ["a b"]',
            "check.c": script('test "$1" = "a b" -a "$2" = more -a -f check.c'),
            "main.c": "int main() { return 1; }",
            "helper.c": "int helper(void) { return 0; }",
            "test_named.c": "int helper(void);\nint main() { return helper(); }",
            "tests/fails.c": script(r"echo first; printf '<&\033\377\357\277\277 second\n' >&2; echo third; exit 3"),
            "tests/crashes.c": script("ulimit -c 0; kill -SEGV $$"),
            "tests/skips.c": "int main() { return 77; }",
            "tests/broken.c": "int main() { broken }",
        },
    )
    result = cubuild("test", "-C", project, "--junit", "out/r.xml", "--", "more", cwd=project.parent, status=1)
    assert result.stdout == "2 passed, 3 failed, 1 skipped\n"
    assert "FAILED  fails: exit status 3\n    first\n" in result.stderr and "\033" not in result.stderr

    suite = ElementTree.parse(project.parent / "out/r.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["6", "3", "1"]
    cases = {case.get("name"): case for case in suite}
    assert cases["fails"].find("system-out").text == "first\n<&\ufffd second\nthird\n"
    assert "Segmentation" in cases["crashes"].find("failure").get("message")
    assert cases["broken"].find("failure").get("message") == "it did not build"
    assert cases["skips"].find("skipped") is not None and len(cases["listed"]) == 0

    assert states(cubuild_json("test", "test_named", cwd=project)) == {"test_named": "passed"}
    assert [item["name"] for item in cubuild_json("build", cwd=project)["artifacts"]] == ["app"]


def test_a_timeout_ends_the_test_and_its_children(project):
    manifest = '[[test]]\nmain = "tests/hangs.c"\ntimeout = 1'
    write(project, {"cubuild.toml": manifest, "tests/hangs.c": script("trap '' TERM; exec flock held sleep 600")})
    result = cubuild_json("test", cwd=project, status=1)
    assert result["tests"][0]["reason"] == "timed out after 1 s"
    run("flock", "--timeout", "30", project / "held", "true")
    assert "after 0.2 s" in cubuild("test", "--timeout", "0.2", cwd=project, status=1).stderr


def test_an_interrupt_ends_the_tests(project):
    write(project, {"tests/hangs.c": script("exec flock held sh -c 'touch started; exec sleep 600'")})
    process = subprocess.Popen([CUBUILD, "test"], cwd=project, preexec_fn=lambda: signal.signal(2, signal.SIG_DFL))
    while not (project / "started").exists():
        assert process.poll() is None
        time.sleep(0.05)
    process.send_signal(2)
    assert process.wait(60) == -2
    run("flock", "--timeout", "30", project / "held", "true")


def test_without_a_device_a_test_that_needs_one_is_skipped(project):
    manifest = '[[test]]\nmain = "tests/said.c"\ngpu = true\n[[test]]\nmain = "tests/copes.cu"\ngpu = false'
    write(project, {"cubuild.toml": manifest, "tests/said.c": "int main() {}", "tests/plain.c": "int main() {}"})
    lenient = "__global__ void kernel() {}\nint main() { kernel<<<1, 1>>>(); }"
    write(project, {"tests/lenient.cu": lenient, "tests/copes.cu": lenient})
    result = cubuild_json("test", cwd=project, env=NO_GPU)
    assert states(result) == {"said": "skipped", "lenient": "skipped", "copes": "passed", "plain": "passed"}
    assert cubuild_json("test", "--require-gpu", cwd=project, env=NO_GPU, status=1)["failed"] == 2


def test_a_wrapper_and_shown_output(project):
    write(project, {"tests/t.c": script("echo word is $WORD")})
    assert "word is" not in cubuild("test", cwd=project).stderr
    assert "word is bird" in cubuild("test", "--wrapper", "env WORD=bird", "--show-output", cwd=project).stderr
    assert "no-such-tool" in cubuild("test", "--wrapper", "no-such-tool", cwd=project, status=1).stderr


def test_a_project_without_tests_says_how_to_add_one(project):
    write(project, {"main.c": "int main() {}"})
    assert "there are no tests" in cubuild("test", cwd=project).stderr


def test_a_build_that_cannot_start_replaces_the_old_report(project):
    write(project, {"cubuild.toml": "nonsense", "tests/t.c": "int main() {}", "r.xml": "<testsuites/>"})
    cubuild("test", "--junit", "r.xml", cwd=project, status=1)
    assert ElementTree.parse(project / "r.xml").getroot().get("failures") == "1"


@pytest.fixture
def two_devices(tmp_path):
    """A stand-in for the driver, since scheduling cannot be tested on fewer than two GPUs."""
    source = """
        #include <string.h>
        int cuDriverGetVersion(int *version) { *version = 99000; return 0; }
        int nvmlInit_v2(void) { return 0; }
        int nvmlShutdown(void) { return 0; }
        int nvmlDeviceGetCount_v2(unsigned *count) { *count = 2; return 0; }
        int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device) { *device = device; return 0; }
        int nvmlDeviceGetName(void *device, char *name, unsigned size) { strcpy(name, "Stand-in"); return 0; }
        int nvmlDeviceGetMemoryInfo(void *device, unsigned long long *memory) { *memory = 1 << 30; return 0; }
        int nvmlDeviceGetCudaComputeCapability(void *device, int *a, int *b) { *a = 8; *b = 0; return 0; }
        int nvmlSystemGetDriverVersion(char *text, unsigned size) { strcpy(text, "999.1"); return 0; }
    """
    folder = write(tmp_path / "driver", {"nvml.c": source})
    run("gcc", "-shared", "-fPIC", "nvml.c", "-o", "libnvidia-ml.so.1", cwd=folder)
    (folder / "libcuda.so.1").symlink_to("libnvidia-ml.so.1")
    return {"LD_LIBRARY_PATH": str(folder), "CUDA_VISIBLE_DEVICES": "1,0"}


def test_no_two_tests_share_a_device_even_across_runs(project, two_devices, cold_cache):
    tables = [f'[[test]]\nname = "t{i}"\nmain = "t.c"\ngpus = {gpus}\n' for i, gpus in enumerate([1, 1, 1, 2, 3])]
    hold = "d=$(echo $CUDA_VISIBLE_DEVICES | tr , ' '); echo $d; mkdir $d && sleep 0.3 && rmdir $d"
    write(project, {"cubuild.toml": "".join(tables), "t.c": script(hold)})
    other = subprocess.Popen([CUBUILD, "test", "--profile", "debug"], cwd=project, env={**os.environ, **two_devices})
    result = cubuild_json("test", cwd=project, env=two_devices)
    assert other.wait(120) == 0
    used = {test["name"]: test["output"] for test in result["tests"]}
    assert {used["t0"], used["t1"], used["t2"]} <= {"0\n", "1\n"} and used["t3"] == "1 0\n"
    assert states(result)["t4"] == "skipped"


def test_gpu_tests_run(project):
    write(project, {"tests/good.cu": KERNEL % 0, "tests/wild.cu": KERNEL % (1 << 30)})
    assert states(cubuild_json("test", *WITHOUT_GPU, cwd=project, status=1)) == {"good": "passed", "wild": "failed"}


def test_gpu_sanitizer_fails_a_test_that_would_pass(project):
    need_tool("compute-sanitizer")
    write(project, {"tests/good.cu": KERNEL % 63, "tests/overrun.cu": KERNEL % 64, "tests/host.c": "int main() {}"})
    assert cubuild_json("test", *WITHOUT_GPU, cwd=project)["passed"] == 3
    result = cubuild_json("test", *WITHOUT_GPU, "--sanitize", cwd=project, status=1)
    assert states(result) == {"good": "passed", "overrun": "failed", "host": "passed"}


def test_gpu_test_under_the_debugger(project):
    need_tool("cuda-gdb")
    write(project, {"tests/good.cu": KERNEL % 0})
    said = cubuild("test", *WITHOUT_GPU, "--gdb", cwd=project, input="break poke\nrun\ncontinue\n").stdout
    assert "good.cu:2" in said and "1 passed" in said
