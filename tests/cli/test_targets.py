"""The tables of a manifest, freezing, and `init`."""

import sys
from pathlib import Path

import pytest
from emulation_support import WITHOUT_GPU
from support import cubuild, cubuild_json, has_gpu, run, write

EMPTY = "int main() { return 0; }\n"
CALLER = "int method(void);\nint main() { return method(); }\n"
SPLIT_LIBRARY = {
    "include/twice.h": '#ifdef __cplusplus\nextern "C"\n#endif\nint twice(int);\n',
    "src/device.cu": "__host__ __device__ int doubled(int x) { return 2 * x; }\n",
    "src/twice.cu": """
        #include "twice.h"
        __host__ __device__ int doubled(int);
        __global__ void kernel(int *x) { *x = doubled(*x); }
        int twice(int x) { if (x < 0) kernel<<<1, 1>>>(nullptr); return doubled(x); }
    """,
}


def method(value):
    return f"int method(void) {{ return {value}; }}\n"


def artifacts(folder, *argv):
    return {item["name"]: Path(item["path"]) for item in cubuild_json("build", *argv, cwd=folder)["artifacts"]}


def test_a_bin_with_only_sources_settles_two_providers(project):
    write(project, {"main.c": CALLER, "naive.c": method(1), "tiled.c": method(2)})
    cubuild("build", cwd=project, status=1)
    write(project, {"cubuild.toml": '[[bin]]\nsources = ["tiled.c"]'})
    cubuild("run", cwd=project, status=2)


def test_tables_add_to_the_inferred_programs_and_keep_their_settings_apart(project):
    manifest = """
        defines = ["N=1"]
        [[bin]]
        name = "three"
        main = "a.c"
        defines = ["N=3"]
        [[bin]]
        name = "four"
        sources = ["a.c"]
        defines = ["N=4"]
    """
    write(project, {"cubuild.toml": manifest, "a.c": CALLER, "b.c": CALLER, "method.c": method("N")})
    statuses = {name: run(path, status=None).returncode for name, path in artifacts(project).items()}
    assert statuses == {"three": 3, "four": 4, "b": 1}


def test_each_builds_one_main_against_every_alternative(project):
    manifest = """
        [[bin]]
        name = "bench"
        main = "main.c"
        each = ["ways/*.c"]
        [[bin]]
        name = "bench-tuned"
        defines = ["TUNING=7"]
    """
    write(project, {"cubuild.toml": manifest, "main.c": CALLER})
    write(project, {"ways/naive.c": method(1), "ways/tuned.c": method("TUNING")})
    statuses = {name: run(path, status=None).returncode for name, path in artifacts(project).items()}
    assert statuses == {"bench-naive": 1, "bench-tuned": 7}


def test_a_target_has_its_own_architecture(project):
    manifest = 'arch = "80"\n[[bin]]\nname = "newer"\nmain = "b.cu"\narch = "86"'
    source = "int main() { return __CUDA_ARCH_LIST__ / 10; }"
    write(project, {"cubuild.toml": manifest, "a.cu": source, "b.cu": source})
    assert sorted(run(path, status=None).returncode for path in artifacts(project).values()) == [80, 86]


def test_a_shared_library_loads_in_python_and_holds_no_program(project):
    write(project, {**SPLIT_LIBRARY, "cubuild.toml": '[lib]\nname = "twice"\nkind = "shared"'})
    write(project, {"unused.c": method(5), "demo.c": '#include "twice.h"\nint main() { return twice(4); }'})
    cubuild("run", cwd=project, status=8)
    cubuild("build", cwd=project)
    library = project / "target/release/libtwice.so"
    script = f"import ctypes; l = ctypes.CDLL({str(library)!r}); print(l.twice(21), l.method(), hasattr(l, 'main'))"
    assert run(sys.executable, "-c", script).stdout == "42 5 False\n"


def test_a_static_library_links_with_plain_gxx(project, tmp_path):
    write(project, {**SPLIT_LIBRARY, "cubuild.toml": '[lib]\nname = "twice"'})
    write(tmp_path, {"user.cpp": '#include "twice.h"\nint main() { return twice(4); }'})
    library = artifacts(project)["twice"]
    nvcc = Path(run("sh", "-c", "command -v nvcc").stdout.strip()).resolve()
    folders = [f"-L{nvcc.parent.parent / name}" for name in ("lib64", "lib")]
    run("g++", "user.cpp", "-I", project / "include", library, *folders, "-lcudart_static", "-lcudadevrt", cwd=tmp_path)
    run(tmp_path / "a.out", status=8)


def test_modules_in_each_format(project):
    tables = [f'[[module]]\nsource = "k.cu"\nformat = "{kind}"\n' for kind in ("ptx", "cubin", "fatbin")]
    write(project, {"cubuild.toml": 'arch = "80"\n' + "".join(tables), "k.cu": 'extern "C" __global__ void k() {}'})
    assert {item["kind"] for item in cubuild_json("build", cwd=project)["artifacts"]} == {"module"}
    built = project / "target/release"
    assert ".entry k" in (built / "k.ptx").read_text()
    assert (built / "k.cubin").read_bytes()[:4] == b"\x7fELF"
    assert (built / "k.fatbin").read_bytes()[:4] == bytes.fromhex("50ed55ba")


def test_freezing_writes_all_that_was_inferred(project):
    main = """
        #include "twice.h"
        #include <curand.h>
        int main(int count, char **) {
            #pragma omp parallel
            {}
            return count > 1 ? curandGetVersion(&count) : twice(3);
        }
    """
    write(project, {**SPLIT_LIBRARY, "main.cpp": main, "tests/t.c": EMPTY})
    said = cubuild("build", "--frozen", cwd=project, status=1).stderr
    assert "src/twice.cu" in said and "cubuild plan --freeze" in said
    cubuild("plan", "--freeze", cwd=project)
    text = (project / "cubuild.toml").read_text()
    for line in ('main = "main.cpp"', '"src/device.cu"', 'include = ["include"]', 'libs = ["curand"]', "[[test]]"):
        assert line in text
    assert "rdc = true" in text and "openmp = true" in text
    cubuild("run", "--frozen", cwd=project, status=6)
    cubuild("test", "--frozen", cwd=project)
    cubuild("plan", "--freeze", cwd=project)
    assert (project / "cubuild.toml").read_text() == text


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_freezing_keeps_the_users_text(project, newline):
    before = """\ufeff# Über alles
[[bin]]  # the first
name = "a"
sources = ["é.c"]  # only this
defines = ["A=1"]  # last

# about the second
[[bin]]
main = "b.c"
sources = [
    "é.c",  # needed
]"""
    after = """\ufeff# Über alles
[[bin]]  # the first
name = "a"
sources = ["é.c", "deep.c"]  # only this
defines = ["A=1"]  # last
main = "a.c"

# about the second
[[bin]]
main = "b.c"
sources = [
    "é.c",  # needed
    "deep.c",
]

[[bin]]
name = "c"
main = "c.c"
"""
    before, after = (text.replace("\n", newline) for text in (before, after))
    write(project, {"a.c": CALLER, "b.c": CALLER, "c.c": EMPTY, "cubuild.toml": before})
    write(project, {"é.c": "int deep(void);\n" + method("deep()"), "deep.c": "int deep(void) { return 0; }"})
    cubuild("plan", "--freeze", cwd=project)
    assert (project / "cubuild.toml").read_bytes().decode() == after
    cubuild("build", "--frozen", cwd=project)


def test_frozen_fails_once_a_new_file_is_needed(project):
    write(project, {"main.c": CALLER, "one.c": method(1), "two.c": method("2")})
    cubuild("plan", "--freeze", "--with", "two.c", cwd=project)
    cubuild("run", "--frozen", cwd=project, status=2)
    write(project, {"two.c": "int deep(void);\n" + method("deep()"), "deep.c": "int deep(void) { return 3; }"})
    cubuild("run", cwd=project, status=3)
    assert 'sources = ["deep.c"]' in cubuild("run", "--frozen", cwd=project, status=1).stderr


def test_freezing_alternatives_keeps_their_helpers_apart(project):
    write(project, {"cubuild.toml": '[[bin]]\nmain = "main.c"\neach = ["a.c", "b.c"]\n', "main.c": CALLER})
    write(project, {"a.c": method(1), "b.c": "int deep(void);\n" + method("deep()"), "h.c": "int deep() { return 2; }"})
    cubuild("plan", "--freeze", cwd=project)
    assert (project / "cubuild.toml").read_text().endswith('\n[[bin]]\nname = "b"\nsources = ["h.c"]\n')
    cubuild("run", "b", "--frozen", cwd=project, status=2)


def test_freezing_keeps_a_folder_behind_the_systems_headers(project):
    write(project, {"common/help.h": "#define N 3\n", "common/stdio.h": "#error not this one\n"})
    write(project, {"main.c": '#include <stdio.h>\n#include "help.h"\nint main() { return N; }'})
    cubuild("plan", "--freeze", cwd=project)
    cubuild("run", "--frozen", cwd=project, status=3)


def test_freezing_a_library_and_its_program(project):
    write(project, {"cubuild.toml": "[lib]\ndefines = ['N=4']", "main.c": CALLER, "method.c": method("N")})
    cubuild("plan", "--freeze", cwd=project)
    cubuild("run", "--frozen", cwd=project, status=4)
    write(project, {"more.c": "int more;"})
    assert "more.c" in cubuild("build", "--frozen", cwd=project, status=1).stderr


def test_freezing_leaves_an_inline_table_alone(project):
    manifest = 'bin = [{ name = "x" }]\n'
    write(project, {"cubuild.toml": manifest, "main.c": EMPTY})
    assert "written inline" in cubuild("plan", "--freeze", cwd=project, status=1).stderr
    assert (project / "cubuild.toml").read_text() == manifest


def test_init_starts_a_working_program(tmp_path):
    cubuild("init", "my $app", cwd=tmp_path)
    on_gpu = "Hello from the GPU: 0 1 4 9 16 25 36 49\n"
    on_cpu = "There is no GPU; `cubuild doctor` says why. To do without one: cubuild run --emulate\n"
    assert cubuild("run", cwd=tmp_path / "my $app").stdout == (on_gpu if has_gpu() else on_cpu)
    assert (tmp_path / "my $app/target/release/my $app").exists()
    assert cubuild("run", *WITHOUT_GPU, cwd=tmp_path / "my $app").stdout == on_gpu


def test_init_starts_a_working_library(tmp_path):
    cubuild("init", "--lib", "3d-tools", cwd=tmp_path)
    assert artifacts(tmp_path / "3d-tools")["3d-tools"].name == "lib3d-tools.a"
    result = cubuild_json("test", *WITHOUT_GPU, cwd=tmp_path / "3d-tools")
    assert result["ok"] and result["passed"] == 1


def test_init_overwrites_nothing(project):
    files = {
        "deep/a.c": EMPTY,
        "cubuild.toml": "# mine\n",
        ".gitignore": "*.o",
        ".clangd": "Index:\n  Background: Skip\n",
    }
    write(project, files)
    for _ in range(2):
        cubuild("init", cwd=project)
        assert not (project / "src").exists()
        assert (project / "cubuild.toml").read_text() == "# mine\n"
        assert (project / ".gitignore").read_text() == "*.o\n/target/\n"
        assert (project / ".clangd").read_text() == files[
            ".clangd"
        ] + "---\nCompileFlags:\n  CompilationDatabase: target\n"


def test_init_refuses_what_it_cannot_name_or_use(project):
    write(project, {"file": ""})
    assert "--name" in cubuild("init", ".hidden", cwd=project, status=2).stderr
    assert "not a folder" in cubuild("init", "file", cwd=project, status=1).stderr
    assert "home folder" in cubuild("init", cwd=project, env={"HOME": project}, status=1).stderr
    assert sorted(path.name for path in project.iterdir()) == [".git", "file"]
