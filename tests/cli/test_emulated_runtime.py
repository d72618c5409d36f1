"""The emulator's stand-in for the CUDA runtime, against what a GPU printed for the same calls."""

import shutil

import pytest
from emulation_support import copy_case, emulate
from support import CASES, NEWEST_CUDA, cubuild, run, toolkit, write

API = CASES / "emulated/runtime-api"
RECORDED = {path.stem: path.read_text() for path in API.glob("expected/*.txt")}


def printed_by_parts(project, parts, *flags):
    shutil.copytree(API, project, dirs_exist_ok=True)
    emulate(project, "--arch", "sm_90", *flags, command="build")
    return {part: run(project / "target/release-emulated/app", part).stdout for part in parts}


def test_calls_return_what_they_do_on_a_gpu(project):
    for part, printed in printed_by_parts(project, RECORDED).items():
        assert printed.splitlines() == RECORDED[part].splitlines(), part


@pytest.mark.slow
@pytest.mark.parametrize("version", ["12.0", "12.6", NEWEST_CUDA])
def test_other_releases_of_cuda(project, version):
    parts = ["allocations", "copies", "events", "graph_memory", "managed", "pools", "reset"]
    for part, printed in printed_by_parts(project, parts, "--cuda", toolkit(version)).items():
        assert printed.splitlines() == RECORDED[part].splitlines(), part


def test_kernels_launch_kernels(project):
    expected = copy_case("nested-launches", project)
    assert emulate(project, "--arch", "sm_90").stdout == expected


@pytest.mark.slow
def test_a_library_is_loaded_twice_and_each_thread_has_its_stream(project):
    shutil.copytree(CASES / "emulated/plugins", project, dirs_exist_ok=True)
    cubuild("cc", "--emulate", "-shared", "-fPIC", "plugin.cu", "-o", "plugin.so", cwd=project)
    cubuild("cc", "--emulate", "--default-stream=per-thread", "main.cu", "-ldl", cwd=project)
    assert run(project / "a.out", project / "plugin.so").stdout == "1 1211 cudaSuccess\n" * 2 + "cudaSuccess\n"


@pytest.mark.slow
def test_a_launch_in_clusters_stops_the_program_at_its_line(project):
    source = """__global__ void kernel() {}
int main()
{
    cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
    cluster.val.clusterDim = {2, 1, 1};
    cudaLaunchConfig_t config = {2, 1, 0, 0, &cluster, 1};
    cudaLaunchKernelEx(&config, kernel);
    return 0;
}
"""
    said = emulate(write(project, {"main.cu": source}), "--arch", "sm_90", status=1).stderr
    assert "main.cu:7: the emulator does not support launches in clusters" in said
