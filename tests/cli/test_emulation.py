"""From the command line to an emulated program: build, cc and wrap. What kernels compute is in the cases, whose
expected.txt is what a GPU printed."""

import re
import shutil

import pytest
from emulation_support import copy_case, emulate
from support import CASES, cubuild, cubuild_json, need, run, toolkit, write

NOTICE = "is emulated: its kernels run on the CPU"
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
SQUARE = """
__global__ void kernel(int *cell) { *cell *= *cell; }
int square(int x)
{
    int *cell;
    if (cudaMalloc(&cell, sizeof x))
        return -1;
    cudaMemcpy(cell, &x, sizeof x, cudaMemcpyDefault);
    kernel<<<1, 1>>>(cell);
    cudaMemcpy(&x, cell, sizeof x, cudaMemcpyDefault);
    return x;
}
"""
MAIN = """#include <cuda_runtime_api.h>
extern "C" int printf(const char *, ...);
int square(int);
int main(int count, char **)
{
    if (count > 1)
        cudaGraphicsUnregisterResource(0);
    printf("%d\\n", square(7));
    return square(2) != 4;
}
"""
PROGRAM = {"main.cpp": MAIN, "square.cu": SQUARE}
SPLIT = {
    "main.cpp": MAIN,
    "square.cu": "__device__ int times(int, int);" + SQUARE.replace("*cell *= *cell", "*cell = times(*cell, *cell)"),
    "times.cu": "__device__ int one = 1;\n__device__ int times(int a, int b) { return a * b * one; }\n",
}


def cuda_home():
    need("nvcc")
    return re.search(r"CUDA_HOME=(\S+)", cubuild("env").stdout)[1].strip("'\";")


def test_emulation_is_asked_for_and_never_silent(project, tmp_path):
    write(project, PROGRAM)
    assert "add --emulate" in cubuild("run", cwd=project, env=NO_GPU, status=1).stderr
    result = emulate(project)
    assert result.stdout == "49\n" and "(emulated on the CPU)" in result.stderr
    assert "up to date" in emulate(project).stderr
    assert NOTICE not in run(project / "target/release/app", status=None).stderr
    shutil.move(project / "target/release-emulated", tmp_path / "moved")
    assert NOTICE in run(tmp_path / "moved/app").stderr

    stages = cubuild_json("build", "--emulate", cwd=project)["stages"]
    assert not any(counts["ran"] for counts in stages.values()) and stages["translate"]["cached"] == 1
    shutil.rmtree(project / "target/release-emulated/.obj/emulator")
    assert emulate(project).stdout == "49\n"
    cubuild("clean", "--profile", "release", cwd=project)
    assert not list(project.glob("target/release*"))


def test_a_call_that_is_not_supported_stops_the_program_at_its_line(project):
    said = emulate(write(project, PROGRAM), "--", "call", status=1).stderr
    assert "app will stop if it calls what the emulator lacks: cudaGraphicsUnregisterResource" in said
    assert "main.cpp:7: the emulator does not support cudaGraphicsUnregisterResource" in said


def test_a_profile_emulates_and_what_needs_a_gpu_refuses(project):
    write(project, {**PROGRAM, "cubuild.toml": "[profile.ci]\nemulate = true\n"})
    assert cubuild("run", "--profile", "ci", cwd=project).stdout == "49\n"
    program = project / "target/ci-emulated/app"
    for tool in ("--ncu", "--nsys"):
        assert "measures a real GPU" in emulate(project, tool, status=2).stderr
        assert "measures a real GPU" in cubuild("run", "--profile", "ci", tool, cwd=project, status=2).stderr
    assert "--no-emulate" in cubuild("bundle", "--profile", "ci", cwd=project, status=2).stderr
    assert "is emulated" in cubuild("bundle", program, cwd=project, status=2).stderr
    assert "is emulated" in cubuild("inspect", program, status=1).stderr
    assert "wrap --emulate" in cubuild("export", "cmake", "--emulate", cwd=project, status=2).stderr
    assert "emulated" not in cubuild("build", "--profile", "ci", "--no-emulate", cwd=project).stderr
    write(project, {"cubuild.toml": "[[bin]]\nemulate = true\n"})
    assert "cubuild.toml:2" in cubuild("build", cwd=project, status=1).stderr


def test_a_skipped_test_names_the_flag(project):
    write(project, {"tests/main.cpp": MAIN, "square.cu": SQUARE})
    (test,) = cubuild_json("test", cwd=project, env=NO_GPU)["tests"]
    assert test["status"] == "skipped" and "--emulate" in test["reason"]
    (test,) = cubuild_json("test", "--emulate", "--require-gpu", cwd=project, env=NO_GPU)["tests"]
    assert (test["status"], test["output"]) == ("passed", "49\n")


def test_make_links_with_gxx_and_never_keeps_the_other_kind(project):
    makefile = f"""
copy: app
\tcp app copy
app: main.o square.o
\tg++ -o $@ $^ -L{cuda_home()}/lib64 -lcudart_static -ldl -lrt -lpthread
%.o: %.cu
\tnvcc -gencode arch=compute_80,code=sm_80 -c $<
main.o: main.cpp
\tg++ -I{cuda_home()}/include -c $<
"""
    write(project, {**PROGRAM, "Makefile": makefile})
    assert "not emulated" not in cubuild("wrap", "--emulate", "--", "make", cwd=project).stderr
    result = run(project / "app")
    assert result.stdout == "49\n" and NOTICE in result.stderr
    write(project, {"main.cpp": MAIN.replace("(7)", "(8)")})
    cubuild("wrap", "--emulate", "--", "make", cwd=project)
    assert run(project / "copy").stdout == "64\n"
    run("make", cwd=project)
    assert NOTICE not in run(project / "app", status=None).stderr
    for command, status in (("make", 0), ("make && false", 1)):
        said = cubuild("wrap", "--emulate", "--", "sh", "-c", command, cwd=project, status=status).stderr
        assert "not emulated, since this build did not link them: app, copy" in said and "no nvcc call" not in said


@pytest.mark.slow
def test_cmake_with_separable_code_in_an_archive_and_a_shared_library(project):
    need("cmake", "ninja")
    lists = """cmake_minimum_required(VERSION 3.18)
project(app CXX CUDA)
find_package(CUDAToolkit)
set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)
add_library(times STATIC times.cu)
set_target_properties(times PROPERTIES POSITION_INDEPENDENT_CODE ON)
add_library(square SHARED square.cu)
target_link_libraries(square PRIVATE times)
add_executable(app main.cpp)
target_link_libraries(app square CUDA::cudart)
"""
    write(project, {**SPLIT, "CMakeLists.txt": lists})
    script = "cmake -B build -G Ninja -DCMAKE_CUDA_ARCHITECTURES=86-real && cmake --build build"
    cubuild("wrap", "--emulate", "--", "sh", "-c", script, cwd=project)
    assert run(project / "build/app").stdout == "49\n"
    run("cmake", "--build", "build", cwd=project)
    assert NOTICE not in run(project / "build/app", status=None).stderr


@pytest.mark.slow
def test_nvcc_compiles_and_links_in_one_command_under_wrap(project):
    write(project, SPLIT)
    cubuild("wrap", "--emulate", "--", "nvcc", "-rdc=true", "-arch=native", *SPLIT, cwd=project)
    assert run(project / "a.out").stdout == "49\n"


@pytest.mark.slow
def test_cc_takes_prebuilt_code_only_with_ptx(project):
    write(project, PROGRAM)
    cubuild("cc", "--emulate", "-c", "main.cpp", cwd=project)
    cubuild("cc", "-gencode=arch=compute_80,code=sm_80", "-fPIC", "-c", "square.cu", cwd=project)
    run("ar", "rc", "libsquare.a", "square.o", cwd=project)
    link = ("cc", "--emulate", "main.o", "-L.", "-lsquare")
    assert "libsquare.a(square.o) has no PTX" in cubuild(*link, cwd=project, status=1).stderr
    cubuild("cc", "-shared", "square.o", "-o", "libreal.so", cwd=project)
    said = cubuild("cc", "--emulate", "main.o", "libreal.so", cwd=project, status=1).stderr
    assert "libreal.so was built for a real GPU" in said

    cubuild("cc", "--emulate", "-gencode=arch=compute_80,code=sm_80", "-c", "square.cu", cwd=project)
    run("ar", "rc", "libsquare.a", "square.o", cwd=project)
    assert "for the emulator" in cubuild(*link, cwd=project).stderr
    assert run(project / "a.out").stdout == "49\n"


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["static", "shared"])
def test_a_package_with_relocatable_code(project, kind):
    library = {f"lib/{name}": text for name, text in SPLIT.items() if name != "main.cpp"}
    write(project, {**library, "lib/cubuild.toml": f'[lib]\nkind = "{kind}"\n'})
    write(project, {"main.cpp": MAIN, "cubuild.toml": 'packages = ["./lib"]\n'})
    assert emulate(project).stdout == "49\n"
    assert not (project / "target/release").exists()


@pytest.mark.slow
def test_a_program_with_no_cuda_of_its_own_uses_a_shared_package_with_cublas(project):
    handle = "#include <cublas_v2.h>\nint opens() { cublasHandle_t handle; return !cublasCreate(&handle); }\n"
    write(project, {"lib/square.cu": SQUARE, "lib/opens.cpp": handle, "lib/cubuild.toml": '[lib]\nkind = "shared"\n'})
    main = "int square(int), opens();\nint main() { return square(3) + opens(); }\n"
    emulate(write(project, {"main.cpp": main, "cubuild.toml": 'packages = ["./lib"]\n'}), status=10)


@pytest.mark.slow
def test_an_edit_to_host_code_translates_nothing(project):
    emulate(write(project, PROGRAM))
    write(project, {"main.cpp": MAIN.replace("(7)", "(8)")})
    assert cubuild_json("build", "--emulate", cwd=project)["stages"]["translate"] == {"ran": 0, "cached": 1}
    write(project, {"square.cu": SQUARE.replace("*= *cell", "+= *cell")})
    assert emulate(project).stdout == "16\n"


@pytest.mark.slow
def test_an_edit_to_one_kernel_leaves_the_translation_of_a_long_one(project):
    long_one = "__global__ void long_one(float *x) {" + "x[threadIdx.x] = sinf(x[threadIdx.x + 1]); x++;" * 12 + "}"
    emulate(write(project, PROGRAM | {"square.cu": long_one + SQUARE}))
    write(project, {"square.cu": long_one + SQUARE.replace("*= *cell", "+= *cell")})
    result = emulate(project, "-v")
    assert result.stdout == "14\n"
    assert len(re.findall(r" emulated-\w+\.c -o ", result.stderr)) == 2, "the edited kernel, and the table"


@pytest.mark.slow
def test_programs_whose_first_kernels_have_one_name_keep_their_own(project):
    write(project, {"a.cu": SQUARE + MAIN, "b.cu": SQUARE.replace("*= *cell", "+= *cell") + MAIN})
    emulate(project, command="build")
    assert [run(project / "target/release-emulated" / name).stdout for name in "ab"] == ["49\n", "14\n"]


@pytest.mark.slow
@pytest.mark.parametrize("version", ["12.0", "12.6", "13.2"])
def test_other_toolkits(project, version):
    assert emulate(write(project, SPLIT), "--cuda", toolkit(version)).stdout == "49\n"


@pytest.mark.slow
def test_clang_as_the_host_compiler(project):
    need("clang++")
    assert emulate(write(project, SPLIT), "--host-compiler", "clang++").stdout == "49\n"


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(path.parent.name for path in CASES.glob("emulated/*/expected.txt")))
def test_case_prints_what_a_gpu_did(project, name):
    expected = copy_case(name, project)
    assert emulate(project, "--arch", "80").stdout == expected


@pytest.mark.slow
def test_closed_libraries_and_bad_pointers_stop_at_the_call(project):
    source = """#include <cublas_v2.h>
#include <cublasLt.h>
#include <curand.h>
int main(int count, char **)
{
    float host[4], one = 1, *device;
    cublasHandle_t blas;
    curandGenerator_t generator;
    cudaMalloc(&device, sizeof host);
    cublasCreate(&blas);
    curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT);
    if (count == 1) cublasSscal(blas, 4, &one, host, 1);
    if (count == 2) curandGenerateUniform(generator, device, 5);
    if (count == 3) cublasSrotm(blas, 4, device, 1, device, 1, host);
    cublasLtHandle_t unused;
    return cublasLtCreate(&unused) || cublasLtDestroy(unused) || cudaDeviceSynchronize();
}
"""
    write(project, {"main.cpp": source})
    assert "main.cpp:12: cublasSscal_v2 needs device memory" in emulate(project, status=1).stderr
    assert "main.cpp:13: curandGenerateUniform would write 20 bytes" in emulate(project, "--", 2, status=1).stderr
    assert "main.cpp:14: the emulator does not support cublasSrotm_v2" in emulate(project, "--", 2, 3, status=1).stderr
    emulate(project, "--", 2, 3, 4)


@pytest.mark.slow
@pytest.mark.parametrize("generator", ["mrg32k3a", "mt19937"])
def test_generators_that_are_slow_to_seed(project, generator):
    copy_case("curand-generators", project)
    assert emulate(project, "--", generator).stdout == (project / f"{generator}.txt").read_text()


@pytest.mark.slow
def test_cublas_xt_takes_memory_of_both_kinds(project):
    source = """#include <cublasXt.h>
#include <cuda_runtime.h>
int main()
{
    float a[] = {1, 2}, c = 5, one = 1, *b;
    int device = 0;
    cublasXtHandle_t handle;
    cudaMalloc(&b, sizeof a);
    cudaMemcpy(b, a, sizeof a, cudaMemcpyDefault);
    return cublasXtCreate(&handle) || cublasXtDeviceSelect(handle, 1, &device) ||
           cublasXtSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 2, &one, a, 1, b, 2, &one, &c, 1) || c != 10;
}
"""
    emulate(write(project, {"main.cpp": source}))
