"""[[generate]]. The sources are C, which compiles quickest."""

import os
import shutil
import subprocess
import sys
import time

import pytest
from dependency_support import commit, needs, own_git_settings  # noqa: F401
from inference_support import LABEL_MAIN, error_of, label, output_of, printing, sources_of, targets_of
from support import CUBUILD, cubuild, cubuild_json, need, run, write

# It makes word() from the files in words/.
SCRIPT = """set -e
echo 'const char *word(void);' > "$CUBUILD_OUT/word.h"
mkdir "$CUBUILD_OUT/src"
echo "const char *word(void) { return \\"$(cat words/*.txt)$1\\"; }" > "$CUBUILD_OUT/src/word.c"
"""
WORD_MAIN = printing("word()", '#include "word.h"')


def step(*command, **keys):
    lists = {"command": list(command), **keys}
    return "[[generate]]\n" + "".join(f"{key} = {values!r}\n" for key, values in lists.items())


STEP = step("sh", "make.sh", inputs=["words/*.txt"], outputs=["*.h", "src/*.c"])


@pytest.fixture
def app(project):
    return write(project, {"cubuild.toml": STEP, "make.sh": SCRIPT, "words/a.txt": "a", "main.c": WORD_MAIN})


def generated(folder):
    top = folder / "target" / ".generated"
    paths = (path.relative_to(top) for path in top.rglob("*") if path.is_file())
    return sorted(str(path) for path in paths if not str(path).startswith("."))


def generates(folder, **options):
    return "generating" in cubuild("build", cwd=folder, **options).stderr


def program(path, text):
    write(path.parent, {path.name: text})
    path.chmod(0o755)


def test_it_runs_again_for_each_change_and_no_other(app):
    assert output_of(app) == "a" and "up to date" in cubuild("build", cwd=app).stderr
    for files, expected in [
        ({"words/a.txt": "A"}, "A"),
        ({"words/b.txt": "b"}, "Ab"),
        ({"make.sh": SCRIPT.replace("$1", "$1!")}, "Ab!"),
        ({"cubuild.toml": STEP.replace("'make.sh'", "'make.sh', '?'")}, "Ab?!"),
    ]:
        assert output_of(write(app, files)) == expected
    (app / "words/a.txt").unlink()
    assert output_of(app) == "b?!"
    (app / "words/b.txt").rename(app / "words/c.txt")
    assert generates(app)
    assert not generates(write(app, {"words/c.txt": "b", "notes.md": "", "main.c": WORD_MAIN + "\n"}))
    assert "generating" not in cubuild("build", "--profile", "debug", cwd=app).stderr


def test_the_program_its_interpreter_and_its_variables_count(project, tmp_path, monkeypatch):
    def tool(text):
        return f'#!/bin/sh\necho "#define LABEL \\"{text}$MOOD$FIXED\\"" > "$CUBUILD_OUT/label.h"\n'

    monkeypatch.setenv("PATH", f"{tmp_path}/first:{tmp_path}/second:{os.environ['PATH']}")
    program(tmp_path / "second" / "labeller", tool("one"))
    write(project, {"cubuild.toml": step("labeller", env=["MOOD", "FIXED=."]), "main.c": LABEL_MAIN})
    assert output_of(project) == "one."
    program(tmp_path / "second" / "labeller", tool("two"))
    assert output_of(project) == "two."
    program(tmp_path / "first" / "labeller", "#!/usr/bin/env speaker\n")
    program(tmp_path / "second" / "speaker", tool("three"))
    assert output_of(project) == "three."
    program(tmp_path / "second" / "speaker", tool("four"))
    assert output_of(project) == "four."
    monkeypatch.setenv("MOOD", "!")
    assert output_of(project) == "four!."


def importing(folder):
    """A script that takes its word from a module beside it."""
    script = "import os, parts.word\nwith open(os.environ['CUBUILD_OUT'] + '/label.h', 'w') as out:\n"
    script += """    print(f'#define LABEL "{parts.word.WORD}"', file=out)\n"""
    return write(folder, {"make.py": script, "parts/word.py": "WORD = 'one'\n"})


@pytest.mark.parametrize("place", [".", "../tools"])
def test_a_module_that_the_script_imports_counts(project, place):
    tools = importing(project / place)
    run(sys.executable, "-m", "compileall", tools / "parts")
    write(project, {"cubuild.toml": step(sys.executable, f"{place}/make.py"), "main.c": LABEL_MAIN})
    assert output_of(project) == "one" and "up to date" in cubuild("build", cwd=project).stderr
    write(tools, {"parts/word.py": "WORD = 'three'\n"})
    assert output_of(project) == "three"
    write(tools, {"parts/word/__init__.py": "WORD = 'package'\n"})
    assert output_of(project) == "package"
    assert not generates(write(project, {"main.c": LABEL_MAIN + "\n"}))


def test_whatever_else_the_step_reads_counts(app, tmp_path):
    write(app, {"cubuild.toml": step("sh", "make.sh")})
    (app / "words/b.txt").symlink_to(write(tmp_path, {"far.txt": "b"}) / "far.txt")
    assert output_of(app) == "ab" and output_of(write(app, {"words/a.txt": "A"})) == "Ab"
    write(tmp_path, {"far.txt": "B"})
    assert output_of(app) == "AB" and output_of(write(app, {"words/c.txt": "c"})) == "ABc"
    assert not generates(write(app, {"words/c.txt": "c"}))
    write(app, {"make.sh": SCRIPT + "[ -e once ] || printf late > words/a.txt\ntouch once\n"})
    assert output_of(app) == "ABc" and output_of(app) == "lateBc"


def test_a_step_that_reads_more_than_the_kernel_can_report_runs_again(app):
    with open("/proc/sys/fs/inotify/max_queued_events") as limit:
        reads = int(limit.read())
    if reads > 100_000:
        pytest.skip("inotify's queue is too long to fill quickly")
    busy = f"for _ in $(seq {reads}); do read -r _ < main.c; done\n"
    write(app, {"cubuild.toml": step("sh", "make.sh"), "make.sh": busy + SCRIPT})
    assert "limit of inotify" in cubuild("build", cwd=app).stderr
    assert output_of(write(app, {"words/a.txt": "b"})) == "b"


def test_a_step_that_asks_git_follows_the_commits(app):
    write(app, {"make.sh": SCRIPT.replace("cat words/*.txt", "git rev-parse HEAD"), ".gitignore": "target\n"})
    shutil.rmtree(app / ".git")
    for _ in range(2):
        head = commit(app, {})
        assert output_of(app) == head


def test_a_folder_stands_for_its_files_and_may_appear(app):
    write(app, {"cubuild.toml": step("sh", "make.sh", inputs=["words", "extra"])})
    assert "no file matches the input extra" in cubuild("build", cwd=app).stderr
    assert generates(write(app, {"words/deep/er/x": ""})) and generates(write(app, {"extra/x": ""}))
    assert not generates(write(app, {"words/__pycache__/x.pyc": ""}))


def test_a_folder_that_the_command_names_is_an_input_with_what_its_links_lead_to(app, tmp_path):
    write(app, {"cubuild.toml": step("sh", "make.sh", "", "--from=words")})
    (app / "words/shared").symlink_to(write(tmp_path / "shared", {"x": ""}))
    (tmp_path / "shared/back").symlink_to(app / "words")
    assert output_of(app) == "a" and output_of(write(app, {"words/a.txt": "b"})) == "b"
    write(tmp_path / "shared", {"x": "changed"})
    assert generates(app) and not generates(write(app, {"main.c": WORD_MAIN + "\n"}))


def test_outputs_that_come_out_the_same_compile_nothing(app):
    output_of(app)
    before = (app / "target/.generated/word.h").stat()
    result = cubuild_json("build", cwd=write(app, {"make.sh": SCRIPT + "# a comment\n"}))
    assert not any(count["ran"] for count in result["stages"].values())
    assert (app / "target/.generated/word.h").stat().st_ctime_ns == before.st_ctime_ns


def test_outputs_that_vanish_or_are_edited(app):
    output_of(app)
    (app / "target/.generated/src/word.c").unlink()
    assert output_of(app) == "a"
    assert (
        output_of(write(app, {"target/.generated/word.h": "#error\n", "target/.generated/stray.c": "#error\n"})) == "a"
    )
    write(app, {"cubuild.toml": step("cp", "macro.in", "$CUBUILD_OUT/word.h"), "macro.in": '#define word() "macro"\n'})
    assert output_of(app) == "macro" and generated(app) == ["word.h"]
    assert "word.h" in error_of(write(app, {"cubuild.toml": ""})) and generated(app) == []


def test_a_failure_leaves_no_partial_output(app):
    output_of(app)
    kept = (app / "target/.generated/src/word.c").read_text()
    write(app, {"words/a.txt": "new", "make.sh": SCRIPT + 'touch "$CUBUILD_OUT/more.h"; echo why >&2; exit 3\n'})
    for _ in range(2):
        said = error_of(app)
        assert "why\n" in said and "cubuild.toml:1: sh ended with status 3" in said
    assert generated(app) == ["src/word.c", "word.h"] and (app / "target/.generated/src/word.c").read_text() == kept
    assert not (app / "target/release/app").exists()
    assert output_of(write(app, {"make.sh": SCRIPT})) == "new"


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_killed_build_takes_its_step_along(app):
    os.mkfifo(app / "gate")
    write(app, {"make.sh": SCRIPT + '[ ! -p gate ] || { touch "$CUBUILD_OUT/half.h"; sleep 600 > gate; }\n'})
    with subprocess.Popen([CUBUILD, "build"], cwd=app, stderr=subprocess.DEVNULL) as build, open(app / "gate") as gate:
        build.kill()
        assert gate.read() == ""
    (app / "gate").unlink()
    assert output_of(app) == "a" and generated(app) == ["src/word.c", "word.h"]


def test_an_input_that_is_saved_while_the_step_runs(app):
    during = "[ -e once ] || printf b > words/a.txt\n" + SCRIPT + "[ -e once ] || printf a > words/a.txt\ntouch once\n"
    assert output_of(write(app, {"make.sh": during})) == "b"
    assert output_of(app) == "a"


@pytest.mark.parametrize(
    ("manifest", "expected"),
    [
        (step("true"), "wrote nothing into the folder that CUBUILD_OUT names"),
        (step("sh", "make.sh", outputs=["*.cu"]), "nothing that matches *.cu"),
        (step("sh", "make.sh", outputs=["*.h"]), "does not list them: src/word.c"),
        (step("sh", "make.sh") + step("sh", "make.sh", "2"), "the one at cubuild.toml:1 both write"),
        (step("sh make.sh"), "each word by itself"),
        (step("make.sh"), '"./make.sh"'),
        (step("./make.sh"), "chmod +x"),
        (step("no-such-tool"), "no-such-tool is not on PATH"),
        (step(), "has no command"),
        (step("true", outputs=["../x"]), "without .."),
        ('[[generate]]\ncommand = "sh make.sh"\n', "each word by itself"),
    ],
)
def test_mistakes(app, manifest, expected):
    assert expected in error_of(write(app, {"cubuild.toml": manifest}))


def test_words_stay_words_in_any_folder(tmp_path):
    manifest = step("cp", "--target-directory=${CUBUILD_OUT}", "label.h.in", "$(touch ran); *") + step(
        "cp", "target/.generated/label.h.in", "$CUBUILD_OUT/label.h"
    )
    files = {"cubuild.toml": manifest, "label.h.in": label("one"), "$(touch ran); *": "", "main.c": LABEL_MAIN}
    folder = write(tmp_path / "a [b] $c", files)
    assert output_of(folder) == "one" and not (folder / "ran").exists()
    assert output_of(write(folder, {"label.h.in": label("two")})) == "two"


def test_a_credential_in_a_command_reaches_no_message_or_export(app):
    manifest = step("sh", "make.sh", "", "https://me:s3cret@example.org/a", "ssh://git@example.org/b")
    write(app, {"cubuild.toml": manifest, "make.sh": SCRIPT + 'echo "from $2"\n'})
    said = ""
    for words, status in ((["build", "-v"], 0), (["plan", "--json"], 0), (["export", "cmake"], 1)):
        result = cubuild(*words, cwd=app, status=status)
        said += result.stdout + result.stderr
    assert "s3cret" not in said and "https://example.org/a ssh://git@example.org/b" in said
    assert [path.name for path in app.rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()] == [
        "cubuild.toml"
    ]


def test_the_manifest_may_name_generated_files(app):
    assert sources_of(targets_of(app)["app"]) == ["main.c", "target/.generated/src/word.c"]
    assert "take the outputs of sh make.sh" in cubuild("plan", cwd=app).stdout
    cubuild("plan", "--freeze", cwd=app)
    assert "target/.generated/src/word.c" in (app / "cubuild.toml").read_text()
    cubuild("clean", cwd=app)
    assert not (app / "target").exists() and output_of(app, "--frozen") == "a"


def test_a_generated_main_needs_no_source_from_init(project):
    write(project, {"cubuild.toml": step("cp", "main.in", "$CUBUILD_OUT/main.c"), "main.in": printing('"made"')})
    cubuild("init", cwd=project)
    assert output_of(project) == "made"


def test_a_folder_of_another_tool_is_not_taken(app):
    assert "was not made by cubuild" in error_of(write(app, {"target/.generated/mine.txt": ""}))
    assert generated(app) == ["mine.txt"]


def test_steps_of_dependencies_and_packages(project, tmp_path):
    commit(tmp_path / "tools", {"make.sh": SCRIPT})
    manifest = step("sh", "target/.dependencies/tools/make.sh", inputs=["words"]) + needs(tools="../tools")
    files = {"cubuild.toml": manifest + '[lib]\nsources = ["target/.generated/src"]\n', "words/a.txt": "a"}
    commit(tmp_path / "core", files)
    write(project, {"cubuild.toml": needs(core="../core"), "main.c": WORD_MAIN})
    assert output_of(project) == "a" and "up to date" in cubuild("build", cwd=project).stderr
    assert sorted(os.listdir(project / "target/.dependencies/core")) == [".cubuild-checkout", "cubuild.toml", "words"]
    commit(tmp_path / "tools", {"make.sh": SCRIPT.replace("$1", "!")})
    cubuild("update", cwd=project)
    assert output_of(project) == "a!"
    write(project, {"cubuild.toml": 'packages = ["../core"]\n'})
    assert output_of(project) == "a!"
    write(tmp_path / "core", {"words/b.txt": "b"})
    assert output_of(project) == "ab!"


def test_watch_sees_an_input_appear(app):
    log = app.parent / "log"
    with open(log, "w") as out, subprocess.Popen([CUBUILD, "watch", "run"], cwd=app, stdout=out, stderr=out) as watch:
        try:
            wait_for(lambda: "\na\n" in log.read_text())
            write(app, {"words/b.txt": "b"})
            wait_for(lambda: "\nab\n" in log.read_text())
        finally:
            watch.terminate()
    assert log.read_text().count("generating") == 2


@pytest.mark.slow
def test_the_cmake_export_runs_the_steps(app, tmp_path):
    need("cmake")
    write(app, {"cubuild.toml": step("sh", "make.sh", "; ${X}", "", env=["A=b c"])})
    assert "vs --wsl" in cubuild("export", "vs", cwd=app, status=1).stderr
    cubuild("export", "cmake", "-o", "cmake", cwd=app)
    shutil.rmtree(app / "target")
    run("cmake", "-S", app / "cmake", "-B", tmp_path / "build")
    for files, expected in (({}, "a"), ({"words/b.txt": "b"}, "ab"), ({"words/a.txt": "A"}, "Ab")):
        write(app, files)
        run("cmake", "--build", tmp_path / "build")
        assert run(tmp_path / "build" / "app").stdout == f"{expected}; ${{X}}\n"
    write(app, {"make.sh": SCRIPT + "# a comment\n"})
    assert "Building" not in run("cmake", "--build", tmp_path / "build").stdout
    write(app, {"make.sh": "exit 1\n"})
    assert run("cmake", "--build", tmp_path / "build", status=None).returncode
