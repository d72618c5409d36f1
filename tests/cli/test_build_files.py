"""What cubuild takes from a project's Makefile or CMakeLists.txt, and `init --from`."""

import json
import shutil
from pathlib import Path

import pytest
from support import cubuild, cubuild_json, fuzz, need, run, write

PRECISION = """#include <stdio.h>
int main(void) {
#ifdef USE_DOUBLE
    puts("double");
#else
    puts("float");
#endif
}
"""
RULE = "app: main.c\n\t$(CC) $(CFLAGS) -o $@ $^\n"
CMAKE = "cmake_minimum_required(VERSION 3.18)\nproject(app C CXX)\n"
EMPTY_MAIN = "int main(void) { return 0; }\n"


def printed(folder, *argv):
    return cubuild("run", *argv, cwd=folder).stdout.strip()


def targets(folder):
    return {target["name"]: target["test"] for target in cubuild_json("plan", cwd=folder)["targets"]}


def test_a_macro_is_taken_with_its_line_and_follows_edits(project):
    write(
        project, {"main.c": PRECISION, "Makefile": "include flags.mk\n" + RULE, "flags.mk": "\nCFLAGS = -DUSE_DOUBLE\n"}
    )
    assert printed(project) == "double"
    assert "define USE_DOUBLE: flags.mk:2 says so" in cubuild("plan", cwd=project).stdout
    write(project, {"flags.mk": "CFLAGS = -O2\n"})
    assert printed(project) == "float"
    write(project, {"GNUmakefile": "CFLAGS = -DUSE_DOUBLE\n" + RULE})
    assert printed(project) == "double"


@pytest.mark.parametrize(
    ("manifest", "flags", "expected"),
    [
        ('defines = ["OTHER"]\n[[bin]]\nname = "x"\n', [], "double"),
        ('undefines = ["USE_DOUBLE"]\n', [], "float"),
        ('undefines = ["USE_DOUBLE"]\n', ["-DUSE_DOUBLE"], "double"),
        ("", ["-UUSE_DOUBLE"], "float"),
        ("build-files = false\n", [], "float"),
    ],
)
def test_the_manifest_and_the_flags_win_and_drop_nothing_else(project, manifest, flags, expected):
    write(project, {"main.c": PRECISION, "Makefile": "CFLAGS = -DUSE_DOUBLE\n" + RULE, "cubuild.toml": manifest})
    assert printed(project, *flags) == expected


@pytest.mark.parametrize(
    "files",
    [
        {"Makefile": "ifeq ($(shell touch ran; ./probe),1)\nCFLAGS = -DUSE_DOUBLE\nendif\n" + RULE},
        {"Makefile": "CFLAGS := $(shell detect --flags)\n" + RULE},
        {"Makefile": "include config.mk\n" + RULE},
        {"Makefile": "CFLAGS = -DUSE_DOUBLE\n" + RULE, "CMakeLists.txt": CMAKE + "add_executable(app main.c)\n"},
    ],
    ids=["condition", "output", "missing-include", "two-files"],
)
def test_an_unsettled_macro_stops_with_both_answers(project, files):
    write(project, {"main.c": PRECISION, **files})
    said = cubuild("build", cwd=project, status=1).stderr
    assert "the macro USE_DOUBLE is defined, and main.c:3 uses it" in said
    assert not (project / "ran").exists()
    answers = [line.strip() for line in said.splitlines() if "defines = " in line]
    for answer, expected in zip(answers, ["double", "float"], strict=True):
        assert printed(write(project, {"cubuild.toml": answer})) == expected


def test_doubts_that_no_compiled_source_tests_stop_nothing(project):
    flags = "CFLAGS = -DVERSION=$(shell git describe) $(shell pkg-config --cflags x)\n"
    write(project, {"main.c": "// VERSION\n" + PRECISION, "old.c": "int v = VERSION;\n", "Makefile": flags + RULE})
    assert printed(project) == "float"


@pytest.mark.parametrize(
    "lines",
    [
        "",
        "set(CMAKE_BUILD_TYPE Release)",
        "set(CMAKE_BUILD_TYPE Debug)",
        'if(NOT CMAKE_BUILD_TYPE)\nset(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)\nendif()',
        'message(STATUS "type: ${CMAKE_BUILD_TYPE}")',
        'set(CMAKE_BUILD_TYPE Release)\nset(CMAKE_C_FLAGS_RELEASE "-O3")',
        'set(CMAKE_BUILD_TYPE Release)\nstring(REPLACE -DNDEBUG "" CMAKE_C_FLAGS_RELEASE "${CMAKE_C_FLAGS_RELEASE}")',
    ],
)
def test_ndebug_follows_the_build_type_that_a_project_chooses(project, tmp_path, lines):
    lists = f"cmake_minimum_required(VERSION 3.18)\nproject(app C)\n{lines}\nadd_executable(app main.c)\n"
    write(project, {"main.c": PRECISION.replace("USE_DOUBLE", "NDEBUG"), "CMakeLists.txt": lists})
    run("cmake", "-B", tmp_path / "theirs", cwd=project)
    run("cmake", "--build", tmp_path / "theirs")
    assert printed(project) == run(tmp_path / "theirs" / "app").stdout.strip()


def test_pthread_brings_its_macro(project):
    write(project, {"main.c": PRECISION.replace("USE_DOUBLE", "_REENTRANT"), "Makefile": "CFLAGS = -pthread\n" + RULE})
    assert printed(project) == "double"


def test_ndebug_and_optimisation_belong_to_the_profile(project):
    source = PRECISION.replace("ifdef USE_DOUBLE", "if defined NDEBUG && defined __OPTIMIZE__")
    write(project, {"main.c": source, "Makefile": "CFLAGS = -O0 -DNDEBUG\n" + RULE})
    assert printed(project) == "double"
    command = cubuild_json("plan", "--profile", "debug", cwd=project)["targets"][0]["units"][0]["command"]
    assert "-DNDEBUG" not in command


SEVERAL = {
    "main.cpp": "#include <cstdio>\n#include <tile.h>\nint solve();\n"
    'int main() { std::printf("%d %d %ld", TILE, solve(), __cplusplus); }\n',
    "a/tile.h": "#define TILE 1\n",
    "b/tile.h": "#define TILE (2 * SCALE)\n",
    "solve_cpu.cpp": "int solve() { return -1; }\n",
    "fast/solve.cpp": "int solve() { return LEVEL * SCALE; }\n",
    "old_main.cpp": "int main() { this does not compile }\n",
}
SEVERAL_MAKEFILE = """CXXFLAGS = -std=c++14 -Ib -DSCALE=10
app: main.o fast/solve.o
\t$(CXX) -o $@ $^
fast/solve.o: CXXFLAGS += -DLEVEL=3
"""
SEVERAL_CMAKE = (
    CMAKE
    + """set(CMAKE_CXX_STANDARD 14)
add_executable(app main.cpp fast/solve.cpp)
target_include_directories(app PRIVATE b)
target_compile_definitions(app PRIVATE SCALE=10)
set_source_files_properties(fast/solve.cpp PROPERTIES COMPILE_DEFINITIONS LEVEL=3)
"""
)
SEVERAL_PRINTS = "20 30 201402"


@pytest.mark.parametrize(
    ("name", "text"), [("Makefile", SEVERAL_MAKEFILE), ("CMakeLists.txt", SEVERAL_CMAKE)], ids=["make", "cmake"]
)
def test_sources_folders_standard_and_one_files_macro_survive_freezing(project, name, text):
    write(project, {**SEVERAL, name: text})
    assert printed(project) == SEVERAL_PRINTS
    assert "cubuild build old_main" in cubuild("build", cwd=project).stderr
    cubuild("plan", "--freeze", cwd=project)
    cubuild("build", "--frozen", cwd=project)
    (project / name).unlink()
    (project / "old_main.cpp").unlink()
    assert printed(project) == SEVERAL_PRINTS


@pytest.mark.slow
def test_an_export_carries_the_flags_and_is_not_read_back(project, tmp_path_factory):
    need("cmake")
    write(project, {**SEVERAL, "Makefile": SEVERAL_MAKEFILE})
    cubuild("export", "cmake", cwd=project)
    build = tmp_path_factory.mktemp("build")
    run("cmake", "-S", project, "-B", build)
    run("cmake", "--build", build)
    assert run(build / project.name).stdout == SEVERAL_PRINTS
    write(project, {"Makefile": SEVERAL_MAKEFILE.replace("=10", "=1")})
    assert printed(project) == "2 3 201402"
    (project / "Makefile").unlink()
    write(project, {"CMakeLists.txt": (project / "CMakeLists.txt").read_text().replace("SCALE=10", "SCALE=5")})
    assert printed(project) == "10 15 201402"


def test_one_source_that_is_built_two_ways_gives_two_programs(project):
    rules = "all: single double\nsingle double: main.c\n\tcc $(F) -o $@ $<\ndouble: F = -DUSE_DOUBLE\n"
    write(project, {"main.c": PRECISION, "Makefile": rules})
    assert [printed(project, name) for name in ("single", "double")] == ["float", "double"]


def test_a_librarys_main_serves_each_program_that_links_it(project):
    job = '#include <stdio.h>\n__attribute__((constructor)) static void job(void) { puts("%s"); }\n'
    lists = "add_library(runner runner/main.c)\n" + "".join(
        f"add_executable({name} jobs/{name}.c)\ntarget_link_libraries({name} runner)\n" for name in "ab"
    )
    write(
        project,
        {"runner/main.c": EMPTY_MAIN, "jobs/a.c": job % "a", "jobs/b.c": job % "b", "CMakeLists.txt": CMAKE + lists},
    )
    assert [printed(project, name) for name in "ab"] == ["a", "b"]
    assert printed(project / "jobs", "b") == "b"


def test_registered_and_nested_tests_are_tests_and_probes_are_nothing(project):
    lists = """try_compile(WORKS ${CMAKE_BINARY_DIR} ${CMAKE_SOURCE_DIR}/probe.c)
add_executable(app main.c)
add_executable(bounds qa/bounds.c)
add_test(NAME bounds COMMAND bounds 1)
add_test(NAME wide COMMAND bounds 2)
add_test(NAME starts COMMAND app)
"""
    needs_argument = "int main(int count, char **words) { return count != 2; }\n"
    files = dict.fromkeys(["main.c", "probe.c", "geometry/tests/area.c"], EMPTY_MAIN)
    write(project, {**files, "qa/bounds.c": needs_argument, "CMakeLists.txt": CMAKE + lists})
    assert targets(project) == {project.name: False, "starts": True, "bounds": True, "wide": True, "area": True}
    cubuild("test", cwd=project)
    cubuild("run", "main.c", cwd=project)


def test_a_test_that_the_makefile_does_not_know_gets_its_macros(project):
    test = "#ifndef USE_DOUBLE\n#error\n#endif\n" + EMPTY_MAIN
    write(project, {"main.c": PRECISION, "tests/same.c": test, "Makefile": "CFLAGS = -DUSE_DOUBLE\n" + RULE})
    cubuild("test", cwd=project)


def test_build_files_above_and_below_the_folder(project):
    above = CMAKE + "add_compile_definitions(USE_DOUBLE)\nadd_subdirectory(one)\n"
    write(
        project,
        {"CMakeLists.txt": above, "one/CMakeLists.txt": "add_executable(one main.c)\n", "one/main.c": PRECISION},
    )
    assert printed(project / "one") == "double"
    write(project, {"two/Makefile": "CFLAGS = -DUSE_DOUBLE\n" + RULE, "two/main.c": PRECISION})
    assert printed(project, "two/main.c") == "double"
    assert printed(project) == "double" and list(targets(project)) == [project.name]


def test_x_cu_and_nvccs_own_options(project):
    need("nvcc")
    source = PRECISION.replace(
        "ifdef USE_DOUBLE", "if defined __CUDACC__ && defined CUDA_API_PER_THREAD_DEFAULT_STREAM"
    )
    rule = "app: main.cpp\n\tnvcc -x cu -arch=sm_35 --default-stream per-thread -o $@ $<\n"
    assert printed(write(project, {"main.cpp": source, "Makefile": rule})) == "double"


def test_init_from_cmakes_commands(project):
    need("cmake")
    generated = 'file(WRITE ${CMAKE_BINARY_DIR}/made.cpp "int made;")\n'
    generated += "target_sources(app PRIVATE ${CMAKE_BINARY_DIR}/made.cpp)\n"
    write(project, {**SEVERAL, "CMakeLists.txt": SEVERAL_CMAKE + generated})
    run("cmake", "-B", "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", "-DCMAKE_BUILD_TYPE=Release", cwd=project)
    cubuild("init", "--from", "build/compile_commands.json", cwd=project)
    manifest = (project / "cubuild.toml").read_text()
    assert "build/made.cpp" in manifest and '[profile.release]\ndefines = ["NDEBUG"]' in manifest
    assert printed(project) == SEVERAL_PRINTS
    assert "already there" in cubuild("init", "--from", "build", cwd=project, status=1).stderr
    assert (project / "cubuild.toml").read_text() == manifest


def test_init_from_arguments_response_files_and_relative_folders(project):
    entries = [
        {"directory": ".", "file": "main.cpp", "arguments": ["ccache", "g++", "@flags.rsp", "-c", "main.cpp"]},
        {
            "directory": "fast",
            "file": "solve.cpp",
            "command": "g++ -std=c++14 -D SCALE=10 '-DLEVEL=(1 + 2)' -c solve.cpp",
        },
        {"directory": ".", "file": "gone.cpp", "command": "g++ -c gone.cpp"},
    ]
    database = b"\xef\xbb\xbf" + json.dumps(entries).encode()
    write(project, {**SEVERAL, "flags.rsp": "-std=c++14\r\n-I b -DSCALE=10\r\n", "commands.json": database})
    assert "gone.cpp is left out" in cubuild("init", "--from", "commands.json", cwd=project).stderr
    assert printed(project) == SEVERAL_PRINTS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[{", "commands.json:1:"),
        ("{}", "no list of commands"),
        ('[{"directory": "."}]', 'has no "file"'),
        ('[{"directory": ".", "file": "main.c", "command": "cc @lost main.c"}]', "lost, which cannot be read"),
        ("[]", "compiles no source"),
    ],
)
def test_init_from_bad_commands_writes_nothing(project, text, cause):
    write(project, {"main.c": EMPTY_MAIN, "commands.json": text})
    assert cause in cubuild("init", "--from", "commands.json", cwd=project, status=1).stderr
    assert not (project / "cubuild.toml").exists()


@pytest.mark.slow
def test_fuzz_the_makefile_reader(tmp_path):
    functions = """define rule
$(1): $(1).cu | dir ; @for f in $$^; do (cd . && nvcc `echo -DA` "-DB=$$$$f" -o $$@ $$$$f) || exit; done
endef
$(foreach p,$(basename $(wildcard *.cu)),$(eval $(call rule,$p)))
ifeq ($(shell probe),$(word 1,$(sort b a)))
override X := $(patsubst %.cu,%.o,$(filter-out a%,$(X:.c=.o)))
else ifdef Y
export X += $(if $(X),$(subst a,b,$(X)),$(error no))
endif
.SECONDEXPANSION:
%.o: $$*.cu ; $(MAKE) -f Makefile X=1 check
check: main ; ./main $(shell find . -name '*.cu' | sort) > log 2>&1
"""
    entry = json.dumps([{"directory": ".", "file": "main.cu", "command": "nvcc -DA,B -Xcompiler -mavx2 -c main.cu"}])
    write(tmp_path, {"a": SEVERAL_MAKEFILE, "b": functions, "c": entry})
    fuzz("makefile", [tmp_path / name for name in "abc"], runs=1000)


def test_a_macro_may_name_a_file_of_the_toolkit(project):
    need("nvcc")
    root = Path(shutil.which("nvcc")).resolve().parent.parent
    if not (root / "lib64/libcudadevrt.a").exists():
        pytest.skip("the toolkit does not have NVIDIA's layout")
    searches = """find_package(CUDAToolkit REQUIRED)
get_filename_component(HOME_DIR "${CUDAToolkit_BIN_DIR}" DIRECTORY)
find_file(NVVM nvvm PATHS "${HOME_DIR}")
find_library(DEVRT cudadevrt PATHS "${CUDAToolkit_LIBRARY_DIR}")
add_executable(app main.c)
target_compile_definitions(app PRIVATE NVVM="${NVVM}" DEVRT="${DEVRT}")
"""
    main = '#include <stdio.h>\nint main(void) { puts(NVVM "\\n" DEVRT); }\n'
    write(project, {"main.c": main, "CMakeLists.txt": CMAKE + searches})
    found = [Path(line).resolve() for line in printed(project, "--cuda", root).splitlines()]
    assert found == [(root / name).resolve() for name in ("nvvm", "lib64/libcudadevrt.a")]
