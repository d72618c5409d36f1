"""From a folder to a build. Most sources here are host code, which shows the same rules for a tenth of the time."""

import json
import shutil

import pytest
from inference_support import (
    EMPTY_MAIN,
    METHOD_MAIN,
    error_of,
    method,
    names_of,
    output_of,
    printing,
    sources_of,
    targets_of,
)
from support import CASES, cubuild, cubuild_json, fuzz, has_gpu, need_libcuda, run, toolkit, write

PROJECTS = CASES / "projects"


def check_case(name, folder):
    shutil.copytree(PROJECTS / name, folder, dirs_exist_ok=True)
    case = json.loads((folder / "case.json").read_text())
    if any(b"cuInit" in path.read_bytes() for path in folder.glob("*.c*")):
        need_libcuda()
    result = cubuild(
        "build", "--json", *case.get("args", []), cwd=folder / case.get("dir", "."), status=int("stops" in case)
    )
    assert all(word in result.stderr for word in case.get("stops", [])), result.stderr
    assert not any(word in result.stderr for word in case.get("never_says", [])), result.stderr
    if "stops" in case:
        return
    artifacts = json.loads(result.stdout)["artifacts"]
    assert set(case.get("artifacts", [])) <= {artifact["name"] for artifact in artifacts}
    (program,) = [artifact["path"] for artifact in artifacts if artifact["kind"] == "program"]
    assert all(symbol in run("nm", program).stdout for symbol in case.get("symbols", []))
    if "prints" in case:
        assert run(program).stdout.strip() == case["prints"]


@pytest.mark.parametrize("name", sorted(path.name for path in PROJECTS.iterdir()))
def test_case(name, project):
    check_case(name, project)


@pytest.mark.skipif(not has_gpu(), reason="needs a GPU")
def test_gpu_runs_a_program_beside_its_module(project):
    shutil.copytree(PROJECTS / "driver-module", project, dirs_exist_ok=True)
    cubuild("run", cwd=project)


# Scope and programs


def test_scope_leaves_out_what_is_not_the_projects(project):
    strays = [".hidden", "target/old", "sub/target", "cmake-out", "other", "venv"]
    write(project, {f"{folder}/stray.c": EMPTY_MAIN for folder in strays})
    write(project, {"cmake-out/CMakeCache.txt": "", "other/cubuild.toml": "", "venv/pyvenv.cfg": ""})
    write(project, {"deep/er/main.c": EMPTY_MAIN})
    assert names_of(project) == ["app"]


def test_several_programs_are_named_by_stem_and_by_path_on_a_clash(project):
    write(project, dict.fromkeys(["a/main.c", "b/main.c", "tool.c", "twin.c", "twin.cpp"], EMPTY_MAIN))
    assert names_of(project) == ["a-main", "b-main", "tool", "twin-c", "twin-cpp"]


def test_the_object_decides_what_is_a_program(project):
    write(
        project,
        {
            "entry.h": "#define ENTRY(name) int name(void)\n#define PASTE(a, b) a##b\n",
            "hidden.c": '#include "entry.h"\nENTRY(PASTE(ma, in)) { return 0; }\n',
            "plain.c": EMPTY_MAIN,
            "selftest.c": "int helper(void) { return 1; }\n#ifdef SELFTEST\n" + EMPTY_MAIN + "#endif\n",
            "quoted.c": '/* int main() {} */ const char *text = "int main() {}";\n',
        },
    )
    assert names_of(project) == ["hidden", "plain"]
    assert names_of(project, "-DSELFTEST") == ["hidden", "plain", "selftest"]
    assert names_of(project, "hidden") == ["hidden"]


@pytest.mark.parametrize("table", ['[[bin]]\nname = "app"', "[lib]"])
def test_what_a_table_excludes_is_not_compiled_in_search_of_a_program(project, table):
    files = {"cubuild.toml": table + '\nexclude = ["instances"]\n'}
    write(project, {**files, "own.c": "int own(void) { return 0; }\n" if table == "[lib]" else EMPTY_MAIN})
    cubuild("build", cwd=write(project, {"instances/one.c": "#define DEFINE(n) int n;\nDEFINE(one)\n"}))
    assert [path.name for path in project.glob("target/**/*.o")] == ["own.c.o"]


def test_a_name_does_not_depend_on_what_was_asked_for(project):
    write(project, {"main.c": EMPTY_MAIN, "util.c": "#ifdef SELFTEST\n" + EMPTY_MAIN + "#endif\n"})
    assert names_of(project, "main.c") == names_of(project, "main") == names_of(project) == ["app"]


def test_a_broken_program_fails_alone(project):
    write(project, {"good.c": EMPTY_MAIN, "bad.c": "int main() { return nothing; }\n"})
    result = cubuild("build", "--json", cwd=project, status=1)
    assert "bad.c:1:" in result.stderr and "1 of 2 targets failed: bad" in result.stderr
    report = json.loads(result.stdout)
    assert not report["ok"] and report["failed"] == ["bad"] and [a["name"] for a in report["artifacts"]] == ["good"]


def test_a_broken_file_whose_main_is_dead_is_no_program(project):
    write(project, {"main.c": EMPTY_MAIN, "old.c": "nonsense here;\n#ifdef DEMO\n" + EMPTY_MAIN + "#endif\n"})
    assert names_of(project) == ["app"]


def test_a_program_is_never_linked_into_another(project):
    write(project, {"a.cpp": METHOD_MAIN, "b.cpp": method("b") + EMPTY_MAIN})
    assert "b.cpp:1 defines it, but a program is never linked into another" in error_of(project, "a")


def test_a_named_target_compiles_only_what_it_needs(project, cold_cache):
    write(project, {"a.cpp": METHOD_MAIN, "m.cpp": method("m"), "b.c": EMPTY_MAIN, "spare.c": "void spare() {}\n"})
    assert cubuild_json("build", "a", cwd=project)["stages"]["host"]["ran"] == 2


def test_files_named_together_make_one_program(project):
    write(project, {"main.cpp": METHOD_MAIN, "naive.cpp": method("naive"), "tiled.cpp": method("tiled")})
    assert output_of(project, "tiled.cpp", "main.cpp") == "tiled"
    assert output_of(project, "--with", "./naive.cpp") == "naive"
    assert "does not define main()" in error_of(project, "naive.cpp")


def test_a_file_outside_the_folder_brings_its_neighbours(project):
    write(project, {"here/readme": "", "there/main.cpp": METHOD_MAIN, "there/m.cpp": method("there")})
    assert output_of(project / "here", "../there/main.cpp") == "there"


# Fragments and members


def test_a_source_under_a_dead_include_is_a_unit(project):
    write(project, {"main.cpp": '#ifdef UNITY\n#include "m.cpp"\n#endif\n' + METHOD_MAIN, "m.cpp": method("m")})
    assert sources_of(targets_of(project)["app"]) == ["main.cpp", "m.cpp"]
    unity = targets_of(project, "-DUNITY")["app"]
    assert sources_of(unity) == ["main.cpp"] and unity["fragments"] == ["m.cpp"]


def test_a_fragment_comes_through_its_includer(project):
    write(
        project,
        {
            "main.cpp": METHOD_MAIN,
            "wrapper.cpp": '#define TEXT "wrapped"\n#include "body.cpp"\n',
            "body.cpp": "const char *method() { return TEXT; }\n",
        },
    )
    assert output_of(project) == "wrapped"


def test_a_source_that_a_test_includes_still_serves_the_program(project):
    write(
        project,
        {"main.cpp": METHOD_MAIN, "m.cpp": method("m"), "tests/inside.cpp": '#include "../m.cpp"\n' + EMPTY_MAIN},
    )
    assert output_of(project) == "m"


def test_mains_folder_outranks_the_rest(project):
    write(
        project,
        {
            "app/main.cpp": METHOD_MAIN,
            "app/m.cpp": method("near"),
            "old/m.cpp": method("far"),
            "x/m.cpp": "const char *method() { broken }",
        },
    )
    assert output_of(project) == "near"


def test_the_source_beside_a_header_outranks_the_rest(project):
    write(
        project,
        {
            "app/main.cpp": '#include "../new/m.h"\n' + METHOD_MAIN,
            "new/m.h": "const char *method();\n",
            "new/m.cpp": method("beside"),
            "old/m.cpp": method("far"),
        },
    )
    assert output_of(project) == "beside"


def test_the_project_outranks_libraries(project):
    write(
        project,
        {
            "main.c": '#include <stdio.h>\nint glGetError(void);\nint main() { printf("%d\\n", glGetError()); }\n',
            "far/own.c": "int glGetError(void) { return 42; }\n",
        },
    )
    assert output_of(project) == "42"


def test_members_of_every_cxx_shape_are_found_at_once(project, cold_cache):
    write(
        project,
        {
            "shapes.h": """
            namespace geo { struct Box { Box(); virtual ~Box(); static int count; int side() const; };
            extern int scale; }
            geo::Box operator+(const geo::Box &, int);
            template <class T> T twice(T);
            extern "C" int from_c(void);
        """,
            "main.cpp": '#include "shapes.h"\n#include <cstdio>\n'
            'int main() { geo::Box b; std::printf("%d\\n", '
            "(b + 1).side() + geo::Box::count + geo::scale + twice(4) + from_c()); }",
            "a/make.cpp": '#include "../shapes.h"\nnamespace geo { Box::Box() {} Box::~Box() {} }',
            "a/side.cpp": '#include "../shapes.h"\nint geo::Box::side() const { return 1; }',
            "a/count.cpp": '#include "../shapes.h"\nint geo::Box::count = 2;',
            "a/scale.cpp": "namespace geo { int unused{0}, scale = 4; }",
            "a/plus.cpp": '#include "../shapes.h"\ngeo::Box operator+(const geo::Box &b, int) { return b; }',
            "a/twice.cpp": "template <class T> T twice(T x) { return 2 * x; }\ntemplate int twice<int>(int);",
            "a/c.c": "int from_c(void) { return 16; }",
            "a/other.cpp": "struct Other { int side() const; };\n"
            "int Other::side() const { broken }\nOther operator-(Other) { broken }",
        },
    )
    assert output_of(project, "main.cpp") == "31"


def test_a_weak_reference_takes_a_definition_if_there_is_one(project):
    main = printing('hook ? hook() : "none"', "const char *hook(void) __attribute__((weak));")
    assert output_of(write(project, {"main.c": main})) == "none"
    assert output_of(write(project, {"hook.c": 'const char *hook(void) { return "hook"; }'})) == "hook"


# Two providers and broken files


def test_two_providers_stop_with_something_to_paste(project):
    write(project, {"main.cpp": METHOD_MAIN, "x/naive.cpp": method("naive"), "y/tiled.cpp": method("tiled")})
    said = error_of(project)
    assert "2 files define method(), which main.cpp needs\n  x/naive.cpp, y/tiled.cpp" in said
    assert output_of(project, *said.split("once:   cubuild build ")[1].splitlines()[0].split()) == "tiled"


@pytest.mark.parametrize(
    "rival",
    [
        '#define DEFINE(name) const char *name() { return "macro"; }\nDEFINE(method)\n',
        '#include "implementation.h"\n',
        method("needed anyway") + "int other() { return 0; }\n",
    ],
)
def test_a_rival_of_any_kind_stops_the_build(project, rival):
    main = METHOD_MAIN + ("int other();\nint value = other();\n" if "other" in rival else "")
    write(project, {"main.cpp": main, "a.cpp": method("a"), "b.cpp": rival, "implementation.h": method("header")})
    assert "a.cpp, b.cpp" in error_of(project, "main.cpp")


def test_chosen_weak_definitions_still_stop(project):
    write(
        project, {"main.cpp": METHOD_MAIN} | {f"{name}.cpp": "__attribute__((weak)) " + method(name) for name in "ab"}
    )
    assert "link order would choose" in error_of(project, "--with", "a.cpp", "--with", "b.cpp")


def test_what_only_looks_like_a_rival_is_none(project):
    write(
        project,
        {
            "main.cpp": METHOD_MAIN,
            "real.cpp": method("real"),
            "static.cpp": "static " + method("static") + "broken",
            "anonymous.cpp": "namespace { " + method("anonymous") + "}",
            "overload.cpp": 'const char *method(int) { return "overload"; }',
            "scoped.cpp": "namespace other { " + method("scoped") + " broken }",
            "off.cpp": "#ifdef OFF\n" + method("off") + "#endif\n",
            "windows.cpp": "#ifdef _WIN32\n" + method("windows") + "#endif\n#include <windows.h>\n",
            "caller.cpp": "const char *method();\nvoid f() { method(); broken }",
        },
    )
    assert output_of(project) == "real"


def test_template_instances_in_two_files_are_one(project):
    instance = "template <class T> T one() { return 1; }\ntemplate int one<int>();\n"
    write(
        project,
        {
            "main.cpp": "template <class T> T one();\nint main() { return one<int>() - 1; }",
            "a.cpp": instance,
            "b.cpp": instance,
        },
    )
    assert sources_of(targets_of(project)["app"]) == ["main.cpp", "a.cpp"]


@pytest.mark.parametrize("other", ["good.cpp", "far/good.cpp"])
def test_a_broken_candidate_never_falls_through(project, other):
    write(project, {"main.cpp": METHOD_MAIN, "bad.cpp": "const char *method() { return oops; }", other: method("good")})
    for _ in range(2):
        said = error_of(project)
        assert "bad.cpp:1:" in said and "oops" in said and "bad.cpp is compiled because it defines method()" in said


@pytest.mark.parametrize("damage", ["void f() { if (1) {\n", "void f(int x {\n", "int x = 3\n", "} not code ;\n"])
def test_earlier_damage_does_not_hide_a_candidate(project, damage):
    write(project, {"main.cpp": METHOD_MAIN, "bad.cpp": damage + method("bad"), "good.cpp": method("good")})
    assert "bad.cpp is compiled because" in error_of(project)


def test_a_source_further_outside_is_only_suggested(project):
    write(project, {"app/main.cpp": "#include <m.h>\n" + METHOD_MAIN, "common/inc/m.h": ""})
    write(project, {"common/src/m.cpp": method("outside")})
    assert "cubuild build --with ../common/src/m.cpp" in error_of(project / "app")
    assert output_of(project / "app", "--with", "../common/src/m.cpp") == "outside"


def test_the_remaining_files_are_tried_for_what_a_macro_defines(project):
    write(
        project,
        {
            "main.cpp": METHOD_MAIN,
            "far/made.cpp": '#define name method\nconst char *name() { return "made"; }',
            "far/broken.cpp": "void f() { broken }",
        },
    )
    assert output_of(project) == "made"


def test_an_undefined_symbol_is_explained(project):
    write(
        project,
        {"main.cpp": METHOD_MAIN, "m.c": method("c").replace("()", "(void)"), "broken.cpp": "void f() { broken }"},
    )
    said = error_of(project)
    assert "main.cpp: undefined reference to method()" in said and 'extern "C"' in said and "--with broken.cpp" in said


def test_unused_files_are_listed(project):
    write(
        project, {"main.cpp": EMPTY_MAIN, "idle.cpp": "#include <iostream>\nint idle = 3;\n", "spare.c": "void f() {}"}
    )
    assert "2 unused sources: idle.cpp, spare.c" in cubuild("build", cwd=project).stderr


# The plan itself


def test_the_plan_is_the_same_warm_and_cold(project, cold_cache, tmp_path):
    write(
        project,
        {
            "main.cpp": "#if 1 + 1\n#include <label.h>\n#endif\n" + METHOD_MAIN,
            "inc/label.h": "",
            "far/made.cpp": '#define name method\nconst char *name() { return "made"; }',
            "far/broken.cpp": "int x = broken;",
        },
    )

    def plan(**options):
        found = cubuild_json("plan", cwd=project, **options)
        for unit in found["targets"][0]["units"]:
            del unit["stale"]
        return found

    assert plan() == plan()
    write(project, {"main.cpp": METHOD_MAIN, "far/broken.cpp": method("mended"), "far/made.cpp": ""})
    assert plan() == plan(env={"CUBUILD_CACHE_DIR": tmp_path / "another"})


@pytest.mark.slow
def test_inference_works_with_cuda_12(project):
    shutil.copytree(PROJECTS / "extern-constant", project, dirs_exist_ok=True)
    assert output_of(project, "--cuda", toolkit("12.6")) == "gain"


def test_fuzz_scan():
    fuzz("scan", sorted(path for path in PROJECTS.rglob("*.c*")) + [CASES / "scan" / "awkward.cu"], runs=5000)
