"""Installing, the packages, and the help that a newcomer meets first."""

import re
import shutil

import pytest
from support import RELEASE, ROOT, cubuild, need, run, write

ENV = {"CUBUILD": RELEASE}
HELLO = {"hello.cu": '#include <cstdio>\n__global__ void idle() {}\nint main() { std::puts("hello"); }\n'}


def commands():
    listing = cubuild("--help").stdout.partition("Commands:\n")[2].partition("\n\n")[0]
    return re.findall(r"^  (\w+)", listing, re.MULTILINE)


def assert_builds_and_runs(prefix, project):
    assert run(prefix / "bin/cubuild", "run", cwd=write(project, HELLO)).stdout == "hello\n"
    run(prefix / "bin/cubuild-cc", "hello.cu", "-o", "by-cc", cwd=project)
    assert run(project / "by-cc").stdout == "hello\n"


def test_every_command_has_help_with_examples():
    assert {"build", "run", "doctor", "bundle"} <= set(commands())
    for name in commands():
        assert "cubuild" in cubuild("help", name).stdout.partition("Examples:\n")[2], name


@pytest.mark.parametrize(
    "typed, meant", [("biuld", "build"), ("docter", "doctor"), ("Run", "run"), ("build --profle=x", "--profile")]
)
def test_mistyped_word(typed, meant):
    assert f"did you mean {meant}?" in cubuild(*typed.split(), status=2).stderr


@pytest.mark.slow
def test_deb(tmp_path, project):
    need("dpkg-deb")
    package = run(ROOT / "packaging/make-deb", tmp_path, env=ENV).stdout.strip()
    assert re.fullmatch(r"libc6 \(>= 2\.\d+\)\n", run("dpkg-deb", "-f", package, "Depends").stdout)
    run("dpkg-deb", "-x", package, tmp_path / "root")
    assert_builds_and_runs(tmp_path / "root/usr", project)


def test_tarball(tmp_path, project):
    need("dpkg-deb")
    run("tar", "xf", run(ROOT / "packaging/make-tarball", tmp_path, env=ENV).stdout.strip(), cwd=tmp_path)
    (prefix,) = (path for path in tmp_path.glob("cubuild-*") if path.is_dir())
    assert {"libglib2.0.txt", "nettle.txt", "LGPL-2.1"} <= {path.name for path in prefix.glob("share/doc/*/licences/*")}
    assert_builds_and_runs(prefix, project)


def test_man_page(tmp_path):
    need("man")
    run(ROOT / "packaging/install", tmp_path / "a prefix", env=ENV)
    page = run("man", "--warnings", "-l", tmp_path / "a prefix/share/man/man1/cubuild.1.gz", env={"MANWIDTH": 200})
    assert not page.stderr and "--stage-timeout" in page.stdout
    assert all(f"cubuild {name}" in page.stdout for name in commands())


@pytest.mark.parametrize(
    "typed, offered",
    [
        ("bu", "build bundle"),
        ("build --prof", "--profile"),
        ("toolkit in", "install"),
        ("watch --clear r", "run"),
        ("watch --al", "--also --all-targets --all-features"),
        ("watch test --ju", "--junit"),
    ],
)
def test_completion(typed, offered):
    need("zsh")
    words = [RELEASE, *typed.split()]
    bash = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _cubuild; echo "${COMPREPLY[@]}"'
    assert run("bash", "-c", bash, ROOT / "packaging/cubuild.bash", *words).stdout.strip() == offered
    # Stand-ins for the two functions that exist only while zsh completes a line.
    zsh = """_describe() { print -l -- ${${(P)2}%%:*} }; compadd() { print -l -- $@ }
        words=("$@"); CURRENT=$#; PREFIX=$words[-1]; complete() { source $1 }; complete $FILE"""
    choices = run("zsh", "-fc", zsh, "zsh", *words, env={"FILE": ROOT / "packaging/_cubuild"}).stdout.split()
    assert set(offered.split()) <= set(choices)


@pytest.mark.slow
def test_make_install_from_a_clone(tmp_path, project):
    need("git")
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    run("git", "clone", "-q", f"file://{ROOT}", tmp_path / "clone")
    run("make", "install", f"DESTDIR={tmp_path / 'root'}", "PREFIX=/opt/cubuild", cwd=tmp_path / "clone")
    shutil.rmtree(tmp_path / "clone")
    assert_builds_and_runs(tmp_path / "root/opt/cubuild", project)
