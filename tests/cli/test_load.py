"""cubuild.load and cubuild.load_inline."""

import os
import signal
import subprocess
import sys
import textwrap
import time

import pytest
from python_support import TORCH_PYTHON, module, with_package
from support import ROOT, run, write

sys.path.insert(0, str(ROOT / "python"))
from cubuild._manifest import split_architectures, words_of  # noqa: E402


def python(script, folder, program=sys.executable, **variables):
    text = "import cubuild, pathlib\n" + textwrap.dedent(script)
    return run(program, "-c", text, cwd=folder, env={**with_package(), **variables}, timeout=3600)


@pytest.mark.parametrize(
    "flags, archs, others",
    [
        (["-O3 -arch=sm_86"], ["sm_86+ptx"], ["-O3"]),
        (["-arch", "native"], ["native"], []),
        (["-gencode", "arch=compute_90a,code=sm_90a"], ["sm_90a"], []),
        (["--generate-code=arch=compute_80,code=[sm_80,compute_80]"], ["sm_80", "compute_80"], []),
        (["-arch=compute_80", "-code=sm_86"], ["compute_80"], ["-gencode=arch=compute_80,code=sm_86"]),
        (["-Xcompiler -march=native", "-DTEXT='\"a b\"'"], [], ["-Xcompiler", "-march=native", '-DTEXT="a b"']),
        (["-Iinc", "-isystem", "../x", "-I/abs"], [], ["-I/b/inc", "-isystem", "/b/../x", "-I/abs"]),
    ],
)
def test_flags_are_read_as_pytorch_reads_them(flags, archs, others):
    assert split_architectures(words_of(flags, ROOT / "/b")) == (archs, others)


def test_an_edit_is_loaded_in_the_same_process(project):
    table = "inline int *table() {{ static int values[] = {{{}}}; return values; }}\n"
    files = {"a [1]/m.cpp": module(None, "table()[0] + EXTRA", '#include "table.h"'), "inc/table.h": table.format(1)}
    files["cubuild.toml"] = "defines = ['values=not inherited']\n"
    script = f"""
        def load():
            return cubuild.load("m", "a [1]/m.cpp", ["-DEXTRA=10"], extra_include_paths=["inc"], build_directory="out")
        first = load()
        assert load() is first and first.value() == 11
        pathlib.Path("inc/table.h").write_text({table.format(2)!r})
        assert (load().value(), first.value()) == (12, 11)
        pathlib.Path("inc/table.h").write_text({table.format(1)!r})
        assert load() is first
        cubuild._versions.VERSIONS.clear()
        pathlib.Path("inc/table.h").write_text({table.format(2)!r})
        assert load().value() == 12
    """
    assert python(script, write(project, files)).stderr == ""
    assert sorted(path.name for path in project.glob("out/*.so")) == ["m.so", "m_v1.so", "m_v2.so"]


def test_a_failure_carries_its_cause(project):
    files = {"k.cu": "#include <helper_cuda.h>\n", "m.c": module("m", "absent()", "int absent(void);"), "absent.c": ""}
    script = """
        import pickle, pytest
        with pytest.raises(RuntimeError, match="(?s)Error building extension 'k'.*helper_cuda.h") as caught:
            cubuild.load("k", ["k.cu"])
        error = pickle.loads(pickle.dumps(caught.value))
        assert "k.cu:1:" in error.log and f"[{error.causes[0].id}]" in str(error)
        with pytest.raises(cubuild.BuildError, match="(?s)m is built, but cannot be loaded.*nothing defines.*absent"):
            cubuild.load("m", ["m.c"])
        with pytest.raises(FileNotFoundError):
            cubuild.load("m", ["none.cu"])
        with pytest.raises(ValueError, match="the name"):
            cubuild.load("../m", ["m.c"])
    """
    python(script, write(project, files))


def test_libraries_programs_and_text(project):
    files = {"f.cpp": 'extern "C" int f() { return 5; }\n', "main.cpp": "int main() { return 3; }\n"}
    script = f"""
        import ctypes, subprocess
        assert ctypes.CDLL(cubuild.load("f", ["f.cpp"], is_python_module=False)).f() == 5
        program = cubuild.load("p", ["main.cpp"], is_python_module=False, is_standalone=True)
        assert subprocess.run([program]).returncode == 3
        texts = [{module(None)!r}]
        assert cubuild.load_inline("t", texts, no_implicit_headers=True, verbose=True).value() == 42 and len(texts) == 1
    """
    assert "built target/" in python(script, write(project, files), TORCH_EXTENSIONS_DIR=project / "all").stderr
    assert (project / "all" / "t" / "t.so").exists()


@pytest.mark.slow
def test_callers_of_one_name_each_get_their_own_code(project):
    script = f"""
        import concurrent.futures, multiprocessing
        def work(number):
            source = {module(None, "NUMBER")!r}.replace("NUMBER", str(number))
            return cubuild.load_inline("same", source, no_implicit_headers=True).value()
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map(work, [1, 2]) == [1, 2]
        with concurrent.futures.ThreadPoolExecutor(2) as pool:
            assert list(pool.map(work, [2, 1])) == [2, 1]
    """
    python(script, project)


def test_a_killed_build_leaves_no_lock(project):
    compiler = (
        '#!/bin/sh\ncase "$*" in *m.cpp*) [ -e "$0.ran" ] || { touch "$0.ran"; sleep 600; } ;; esac\nexec g++ "$@"\n'
    )
    write(project, {"m.cpp": module("m"), "slow-g++": compiler, "slow-gcc": '#!/bin/sh\nexec gcc "$@"\n'})
    for name in ("slow-g++", "slow-gcc"):
        (project / name).chmod(0o755)
    script = "import cubuild; assert cubuild.load('m', 'm.cpp').value() == 42"
    env = {**os.environ, **with_package(), "CXX": project / "slow-g++"}
    with subprocess.Popen([sys.executable, "-c", script], cwd=project, env=env, start_new_session=True) as first:
        while first.poll() is None and not (project / "slow-g++.ran").exists():
            time.sleep(0.05)
        os.killpg(first.pid, signal.SIGKILL)
    run(sys.executable, "-c", script, cwd=project, env=env, timeout=120)


@pytest.mark.slow
@pytest.mark.skipif(not TORCH_PYTHON.exists(), reason="`make bench` installs PyTorch")
def test_with_pytorch(project):
    script = """
        import torch
        twice = "at::Tensor twice(at::Tensor x) { return x * 2; }"
        library = 'TORCH_LIBRARY(tried, m) { m.def("twice", twice); }'
        module = cubuild.load_inline("both", [twice, library], functions={"twice": 'Says "twice"'})
        assert module.twice(torch.ones(1)).item() == torch.ops.tried.twice(torch.ones(1)).item() == 2
        try:
            cubuild.load_inline("both", [twice.replace("2;", "3;"), library], functions="twice")
        except cubuild.BuildError as error:
            print(error)
    """
    assert "has the operators torch.ops.tried" in python(script, project, TORCH_PYTHON).stdout
