"""Python extensions under `cubuild build`: finding them, their environment, and what PyTorch asks of them."""

import json
import platform
import shutil
import sys
import time

import pytest
from python_support import SUFFIX, environment, install_mock_torch, module, value_of
from support import cubuild, cubuild_json, run, toolkit, write

OPERATORS = "#include <torch/library.h>\nTORCH_LIBRARY({}, m) {{}}\n"
KERNELS = "#include <torch/library.h>\nTORCH_LIBRARY_IMPL({}, CPU, m) {{}}\n"
BROKEN_KERNEL = {"ops.cu": OPERATORS.format("ops") + "#include <no/such/header.h>\n"}


@pytest.fixture(autouse=True)
def own_interpreter(monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    monkeypatch.delenv("TORCH_CUDA_ARCH_LIST", raising=False)


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "env"))
    return environment(tmp_path / "env")


def names(project, *argv):
    return sorted(artifact["name"] for artifact in cubuild_json("build", *argv, cwd=project)["artifacts"])


def test_a_module_needs_no_manifest(project):
    head = "#include <numpy/numpyconfig.h>\nint twice(int);"
    write(project, {"m.c": module("plain", "twice(4)", head), "twice.c": "int twice(int x) { return 2 * x; }\n"})
    path = str(project / "target" / "release" / f"plain{SUFFIX}")
    assert cubuild_json("build", cwd=project)["artifacts"] == [{"name": "plain", "kind": "extension", "path": path}]
    assert value_of(project, "plain") == 8
    assert "up to date" in cubuild("build", cwd=project).stderr

    assert "plain is a Python extension" in cubuild("run", cwd=project, status=1).stderr
    assert "only a wheel carries" in cubuild("export", "cmake", cwd=project, status=1).stderr
    cubuild("plan", "--freeze", cwd=project)
    assert (project / "cubuild.toml").read_text() == '[[extension]]\nname = "plain"\nsources = ["m.c", "twice.c"]\n'
    cubuild("build", "--frozen", cwd=project)


@pytest.mark.parametrize(
    "files, name",
    [
        ({"pkg/__init__.py": "", "pkg/csrc/m.c": module("fast")}, "pkg.fast"),
        ({"src/pkg/__init__.py": "", "csrc/m.c": module("_core")}, "pkg._core"),
        ({"m.c": module("NAME", head="#define PyInit_NAME PyInit_real")}, "real"),
        ({"m.c": module(None), "cubuild.toml": "[[extension]]\nname = 'a.b.c'\nsources = ['m.c']\n"}, "a.b.c"),
    ],
)
def test_names(project, files, name):
    assert names(write(project, files)) == [name]
    assert value_of(project, name) == 42


def test_a_source_outside_the_project_takes_its_own_settings(project):
    manifest = f"[[extension]]\nsources = ['{project}/m.c']\n[[file]]\npaths = ['{project}/m.c']\ndefines = ['N=6']\n"
    write(project, {"m.c": module("m", "N"), "inner/cubuild.toml": manifest})
    cubuild("build", cwd=project / "inner")
    assert value_of(project / "inner", "m") == 6


def test_the_limited_api(project):
    manifest = "[[extension]]\nlimited-api = '3.9'\n"
    write(project, {"m.c": module("m", "Py_LIMITED_API"), "cubuild.toml": manifest})
    assert cubuild_json("build", cwd=project)["artifacts"][0]["path"].endswith("/m.abi3.so")
    assert value_of(project, "m") == 0x03090000
    write(project, {"cubuild.toml": manifest.replace("3.9", "3.99")})
    assert "limited API of Python 3.99" in cubuild("build", cwd=project, status=1).stderr


@pytest.mark.parametrize(
    "files, said",
    [
        ({"m.c": module("m"), "cubuild.toml": "[[extension]]\nname = 'p.other'\n"}, 'or name = "p.m"'),
        ({"m.c": module("m"), "cubuild.toml": "[[extension]]\nname = 'a-b'\n"}, "a name that Python can import"),
        ({"m.c": module("m", "absent()", "int absent(void);")}, "undefined reference to absent"),
        ({"m.cpp": module("m").replace("PyMODINIT_FUNC", "PyObject *")}, "write: PyMODINIT_FUNC PyInit_m(void)"),
        ({"m.c": module("m"), "cubuild.toml": "python = 'no-such'\n"}, "there is no Python interpreter no-such"),
        ({"m.c": f"#ifdef ON\n{module('m')}#endif\n"}, "under an #if that is off"),
        ({"m.c": module("m", head="#ifndef OFF\n#include <numpy/a.h>\n#endif")}, "cubuild build --package numpy"),
        ({"a.c": module("a"), "b.c": module("b"), "cubuild.toml": "[[extension]]\n"}, "could be any of a.c, b.c"),
    ],
)
def test_what_could_not_be_imported_is_an_error(project, files, said):
    assert said in cubuild("build", cwd=write(project, files), status=1).stderr
    assert not list(project.glob("target/release/**/*.so"))


def test_of_a_module_and_a_main_the_one_under_an_if_is_the_option(project):
    main = "int main(void) { return 0; }\n"
    assert names(write(project, {"m.c": f"{module('m')}#ifdef TRY\n{main}#endif\n"})) == ["m"]
    assert names(write(project, {"m.c": f"#ifdef BIND\n{module('m')}#endif\n", "main.c": main})) == ["app"]


def test_bindings_do_not_stop_a_program(project, site):
    bindings = "#include <nanobind/nanobind.h>\nNB_MODULE(extra, m) {}\n"
    write(project, {"main.c": "int main(void) { return 0; }\n", "bind.cpp": bindings, "m.c": module("m")})
    said = cubuild("build", cwd=project).stderr
    assert "the extension extra is left out: nanobind is not installed for" in said
    assert f"uv pip install --python {site.parents[2]}/bin/python3 nanobind" in said
    assert cubuild_json("build", "extra", cwd=project, status=1)["failed"] == ["extra"]

    cubuild("run", cwd=project)
    assert value_of(project, "m") == 42
    assert "the Python extension m is left out" in cubuild("export", "cmake", cwd=project).stderr


def test_an_extension_follows_its_environment(project, site, tmp_path):
    def install(folder, number):
        shutil.rmtree(folder / "numpy", ignore_errors=True)
        write(folder / "numpy", {"__init__.py": "1 / 0", "_core/include/numpy/n.h": f"#define N {number}\n"})

    def built(**variables):
        cubuild("build", cwd=project, env=variables)
        return value_of(project, "m")

    write(project, {"m.c": module("m", "N", "#include <numpy/n.h>")})
    assert "numpy is not installed" in cubuild("build", cwd=project, status=1).stderr
    install(site, 1)
    assert built() == 1
    assert "up to date" in cubuild("build", cwd=project).stderr
    install(site, 2)
    assert built() == 2
    install(tmp_path / "ahead", 3)
    assert built(PYTHONPATH=tmp_path / "ahead") == 3
    write(site, {"more.pth": "\n"})
    assert built() == 2
    write(site, {"more.pth": f"import sys; sys.path.insert(0, {str(tmp_path / 'ahead')!r})\n"})
    assert built() == 3
    install(environment(project / ".venv"), 4)
    assert built() == 3
    assert built(VIRTUAL_ENV=None) == 4


def test_a_package_that_is_a_link(project, site, tmp_path):
    header = "static int n(void) {{ return {} + (__FILE__[0] == '/'); }}\n"
    write(project, {"m.c": module("m", "n()", "#include <numpy/n.h>")})
    for number in (10, 20):
        real = write(tmp_path / str(number), {"__init__.py": "", "core/include/numpy/n.h": header.format(number)})
        (site / "numpy").unlink(missing_ok=True)
        (site / "numpy").symlink_to(real)
        cubuild("build", "--for-wheel", cwd=project)
        assert value_of(project, "m") == number
        assert "up to date" in cubuild("build", "--for-wheel", cwd=project).stderr


def test_pytorch_gives_its_abi_without_being_imported(project, site):
    write(project, {"m.c": module("m", "_GLIBCXX_USE_CXX11_ABI", "#include <ATen/ATen.h>")})
    for abi in (1, 0):
        install_mock_torch(site, cxx11_abi=abi)
        cubuild("build", cwd=project)
        assert value_of(project, "m") == abi


@pytest.mark.parametrize(
    "files, expected",
    [
        ({"a.cpp": OPERATORS.format("ops"), "cpu/b.cpp": KERNELS.format("ops")}, {"ops": 3}),
        ({"m.c": module("m"), "a.cpp": OPERATORS.format("ops"), "cpu/b.cpp": KERNELS.format("ops")}, {"m": 3}),
        (
            {"a.cpp": OPERATORS.format("a"), "b.cpp": OPERATORS.format("b"), "c.cpp": KERNELS.format("b")},
            {"a": 2, "b": 3},
        ),
    ],
)
def test_operators_find_their_extension(project, site, files, expected):
    install_mock_torch(site)
    assert names(write(project, files)) == sorted(expected)
    targets = cubuild_json("plan", cwd=project)["targets"]
    assert {target["name"]: len(target["units"]) for target in targets} == expected
    run(sys.executable, "-c", f"import {', '.join(expected)}", cwd=project / "target" / "release")


def test_pytorch_flags_and_architectures(project, site):
    def heading(*argv, **variables):
        return cubuild("build", *argv, cwd=project, env=variables, status=1).stderr.splitlines()[0]

    install_mock_torch(site, cuda=run("nvcc", "-V").stdout.split("release ")[1][:4])
    manifest = "arch = '75'\nundefines = ['__CUDA_NO_HALF_OPERATORS__']\n"
    write(project, {**BROKEN_KERNEL, "cubuild.toml": manifest})
    assert ", sm_75," in heading()
    assert ", sm_80, sm_86+ptx, sm_90a," in heading(TORCH_CUDA_ARCH_LIST="Ampere 9.0a")
    assert ", sm_89," in heading("--arch", "89", TORCH_CUDA_ARCH_LIST="8.0")
    said = cubuild("build", "-v", cwd=project, status=1).stderr
    assert "-D__CUDA_NO_HALF_CONVERSIONS__" in said and "--expt-relaxed-constexpr" in said
    assert "-DTORCH_EXTENSION_NAME=ops" in said and "-D__CUDA_NO_HALF_OPERATORS__" not in said
    said = cubuild("build", cwd=project, env={"TORCH_CUDA_ARCH_LIST": "8.x"}, status=1).stderr
    assert 'in TORCH_CUDA_ARCH_LIST, "8.x" is no GPU architecture' in said


@pytest.mark.parametrize(
    "cuda, said",
    [("9.2", "to install one: cubuild toolkit install 9.2"), (None, "ops.cu needs CUDA, and PyTorch 2.9.0")],
)
def test_a_mismatch_stops_before_any_compile(project, site, cuda, said):
    install_mock_torch(site, cuda)
    result = cubuild("build", "--json", cwd=write(project, BROKEN_KERNEL), status=1)
    assert said in result.stderr
    assert not any(stage["ran"] for stage in json.loads(result.stdout)["stages"].values())


@pytest.mark.slow
def test_the_toolkit_is_one_that_fits_pytorch(project, site, tmp_path):
    install_mock_torch(site, "12.4")
    write(project, {"ops.cu": OPERATORS.format("ops") + "__global__ void kernel() {}\n"})
    env = {"CUBUILD_CUDA_FOLDERS": toolkit("12.6")}
    assert cubuild("build", cwd=project, env=env).stderr.startswith("CUDA 12.6,")
    said = cubuild("build", "--cuda", toolkit("13.2"), cwd=project, env=env, status=1).stderr
    assert "was built with CUDA 12.4" in said and "cubuild build --cuda 12" in said


@pytest.mark.slow
def test_nanobind(project):
    source = '#include <nanobind/nanobind.h>\nNB_MODULE(small, m) { m.def("value", [] { return 7; }); }\n'
    write(project, {"bind.cpp": source})
    cubuild("build", "--host-flag=-O0", cwd=project)
    assert value_of(project, "small") == 7
    cubuild("plan", "--freeze", "--host-flag=-O0", cwd=project)
    assert 'sources = ["bind.cpp"]' in (project / "cubuild.toml").read_text()


@pytest.mark.slow
def test_a_binding_gets_a_precompiled_header_that_changes_nothing(project, monkeypatch, cold_cache):
    def build(body, **variables):
        source = f'{includes}PYBIND11_MODULE(m, m) {{ m.def("value", [] {{ {body}; }}); }}\n'
        write(project, {"bind.cpp": source, "cubuild.toml": "host-flags = ['-O1']\n"})
        return cubuild("build", "-v", cwd=project, env=variables).stderr

    # PyTorch's headers take in the intrinsics too.
    intrinsics = "x86intrin.h" if platform.machine() == "x86_64" else "stddef.h"
    includes = f"#include <{intrinsics}>\n#include <pybind11/pybind11.h>\n"
    monkeypatch.delenv("CUBUILD_PARK")
    build("return 1")
    while cubuild_json("status")["stages"]:
        time.sleep(0.5)
    assert "ready/CUBUILD_HEAD.h" in build("return __LINE__ + sizeof __FILE__")
    assert value_of(project, "m") == 12
    made = (project / "target" / "release" / f"m{SUFFIX}").read_bytes()
    build("return __LINE__ + sizeof __FILE__", CUBUILD_LEVERS="off", CUBUILD_CACHE_DIR=cold_cache / "other")
    assert (project / "target" / "release" / f"m{SUFFIX}").read_bytes() == made
    said = build("return 1 / 0")
    assert said.count("division by zero") == 1 and "bind.cpp:3:" in said
