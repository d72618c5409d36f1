"""Sources of extensions, and Python environments to build them for."""

import os
import sys
import sysconfig
from pathlib import Path

from support import CUBUILD, ROOT, run, write

SUFFIX = sysconfig.get_config_var("EXT_SUFFIX")
# An interpreter that has PyTorch for the CUDA on PATH. `make bench` installs one.
TORCH_PYTHON = Path(os.environ.get("CUBUILD_TEST_TORCH", ROOT / "build" / "peers" / "torch" / "bin" / "python"))


def module(name, value="42", head=""):
    """C or C++ for a module whose function value() returns this expression."""
    entry = f"PyInit_{name}" if name else "ENTRY(TORCH_EXTENSION_NAME)"
    return f"""#include <Python.h>
{head}
static PyObject *value(PyObject *self, PyObject *none) {{ return PyLong_FromLong({value}); }}
static PyMethodDef methods[] = {{{{"value", value, METH_NOARGS}}, {{0}}}};
static struct PyModuleDef definition = {{PyModuleDef_HEAD_INIT, "module", 0, -1, methods}};
#define JOIN(a, b) a##b
#define ENTRY(name) JOIN(PyInit_, name)
PyMODINIT_FUNC {entry}(void) {{ return PyModule_Create(&definition); }}
"""


def value_of(project, name, python=sys.executable):
    script = f"import {name}; print({name}.value())"
    return int(run(python, "-c", script, cwd=project / "target" / "release").stdout)


def with_package():
    """The variables under which `import cubuild` gives this checkout's, and that runs the program under test."""
    return {"PYTHONPATH": ROOT / "python", "PATH": f"{CUBUILD.parent}:{os.environ['PATH']}"}


def environment(folder):
    """An empty one. Returns its site-packages."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    return next(Path(folder).glob("lib/python*/site-packages"))


def install_mock_torch(site, cuda="13.0", cxx11_abi=1):
    """The files that cubuild reads of a PyTorch. Importing it is an error."""
    torch = write(
        site / "torch",
        {
            "__init__.py": "raise SystemExit('torch was imported')\n",
            "version.py": f"__version__ = '2.9.0'\ncuda: Optional[str] = {cuda!r}\nhip: Optional[str] = None\n",
            "include/ATen/ATen.h": "",
            "include/torch/library.h": "#define TORCH_LIBRARY(name, m) static void library_##name(int m)\n"
            "#define TORCH_LIBRARY_IMPL(name, key, m) static void kernels_##name(int m)\n",
            "lib/c10.c": f"int _ZNSt7__cxx114listE, _ZN3c104nameE{'NSt7__cxx116stringE' if cxx11_abi else 'Ss'};\n",
        },
    )
    run("gcc", "-shared", "c10.c", "-o", "libc10.so", cwd=torch / "lib")
    for name in ("torch", "torch_cpu", "torch_python", "c10_cuda", "torch_cuda"):
        write(torch, {f"lib/lib{name}.so": (torch / "lib" / "libc10.so").read_bytes()})
