"""A front end that is parked for one source and resumed for another must do just what a plain run does."""

import re
import time

import pytest
from support import NEWEST_CUDA, cubuild, run, toolkit, write
from twin import Twin

# All that could make a front end use its source's name, before the heavy include that the head ends with.
COMMON = """#pragma once
#include <cassert>
namespace { struct Hidden { int x; }; __global__ void hidden_kernel(Hidden) {} }
static __device__ int counter = 3;
static __constant__ float table[2] = {1, 2};
static __managed__ int managed;
static struct { int a; } unnamed;
static __global__ void fill(int *p) {
    __shared__ int s[32];
    static int calls;
    s[threadIdx.x] = calls++ + counter + table[*p];
    assert(*p);
    *p = s[1];
}
static void warns() { int never_used; }
EXTRA
#include <bitset>
"""

SOURCE = """static int unused_in_NAME;
const char *NAME(int *p) {
    hidden_kernel<<<1, 1>>>(Hidden{1});
    fill<<<1, 1>>>(p);
    managed = unnamed.a;
    return __BASE_FILE__;
}
"""

BOTH = ["cicc", "cudafe"]
LICENCE = "/*" + " * A licence.\n" * 12 + " */\n#define OWN 1\n"

pytestmark = pytest.mark.usefixtures("cold_cache", "parking")


def stages_that(event, log):
    return sorted(re.findall(rf"(cudafe|cicc) of .* {event} after its head", log))


class Source(Twin):
    def launch(self, status=0, **env):
        result = super().launch(status, **env)
        if env:
            self.log = result.stderr
        return result

    def resumed(self, status=0):
        """Compares the source's compile with nvcc's, and returns the front ends that found their head parked."""
        self.ran = self.check(status)
        return stages_that("resumes", self.log)


def second_source(project, *flags, extra="", text=SOURCE, name="a_longer_name.cu", nvcc=None):
    """Compiles one source, and returns another that reaches the same header in its own way."""
    write(
        project,
        {"inc/common.cuh": COMMON.replace("EXTRA", extra), "inc/own.cuh": '#include "common.cuh"\nint own();\n'},
    )
    first = Source(project, "-Iinc", *flags, source="a.cu", nvcc=nvcc)
    first.write('#include "common.cuh"\n' + text.replace("NAME", "first")).compile()
    second = Source(project, "-Iinc", *flags, source=name, nvcc=nvcc)
    return second.write(LICENCE + '#include "own.cuh"\n' + text.replace("NAME", "second"))


# Another source


def test_second_source_resumes_where_the_first_was_parked(project):
    assert second_source(project).resumed() == BOTH


@pytest.mark.slow
@pytest.mark.parametrize("version", ["12.0", "12.6", "13.2", NEWEST_CUDA])
def test_other_toolkits(project, version):
    assert second_source(project, "-lineinfo", nvcc=toolkit(version) / "bin" / "nvcc").resumed() == BOTH


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sub/a.cu", "{project}/größe 2.cu"])
def test_name_reaches_the_module_id_and_the_debug_information(project, name):
    assert second_source(project, "-g", "-lineinfo", name=name.format(project=project)).resumed() == BOTH


@pytest.mark.slow
def test_debug_name_of_a_lambda_has_its_line_in_the_preprocessed_file(project):
    text = "template <class F> __device__ void call(F f) { f(); }\n"
    text += "__global__ void NAME(int *p) { call([=] { *p = 1; }); }\n"
    second = second_source(project, "-G", text=text)
    second.check()
    second.replace("*p = 1", "*p = 2").compile()
    assert second.replace("*p = 2", "*p = 3").resumed() == BOTH
    second.replace("int own();", '#include "common.cuh"\nint own();', "inc/own.cuh").check()


@pytest.mark.slow
def test_name_that_has_no_room_in_its_stand_in(project):
    assert second_source(project, name="n" * 170 + ".cu").resumed() == []


@pytest.mark.slow
def test_error_after_the_head(project):
    assert second_source(project).replace("unnamed.a", "unknown").resumed(status=2)


# The module id


@pytest.mark.slow
def test_external_definition_in_the_head_makes_it_private(project):
    second = second_source(project, extra="int external() { return 1; }")
    assert second.resumed() == []
    assert stages_that("resumes", second.replace("Hidden{1}", "Hidden{2}").launch(CUBUILD_VERBOSE=1).stderr) == BOTH


@pytest.mark.slow
def test_module_id_that_only_bitcode_would_show(project):
    text = "__device__ int f() { return 1; }\nnamespace { __device__ int x; }\n#include <bitset>\n"
    source = Source(project, "-rdc=true", "-gencode", "arch=compute_80,code=lto_80", product="-fatbin")
    source.write('#include "h.h"\n__global__ void k() { x++; }\n', **{"h.h": text}).check()


@pytest.mark.slow
@pytest.mark.parametrize(("version", "header"), [(NEWEST_CUDA, ""), ("12.6", "namespace { __device__ int hidden; }")])
def test_objects_without_an_external_definition_have_ids_of_their_own(project, version, header):
    """Only a seed or the process id sets their ids apart. The variable makes a front end settle its id at once."""
    nvcc = toolkit(version) / "bin" / "nvcc"
    text = '#include "h.h"\nstatic __global__ void k(int) {}\nstatic int started = (k<<<1, 1>>>(N), N);\n'
    write(project, {"k.cu": text, "h.h": header + "\n#include <bitset>\n"})
    for n in "12":
        cubuild(nvcc, "-dc", f"-DN={n}", "k.cu", "-o", f"{n}.o", cwd=project)
    ids = [re.findall(r"__fatbinwrap\w+", run("nm", project / f"{n}.o").stdout) for n in "12"]
    assert ids[0] and ids[0] != ids[1]


@pytest.mark.slow
def test_cicc_runs_once_where_a_header_makes_the_ids_differ(project):
    text = "#ifdef __CUDA_ARCH__\nint only_on_device_NAME;\n#endif\n" + SOURCE
    second = second_source(project, text=text)
    assert second.check()["cicc"] == 1
    assert "cicc" in second.replace("Hidden{1}", "Hidden{2}").resumed()
    assert second.ran["cicc"] == 1
    second.replace("second(", "renamed(").check()


# Edits

EDITED = '#include "own.h"\n#include <cstdio>\n__global__ void k(int *p) { *p = value(); }\n'
OWN = "#include <bitset>\ninline __device__ int value() { return 1; }\n"


@pytest.mark.slow
def test_edits_before_and_after_the_heavy_includes_resume(project):
    source = Source(project).write(EDITED, **{"own.h": OWN})
    source.compile()
    assert source.write(LICENCE + EDITED + "int added;\n").resumed() == BOTH
    assert source.write(**{"own.h": "// A comment.\n" + OWN + "int declared();\n"}).resumed() == BOTH


@pytest.mark.slow
def test_heavy_includes_after_code(project):
    source = Source(project).write("typedef int Cell;\n#include <complex>\n" + EDITED, **{"own.h": OWN})
    source.compile()
    assert source.replace("__global__", "Cell cell;\n__global__").resumed() == BOTH
    assert source.replace("int Cell", "long Cell").resumed() != BOTH


@pytest.mark.slow
@pytest.mark.parametrize("first_line", ["", "// From the stages' cache.\n"])
def test_build_from_the_cache_parks_for_the_first_edit(project, first_line, monkeypatch):
    source = Source(project).write(EDITED, **{"own.h": OWN})
    source.compile()
    cubuild("status", "--end-parked")
    monkeypatch.delenv("CUBUILD_BACKGROUND")
    assert "cicc" not in source.write(first_line + EDITED).compile()
    deadline = time.monotonic() + 60
    while len(re.findall(r"(?m)^parked ", cubuild("status").stdout)) < 2 and time.monotonic() < deadline:
        time.sleep(0.1)
    assert source.write(EDITED + "int added;\n").resumed() == BOTH


@pytest.mark.slow
def test_includes_are_reused_where_pedantic_is_cancelled(project):
    source = Source(project, "-Xcompiler=-Wpedantic,-Wno-pedantic").write(EDITED, **{"own.h": OWN})
    source.compile()
    assert source.replace("value()", "2").check()["tail"] == 2


@pytest.mark.slow
def test_very_long_include_line(project):
    text = '#include "' + "./" * 350 + 'own.h"\nint first_line;\n__global__ void k(int *p) { *p = 1; }\n'
    source = Source(project, product="-ptx").write(text, **{"own.h": "\n"})
    source.compile()
    source.replace("= 1", "= 2").check()


@pytest.mark.slow
def test_cold_build_in_ci_shares_one_head(project):
    kernels = {f"k{n}.cu": f"__global__ void k{n}() {{}}\nvoid f{n}() {{ k{n}<<<1, 1>>>(); }}\n" for n in range(3)}
    main = "void f0(), f1(), f2();\nint main(int count, char **) { if (count > 1) f0(), f1(), f2(); }\n"
    write(project, kernels | {"main.cpp": main})
    log = cubuild("build", "-v", "--arch", "80", cwd=project, env={"CI": "1"}).stderr
    assert stages_that("parks", log) == BOTH
    assert len(stages_that("resumes", log)) >= 2
