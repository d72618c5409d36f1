"""cubuild kernels, against what ptxas itself reports."""

import re

import pytest
from support import cubuild, cubuild_json, run, toolkit, write

SOURCE = """
extern "C" __global__ void __launch_bounds__(1024, 2) crowded(double *p, int n) {
    double a[24];
#pragma unroll
    for (int i = 0; i < 24; i++) a[i] = p[i * n];
    for (int j = 0; j < n; j++)
#pragma unroll
        for (int i = 0; i < 24; i++) a[i] = a[i] * a[(i + 5) % 24] + p[j];
#pragma unroll
    for (int i = 0; i < 24; i++) p[i * n] = a[i];
}
template <class T> __global__ void tile(T *p) { __shared__ T s[64]; s[threadIdx.x] = *p; __syncthreads(); *p = s[7]; }
static __global__ void tile_lookup(int *p) { volatile int table[20]; table[*p] = 1; *p = table[2]; }
int main() { tile<<<1, 1>>>((float *)0); tile<<<1, 1>>>((double *)0); tile_lookup<<<1, 1>>>(0); }
"""


def reported_by_ptxas(text):
    entries = re.findall(
        r"entry function '(\w+)' for '(\w+)'\n.*\n +(\d+) bytes stack frame, (\d+) bytes spill stores, (\d+)"
        r" bytes spill loads\n.*Used (\d+) registers(?:.* (\d+) bytes smem)?",
        text,
    )
    return {(symbol, arch): tuple(int(number or 0) for number in numbers) for symbol, arch, *numbers in entries}


def reported_by_cubuild(*argv, **options):
    fields = ("stack", "spill_stores", "spill_loads", "registers", "shared")
    rows = cubuild_json("kernels", *argv, **options)["kernels"]
    return {(row["symbol"], row["arch"]): tuple(row[field] for field in fields) for row in rows}


def compile_verbosely(version, folder, *sms):
    write(folder, {"main.cu": SOURCE})
    codes = [f"-gencode=arch=compute_{sm},code=sm_{sm}" for sm in sms]
    output = run(toolkit(version) / "bin" / "nvcc", "-fatbin", "-Xptxas=-v", *codes, "main.cu", cwd=folder)
    return reported_by_ptxas(output.stderr)


@pytest.mark.parametrize(("version", "sms"), [("12.6", (80, 90)), ("13.2", (80, 100))])
def test_a_file_gives_the_numbers_of_ptxas(tmp_path, version, sms):
    expected = compile_verbosely(version, tmp_path, *sms)
    assert len(expected) == 8 and expected["crowded", "sm_80"][1] > 0
    assert reported_by_cubuild(tmp_path / "main.fatbin") == expected
    assert {arch for _, arch in reported_by_cubuild(tmp_path / "main.fatbin", "--arch", "80")} == {"sm_80"}
    assert "there is no PTX" in cubuild("kernels", tmp_path / "main.fatbin", "--ptx", "crowded", status=1).stderr


@pytest.mark.slow
def test_spills_that_an_old_toolkit_does_not_mark_come_from_ptxas(project, tmp_path):
    expected = compile_verbosely("12.0", tmp_path, 80)
    assert reported_by_cubuild(tmp_path / "main.fatbin")["crowded", "sm_80"][1:3] == (None, None)
    write(project, {"main.cu": SOURCE})
    assert reported_by_cubuild("--cuda", toolkit("12.0"), "--arch", "80", cwd=project) == expected


@pytest.mark.slow
def test_table_ptx_and_sass_of_a_project(project):
    write(project, {"main.cu": SOURCE})

    def kernels(*argv, status=0):
        return cubuild("kernels", "--cuda", toolkit("12.6"), "--arch", "80", *argv, cwd=project, status=status)

    table = kernels().stdout
    assert re.search(r"arch +registers +spill stores +spill loads +shared +stack +kernel", table)
    assert re.search(r"sm_80 +\d+ +0 +0 +512 +0  tile<double>\(double\*\)", table)
    assert kernels("--filter", "tile<").stdout.count("sm_80") == 2
    ptx = kernels("--ptx", "tile<float>").stdout
    assert ptx.count(".entry") == 1 and "st.shared.f32" in ptx and ptx.rstrip().endswith("}")
    sass = kernels("--sass", "crowded").stdout
    assert "DFMA" in sass and "STS" not in sass
    assert "3 kernels match tile" in kernels("--sass", "tile", status=1).stderr
    assert "did you mean crowded?" in kernels("--ptx", "crouded", status=1).stderr
    assert "only one of" in kernels("--ptx", "a", "--sass", "a", status=2).stderr


@pytest.mark.slow
def test_relocatable_code_with_recursion(project):
    write(
        project,
        {
            "main.cu": "__device__ int fib(int);\nstatic __global__ void top(int *p) { *p = fib(*p); }\n"
            "int main() { top<<<1, 1>>>(0); }",
            "fib.cu": "__device__ int fib(int n) { return n < 2 ? n : fib(n - 1) * fib(n - 2); }",
        },
    )
    options = ["--cuda", toolkit("12.6"), "--arch"]
    [row] = cubuild_json("kernels", *options, "80", cwd=project)["kernels"]
    assert (row["name"], row["stack"]) == ("top(int*)", None) and row["registers"] > 0
    assert "call.uni" in cubuild("kernels", *options, "80", "--ptx", "top", cwd=project).stdout


def test_ptx_alone_has_no_numbers_and_no_sass(tmp_path):
    write(tmp_path, {"k.ptx": ".version 8.0\n.target sm_80\n/* } */ .visible .entry k()\n{\n\tret; // }\n}\n"})
    assert re.search(r"compute_80( +-){5}  k\n", cubuild("kernels", tmp_path / "k.ptx").stdout)
    assert cubuild("kernels", tmp_path / "k.ptx", "--ptx", "k").stdout.endswith(
        ".visible .entry k()\n{\n\tret; // }\n}\n"
    )
    assert "no machine code" in cubuild("kernels", tmp_path / "k.ptx", "--sass", "k", status=1).stderr
