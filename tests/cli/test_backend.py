"""cubuild.backend, and cubuild's own wheel."""

import os
import shutil
import sys
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from dependency_support import commit, needs, own_git_settings  # noqa: F401
from python_support import SUFFIX, environment, module, with_package
from support import RELEASE, ROOT, downloaded, run, write

PYPROJECT = """[build-system]
requires = ["cubuild", "pybind11"]
build-backend = "cubuild.backend"

[project]
name = "My-Pkg"
dynamic = ["version"]
readme = "README.md"
license-files = ["LICENSE"]
scripts = { show = "my_pkg:show" }
"""
PROJECT = {
    "pyproject.toml": PYPROJECT,
    "README.md": "Text\n",
    "LICENSE": "Terms\n",
    ".gitignore": "*.log\n",
    ".env": "TOKEN=1\n",
    "csrc/m.c": module("_core", "N", '#include <pybind11/conduit/wrap_include_python_h.h>\n#include "n.h"'),
    "csrc/n.h": "#define N (assert(PyTuple_Check(self) == 0), 1)\n",
    "src/my_pkg/__init__.py": "from ._core import value\n__version__ = '1.2'\ndef show(): print('value', value())\n",
    "src/my_pkg/data/table.txt": "",
    "src/my_pkg/run.log": "",
    "src/my_pkg/libcuda.so.1": "",
    "src/my_pkg/_core.cpython-38-x86_64-linux-gnu.so": "",
}
TAG = f"cp3{sys.version_info.minor}-cp3{sys.version_info.minor}-linux_{os.uname().machine}"


def hook(name, project, settings=None, status=0):
    """Returns the archive, or after a failure what was printed."""
    script = f"import cubuild.backend; print(cubuild.backend.{name}('dist', {settings!r}))"
    result = run(sys.executable, "-c", script, cwd=project, env=with_package(), status=status)
    assert "Traceback" not in result.stderr
    return result.stderr if status else project / "dist" / result.stdout.strip()


def test_a_wheel_holds_the_package_and_nothing_of_the_machine(project):
    path = hook("build_wheel", write(project, PROJECT))
    assert path.name == f"my_pkg-1.2-{TAG}.whl"
    wheel = zipfile.ZipFile(path)
    about = ["METADATA", "RECORD", "WHEEL", "entry_points.txt", "licenses/LICENSE"]
    assert sorted(wheel.namelist()) == [
        *(f"my_pkg-1.2.dist-info/{name}" for name in about),
        *(f"my_pkg/{name}" for name in ["__init__.py", f"_core{SUFFIX}", "data/table.txt"]),
    ]
    for name in wheel.namelist():
        assert not any(os.fsencode(place) in wheel.read(name) for place in (project, sys.prefix, sys.base_prefix))
    assert {entry.date_time for entry in wheel.infolist()} == {(1980, 1, 1, 0, 0, 0)}
    first = path.read_bytes()
    assert hook("build_wheel", project).read_bytes() == first

    write(project, {"cubuild.toml": "[[extension]]\nlimited-api = '3.9'\n", "csrc/n.h": ""})
    assert hook("build_wheel", project, {"define": "N=2"}).name.startswith("my_pkg-1.2-cp39-abi3-linux_")


def test_wheels_that_are_built_at_once_each_get_their_own_options(project, tmp_path):
    write(project, {**PROJECT, "csrc/n.h": ""})

    def value_in_wheel(number):
        # The first is slow to pack, so that the second could build meanwhile.
        script = f"""import time, cubuild.backend as backend
pack = backend.write_wheel
backend.write_wheel = lambda *given: time.sleep({number == 1} * 2) or pack(*given)
time.sleep({number == 2} * 0.5)
print(backend.build_wheel({str(tmp_path / str(number))!r}, {{"define": "N={number}"}}))"""
        name = run(sys.executable, "-c", script, cwd=project, env=with_package()).stdout.strip()
        site = tmp_path / f"site{number}"
        zipfile.ZipFile(tmp_path / str(number) / name).extractall(site)
        return run(sys.executable, "-c", "import my_pkg; my_pkg.show()", cwd=site).stdout

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(value_in_wheel, [1, 2])) == ["value 1\n", "value 2\n"]


@pytest.mark.slow
def test_a_wheel_finds_its_libraries_wherever_it_is_installed(project, tmp_path):
    files = {**PROJECT, "csrc/n.h": "int n(void);\n#define N n()\n", "n.txt": "int n(void) { return 9; }\n"}
    write(
        project, {**files, "cubuild.toml": "libs = ['n']\nlib-dirs = ['src/my_pkg/data', 'vendor']\n", "vendor/_": ""}
    )
    run("gcc", "-shared", "-xc", "n.txt", "-o", "vendor/libn.so", cwd=project)
    assert "needs vendor/libn.so, which its wheel would not hold" in hook("build_wheel", project, status=1)
    shutil.move(project / "vendor/libn.so", project / "src/my_pkg/data")
    write(project, {".gitignore": "*.so\n"})
    zipfile.ZipFile(hook("build_wheel", project)).extractall(tmp_path / "site")
    shutil.rmtree(project)
    assert run(sys.executable, "-c", "import my_pkg; my_pkg.show()", cwd=tmp_path / "site").stdout == "value 9\n"


def test_a_wheel_holds_the_licences_of_dependencies_and_their_submodules(project, tmp_path):
    inner = commit(tmp_path / "inner", {"COPYING": ""})
    write(tmp_path / "tree", {"LICENSES/MIT.txt": ""}).joinpath("NOTICE").symlink_to(tmp_path / "gitconfig")
    commit(tmp_path / "tree", {}, submodules={"sub": ("../inner", inner)})
    wheel = zipfile.ZipFile(hook("build_wheel", write(project, {**PROJECT, "cubuild.toml": needs(tree="../tree")})))
    names = [name.partition("/dependencies/")[2] for name in wheel.namelist() if "/dependencies/" in name]
    assert names == ["tree/LICENSES/MIT.txt", "tree/sub/COPYING"]


def test_a_source_archive_holds_what_the_project_keeps(project):
    more = {
        "csrc/.gitignore": "\ufeffold/\r\n!kept.log\r\n",
        "csrc/old/a.c": "",
        "csrc/kept.log": "",
        "e/pyvenv.cfg": "",
    }
    tool = "[tool.cubuild]\ninclude = ['run.log']\nexclude = ['data/']\n"
    write(
        project, {**PROJECT, **more, "pyproject.toml": PYPROJECT + tool, "target/.cubuild-made-1": "", "target/a": ""}
    )
    names = tarfile.open(hook("build_sdist", project)).getnames()
    assert sorted(name.removeprefix("my_pkg-1.2/") for name in names) == [
        *(".gitignore", "LICENSE", "PKG-INFO", "README.md", "csrc/.gitignore", "csrc/kept.log", "csrc/m.c", "csrc/n.h"),
        *("pyproject.toml", "src/my_pkg/__init__.py", "src/my_pkg/run.log"),
    ]


@pytest.mark.parametrize(
    "files, said",
    [
        ({"pyproject.toml": PYPROJECT + "[tool.cubuild]\narch = ['90']\n"}, "unknown key arch in [tool.cubuild]"),
        ({"pyproject.toml": PYPROJECT.replace('"version"', '"version", "urls"')}, "write out urls"),
        ({"src/my_pkg/__init__.py": ""}, "no package has __version__"),
        ({"cubuild.toml": "[dependencies]\na = { git = 'https://u:hidden@example.org/a' }\n"}, "has a credential"),
        ({"core/cubuild.toml": "\n# a = { git = 'https://hidden@example.org/a' }\n"}, "core/cubuild.toml:2: this URL"),
    ],
)
def test_mistakes_in_a_project(project, files, said):
    message = hook("build_sdist", write(project, {**PROJECT, **files}), status=1)
    assert said in message and "hidden" not in message


@pytest.fixture(scope="session")
def wheels(tmp_path_factory):
    """Options with which an installer finds cubuild's wheel and all that the projects here need, and nothing else."""
    needed = ("packaging", "pathspec", "pybind11", "pyproject-metadata", "tomli", "wheel")
    others = downloaded(
        f"wheels-{TAG}", needed, lambda folder: run(sys.executable, "-m", "pip", "download", "-d", folder, *needed)
    )
    own = tmp_path_factory.mktemp("wheel")
    run(sys.executable, ROOT / "packaging" / "own_backend.py", own, env={**with_package(), "CUBUILD": RELEASE})
    return ["--no-index", "--find-links", own, "--find-links", others]


def install(installer, prefix, *words):
    python = prefix / "bin" / "python"
    command = ["pip", "--python", python, "install"] if installer == "pip" else ["uv", "pip", "install", "-p", python]
    run(sys.executable, "-m", *command, "--no-cache-dir", *words)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_cubuild_works_once_it_is_installed(project, tmp_path, wheels, source, monkeypatch):
    site = environment(tmp_path / "env")
    if source == "git":
        ignored = shutil.ignore_patterns(".*", "tests", "target")
        shutil.copytree(
            ROOT,
            tmp_path / "clone",
            ignore=lambda at, names: ignored(at, names) | ({"build"} if Path(at) == ROOT else set()),
        )
        for words in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=a", "-c", "user.email=a@example.org", "commit", "-m", "a"],
        ):
            run("git", *words, cwd=tmp_path / "clone")
        # The program's own build takes minutes, and is what every other test starts with.
        monkeypatch.setenv("CUBUILD", str(RELEASE))
    install("pip", tmp_path / "env", *wheels, f"git+file://{tmp_path}/clone" if source == "git" else "cubuild")
    assert (site / "cubuild" / "py.typed").exists()
    write(project, {"m.c": module("m"), "main.c": "int main(void) { return 0; }\n"})
    said = run(tmp_path / "env/bin/cubuild", "plan", cwd=project, env={"VIRTUAL_ENV": None}).stdout
    assert "cubuild is installed in its environment" in said
    run(tmp_path / "env/bin/cubuild-cc", "main.c", "-o", tmp_path / "main", cwd=project)
    script = "import cubuild; print(cubuild.program_path(), cubuild.load('m', 'm.c').value())"
    assert run(tmp_path / "env/bin/python", "-c", script, cwd=project).stdout == f"{tmp_path}/env/bin/cubuild 42\n"


@pytest.mark.slow
@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_installers(project, tmp_path, wheels, installer):
    write(project, PROJECT)
    for kind, words in (("plain", []), ("editable", ["-e"])):
        environment(tmp_path / kind)
        install(installer, tmp_path / kind, *wheels, *words, project)
        assert run(tmp_path / kind / "bin/show").stdout == "value 1\n"
    write(project, {"csrc/n.h": "#define N 2\n"})
    write(project, {"src/my_pkg/__init__.py": PROJECT["src/my_pkg/__init__.py"].replace("'value'", "'now'")})
    assert run(tmp_path / "editable/bin/show", env={"CUBUILD_REBUILD": "0"}).stdout == "now 1\n"
    assert run(tmp_path / "editable/bin/show").stdout == "now 2\n"
    assert run(tmp_path / "plain/bin/show").stdout == "value 1\n"
    assert (project / "src/my_pkg" / f"_core{SUFFIX}").samefile(project / "target/release/my_pkg" / f"_core{SUFFIX}")
    write(project, {"csrc/n.h": "#error broken\n"})
    assert "#error broken" in run(tmp_path / "editable/bin/show", status=1).stderr


@pytest.mark.slow
def test_build_makes_a_wheel_of_the_source_archive(project, wheels):
    env = {"PIP_NO_INDEX": 1, "PIP_FIND_LINKS": f"{wheels[2]} {wheels[4]}"}
    run(sys.executable, "-m", "build", cwd=write(project, PROJECT), env=env)
    assert sorted(path.name for path in project.glob("dist/*")) == [f"my_pkg-1.2-{TAG}.whl", "my_pkg-1.2.tar.gz"]
