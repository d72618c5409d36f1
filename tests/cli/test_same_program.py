"""A project's own build is the oracle: cubuild's program must print what that build's program prints."""

import re
import shutil

import pytest
from support import cubuild, need, run, write

CMAKE = "cmake_minimum_required(VERSION 3.18)\nproject(app C CXX)\n"
APP = "add_executable(app main.c)\n"


def printing(value, before=""):
    return f'#include <stdio.h>\n{before}\nint main(void) {{ printf("%d\\n", (int)({value})); return 0; }}\n'


def make(command):
    return f"app:\n\t{command} -o app\n"


LANGUAGE = {"main.c": printing("sizeof 'a'")}
HEADERS = {"main.c": printing("W", "#include <w.h>"), "a/w.h": "#define W 1\n", "b/w.h": "#define W 2\n"}
WRAPPED = {
    "main.c": printing("f()", "int f(void);\nint __wrap_f(void) { return 9; }"),
    "f.c": "int f(void) { return 1; }\n",
}
ARCHIVED = {
    "main.c": printing("count", "int count;"),
    "r.c": "extern int count;\n__attribute__((constructor)) static void r(void) { count++; }\n",
}
TESTED = {"main.c": printing("N", "#ifdef HAVE_FOO\n#define N 2\n#else\n#define N 1\n#endif")}
THEN_FOO = "add_definitions(-DHAVE_FOO)\nendif()\n"
FOO_FLAGS = "add_definitions(${Foo_DEFINITIONS})\n"
PROJECTS = {
    "c-by-g++": {**LANGUAGE, "Makefile": make("g++ main.c")},
    "c-by-g++-as-c": {**LANGUAGE, "Makefile": make("g++ -x c main.c")},
    "language-property": {
        **LANGUAGE,
        "CMakeLists.txt": CMAKE + APP + "set_source_files_properties(main.c PROPERTIES LANGUAGE CXX)\n",
    },
    "ansi": {"main.c": printing("inline", "int inline = 2;"), "Makefile": make("gcc -ansi main.c")},
    "isystem": {**HEADERS, "Makefile": make("gcc -isystem a -Ib main.c")},
    "iquote-and-forced": {**HEADERS, "m.h": "\n", "Makefile": make("gcc -iquote a -idirafter b -include m.h main.c")},
    "system-folder": {
        **HEADERS,
        "CMakeLists.txt": CMAKE
        + "include_directories(SYSTEM a)\n"
        + APP
        + "target_include_directories(app PRIVATE b)\n",
    },
    "wrap": {**WRAPPED, "Makefile": make("gcc main.c f.c -Xlinker --wrap -Xlinker f")},
    "link-options": {
        **WRAPPED,
        "CMakeLists.txt": CMAKE + "add_executable(app main.c f.c)\ntarget_link_options(app PRIVATE LINKER:--wrap,f)\n",
    },
    "sh-c": {**TESTED, "Makefile": "app:\n\tsh -c 'gcc -DHAVE_FOO main.c -o app'\n"},
    "script": {**TESTED, "tools/go.sh": "gcc -DHAVE_FOO main.c -o app\n", "Makefile": "app:\n\tsh tools/go.sh\n"},
    "predefined": {"main.c": printing("linux", "int linux = 2;"), "Makefile": make("gcc -Ulinux main.c")},
    "own-package": {
        **TESTED,
        "foo/FooConfig.cmake": "set(Foo_DEFINITIONS -DHAVE_FOO)\n",
        "CMakeLists.txt": CMAKE + "find_package(Foo PATHS ${CMAKE_SOURCE_DIR}/foo)\n" + FOO_FLAGS + APP,
    },
    "own-content": {
        **TESTED,
        "foo/CMakeLists.txt": "add_library(foo INTERFACE)\ntarget_compile_definitions(foo INTERFACE HAVE_FOO)\n",
        "CMakeLists.txt": CMAKE
        + "include(FetchContent)\nFetchContent_Declare(foo SOURCE_DIR ${CMAKE_SOURCE_DIR}/foo)\n"
        "FetchContent_MakeAvailable(foo)\nlink_libraries(foo)\n" + APP,
    },
    "standard-probes": {
        **TESTED,
        "CMakeLists.txt": CMAKE + "include(CheckIncludeFile)\ncheck_include_file(unistd.h U)\n"
        "check_include_file(windows.h W)\nfind_library(M m)\nif(U AND M AND NOT W)\n" + THEN_FOO + APP,
    },
    "whole-archive": {
        **ARCHIVED,
        "Makefile": make("gcc -c r.c; ar rc libr.a r.o; gcc main.c -L. -Wl,--whole-archive -lr -Wl,--no-whole-archive"),
    },
    "whole-archive-in-cmake": {
        **ARCHIVED,
        "CMakeLists.txt": CMAKE
        + APP
        + "add_library(r r.c)\ntarget_link_libraries(app -Wl,--whole-archive r -Wl,--no-whole-archive)\n",
    },
}


def cmake_builds(source, build, *options):
    need("cmake")
    run("cmake", "-S", source, "-B", build, *options)
    run("cmake", "--build", build)
    return run(build / "app").stdout


def own_output(project, scratch):
    if (project / "CMakeLists.txt").exists():
        return cmake_builds(project, scratch / "own", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    shutil.copytree(project, scratch / "own")
    need("make")
    run("make", "-C", scratch / "own")
    return run(scratch / "own/app").stdout


@pytest.mark.parametrize("name", PROJECTS)
def test_the_program_is_that_of_the_own_build_and_stays_so_when_frozen(project, tmp_path_factory, name):
    write(project, PROJECTS[name])
    expected = own_output(project, tmp_path_factory.mktemp("scratch"))
    assert cubuild("run", cwd=project).stdout == expected
    cubuild("plan", "--freeze", cwd=project)
    assert cubuild("run", "--frozen", "--no-build-files", cwd=project).stdout == expected


@pytest.mark.parametrize("name", ["c-by-g++", "iquote-and-forced", "wrap"])
def test_the_export_builds_the_same_program(project, tmp_path_factory, name):
    write(project, {**PROJECTS[name], "cubuild.toml": 'name = "app"\n'})
    scratch = tmp_path_factory.mktemp("scratch")
    cubuild("export", "cmake", "-o", scratch / "export", cwd=project)
    assert cmake_builds(scratch / "export", scratch / "build") == own_output(project, scratch)


def test_init_from_cmakes_commands_keeps_a_dollar_sign(project, tmp_path_factory):
    text = CMAKE + APP + 'target_compile_definitions(app PRIVATE TEXT="$x")\n'
    write(project, {"main.c": printing("sizeof TEXT"), "CMakeLists.txt": text})
    scratch = tmp_path_factory.mktemp("scratch")
    expected = own_output(project, scratch)
    cubuild("init", "--from", scratch / "own/compile_commands.json", cwd=project)
    assert cubuild("run", cwd=project).stdout == expected


@pytest.mark.parametrize(
    ("files", "macro"),
    [
        ({**TESTED, "CMakeLists.txt": CMAKE + "find_package(Foo REQUIRED)\n" + FOO_FLAGS + APP}, "HAVE_FOO"),
        ({**TESTED, "Makefile": make("case `./os` in a) F=-DHAVE_FOO;; *) F=;; esac; gcc $$F main.c")}, "HAVE_FOO"),
        ({"main.c": printing("N", "#ifndef N\n#define N 1\n#endif"), "Makefile": make("gcc `./flags` main.c")}, "N"),
        ({**TESTED, "Makefile": make("ls *.c | xargs gcc -DHAVE_FOO")}, "HAVE_FOO"),
        ({"main.c": printing("N"), "Makefile": make("gcc -DN=`./count` main.c")}, "N"),
        (
            {
                "main.c": printing("sizeof N"),
                "CMakeLists.txt": CMAKE + 'add_compile_definitions(N="${CMAKE_BINARY_DIR}/d")\n' + APP,
            },
            "N",
        ),
    ],
    ids=["package", "shell-case", "default-value", "xargs", "outside-if", "build-folder"],
)
def test_an_open_macro_stops_the_build_and_its_line_works(project, files, macro):
    write(project, files)
    said = cubuild("build", cwd=project, status=1).stderr
    assert f"cannot tell whether the macro {macro} is defined" in said
    write(project, {"cubuild.toml": next(line for line in said.splitlines() if line.startswith("    defines"))})
    cubuild("run", cwd=project)


def test_a_packages_flags_and_an_include_guard_stop_nothing_else(project):
    guarded = "#ifndef GUARD\n#define GUARD\n#endif\n#ifndef LEAST\n#define LEAST(a) a\n#endif"
    write(project, {"main.c": printing("1", guarded), "Makefile": make("gcc `./flags` main.c")})
    assert cubuild("run", cwd=project).stdout == "1\n"
    (project / "Makefile").unlink()
    write(
        project, {**TESTED, "CMakeLists.txt": CMAKE + "find_package(Bar)\nadd_definitions(${Bar_DEFINITIONS})\n" + APP}
    )
    assert cubuild("run", cwd=project).stdout == "1\n"


def test_a_source_that_one_program_holds_twice_stops_with_a_way_out(project):
    recipe = make("gcc -c -DF=f f.c -o f.o; gcc -c -DF=g f.c -o g.o; gcc main.c f.o g.o")
    write(
        project,
        {
            "main.c": printing("f() + g()", "int f(void), g(void);"),
            "f.c": "int F(void) { return 1; }\n",
            "Makefile": recipe,
        },
    )
    assert 'exclude = ["f.c"]' in cubuild("build", cwd=project, status=1).stderr
    write(project, {f"as_{name}.c": f'#define F {name}\n#include "f.c"\n' for name in "fg"})
    write(project, {"cubuild.toml": 'exclude = ["f.c"]\n'})
    assert cubuild("run", cwd=project).stdout == "2\n"


def test_a_failed_compile_says_that_its_flags_are_unknown(project):
    write(project, {"main.c": printing("N"), "Makefile": make("gcc `./flags` main.c")})
    assert "main.c may lack a macro, since the flags for it depend on" in cubuild("build", cwd=project, status=1).stderr


def test_cmake_is_told_of_a_clang_host(project):
    need("clang++")
    choice = "if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND NOT CMAKE_COMPILER_IS_GNUCXX)\n" + THEN_FOO
    write(project, {**TESTED, "CMakeLists.txt": CMAKE + choice + APP})
    assert cubuild("run", "--host-compiler", "clang++", cwd=project).stdout == "2\n"


@pytest.mark.parametrize(
    ("makefile", "members"),
    [
        (make("gcc main.c new.c"), ["extra.c", "new.c"]),
        (make("gcc -c new.c; ar rc f.a new.o; gcc main.c f.a"), ["new.c"]),
    ],
)
def test_a_library_lacks_what_the_build_file_passes_over(project, makefile, members):
    sources = {
        name + ".c": f"int {function}(void) {{ return 1; }}\n"
        for name, function in [("old", "f"), ("new", "f"), ("extra", "g")]
    }
    write(
        project,
        {
            "main.c": printing("f()", "int f(void);"),
            **sources,
            "Makefile": makefile,
            "cubuild.toml": '[lib]\nname = "f"\n',
        },
    )
    cubuild("build", cwd=project)
    listed = run("ar", "t", project / "target/release/libf.a").stdout
    assert [name for name in sorted(sources) if name in listed] == members


# Prints the first line of data.txt and the variable WORD, and exits with its argument.
CHECK = """#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
    FILE *data = fopen("data.txt", "r");
    printf("{%c} %s\\n", data ? fgetc(data) : '-', getenv("WORD") ? getenv("WORD") : "none");
    return argc > 1 ? atoi(argv[1]) : !data || !getenv("WORD");
}
"""
RUNS = {
    "placed": ("", "WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}/tests ENVIRONMENT WORD=a"),
    "unplaced": ("", "ENVIRONMENT WORD=a"),
    "fails": ("1", "WILL_FAIL TRUE"),
    "does_not_fail": ("0", "WILL_FAIL TRUE"),
    "matches": ("1", 'PASS_REGULAR_EXPRESSION "never;{-} none"'),
    "does_not_match": ("0", "PASS_REGULAR_EXPRESSION never"),
    "complains": ("0", "FAIL_REGULAR_EXPRESSION n.ne"),
}


def failed_under_ctest(source, build):
    need("cmake", "ctest")
    run("cmake", "-S", source, "-B", build)
    run("cmake", "--build", build)
    return sorted(re.findall(r"\d+ - (\S+) \(Failed\)", run("ctest", cwd=build, status=None).stdout))


@pytest.mark.slow
def test_registered_tests_pass_and_fail_as_under_ctest(project, tmp_path_factory):
    text = CMAKE + "enable_testing()\nadd_executable(placed tests/placed.c)\n"
    for name, (argument, properties) in RUNS.items():
        text += (
            f"add_test(NAME {name} COMMAND placed {argument})\nset_tests_properties({name} PROPERTIES {properties})\n"
        )
    write(project, {"tests/placed.c": CHECK, "tests/data.txt": "d", "CMakeLists.txt": text})
    scratch = tmp_path_factory.mktemp("scratch")
    expected = failed_under_ctest(project, scratch / "own")
    assert len(expected) == 4
    assert sorted(re.findall(r"FAILED +(\w+):", cubuild("test", cwd=project, status=1).stderr)) == expected
    cubuild("export", "cmake", "-o", scratch / "export", cwd=project)
    assert failed_under_ctest(scratch / "export", scratch / "build") == expected
    cubuild("plan", "--freeze", cwd=project)
    for flags in ["--frozen"], ["--no-build-files"]:
        assert sorted(re.findall(r"FAILED +(\w+):", cubuild("test", *flags, cwd=project, status=1).stderr)) == expected


def test_a_recipes_folder_variables_and_negation_reach_its_tests(project):
    recipe = "check:\n\tgcc tests/t.c -o tests/t\n\tcd tests && WORD=a ./t\n\t! tests/t 1\n"
    write(project, {"tests/t.c": CHECK, "tests/data.txt": "d", "Makefile": recipe})
    assert "2 passed" in cubuild("test", cwd=project).stdout
    write(project, {"cubuild.toml": '[[test]]\npass-regex = "("\n'})
    assert "pass-regex is no regular expression" in cubuild("test", cwd=project, status=1).stderr


def test_a_header_that_cmake_writes_is_made(project, tmp_path_factory):
    text = 'file(WRITE ${CMAKE_BINARY_DIR}/n.h "int n = ")\nfile(APPEND ${CMAKE_BINARY_DIR}/n.h 4 "2;\\n")\n'
    text += "include_directories(${CMAKE_BINARY_DIR})\n"
    write(project, {"main.c": printing("n", '#include "n.h"'), "CMakeLists.txt": CMAKE + text + APP})
    assert cubuild("run", cwd=project).stdout == own_output(project, tmp_path_factory.mktemp("scratch")) == "42\n"
