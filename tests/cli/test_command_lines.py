"""The launcher caches what real build systems pass, and `wrap` says what it could not cache."""

import configparser
import re
import shlex
import shutil
from pathlib import Path

import pytest
from support import CASES, cubuild, run, write
from twin import differing_sections

LINES = configparser.ConfigParser(allow_no_value=True, delimiters=["\0"], strict=False, interpolation=None)
LINES.optionxform = str
LINES.read(CASES / "launcher" / "command-lines.txt")
QUICK = {"torch-setup-ninja", "fedora"}
NONE_FELL_BACK = "0 compiles fell back to plain nvcc\n"
INCLUDES = '-Iinclude -I"my headers" -isystem=/opt'
PROJECT = {
    "k.cu": '#include "scale.h"\n__global__ void kernel(int *out) { *out = SCALE; }\nint scale() { return SCALE; }\n',
    "k.cpp": '#include <stddef.h>\n#include "include/scale.h"\nint scale() { return SCALE; }\n',
    "include/scale.h": "#define SCALE 3\n",
    "includes_CUDA.rsp": INCLUDES + "\n",
    "k.cu.o.rsp": rf'-DLEVEL=2 -DNAME="\"a b\"" {INCLUDES} --generate-code=arch=compute_80,code=[compute_80,sm_80]',
    "out/.keep": "",
}


@pytest.fixture
def app(project):
    return write(project, PROJECT)


def write_fedoras_files(folder):
    """Stand-ins of the same form: one spec file adds an option, and the other loads a plugin that does nothing."""
    files = {
        "hardened-cc1": "*cc1_options:\n+ %{!fpic:%{!fPIC:-fPIE}}\n",
        "annobin-cc1": f"*cc1_options:\n+ -iplugindir={folder} -fplugin=annobin\n",
        "annobin.c": "int plugin_is_GPL_compatible;\nint plugin_init(void) { return 0; }\n",
    }
    run("gcc", "-shared", "-fPIC", "annobin.c", "-o", "annobin.so", cwd=write(folder, files))


def words_of(name, folder):
    return shlex.split(" ".join(LINES[name]).replace("$HERE", str(folder)))


def wrapped(folder, words):
    """Returns nvcc's messages and wrap's summary."""
    messages, _, summary = cubuild("wrap", "--", "nvcc", *words, cwd=folder).stderr.partition("cubuild: 1 nvcc call")
    return messages, summary


def assert_cached_and_nvccs(folder, words):
    def files():
        return {path for path in folder.rglob("*") if path.is_file()}

    before = files()
    expected = run(Path(shutil.which("nvcc")).resolve(), *words, cwd=folder).stderr
    theirs = {path: path.rename(folder.parent / path.name) for path in files() - before}
    for hits in ("0 full hits", "1 full hit"):
        messages, summary = wrapped(folder, words)
        assert summary.endswith(NONE_FELL_BACK) and hits in summary
        assert sorted(messages.splitlines()) == sorted(expected.splitlines())
        assert files() - before == theirs.keys()
        for ours, plain in theirs.items():
            # Debug cubins and LTO sections hold the names of temporary files, and numbers drawn at random.
            varies = r".*lto_|\.shstrtab" + (r"|\.nv_fatbin" if "-G" in words else "")
            assert not [name for name in differing_sections(ours, plain) if not re.match(varies, name)]


@pytest.mark.parametrize(
    "name", [name if name in QUICK else pytest.param(name, marks=pytest.mark.slow) for name in LINES.sections()]
)
def test_a_real_command_line_is_cached_and_gives_nvccs_result(app, cold_cache, name):
    write_fedoras_files(app)
    assert_cached_and_nvccs(app, words_of(name, app))


@pytest.mark.slow
@pytest.mark.parametrize("name", LINES.sections())
def test_the_driver_caches_them_too(app, name):
    write_fedoras_files(app)
    first, second = (cubuild("cc", "-v", *words_of(name, app), cwd=app).stderr for _ in range(2))
    assert "passed through" not in first and "cicc" in first and "cicc" not in second


@pytest.mark.parametrize(
    "words",
    [
        "-c -c k.cpp -o k.o --output-file k.o -MD -MD -MP -MP -MF k.d -MF k.d -MT k -MT k",
        "-c k.cpp -MD -MT a -MT b -MF a.d -MF b.d -o a.o -o b.o -o a.o",
        "-c k.cpp -MMD -MD",
        "-c k.cpp -MP -MT k",
        "-c -ptx -ptx -dc -dc k.cu -Iinclude --keep-device-functions -frandom-seed=k.cpp -I/proc/self/cwd",
        r"-c k.cpp -Xcompiler '-Wp\,-DA\,-UB\,-Iinclude,-Xpreprocessor,-DC,-Xassembler,--noexecstack'",
    ],
)
def test_repeated_options_and_words_that_look_like_files_are_cached(app, cold_cache, words):
    assert_cached_and_nvccs(app, shlex.split(words))


@pytest.mark.parametrize("carrier", ["-Wp,-include,{}", "-Wp,-imacros,{}", "-Xpreprocessor -include{}"])
def test_a_header_that_only_the_preprocessor_is_told_of_is_watched(app, carrier):
    write(app, {"main.c": "int main(void) { return SCALE; }\n"})
    command = ["cc", "-Wp,-Iinclude", *carrier.format("scale.h").split(), "main.c", "-o", "main"]
    for header, scale in (("include/scale.h", 4), ("include/scale.h", 5), ("scale.h", 6)):
        cubuild(*command, cwd=write(app, {header: f"#define SCALE {scale}\n"}))
        run(app / "main", status=scale)


def test_a_depfile_that_the_preprocessor_writes_is_written_every_time(app):
    for _ in range(2):
        cubuild("cc", "-c", "k.cpp", "-Wp,-DA,-MD,k.dep", cwd=app)
        assert "scale.h" in (app / "k.dep").read_text()
        (app / "k.dep").unlink()


def test_a_spec_file_counts_by_its_contents_and_by_what_it_adds(app):
    write(app, {"main.c": "int main(void) { return (char)200 > 0; }\n"})
    for option, status in (("-fsigned-char", 0), ("-funsigned-char", 1)):
        write(app, {"my.specs": f"*cc1_options:\n+ {option}\n"})
        assert "not split" not in cubuild("cc", "-v", "-specs=my.specs", "main.c", cwd=app).stderr
        run(app / "a.out", status=status)
    write(app, {"my.specs": "*cc1_options:\n+ -fstack-usage\n"})
    assert "-fstack-usage has effects" in wrapped(app, ["-c", "k.cpp", "-Xcompiler=-specs=my.specs"])[1]
    assert (app / "k.su").exists()


def test_wrap_ends_with_each_reason_for_falling_back(app):
    write(app, {"main.cpp": "int main() {}\n"})
    script = """
        nvcc -c main.cpp -Xcompiler -fstack-usage
        nvcc -c k.cpp --keep
        nvcc -c main.cpp --keep
        nvcc -c k.cpp
        nvcc -M k.cpp
        nvcc -lib k.o -o k.a
        nvcc -c k.cpp -MD -MF /dev/stdout
    """
    assert cubuild("wrap", "--", "sh", "-ec", script, cwd=app).stderr.splitlines()[-4:] == [
        "4 compiles fell back to plain nvcc, without the cache:",
        "     2  -keep writes or prints more than the product (such as k.cpp)",
        "     1  -fstack-usage has effects beyond the output (main.cpp)",
        "     1  it reads or writes a stream (k.cpp)",
    ]
