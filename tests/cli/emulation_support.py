"""For tests that run kernels on the CPU. They share one cache, so the emulator's run time is compiled once."""

import shutil

from support import CASES, cubuild, has_gpu, need

# Added to a command whose kernels must run, so that it uses a GPU where there is one.
WITHOUT_GPU = () if has_gpu() else ("--emulate",)


def need_tool(name):
    """compute-sanitizer or cuda-gdb on a GPU. The emulator has checks of its own, and uses gdb."""
    if has_gpu():
        need(name)
    elif name == "cuda-gdb":
        need("gdb")


def emulate(folder, *argv, command="run", **options):
    """`cubuild run --emulate` in a folder."""
    return cubuild(command, "--emulate", *argv, cwd=folder, **options)


def copy_case(name, project):
    """Copies a folder of tests/cases/emulated into the project, and returns what a GPU printed for it."""
    shutil.copytree(CASES / "emulated" / name, project, dirs_exist_ok=True)
    return (project / "expected.txt").read_text()
