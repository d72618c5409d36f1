"""Flags that only the compiler's complaints reveal, packages of headers, and wheels that hold parts of a toolkit."""

import platform
import shutil

import pytest
from inference_support import EMPTY_MAIN, error_of, output_of, printing, targets_of
from support import cubuild, cubuild_json, has_gpu, need, run, write

x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="the intrinsics are x86's")
no_gpu = pytest.mark.skipif(has_gpu(), reason="a GPU decides the architecture")


def commands_of(project, *args):
    (target,) = targets_of(project, *args).values()
    return {unit["source"]: unit["command"] for unit in target["units"]}


def flags_of(project, prefix, *args):
    return {
        source: [word for word in command if word.startswith(prefix)]
        for source, command in commands_of(project, *args).items()
    }


COUNT = '#include <stdio.h>\n%s\nint main() { int n = 0;\n%s\nn += 1;\nprintf("%%d", n); }\n'
PARALLEL = "parallel num_threads(3) reduction(+ : n)"


@pytest.mark.parametrize(
    ("head", "directive", "threads"),
    [
        ("", f"#if defined(_OPENMP) && _OPENMP >= 201307\n#pragma omp {PARALLEL}\n#endif", "3"),
        ("#define DO(x) _Pragma(#x)\n#define OMP(x) DO(omp x)", f"OMP({PARALLEL})", "3"),
        ("#ifdef _OPENMP\n#define DO(x) _Pragma(#x)\n#else\n#define DO(x)\n#endif", f"DO(omp {PARALLEL})", "3"),
        ("", f"#ifdef USE_THREADS\n#pragma omp {PARALLEL}\n#endif", "1"),
        ("#define DO(x) _Pragma(#x)\n#define OMP(x) DO(omp x)", "", "1"),
    ],
)
@pytest.mark.parametrize("name", ["main.c", "main.cpp"])
def test_hidden_openmp(project, name, head, directive, threads):
    write(project, {name: COUNT % (head, directive)})
    assert output_of(project) == threads
    assert flags_of(project, "-fopenmp") == {name: ["-fopenmp"] * (threads == "3")}
    assert output_of(project, "--no-openmp") == "1"


def test_openmp_as_an_attribute(project):
    assert output_of(write(project, {"main.cpp": COUNT % ("", f"[[omp::directive({PARALLEL})]]")})) == "3"


SPAN = "#include <span>\nint first(const int *p) {\n    return std::span<const int>(p, 1)[0];\n}\n"
FIRST_MAIN = "int first(const int *);\nint main() { int x = 0; return first(&x); }\n"


@pytest.mark.parametrize(
    ("name", "text", "standard"),
    [
        ("main.cpp", "template <class T> concept Any = true;", "c++20"),
        ("main.cpp", '#include <string>\nbool f(std::string s) { return s.starts_with("a"); }', "c++20"),
        ("main.cpp", "#include <compare>\nstruct A { int x; auto operator<=>(const A &) const = default; };", "c++20"),
        ("main.cpp", "#include <utility>\nenum class E { a };\nint i = std::to_underlying(E::a);", "c++2b"),
        ("main.cpp", "#include <span>\nusing namespace std;\nint f(span<int> s);", "c++20"),
        ("main.cpp", "#include <atomic>\nvoid f(std::atomic<int> &a) { a.wait(1); }", "c++20"),
        ("main.cpp", "#if __cplusplus < 202002L\n#if 0\n#endif\n#error too old\n#endif", "c++20"),
        ("main.cpp", '#include <string>\nbool f(std::string s) { return s.contains("a"); }', "c++2b"),
        ("main.cpp", "void f() throw(int) {}", "c++14"),
        ("main.cpp", "#include <cstddef>\nusing namespace std;\ntypedef char byte;\nbyte b;", "c++14"),
        ("main.cu", "consteval int f() { return 1; }", "c++20"),
        ("main.cu", '#include <string>\nbool f(std::string s) { return s.ends_with("a"); }', "c++20"),
        ("main.cu", "void f() throw(int) {}", "c++14"),
    ],
)
def test_another_standard(project, name, text, standard):
    need("nvcc")
    assert flags_of(write(project, {name: f"{text}\n{EMPTY_MAIN}"}), "-std") == {name: [f"-std={standard}"]}


def test_a_standard_is_shared_remembered_forgotten_and_frozen(project):
    write(project, {"main.cpp": FIRST_MAIN, "first.cpp": SPAN})
    assert "span" in error_of(project, "--std", "17")
    assert "compile for c++20: first.cpp does not compile as C++17" in cubuild("plan", cwd=project).stdout
    assert flags_of(project, "-std") == {"main.cpp": ["-std=c++20"], "first.cpp": ["-std=c++20"]}
    for name, text in {"main.cpp": FIRST_MAIN, "first.cpp": SPAN}.items():
        write(project, {name: text + f"int more_{len(text)};\n"})
        assert "-std=c++17" not in cubuild("build", "-v", cwd=project).stderr
    write(project, {"first.cpp": SPAN.replace("std::span<const int>(p, 1)", "p")})
    assert flags_of(project, "-std")["main.cpp"] == ["-std=c++17"]
    assert 'std = "c++20"' in error_of(write(project, {"first.cpp": SPAN}), "--frozen")
    cubuild("plan", "--freeze", cwd=project)
    cubuild("build", "--frozen", cwd=project)


ADD = "#include <immintrin.h>\nvoid add(void *p) { __m256i *v = (__m256i *)p; *v = _mm256_add_epi32(*v, *v); }\n"
FMA = "#include <immintrin.h>\nvoid fuse(void *p) { __m256 *v = (__m256 *)p; *v = _mm256_fmadd_ps(*v, *v, *v); }\n"
SIMD_MAIN = "void add(void *), fuse(void *);\nint main(int n, char **p) { if (n > 5 %s) add(p), fuse(p); }\n"


@x86
@pytest.mark.parametrize("options", [[], ["--profile", "debug"], ["--host-compiler", "clang++"]], ids=str)
def test_only_the_instruction_sets_in_use(project, options):
    need("clang++" if "clang++" in options else "g++")
    write(project, {"main.c": SIMD_MAIN % "", "add.c": ADD, "fuse.c": FMA})
    assert set(flags_of(project, "-m", *options)["main.c"]) - {"-mavx"} == {"-mavx2", "-mfma"}
    assert "_mm256_add_epi32" in error_of(project, "--host-flag=-march=x86-64", *options)


@x86
@pytest.mark.parametrize(
    ("macro", "words", "flag"),
    [
        ("__SSE4_1__", '"this file should be compiled with -msse4.1"', "-msse4.1"),
        ("__AVX2__", "AVX2 is required", "-mavx2"),
        ("__SSE4_2__", "unsupported platform", "-msse4.2"),
        ("_OPENMP", "OpenMP is required", "-fopenmp"),
    ],
)
def test_an_error_directive_that_asks_for_a_flag(project, macro, words, flag):
    write(project, {"main.c": f"#ifndef {macro}\n#error {words}\n#endif\n{EMPTY_MAIN}"})
    assert flag in commands_of(project)["main.c"]


@x86
def test_a_program_that_asks_the_processor_keeps_its_baseline(project):
    need("cmake")
    write(project, {"main.c": SIMD_MAIN % '&& __builtin_cpu_supports("avx2")', "add.c": ADD, "fuse.c": FMA})
    assert flags_of(project, "-m") == {"main.c": [], "add.c": ["-mavx2"], "fuse.c": ["-mfma"]}
    cubuild("export", "cmake", cwd=project)
    run("cmake", "-S", ".", "-B", "build", cwd=project)
    commands = run("cmake", "--build", "build", "-v", cwd=project).stdout.splitlines()
    assert [line.rpartition("/")[2] for line in commands if "-mavx2" in line] == ["add.c"]
    assert "left out" not in cubuild("export", "vs", cwd=project).stderr
    assert next(project.rglob("*.vcxproj")).read_text().count("/arch:AVX2") == 1
    assert 'file add.c: host-flags = ["-mavx2"]' in error_of(project, "--frozen")
    cubuild("plan", "--freeze", cwd=project)
    assert flags_of(project, "-m") == {"main.c": [], "add.c": ["-mavx2"], "fuse.c": ["-mfma"]}
    cubuild("build", "--frozen", cwd=project)


def test_ides_get_the_standard(project):
    write(
        project, {"main.cpp": "#include <utility>\nenum class E { a };\nint i = std::to_underlying(E::a);" + EMPTY_MAIN}
    )
    assert "left out" not in cubuild("export", "vs", cwd=project).stderr
    assert "stdcpplatest" in next(project.rglob("*.vcxproj")).read_text()
    cubuild("export", "codeblocks", cwd=project)
    assert '"-std=c++23"' in next(project.rglob("*.cbp")).read_text()
    cubuild("export", "codeblocks", cwd=write(project, {"main.cpp": EMPTY_MAIN, "cubuild.toml": 'std = "c++03"'}))
    assert '"-std=c++03"' in next(project.rglob("*.cbp")).read_text()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("#include <thrust/device_vector.h>\nint f() { return thrust::device_vector<int>(4, 7)[0]; }", "cuda"),
        ("#include <cub/cub.cuh>\n", "cuda"),
        ("#include <thrust/host_vector.h>\nint f() { return thrust::host_vector<int>(4, 7)[0]; }", "c++"),
    ],
)
def test_thrust_in_a_cpp_file(project, text, language):
    need("nvcc")
    (target,) = targets_of(write(project, {"main.cpp": f"{text}\n{EMPTY_MAIN}"})).values()
    assert target["units"][0]["language"].lower() == language


def kernel(body, head=""):
    return f"{head}\n__global__ void k(float4 *p) {{ {body} }}\n{EMPTY_MAIN}"


@no_gpu
@pytest.mark.parametrize(
    ("text", "arch", "code"),
    [
        (kernel("atomicAdd(p, *p);"), "sm_90", "[sm_90,compute_90]"),
        (kernel('asm volatile("wgmma.fence.sync.aligned;");'), "sm_90a", "sm_90a"),
        ("__global__ void __cluster_dims__(2) k() {}\n" + EMPTY_MAIN, "sm_90", "[sm_90,compute_90]"),
        pytest.param(
            kernel("cooperative_groups::this_cluster().sync();", "#include <cooperative_groups.h>"),
            "sm_90",
            "[sm_90,compute_90]",
            marks=pytest.mark.slow,
        ),
    ],
    ids=["atomicAdd", "wgmma", "attribute", "cluster"],
)
def test_the_default_architecture_gives_way_and_a_named_one_does_not(project, text, arch, code):
    need("nvcc")
    (flags,) = flags_of(write(project, {"main.cu": text}), "-gencode").values()
    assert [flag.partition(",code=")[2] for flag in flags] == [code]
    assert f"--arch {arch})" in error_of(project, "--arch", "80")
    cubuild("plan", "--freeze", cwd=project)
    assert f'arch = "{arch}' in (project / "cubuild.toml").read_text()
    cubuild("build", "--frozen", cwd=project)


@no_gpu
@pytest.mark.parametrize(
    "text",
    [
        "#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900\n#error not Hopper\n#endif",
        '#ifdef __CUDA_ARCH__\nstatic_assert(__CUDA_ARCH__ >= 900, "");\n#endif',
        "__global__ void __launch_bounds__(128, 1, 2) k() {}",
        "#define JOIN(a, b) a##b\n__global__ void JOIN(__cluster, _dims__)(2) k() {}",
    ],
    ids=["error", "assertion", "bounds", "pasted"],
)
@pytest.mark.slow
def test_other_signs_of_a_newer_architecture(project, text):
    need("nvcc")
    (flags,) = flags_of(write(project, {"main.cu": f"{text}\n{EMPTY_MAIN}"}), "-gencode").values()
    assert flags == ["-gencode=arch=compute_90,code=[sm_90,compute_90]"]


def test_what_lies_with_cmakes_modules_is_no_program(project):
    files = dict.fromkeys(["main.c", "cmake/checks/avx.c", "out/meson-private/sanitycheckc.c"], EMPTY_MAIN)
    assert list(targets_of(write(project, files | {"CMakeLists.txt": "project(a C)\nmake_app(main.c)"}))) == ["app"]
    assert list(targets_of(project, "cmake/checks/avx.c"))


@no_gpu
@x86
@pytest.mark.slow
def test_an_export_carries_them_all(project):
    need("nvcc", "cmake")
    main = "void add(void *);\nint first(const int *);\nauto a = add;\nauto b = first;\n" + kernel("atomicAdd(p, *p);")
    cubuild("export", "cmake", cwd=write(project, {"main.cu": main, "add.cpp": ADD, "first.cpp": SPAN}))
    run("cmake", "-S", ".", "-B", "build", cwd=project)
    run("cmake", "--build", "build", cwd=project)


def test_plan_names_what_it_compiles(project, cold_cache):
    write(project, {"main.c": EMPTY_MAIN})
    assert cubuild("plan", cwd=project).stderr.count("compiling main.c") == 1
    assert "compiling" not in cubuild("plan", cwd=project).stderr


# The headers and wheels below are stand-ins, laid out as the real ones are.


@pytest.mark.parametrize(
    ("package", "header", "place", "variable"),
    [
        ("eigen", "Eigen/Core", "include/eigen3", "CMAKE_PREFIX_PATH"),
        (None, "Eigen/Core", "include/eigen3", "CONDA_PREFIX"),
        ("eigen3", "Eigen/Core", ".", "EIGEN3_ROOT"),
        (None, "glm/glm.hpp", "lib/python3.12/site-packages/any/include", "VIRTUAL_ENV"),
        ("tiny-json", "tiny_json.hpp", "include", "CMAKE_PREFIX_PATH"),
        ("Gauge", "gauge/gauge.h", "include", "GAUGE_ROOT"),
    ],
)
def test_a_package_of_headers_alone(project, tmp_path, package, header, place, variable):
    text = '#define WORD "found"\ninline void idle() {\n#pragma omp barrier\n}\n'
    env = {variable: write(tmp_path / "prefix", {f"{place}/{header}": text})}
    write(project, {"main.cpp": printing("WORD", f"#include <{header}>")})
    built = cubuild("run", *(["--package", package] if package else []), cwd=project, env=env)
    assert built.stdout == "found\n" and "OpenMP" not in built.stderr


def test_headers_that_go_by_another_name_than_their_package(project, tmp_path):
    prefix = write(
        tmp_path / "prefix", {"include/CLI/CLI.hpp": '#define WORD "found"', "share/cmake/CLI11/a.cmake": ""}
    )
    write(project, {"main.cpp": printing("WORD", "#include <CLI/CLI.hpp>")})
    assert cubuild("run", "--package", "CLI11", cwd=project, env={"CMAKE_PREFIX_PATH": prefix}).stdout == "found\n"


@pytest.mark.parametrize("cudart", ["static", "shared"])
def test_a_wheel_does_not_shadow_the_toolkit(project, cudart):
    need("nvcc")
    site = project / ".venv/lib/python3.12/site-packages"
    lib = site / "nvidia/cu13/lib"
    record = "nvidia/cu13/include/gauge.h,,\nnvidia/cu13/lib/libgauge.so.1,,\n"
    write(site, {"nvidia_gauge-1.dist-info/RECORD": record, "nvidia/cu13/include/gauge.h": 'extern "C" int gauge();'})
    write(site, {"nvidia/cu13/include/cuda_runtime_api.h": "#error the wheel's"})
    write(lib, {"f.c": "int gauge() { return 3; }\nint cudaRuntimeGetVersion(int *v) { return *v = 0; }"})
    write(lib, {"g.c": "int gauge() { return 3; }"})
    run("gcc", "-shared", "-fPIC", "g.c", "-Wl,-soname,libgauge.so.1", "-o", "libgauge.so.1", cwd=lib)
    run("gcc", "-shared", "-fPIC", "f.c", "-o", "libcudart.so.13", cwd=lib)
    shutil.copy(lib / "libcudart.so.13", lib / "libcudart.so.12")
    run("gcc", "-c", "f.c", cwd=lib)
    run("ar", "rc", "libcudart_static.a", "f.o", cwd=lib)
    head = "#include <cuda_runtime_api.h>\n#include <gauge.h>\nint v;"
    write(
        project,
        {"main.cpp": printing('cudaRuntimeGetVersion(&v) < 99 && v == CUDART_VERSION && gauge() ? "own" : ""', head)},
    )
    (program,) = cubuild_json("build", "--package", "gauge", "--cudart", cudart, cwd=project)["artifacts"]
    assert run(program["path"]).stdout == "own\n"


SHARED = """#define SCRATCH(type, name) extern __shared__ type name
struct Tile { int cells[4]; };
namespace deep { extern __shared__ Tile tile; }
template <class T> __device__ T &slot() { __shared__ extern T
    only; return only; }
__global__ void k(int *p) { SCRATCH(int, one); *p = deep::tile.cells[*p] + one + slot<int>(); }
"""


@pytest.mark.slow
def test_extern_shared_memory_needs_no_device_link(project):
    need("nvcc")
    assert not targets_of(write(project, {"main.cu": SHARED + EMPTY_MAIN}))["app"]["rdc"]
    user = "extern /* not __shared__ */ __device__ int far;\n__global__ void get(int *p) { *p = far; }\n"
    write(project, {"main.cu": SHARED + user + EMPTY_MAIN, "far.cu": "#define V(x) __device__ int x\nV(far);"})
    assert targets_of(project)["app"]["rdc"]
