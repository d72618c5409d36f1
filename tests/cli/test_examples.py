"""Every project of examples/ builds and runs, with a GPU or without."""

import os
import re
import shutil
import sys
import zipfile

import pytest
from emulation_support import WITHOUT_GPU
from python_support import TORCH_PYTHON, with_package
from support import ROOT, cubuild, cubuild_json, has_gpu, run

EXAMPLES = ROOT / "examples"
# The environment that `make demo-libcudf` makes, unless another is named.
CUDF_ENV = os.environ.get("CUBUILD_TEST_CUDF", ROOT / "build" / "libcudf-cu13")

# A clone of CUTLASS with its tags, which git is to take in place of the public one.
CUTLASS = os.environ.get("CUBUILD_TEST_CUTLASS")


@pytest.fixture
def examples(project):
    shutil.copytree(EXAMPLES, project, dirs_exist_ok=True, ignore=shutil.ignore_patterns("target", ".venv"))
    return project


def check(said, with_gpu, without_gpu):
    """Both are patterns for the whole output, less its last newline."""
    assert re.fullmatch((with_gpu if has_gpu() else without_gpu) + "\n", said), said


def test_each_example_is_in_the_catalogue_and_has_a_test():
    for folder in EXAMPLES.iterdir():
        if folder.is_dir():
            assert f"[{folder.name}]({folder.name})" in (EXAMPLES / "README.md").read_text()
            assert f"test_{folder.name}_with_or_without_gpu" in globals()


def test_pi_with_or_without_gpu(examples):
    said = cubuild("run", *WITHOUT_GPU, cwd=examples / "pi").stdout
    assert said == "pi is about 3.14159 (16777216 darts, off by 0.00000)\n"


@pytest.mark.slow
def test_transpose_with_or_without_gpu(examples):
    for arguments, title in [
        ("transpose-naive", "naive, tiles of 32, 4-byte elements"),
        ("transpose-tiled --features double --profile small-tiles", "tiled, tiles of 16, 8-byte elements"),
    ]:
        said = cubuild("run", *WITHOUT_GPU, *arguments.split(), cwd=examples / "transpose").stdout
        assert re.fullmatch(rf"{title}\n0 wrong, \d+ GB/s\n", said), said


@pytest.mark.slow
def test_polynomial_with_or_without_gpu(examples):
    assert cubuild_json("test", *WITHOUT_GPU, cwd=examples / "polynomial")["passed"] == 2
    cubuild("build", cwd=examples / "polynomial")
    check(
        run(sys.executable, examples / "polynomial/use.py").stdout,
        re.escape("[-1.0, 1.0, 7.0, 17.0]"),
        "No GPU result: "
        "(CUDA driver version is insufficient for CUDA runtime version|no CUDA-capable device is detected)",
    )


@pytest.mark.slow
def test_table_with_or_without_gpu(examples):
    said = cubuild("run", *WITHOUT_GPU, cwd=examples / "table").stdout
    table = "\n".join(rf"{x}\^2 - 2 = {x * x - 2}" for x in range(4))
    assert re.fullmatch(table + "\n", said), said


def test_module_with_or_without_gpu(examples):
    cubes = "\n".join(rf"{x}\^3 = {x**3}" for x in range(5))
    check(cubuild("run", cwd=examples / "module").stdout, cubes, r"There is no GPU to load cube\.ptx onto\.")
    assert ".entry cube" in (examples / "module/target/release/cube.ptx").read_text()


@pytest.mark.slow
@pytest.mark.skipif(not os.path.isdir(CUDF_ENV), reason="`make demo-libcudf` installs the wheel")
def test_cudf_with_or_without_gpu(examples):
    cubuild("build", cwd=examples / "cudf", env={"VIRTUAL_ENV": CUDF_ENV})
    said = run("env", "-i", examples / "cudf/target/release/cudf", cwd=examples / "cudf").stdout
    check(said, "Lagos,20\nLima,31\nOslo,12", r"libcudf is linked and loaded, but there is no GPU to run it on\.")


@pytest.mark.slow
@pytest.mark.skipif(not (CUTLASS and TORCH_PYTHON.exists()), reason="it needs PyTorch, and CUBUILD_TEST_CUTLASS")
def test_activations_with_or_without_gpu(examples, tmp_path):
    folder = examples / "activations"
    env = {
        **with_package(),
        "GIT_CONFIG_COUNT": 1,
        "GIT_CONFIG_KEY_0": f"url.file://{CUTLASS}.insteadOf",
        "GIT_CONFIG_VALUE_0": "https://github.com/NVIDIA/cutlass.git",
    }
    # The backend runs here, and builds for the interpreter that has PyTorch.
    script = f"import cubuild.backend as b; print(b.build_wheel('dist', {{'python': {str(TORCH_PYTHON)!r}}}))"
    name = run(sys.executable, "-c", script, cwd=folder, env=env, timeout=3600).stdout.strip()
    zipfile.ZipFile(folder / "dist" / name).extractall(tmp_path / "site")
    check(
        run(TORCH_PYTHON, folder / "tests/compare.py", env={"PYTHONPATH": tmp_path / "site"}).stdout,
        r"gelu and silu give PyTorch's own results\.",
        r"The operators are loaded, but there is no GPU to run them on\.",
    )
