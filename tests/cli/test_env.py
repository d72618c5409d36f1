"""env: other tools build with what it prints."""

import os
from pathlib import Path

import pytest
from machines import as_wheels, bare, copy_of, describe, edit_header, own_toolkit, script
from support import CUBUILD, cubuild, cubuild_json, need, run, toolkit, write

KERNEL = "__global__ void kernel() {}\nint main() { kernel<<<1, 1>>>(); }\n"
BLAS = "#include <cublas_v2.h>\nint main() { int v; return cublasGetProperty(MAJOR_VERSION, &v); }\n"
PROJECTS = {
    "FindCUDAToolkit": "project(p CXX)\nfind_package(CUDAToolkit REQUIRED)\nadd_executable(p blas.cpp)\n"
    "target_link_libraries(p CUDA::cublas)\n",
    "FindCUDA": "project(p C CXX)\nfind_package(CUDA REQUIRED)\ncuda_add_executable(p blas.cu)\n"
    "target_link_libraries(p ${CUDA_CUBLAS_LIBRARIES})\n",
    "language": "project(p CXX CUDA)\nfind_package(CUDAToolkit REQUIRED)\nadd_executable(p blas.cu)\n"
    "target_link_libraries(p CUDA::cublas)\n",
}


def in_shell(line, *flags, **options):
    """Runs a line of shell after eval "$(cubuild env FLAGS)"."""
    return run("/bin/sh", "-ec", f'eval "$("$0" env "$@")"\n{line}', CUBUILD, *flags, **options)


def need_cublas():
    if not list(Path(own_toolkit()["library_dirs"][0]).glob("libcublas.so.*")):
        pytest.skip("cuBLAS is not installed")


@pytest.mark.parametrize(
    ("style", "by_file"),
    [
        ("FindCUDAToolkit", False),
        ("FindCUDA", True),
        ("FindCUDA", False),
        ("language", True),
        ("language", False),
    ],
)
@pytest.mark.slow
def test_cmake_finds_cublas_only_after_env(tmp_path, style, by_file):
    need_cublas()
    root = as_wheels(own_toolkit(), tmp_path / "venv")
    before = sorted(root.rglob("*"))
    lists = "cmake_minimum_required(VERSION 3.18)\n" + PROJECTS[style]
    source = write(tmp_path / "p", {"CMakeLists.txt": lists, "blas.cpp": BLAS, "blas.cu": BLAS})
    env = bare(tmp_path, "cmake", "make", "uname")
    env["PATH"] = f"{root}/bin:{env['PATH']}"
    # So that CMake cannot fall back on a toolkit in /usr/local.
    configure = "cmake -B build -DCMAKE_IGNORE_PREFIX_PATH=/usr/local"
    failed = run("sh", "-c", f"{configure} && cmake --build build", cwd=source, env=env, status=None)
    assert failed.returncode != 0

    source = write(tmp_path / "q", {path.name: path.read_text() for path in source.iterdir() if path.is_file()})
    if by_file:
        write(source, {"cuda.cmake": cubuild("env", "--cmake", env=env).stdout})
        line = f"{configure} -DCMAKE_TOOLCHAIN_FILE=cuda.cmake && cmake --build build && build/p"
        run("sh", "-c", line, cwd=source, env=env)
    else:
        in_shell(f"{configure} && cmake --build build && build/p", cwd=source, env=env)
    assert os.environ["XDG_DATA_HOME"] in (source / "build/CMakeCache.txt").read_text()
    assert sorted(root.rglob("*")) == before


def test_plain_nvcc_links_with_wheels(tmp_path):
    env = bare(tmp_path) | {"VIRTUAL_ENV": tmp_path / "venv"}
    as_wheels(own_toolkit(), tmp_path / "venv")
    write(tmp_path, {"a.cu": KERNEL})
    in_shell("nvcc a.cu -cudart=none -lcudart -o a && ./a", cwd=tmp_path, env=env)


@pytest.mark.slow
def test_plain_nvcc_gets_the_host_compiler_even_where_nvcc_ccbin_is_ignored(tmp_path):
    root = copy_of(describe(toolkit("12.0")), tmp_path / "cuda")
    edit_header(root, "crt/host_config.h", "__GNUC__ > 12", "__GNUC__ > 11")
    env = bare(tmp_path, compilers=("gcc", "g++", "gcc-11", "g++-11"))
    write(tmp_path, {"a.cu": KERNEL})
    in_shell("nvcc -c a.cu", "--cuda", root, cwd=tmp_path, env=env)


def test_a_normal_toolkit_is_used_where_it_is(tmp_path):
    root = copy_of(own_toolkit(), tmp_path / "it's a cuda")
    result = in_shell('echo "$CUDA_HOME"; command -v nvcc; echo "$LD_LIBRARY_PATH"', "--cuda", root, env=bare(tmp_path))
    assert result.stdout.splitlines() == [str(root), f"{root}/bin/nvcc", f"{root}/lib64"], result.stderr
    assert not os.path.exists(os.environ["XDG_DATA_HOME"])


def test_links_follow_the_toolkit_and_leave_other_software_out(tmp_path):
    root = copy_of(describe(toolkit("12.6")), tmp_path / "conda", lib="lib")
    write(root, {"conda-meta/history": "", "lib/libcurl.so.4": "", "include/curl.h": "", "lib/libcufft.so.11": ""})
    script(root / "bin/python", "")
    env = bare(tmp_path)
    links = Path(cubuild_json("env", "--cuda", root, env=env)["root"])
    assert (links / "lib64/libcufft.so").exists() and (links / "include/cuda_runtime.h").exists()
    assert not [*links.glob("*/*curl*"), *links.glob("bin/python")]

    (root / "lib/libcufft.so.11").rename(root / "lib/libcurand.so.10")
    env["CUDA_HOME"] = links
    assert cubuild_json("env", env=env)["root"] == str(links)
    assert not list(links.glob("lib64/libcufft*")) and (links / "lib64/libcurand.so").exists()
    assert [found["root"] for found in cubuild_json("toolkit", "list", env=env)["toolkits"]] == [str(root)]


def test_the_cublas_of_cuda_10_1_is_brought_back(tmp_path):
    """nvcc 10.1 cannot be had, so a script gives a later one its version. The layout is that of NVIDIA's packages."""
    real = describe(toolkit("12.6"))
    root = copy_of(real, tmp_path / "usr/local/cuda-10.1")
    (root / "bin/nvcc").unlink()
    older = 'case "$1" in --version) echo "release 10.1, V10.1.243"; exit;; --help) echo "\'sm_70\'"; exit;; esac'
    script(root / "bin/nvcc", f'{older}\nexec {real["nvcc"]} "$@"')
    write(tmp_path / "usr", dict.fromkeys(["lib64/libcublas.so.10", "lib64/libz.so.1", "include/cublas_v2.h"], ""))
    env = bare(tmp_path)
    links = Path(cubuild_json("env", "--cuda", root, env=env)["root"])
    assert (links / "lib64/libcublas.so").resolve() == tmp_path / "usr/lib64/libcublas.so.10"
    assert (links / "include/cublas_v2.h").exists() and not list(links.glob("lib64/libz*"))
    assert "cublas-moved" in cubuild("doctor", "--cuda", root, env=env, status=1).stdout


def test_fish():
    need("fish")
    line = f"{CUBUILD} env --fish --arch 80,90 | source; echo $CUDAARCHS; command -v nvcc"
    archs, nvcc = run("fish", "-c", line).stdout.splitlines()
    assert archs == "80-real;90-real" and nvcc.endswith("/bin/nvcc")


def test_wrong_usage():
    assert "only one of" in cubuild("env", "--cmake", "--fish", status=2).stderr
    assert "--cuda" in cubuild("env", "12.6", status=2).stderr
