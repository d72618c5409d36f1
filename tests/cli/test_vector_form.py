"""The emulator's vector form gives the same bits as its thread form."""

import os

import pytest
import random_kernels
from support import cubuild, need, run

FIRST_SEED = int(os.environ.get("FUZZ_SEED", "0"))


def run_in_form(folder, *flags, **variables):
    """What the program prints, and how many of its kernels are in the vector form."""
    cubuild("cc", "--emulate", *flags, "kernels.o", "-o", "kernels", cwd=folder, env=variables)
    symbols = run("nm", folder / "kernels").stdout
    output = run(folder / "kernels").stdout
    return output.splitlines(), symbols.count("_gang\n")


def compare_forms(folder, seeds, *flags):
    need("nvcc")
    (folder / "kernels.cu").write_text(random_kernels.program(seeds))
    run("nvcc", "-w", "-arch=compute_80", "-c", "kernels.cu", cwd=folder)
    expected, vector_kernels = run_in_form(folder, CUBUILD_EMULATE_SCALAR="1")
    assert (len(expected), vector_kernels) == (len(seeds) * len(random_kernels.BLOCK_SHAPES), 0)
    assert run_in_form(folder, *flags) == (expected, len(seeds))


def test_random_kernels_give_the_same_bits_in_both_forms(tmp_path):
    compare_forms(tmp_path, range(FIRST_SEED, FIRST_SEED + 6))


@pytest.mark.slow
@pytest.mark.parametrize("compiler", ["g++-11", "clang++"])
def test_more_random_kernels_with_other_host_compilers(tmp_path, compiler):
    need(compiler)
    first = FIRST_SEED + 12 * len(compiler)
    compare_forms(tmp_path, range(first, first + 12), "-ccbin", compiler)
