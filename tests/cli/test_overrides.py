"""Definitions that no reference leads to: strong ones behind weak defaults, and sources that register themselves."""

import shlex

import pytest
from inference_support import (
    EMPTY_MAIN,
    KERNEL,
    METHOD_MAIN,
    error_of,
    method,
    output_of,
    printing,
    sources_of,
    targets_of,
)
from support import cubuild, cubuild_json, need, run, write

WEAK = "__attribute__((weak)) "
DEFAULT, STRONG = WEAK + method("default"), method("strong")
WORD_MAIN = printing("word", "extern const char *word;")


@pytest.mark.parametrize(
    "files",
    [
        {"main.cpp": METHOD_MAIN, "default.cpp": DEFAULT, "board/b.cpp": STRONG},
        {"main.cpp": METHOD_MAIN, "default.cpp": DEFAULT, "other.cpp": DEFAULT, "b.cpp": STRONG},
        {"main.cpp": printing("method()", DEFAULT), "board/b.cpp": STRONG},
        {"main.c": WORD_MAIN, "d.c": WEAK + 'const char *word = "default";', "x/b.c": 'const char *word = "strong";'},
        {"main.cpp": METHOD_MAIN, "d.cpp": "#pragma weak _Z6methodv\n" + method("default"), "x/b.cpp": STRONG},
        {
            "main.cpp": METHOD_MAIN,
            "d.cpp": DEFAULT,
            "x/b.cpp": "#define mine method\n" + STRONG.replace("method", "mine"),
        },
        {
            "main.cpp": printing("call()", "const char *call();"),
            "call.cpp": DEFAULT + "const char *call() { return method(); }",
            "x/b.cpp": "const char *word();\nconst char *method() { return word(); }",
            "y/word.cpp": 'const char *word() { return "strong"; }',
        },
        {
            "main.cpp": printing('method ? method() : "none"', WEAK + "const char *method();"),
            "x/b.cpp": '#define HOOK(name) const char *name() { return "strong"; }\nHOOK(method)',
        },
        {
            "main.c": printing('word ? word : "none"', "const char *word;"),
            "x/b.c": 'const char *word = "strong";',
            "cubuild.toml": 'host-flags = ["-fcommon"]',
        },
    ],
    ids=["far", "near", "in main", "data", "pragma", "renamed", "called by its own file", "hook", "common"],
)
def test_a_strong_definition_replaces_a_weak_one(project, files):
    assert output_of(write(project, files)) == "strong"


def test_an_override_comes_and_goes_and_must_be_the_only_one(project):
    write(project, {"main.cpp": METHOD_MAIN, "d.cpp": DEFAULT, "tests/mock.cpp": method("mock")})
    write(project, {"tool/tool.cpp": EMPTY_MAIN, "tool/its.cpp": method("the tool's")})
    assert output_of(project, "main.cpp") == "default"
    assert output_of(write(project, {"a/a.cpp": STRONG}), "main.cpp") == "strong"
    assert output_of(project, "main.cpp", "--with", "d.cpp") == "default"
    assert "a/a.cpp, b/b.cpp" in error_of(write(project, {"b/b.cpp": STRONG}), "main.cpp")
    (project / "b/b.cpp").unlink()
    assert "a/a.cpp:1" in error_of(write(project, {"a/a.cpp": "const char *method() { broken }"}), "main.cpp")


def test_inline_functions_and_templates_start_no_search(project, cold_cache):
    need("nvcc")
    head = KERNEL + "#include <string>\n"
    head += "inline __attribute__((noinline)) const char *f() { static std::string s; return s.data(); }"
    write(project, {"main.cu": printing("f()", head), "x/idle.cpp": "int idle() { return 1; }"})
    assert cubuild_json("build", cwd=project)["stages"]["host"]["ran"] == 1


@pytest.mark.slow
def test_a_device_override_is_linked_on_the_device(project):
    need("nvcc")
    default, user = (
        WEAK + "__device__ int f() { return 1; }\n",
        "__global__ void k(int *p) { *p = f(); }\n" + EMPTY_MAIN,
    )
    write(project, {"main.cu": default + user, "x/b.cu": "__device__ int f() { return 2; }\n"})
    assert "x/b.cu cannot replace the weak f() in main.cu" in error_of(project)
    for files in (
        {"main.cu": default.replace("weak", "weak, nv_weak") + user},
        {
            "main.cu": "__device__ int f();\n" + user,
            "default.cu": default,
        },
    ):
        (target,) = targets_of(write(project, files)).values()
        assert sources_of(target) == ["main.cu", "x/b.cu"] and target["rdc"]
        cubuild("build", cwd=project)


CALLER = DEFAULT + "const char *call() { return method(); }"
CALL_MAIN = printing("call()", "const char *call();")
ANNOUNCES = '#include <cstdio>\nstatic int done = std::puts("registered");\n'


@pytest.mark.parametrize("kind", ["static", "shared"])
def test_overrides_and_registrants_across_a_library(project, kind):
    core = write(project / "core", {"cubuild.toml": f'[lib]\nkind = "{kind}"\n', "a.cpp": CALLER, "r.cpp": ANNOUNCES})
    app = write(project / "app", {"cubuild.toml": 'packages = ["../core"]', "main.cpp": CALL_MAIN, "x/b.cpp": STRONG})
    assert output_of(app) == "registered\nstrong"
    (app / "x/b.cpp").rename(core / "b.cpp")
    assert output_of(app) == "registered\nstrong"
    write(core, {"demo.cpp": CALL_MAIN})
    assert output_of(core, "demo.cpp") == "registered\nstrong"


def test_a_weak_default_does_not_hide_an_archive(project):
    run("g++", "-xc++", "-c", "-", "-o", "b.o", input=STRONG, cwd=project)
    run("ar", "rc", "libboard.a", "b.o", cwd=project)
    write(project, {"main.cpp": METHOD_MAIN, "d.cpp": DEFAULT, "cubuild.toml": 'libs = ["./libboard.a"]\n'})
    assert 'exclude = ["d.cpp"]' in error_of(project)
    assert output_of(write(project, {"cubuild.toml": 'libs = ["./libboard.a"]\nexclude = ["d.cpp"]'})) == "strong"


REGISTRY = """#include <vector>
inline std::vector<int> &all() { static std::vector<int> items; return items; }
struct Entry { Entry(int id) { all().push_back(id); } };
template <class T> struct Registered { static bool done; Registered() { (void)done; } };
template <class T> bool Registered<T>::done = (all().push_back(1), true);
#define CASE(name) static void name(); static Entry name##_entry(1); static void name()
"""
REGISTRANTS = {
    "attribute.c": "void add(int);\n__attribute__((constructor(200))) static void start(void) { add(1); }",
    "anonymous.cpp": "void add(int);\nnamespace { struct Start { Start() { add(1); } } start; }",
    "header.cpp": '#include "registry.h"\nstatic Entry entry{1};',
    "macro.cpp": '#include "registry.h"\nCASE(first) {}',
    "crtp.cpp": '#include "registry.h"\nstruct Mine : Registered<Mine> { Mine(); };\nMine::Mine() {}',
    "member.cpp": "int add(int);\nstruct Mine { static inline int id = add(1); };\nint get() { return Mine::id; }",
    "counter.cpp": "extern int count;\nstatic int mine = ++count;",
    "stream.cpp": '#include <iostream>\nstatic bool said = bool(std::cout << "here");',
    "prefix.cpp": 'extern "C" int strategy_add(int);\nstatic int id = strategy_add(1);',
    "process.cpp": '#include <cstdlib>\nstatic int done = setenv("MODE", "fast", 0);',
    "file.cpp": '#include <fstream>\nstatic std::ofstream trace("trace.txt");',
    "modes.c": '__attribute__((constructor)) static void start(void) { __asm__ volatile("nop"); }',
    "last.c": "void add(int);\n__attribute__((destructor)) static void end(void) { add(1); }",
    "inner.c": 'void f(void) { static const int entry __attribute__((used, section("plugins"))) = 1; }',
    "written.c": 'void g(void) {}\n__asm__(".pushsection plugins, \\"aw\\"; .long 1; .popsection");',
    "table.c": 'static const int entry __attribute__((used, section("plugins"))) = 1;',
}
IDLE = {
    "iostream.cpp": "#include <iostream>\nint level = 3;\nvoid say() { std::cout << level; }",
    "string.cpp": '#include <string>\n#include <cstdio>\nstd::string name = "a name that is too long to be short";\n'
    "static void show() { std::puts(name.c_str()); }\nvoid call() { show(); }",
    "containers.cpp": "#include <map>\n#include <random>\n#include <string>\n#include <vector>\n"
    'static std::map<std::string, std::vector<int>> table{{"a", {1, 2}}};\nstd::mt19937 dice(std::random_device{}());',
    "runtime.cpp": "#include <cmath>\n#include <cstdlib>\n#include <fstream>\n#include <mutex>\n#include <unistd.h>\n"
    "std::mutex lock;\nstd::ofstream trace;\ndouble x = std::tgamma(rand()) + std::erf(drand48()) + isatty(1);",
    "squares.c": "#include <math.h>\nstatic double table[9];\ndouble get(int i) { return table[i]; }\n"
    "__attribute__((constructor)) static void fill(void) { for (int i = 0; i < 9; i++) table[i] = j0(i); }",
    "class.cpp": "#include <cmath>\nstruct Point { double x; Point(double a) : x(std::cbrt(a)) {} };\nPoint origin(2);",
}


@pytest.mark.parametrize("options", [[], ["--profile", "debug"], ["--host-compiler", "clang++"]], ids=str)
def test_only_what_registers_itself_stops_the_build(project, options):
    need("clang++" if "clang++" in options else "g++")
    write(project, {"main.cpp": EMPTY_MAIN, "registry.h": REGISTRY} | REGISTRANTS | IDLE)
    assert f"nothing refers to {', '.join(sorted(REGISTRANTS))}, but" in error_of(project, *options)


@pytest.mark.parametrize("options", [[], ["--profile", "debug", "--rdc"]], ids=str)
def test_an_unused_kernel_stops_nothing(project, options):
    need("nvcc")
    text = '#include <string>\nstd::string name = "x";\n__managed__ int m;\n__constant__ int c[2];\n' + KERNEL
    assert (
        "1 unused source" in cubuild("build", *options, cwd=write(project, {"a.cpp": EMPTY_MAIN, "k.cu": text})).stderr
    )


def test_bytecode_may_register_itself(project):
    write(project, {"main.cpp": EMPTY_MAIN, "a.cpp": ANNOUNCES})
    assert "nothing refers to a.cpp" in error_of(project, "--host-flag=-flto")


def test_either_answer_can_be_pasted(project):
    write(project, {"main.cpp": EMPTY_MAIN, "my plugins/a.cpp": ANNOUNCES})
    said = error_of(project, "main.cpp")
    assert output_of(project, *shlex.split(said.split("once:   cubuild build ")[1].splitlines()[0])) == "registered"
    link, leave = (line.split(" add ")[1].split(" to ")[0] for line in said.splitlines() if " add " in line)
    assert output_of(write(project, {"cubuild.toml": "[[bin]]\n" + link})) == "registered"
    assert output_of(write(project, {"cubuild.toml": leave})) == ""


def test_a_registrant_stops_only_the_programs_nearest_to_it(project):
    write(project, {"main.cpp": EMPTY_MAIN, "tests/main.cpp": EMPTY_MAIN, "tests/case.cpp": ANNOUNCES})
    write(project, {"tool/tool.cpp": EMPTY_MAIN, "tool/plugin.cpp": ANNOUNCES})
    assert cubuild_json("build", cwd=project, status=1)["failed"] == ["tool"]
    assert "nothing refers to tests/case.cpp" in cubuild("test", cwd=project, status=1).stderr


def test_an_alternative_that_was_passed_over_stops_nothing(project):
    write(project, {"main.cpp": METHOD_MAIN, "a.cpp": method("a"), "b.cpp": ANNOUNCES + method("b")})
    assert output_of(project, "--with", "a.cpp") == "a"
