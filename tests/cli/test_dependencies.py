"""[dependencies], cubuild.lock and `cubuild update`. The sources are C, which compiles quickest."""

import os
import shutil
import subprocess
import threading
from pathlib import Path

import pytest
from dependency_support import commit, git, needs, own_git_settings, server  # noqa: F401
from inference_support import LABEL_MAIN, error_of, label, output_of, printing
from support import CUBUILD, cubuild, cubuild_json, need, run, write

PASSWORD = "s3cret-pa55word"


def store():
    return Path(os.environ["XDG_DATA_HOME"]) / "cubuild" / "dependencies-1"


def use(project, manifest, main=LABEL_MAIN):
    return write(project, {"cubuild.toml": manifest, "main.c": main})


def lock_of(project):
    return (project / "cubuild.lock").read_text()


def library(name, body, manifest="", includes=""):
    return {
        "cubuild.toml": manifest + "[lib]\n",
        f"include/{name}.h": f"const char *{name}(void);\n",
        f"src/{name}.c": f'#include "{name}.h"\n{includes}\nconst char *{name}(void) {{ return {body}; }}\n',
    }


@pytest.fixture
def words(tmp_path):
    """A tree of headers with the tag v1, and a later commit on main."""
    commit(tmp_path / "words", {"include/label.h": label("one")}, tag="v1")
    commit(tmp_path / "words", {"include/label.h": label("two")})
    return tmp_path / "words"


def test_each_kind_of_ref(project, words):
    first = git(words, "rev-parse", "v1^{}")
    for keys, expected in [
        (['tag = "v1"'], "one"),
        (['branch = "main"'], "two"),
        ([f'rev = "{first.upper()}"'], "one"),
        ([], "two"),
        ([f'rev = "{first[:8]}"'], "one"),
    ]:
        assert output_of(use(project, needs(words=("../words", *keys)))) == expected
        assert lock_of(project).count("[[dependency]]") == 1
    assert lock_of(project).endswith(
        f'version = 1\n\n[[dependency]]\nname = "words"\ngit = "../words"\nrev = "{first[:8]}"\ncommit = "{first}"\n'
    )


def test_only_update_moves_a_pin(project, words, tmp_path):
    commit(tmp_path / "other", {"other.h": ""})
    use(project, needs(words=words, other=tmp_path / "other"))
    assert output_of(project) == "two"
    assert "up to date" in cubuild("build", cwd=project).stderr
    pinned = lock_of(project)
    newest, other = commit(words, {"include/label.h": label("three")}), commit(tmp_path / "other", {"other.h": " "})
    shutil.rmtree(store())
    assert output_of(project) == "two" and lock_of(project) == pinned
    assert "did you mean words?" in cubuild("update", "wrods", cwd=project, status=2).stderr
    assert lock_of(project) == pinned
    assert f"to {newest[:12]}" in cubuild("update", "words", cwd=project).stderr
    assert output_of(project) == "three" and other not in lock_of(project)
    assert [entry["commit"] for entry in cubuild_json("update", "-C", project)["dependencies"]] == [newest, other]
    assert "is up to date" in cubuild("update", cwd=project).stderr
    (project / "cubuild.lock").write_text(pinned)
    assert output_of(project) == "two"
    assert output_of(use(project, needs(words=words))) == "two" and "other" not in lock_of(project)
    assert os.listdir(project / "target" / ".dependencies") == ["words"]


def test_a_second_checkout_builds_offline_from_the_store_and_the_cache(project, words, tmp_path):
    output_of(use(project, needs(words=(words, 'tag = "v1"'))))
    shutil.rmtree(words)
    cubuild("clean", cwd=project)
    assert sorted(os.listdir(project)) == [".git", "cubuild.lock", "cubuild.toml", "main.c"]
    copy = shutil.copytree(project, tmp_path / "elsewhere" / "app")
    saved = b"\xef\xbb\xbf" + lock_of(copy).replace("\n", "\r\n").encode()
    (copy / "cubuild.lock").write_bytes(saved)
    assert cubuild_json("build", cwd=copy)["stages"]["host"]["ran"] == 0
    assert output_of(copy) == "one" and (copy / "cubuild.lock").read_bytes() == saved
    assert not (copy / "target/.dependencies/words/include/label.h").stat().st_mode & 0o222


def test_frozen_never_changes_the_lock(project, words):
    use(project, needs(words=(words, 'tag = "v1"')))
    assert "no pin for tag v1" in error_of(project, "--frozen") and not (project / "cubuild.lock").exists()
    cubuild("plan", "--freeze", cwd=project)
    pinned = lock_of(project)
    shutil.rmtree(store())
    assert output_of(project, "--frozen") == "one"
    manifest = project / "cubuild.toml"
    manifest.write_text(manifest.read_text().replace('tag = "v1"', 'branch = "main"'))
    assert "no pin for branch main" in error_of(project, "--frozen") and lock_of(project) == pinned


def test_a_moved_tag(project, words):
    output_of(use(project, needs(words=(words, 'tag = "v1"'))))
    pinned, old = lock_of(project), git(words, "rev-parse", "v1^{}")
    new = commit(words, {"include/label.h": label("moved")}, tag="v1")
    cubuild("clean", cwd=project)
    assert output_of(project) == "one"
    shutil.rmtree(store())
    said = error_of(project)
    assert "the tag v1 has moved" in said and new in said and f'rev = "{old}"' in said and lock_of(project) == pinned
    assert "the tag itself has moved" in cubuild("update", "words", cwd=project).stderr
    assert output_of(project) == "moved"


@pytest.mark.parametrize(
    ("text", "expected", "update_mends_it"),
    [
        ("<<<<<<< HEAD\nversion = 1\n", "a merge has left a conflict", True),
        ('version = 1\n[[dependency]]\nname = "words"\ngit = "../words"\ncommit = "--help"\n', "whole hash", True),
        ("", "no version", True),
        ('version = 1\n[[dependencies]]\nname = "words"\n', "cubuild.lock:2: this key is unknown", True),
        ("version = 2\n", "install a later cubuild", False),
    ],
)
def test_a_lock_that_cannot_be_read_is_left_alone(project, words, text, expected, update_mends_it):
    write(use(project, needs(words=words)), {"cubuild.lock": text})
    assert expected in error_of(project) and lock_of(project) == text
    cubuild("update", cwd=project, status=0 if update_mends_it else 1)
    assert (lock_of(project) != text) == update_mends_it


def test_libraries_with_a_common_dependency(project, tmp_path, words):
    registers = "int count;\n__attribute__((constructor)) static void start(void) { count++; }\n#include <label.h>"
    commit(tmp_path / "core", library("core", "LABEL", needs(words=("../words", 'tag = "v1"')), registers))
    for side in ("left", "right"):
        commit(tmp_path / side, library(side, "core()", needs(core="../core"), "#include <core.h>"))
    main = printing("left() == right() ? left() : 0", "#include <left.h>\n#include <right.h>")
    write(store().parent, {"cubuild.toml": "a manifest above the store is not read"})
    assert output_of(use(project, needs(left="../left", right="../right"), main)) == "one"
    assert lock_of(project).count("[[dependency]]") == 4
    assert len(os.listdir(project / "target/release/.packages")) == 3
    assert "up to date" in cubuild("build", cwd=project).stderr


def test_the_headers_that_cubuild_makes_for_a_library_stay_out_of_the_store(project, tmp_path):
    lists = "project(core C)\nset(WORD made)\nconfigure_file(config.h.in config.h)\nadd_library(core src/core.c)\n"
    lists += "target_include_directories(core PRIVATE include ${PROJECT_BINARY_DIR})\n"
    files = library("core", "WORD LABEL", includes='#include "config.h"\n#include "LABEL.h"')
    more = {"CMakeLists.txt": lists, "config.h.in": '#define WORD "@WORD@"\n', "src/label.h": label(" alias")}
    commit(tmp_path / "core", {**files, **more})
    cubuild("update", cwd=use(project, needs(core="../core"), printing("core()", "#include <core.h>")))
    fetched = sorted(store().rglob("*"))
    assert output_of(project) == "made alias" and sorted(store().rglob("*")) == fetched
    assert "up to date" in cubuild("build", cwd=project).stderr
    assert "core cannot be exported" in cubuild("export", "cmake", cwd=project, status=1).stderr
    cubuild("clean", cwd=project)
    assert not (project / "target").exists()


def test_for_a_wheel_a_library_names_no_folder_of_its_user(tmp_path):
    lists = "project(core C)\nconfigure_file(config.h.in config.h)\nadd_library(core src/core.c)\n"
    lists += "target_include_directories(core PRIVATE include ${PROJECT_BINARY_DIR})\n"
    step = '[[generate]]\ncommand = ["cp", "made.in", "$CUBUILD_OUT/made.c"]\n'
    files = library("core", "made() ? set() : 0", step, '#include "config.h"\nconst char *made(void);')
    files["config.h.in"] = "static const char *set(void) { return __FILE__; }\n"
    files["made.in"] = "const char *made(void) { return __FILE__; }\n"
    commit(tmp_path / "core", {**files, "CMakeLists.txt": lists})
    project = use(tmp_path / "private" / "app", needs(core="../../core"), printing("core()", "#include <core.h>"))
    assert output_of(project, "--for-wheel", "--profile", "debug").endswith("config.h")
    [archive] = project.glob("target/debug/.packages/*/*.a")
    assert b"made.c" in archive.read_bytes() and b"private/app" not in archive.read_bytes()


def test_the_dependencies_of_a_package_in_a_folder_are_pinned_whatever_the_features(project, tmp_path, words):
    write(tmp_path / "core", library("core", "LABEL", needs(words="../words"), "#include <label.h>"))
    main = printing(
        "WORD", '#ifdef FEATURE_MORE\n#include <core.h>\n#define WORD core()\n#else\n#define WORD "-"\n#endif'
    )
    assert output_of(use(project, '[features]\nmore = { packages = ["../core"] }\n', main)) == "-"
    pinned = lock_of(project)
    assert 'git = "../words"' in pinned and output_of(project, "--features", "more") == "two"
    assert not (tmp_path / "core" / "cubuild.lock").exists()
    shutil.rmtree(tmp_path / "core")
    assert output_of(project) == "-" and lock_of(project) == pinned


def test_each_toolchain_gets_its_own_build_of_a_library(project, tmp_path):
    commit(tmp_path / "core", library("core", '"core"'))
    tables = (
        'arch = "80"\n[[bin]]\nname = "old"\nmain = "main.c"\n[[bin]]\nname = "new"\nmain = "main.c"\narch = "90"\n'
    )
    cubuild("build", cwd=use(project, tables + needs(core="../core"), printing("core()", "#include <core.h>")))
    assert len(os.listdir(project / "target/release/.packages")) == 2


def test_two_versions_of_one_name(project, tmp_path, words):
    commit(tmp_path / "core", library("core", "LABEL", needs(words=(words, 'tag = "v1"')), "#include <label.h>"))
    main = printing("core()", "#include <core.h>")
    said = error_of(use(project, needs(core="../core", words=(words, 'branch = "main"')), main))
    assert "two versions of words" in said and "core's cubuild.toml:2 asks for tag v1" in said
    assert not (project / "cubuild.lock").exists()
    advice = said.strip().splitlines()[-1].strip()
    assert output_of(use(project, needs(core="../core") + advice, main)) == "two"
    same = 'rev = "' + git(words, "rev-parse", "--short", "v1^{}") + '"'
    assert output_of(use(project, needs(core="../core", words=(words, same)), main)) == "one"


def test_a_cycle(project, tmp_path):
    for name, other in (("a", "b"), ("b", "c"), ("c", "a")):
        commit(tmp_path / name, {"cubuild.toml": needs(**{other: f"../{other}"})})
    assert "a -> b -> c -> a" in error_of(use(project, needs(a="../a")))
    assert not (project / "cubuild.lock").exists()


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("label.h", "label.h"),
        ("Words/Core", "Words/Core"),
        ("src/label.h", "label.h"),
        ("tools/util/include/util/label.h", "util/label.h"),
        ("part/part/label.h", "part/label.h"),
    ],
)
def test_layouts(project, tmp_path, header, name):
    decoys = {f"{folder}/include/{name}": "#error\n" for folder in ("tests", "third_party/x", "examples")}
    commit(tmp_path / "tree", {header: label("found"), **decoys})
    assert output_of(use(project, needs(tree="../tree"), printing("LABEL", f"#include <{name}>"))) == "found"


def test_an_inferred_folder_never_hides_a_standard_header(project, tmp_path):
    commit(tmp_path / "tree", {"label.h": label("found"), "stdio.h": "#error\n"})
    assert output_of(use(project, needs(tree="../tree"))) == "found"


def test_include_and_sources(project, tmp_path):
    files = {"odd/place/word.h": "const char *word(void);\n", "lib/a.c": "const char *word(void) { return WORD; }\n"}
    commit(tmp_path / "tree", {**files, "lib/windows.c": "#error\n"})
    main, top = printing("word()", "#include <word.h>"), "defines = ['WORD=\"mine\"']\n"
    assert 'include = ["odd/place"' in error_of(use(project, needs(tree="../tree"), main))
    keys = ("../tree", 'include = ["odd/place"]')
    assert output_of(use(project, top + needs(tree=(*keys, 'sources = ["lib/a*.c"]')), main)) == "mine"
    assert "no source of the dependency tree matches b.c" in error_of(
        use(project, needs(tree=(*keys, 'sources = ["b.c"]')))
    )
    assert "has no folder inc" in error_of(use(project, needs(tree=("../tree", 'include = ["inc"]'))))


def test_a_source_beside_its_header_is_inferred(project, tmp_path):
    word = '#include "word.h"\nconst char *word(void) { return "beside"; }\n'
    commit(tmp_path / "tree", {"word.h": "const char *word(void);\n", "word.c": word, "demo.c": "#error\n"})
    assert output_of(use(project, needs(tree="../tree"), printing("word()", "#include <word.h>"))) == "beside"


def test_a_header_that_the_project_has_too(project, words):
    write(use(project, needs(words=words)), {"inc/label.h": label("own")})
    said = error_of(project)
    assert "inc/label.h" in said and "target/.dependencies/words/include/label.h" in said
    assert output_of(use(project, 'include = ["inc"]\n' + needs(words=words))) == "own"
    assert output_of(use(project, 'exclude = ["inc"]\n' + needs(words=words))) == "two"


def test_a_project_of_headers_passes_on_what_it_uses(project, tmp_path, words):
    commit(tmp_path / "core", library("core", "LABEL", needs(words="../words"), "#include <label.h>"))
    commit(
        tmp_path / "thin",
        {"cubuild.toml": 'include = ["a/b"]\n' + needs(core="../core"), "a/b/thin.h": "#include <core.h>\n"},
    )
    assert output_of(use(project, needs(thin="../thin"), printing("core()", "#include <thin.h>"))) == "two"


def test_a_dependency_wins_over_the_toolkits_copy(project, tmp_path):
    commit(tmp_path / "cccl", {"thrust/thrust/version.h": label("fetched")})
    use(project, needs(cccl="../cccl"), printing("LABEL", "#include <thrust/version.h>"))
    assert output_of(project) == "fetched"
    (project / "main.c").rename(project / "main.cu")
    assert output_of(project) == "fetched"


def test_a_tree_that_builds_with_relaxed_constexpr_costs_no_second_compile(project, tmp_path, cold_cache):
    header = "constexpr int one(int n) { return n; }\n__global__ void kernel(int *out) { *out = one(*out); }\n"
    commit(tmp_path / "tree", {"tree.h": header, "CMakeLists.txt": "set(FLAGS --expt-relaxed-constexpr)\n"})
    write(project, {"cubuild.toml": needs(tree="../tree"), "main.cu": "#include <tree.h>\nint main() {}\n"})
    assert cubuild_json("build", cwd=project)["stages"]["cicc"] == {"ran": 1, "cached": 0}


def test_submodules(project, server):  # noqa: F811
    inner = commit(server.folder / "inner", {"label.h": label("inner")})
    commit(server.folder / "inner", {"label.h": label("later")})
    middle = commit(server.folder / "middle", {"a": ""}, submodules={"in ner": ("../inner", inner)})
    header = {"include/label.h": '#include "../ext/middle/in ner/label.h"\n'}
    commit(server.folder / "outer", header, submodules={"ext/middle": (f"{server.url}/middle", middle)})
    url = f"{server.url}/outer"
    assert output_of(use(project, needs(outer=url))) == "inner"
    assert not list(store().rglob(".git"))
    commit(
        server.folder / "outer",
        {"include/label.h": label("alone")},
        submodules={"near": (server.folder / "inner", inner)},
    )
    said = cubuild("update", cwd=project, status=1).stderr
    assert "submodule near" in said and "a folder of this machine" in said and "submodules = false" in said
    cubuild("update", cwd=use(project, needs(outer=(url, "submodules = false"))))
    assert output_of(project) == "alone"


def test_a_server_that_hands_out_only_named_commits(project, server):  # noqa: F811
    server.is_old = True
    first = commit(server.folder / "words", {"label.h": label("one")})
    commit(server.folder / "words", {"label.h": label("two")}, tag="v2")
    commit(server.folder / "words", {"label.h": label("three")})
    url = f"{server.url}/words"
    assert output_of(use(project, needs(words=(url, 'tag = "v2"')))) == "two"
    assert output_of(use(project, needs(words=(url, f'rev = "{first}"')))) == "one"
    assert "has no commit 1234567" in error_of(use(project, needs(words=(url, 'rev = "1234567"'))))


def test_the_users_git_settings_do_not_change_the_files(project, words, tmp_path):
    write(tmp_path, {"hooks/post-checkout": "#!/bin/sh\nexit 1\n"}).joinpath("hooks/post-checkout").chmod(0o755)
    write(tmp_path, {"gitconfig": f"[core]\nautocrlf = true\nhooksPath = {tmp_path}/hooks\n"})
    in_hook = {"GIT_DIR": words / ".git", "GIT_INDEX_FILE": tmp_path / "index", "GIT_WORK_TREE": words}
    cubuild("update", cwd=use(project, needs(words=(words, 'tag = "v1"'))), env=in_hook)
    assert next(store().rglob("label.h")).read_bytes() == label("one").encode()
    assert not (tmp_path / "index").exists() and git(words, "status", "-sb") == "## main"


def files_with(text, *folders):
    paths = [path for folder in folders for path in Path(folder).rglob("*") if path.is_file()]
    return [path.name for path in paths if text.encode() in path.read_bytes()]


def test_a_credential_reaches_no_file_or_message(project, server, cold_cache):  # noqa: F811
    need("patchelf")
    server.login = f"me:{PASSWORD}".encode()
    inner = commit(server.folder / "inner", {"label.h": label("private"), "COPYING": "inner"})
    files = {"include/label.h": '#include "../sub/label.h"\n', "LICENSE.txt": "outer"}
    commit(server.folder / "words", files, tag="v1", submodules={"sub": ("../inner", inner)})
    url, said, during = f"http://me:{PASSWORD}@{server.host}/words", "", []
    server.on_pack = lambda content: during.extend(files_with(PASSWORD, store())) or content
    use(project, needs(words=(url, 'tag = "v1"')))
    for words in (["build", "-v"], ["plan", "--json"], ["update", "--json"], ["bundle"], ["export", "cmake"]):
        result = cubuild(*words, cwd=project)
        said += result.stdout + result.stderr
    assert files_with(PASSWORD, project, store(), cold_cache) == ["cubuild.toml"] and not during
    licences = project / "target/bundle/app/licences"
    assert (licences / "words/LICENSE.txt").read_text() == "outer" and (licences / "words/sub/COPYING").exists()
    for manifest in [
        needs(words=(url, 'tag = "v2"')),
        needs(words=url + "-missing"),
        needs(words=f"http://{PASSWORD}@{server.host}/words"),
        needs(words=f"http://me:{PASSWORD}x@{server.host}/words"),
        needs(words=f"http://me:a/{PASSWORD}@{server.host}/words"),
        needs(words=f"{server.url}/words?token={PASSWORD}"),
        needs(words=f"me:{PASSWORD}@127.0.0.1:words"),
        needs(words=(url, "tga = 1")),
        f'[dependencies]\nwords = "{url}"\n',
        f"[dependencies.words]\ngit = {url}\n",
        f'[dependencies.words]\ngit = ["{url}"]\n',
    ]:
        said += cubuild("update", cwd=use(project, manifest), status=1).stderr
    assert PASSWORD not in said


def test_git_never_asks(project, server, tmp_path):  # noqa: F811
    server.login = b"me:x"
    script = f"#!/bin/sh\n(: </dev/tty) 2>/dev/null && touch {tmp_path}/asked\n"
    script += "echo 'Permission denied (publickey)' >&2\nexit 255\n"
    write(tmp_path, {"askpass": f"#!/bin/sh\ntouch {tmp_path}/asked\n", "ssh": script})
    for name in ("askpass", "ssh"):
        (tmp_path / name).chmod(0o755)
    env = {"GIT_ASKPASS": tmp_path / "askpass", "SSH_ASKPASS": tmp_path / "askpass", "GIT_SSH": tmp_path / "ssh"}
    main, terminal = os.openpty()

    def take_terminal():
        os.setsid()
        os.close(os.open(os.ttyname(terminal), os.O_RDWR))

    for url, advice in ((f"{server.url}/words", "credential helper"), ("git@127.0.0.1:words", "ssh-add")):
        use(project, needs(words=url))
        assert advice in cubuild("update", cwd=project, env=env, status=1, preexec_fn=take_terminal, timeout=60).stderr
    os.close(main)
    os.close(terminal)
    assert not (tmp_path / "asked").exists()


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (("--upload-pack=touch ran",), "starts with a dash"),
        (("ssh://-oProxyCommand=touch%20ran/x",), "starts with a dash"),
        (("ext::touch ran",), "another program"),
        (("helper://x",), "must start with https://"),
        (("../words", 'tag = "--upload-pack=touch"'), "no leading dash"),
        (("../words", 'branch = "main:refs/heads/x"'), "a name that git allows"),
        (("../words", 'rev = "HEAD~1"'), "a commit's hash"),
        (("../words", 'tag = "v1"', 'branch = "main"'), "both tag and branch"),
        (("../words", 'include = ["../x"]'), "without .."),
        (("../words", 'commit = "1234567"'), "did you mean rev?"),
        (("../words", 'tag = "main"'), 'write: branch = "main"'),
        (("../words", 'tag = "1"'), "did you mean v1?"),
        (("../nowhere",), "does not appear to be a git repository"),
    ],
)
def test_refused_entries(project, words, entry, expected):
    said = error_of(use(project, needs(words=entry)))
    assert expected in said and "cubuild.toml:2" in said
    assert sorted(os.listdir(project)) == [".git", "cubuild.toml", "main.c"]


def start_update(folder):
    return subprocess.Popen([CUBUILD, "update"], cwd=folder, stderr=subprocess.PIPE, text=True)


def hold_transfers(served):
    began, may_end = threading.Event(), threading.Event()
    served.on_pack = lambda content: (began.set(), may_end.wait(60), content)[-1]
    return began, may_end


def test_an_interrupted_fetch_loses_nothing(project, server):  # noqa: F811
    commit(server.folder / "words", {"label.h": label("one")})
    output_of(use(project, needs(words=f"{server.url}/words")))
    pinned = lock_of(project)
    commit(server.folder / "words", {"label.h": label("two")})
    server.on_pack = lambda content: content[: content.index(b"PACK") + 20]
    assert f"cannot fetch from {server.url}/words" in cubuild("update", cwd=project, status=1).stderr
    began, may_end = hold_transfers(server)
    with start_update(project) as killed:
        assert began.wait(60)
        killed.kill()
    may_end.set()
    assert lock_of(project) == pinned and output_of(project) == "one"
    cubuild("update", cwd=project)
    assert output_of(project) == "two" and not os.listdir(store() / ".partial")


def test_two_projects_share_one_fetch(tmp_path, server):  # noqa: F811
    commit(server.folder / "words", {"label.h": label("one")})
    one, other = (use(tmp_path / name, needs(words=f"{server.url}/words")) for name in ("one", "other"))
    began, may_end = hold_transfers(server)
    with start_update(one) as first:
        assert began.wait(60)
        with start_update(other) as second:
            assert any("waiting for another cubuild" in line for line in second.stderr)
            may_end.set()
            assert first.wait() == second.wait() == 0
    assert server.packs == 1 and output_of(other) == "one"


@pytest.mark.slow
def test_the_cmake_export_fetches_and_builds_them(project, tmp_path, words):
    need("cmake")
    step = '[[generate]]\ncommand = ["cp", "made.in", "$CUBUILD_OUT/made.h"]\n'
    registers = '#include <stdio.h>\n__attribute__((constructor)) static void start(void) { printf("core "); }\n'
    files = library(
        "core", "LABEL MADE", step + needs(words=(words, 'tag = "v1"')), "#include <label.h>\n#include <made.h>"
    )
    commit(tmp_path / "core", {**files, "made.in": '#define MADE " made"\n', "src/start.c": registers})
    commit(tmp_path / "plain", {"lib/plain.c": "const char *plain(const char *text) { return text; }\n"})
    main = printing("plain(core())", "#include <core.h>\nconst char *plain(const char *);")
    use(project, needs(core="../core", plain=("../plain", 'sources = ["lib"]')), main)
    assert output_of(project) == "core one made"
    assert "vs --wsl" in cubuild("export", "vs", cwd=project, status=1).stderr
    cubuild("export", "codeblocks", cwd=project)
    assert "warning" not in cubuild("export", "cmake", cwd=project).stderr
    shutil.rmtree(store())
    shutil.rmtree(project / "target")
    commit(words, {"include/label.h": label("moved")}, tag="v1")
    run("cmake", "-S", project, "-B", tmp_path / "build")
    run("cmake", "--build", tmp_path / "build")
    assert run(tmp_path / "build" / "app").stdout == "core one made\n"


@pytest.mark.slow
@pytest.mark.parametrize("tool", ["cmake", "catkin"])
def test_exports_with_a_shared_library_and_device_calls_into_a_dependency(tmp_path, tool):
    need("cmake", *(["catkin_make"] if tool == "catkin" else []))
    commit(tmp_path / "core", {**library("core", '"shared"'), "cubuild.toml": '[lib]\nkind = "shared"\n'})
    twice = "__device__ int twice(int n) { return 2 * n; }\n"
    commit(tmp_path / "device", {"cubuild.toml": "rdc = true\n[lib]\n", "twice.cu": twice})
    kernel = "__device__ int twice(int);\n__global__ void kernel(int *out) { *out = twice(*out); }\n"
    manifest = '[[generate]]\ncommand = ["cp", "kernel.in", "$CUBUILD_OUT/kernel.h"]\n'
    manifest += needs(core=tmp_path / "core", device=tmp_path / "device")
    main = printing("core()", '#include <kernel.h>\nextern "C" {\n#include <core.h>\n}')
    folder = write(tmp_path / "src" / "app", {"cubuild.toml": manifest, "kernel.in": kernel, "main.cu": main})
    assert output_of(folder) == "shared"
    cubuild("export", tool, cwd=folder)
    shutil.rmtree(folder / "target")
    if tool == "catkin":
        run("catkin_make", "-C", tmp_path, "-j1", env={"PATH": "/usr/bin:" + os.environ["PATH"], "VIRTUAL_ENV": None})
        program = tmp_path / "devel/lib/app/app"
    else:
        run("cmake", "-S", folder, "-B", tmp_path / "build", f"-DCMAKE_INSTALL_PREFIX={tmp_path}/prefix")
        run("cmake", "--build", tmp_path / "build", "--target", "install")
        shutil.rmtree(tmp_path / "build")
        program = tmp_path / "prefix/bin/app"
    assert run(program).stdout == "shared\n"


@pytest.mark.slow
def test_a_c_program_gets_the_device_link_that_a_dependency_needs(project, tmp_path):
    kernel = "__device__ int twice(int);\n__global__ void kernel(int *out) { *out = twice(*out); }\n"
    host = 'extern "C" const char *core(void) { kernel<<<1, 1>>>(nullptr); return "linked"; }\n'
    twice = "__device__ int twice(int n) { return 2 * n; }\n"
    commit(tmp_path / "core", {"cubuild.toml": "[lib]\n", "core.cu": kernel + host, "twice.cu": twice})
    commit(tmp_path / "outer", library("outer", "core()", needs(core="../core"), "const char *core(void);"))
    assert output_of(use(project, needs(outer="../outer"), printing("outer()", "#include <outer.h>"))) == "linked"
