"""Times five kernels under --emulate, beside PoCL and Numba's CUDA simulator."""

import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tools import call

ROOT = Path(__file__).resolve().parent.parent
SOURCES = ROOT / "bench" / "emulation"
NUMBA = "numba==0.61.2"
RUNS, CHECKED_RUNS = 11, 3


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    size: int
    simulated_size: int
    power: int  # The work grows with this power of the size.
    floats: int  # The program's own memory: all of its arrays, on the host and on the device.


WORKLOADS = [
    Workload("add", "Vector add", 2**24, 2**12, 1, 6 * 2**24),
    Workload("stencil", "Stencil", 4096, 64, 2, 6 * 4096**2),
    Workload("product", "Tiled matrix product", 1024, 32, 3, 6 * 1024**2),
    Workload("reduction", "Shuffle reduction", 2**24, 2**10, 1, 4 * 2**24 + 2 * 2**16),
    Workload("nbody", "N-body", 16384, 256, 2, 6 * 4 * 16384),
]


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_bytes: int


def time_program(argv: list[str], folder: Path, env: dict[str, str]) -> Timing:
    """The program prints the seconds of each launch, and fails if a result is wrong. The first of several warms up."""
    with (SOURCES / "kernels.cl").open() as source:
        process = subprocess.Popen(argv, cwd=folder, env=env, stdin=source, stdout=subprocess.PIPE, text=True)
    assert process.stdout
    times = [float(line) for line in process.stdout]
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(argv)} failed")
    return Timing(statistics.median(times[1:] or times), usage.ru_maxrss * 1024)


def install_numba(prefix: Path) -> Path:
    python, done = prefix / "bin" / "python", prefix / ".complete"
    if not done.exists():
        print(f"installing into {prefix}: {NUMBA}", file=sys.stderr)
        call([sys.executable, "-m", "venv", str(prefix)], ROOT, dict(os.environ))
        call([str(python), "-m", "pip", "install", NUMBA], ROOT, dict(os.environ))
        done.touch()
    return python


def measure(cubuild: Path, numba: Path, folder: Path) -> list[str]:
    """Returns the table's rows."""
    env = os.environ | {"CUBUILD_CACHE_DIR": str(folder / "cache"), "POCL_CACHE_DIR": str(folder / "pocl")}
    env |= {"CI": "1", "CUBUILD_EMULATE_TOLD": "1", "NUMBA_ENABLE_CUDASIM": "1"}
    project = folder / "kernels"
    project.mkdir()
    for name in "kernels.cu", "workloads.h":
        shutil.copy(SOURCES / name, project)
    call([str(cubuild), "build", "--emulate"], project, env)
    call(["cc", "-O2", str(SOURCES / "opencl.c"), "-o", "opencl", "-lOpenCL", "-lm"], folder, env)

    rows, ratios = [], []
    for work in WORKLOADS:
        print(f"emulation: {work.title}", file=sys.stderr)
        arguments = [work.name, str(work.size)]
        ours = time_program(["target/release-emulated/kernels", *arguments, str(RUNS)], project, env)
        pocl = time_program(["./opencl", *arguments, str(RUNS)], folder, env)
        sanitize = [str(cubuild), "run", "--emulate", "--sanitize", "--"]
        checked = time_program([*sanitize, *arguments, str(CHECKED_RUNS)], project, env)
        simulator = [str(numba), str(SOURCES / "simulator.py"), work.name, str(work.simulated_size)]
        simulated = time_program(simulator, folder, env).seconds * (work.size / work.simulated_size) ** work.power

        ratios.append([seconds / ours.seconds for seconds in (pocl.seconds, simulated, checked.seconds)])
        times = f"{ours.seconds * 1000:,.1f} ms | {pocl.seconds * 1000:,.1f} ms"
        memory = f"{ours.peak_bytes / 2**20:.0f} MB | {4 * work.floats / 2**20:.0f} MB"
        rows.append(f"| {work.title} | {work.size:,} | {times} | {ratio_cells(ratios[-1])} | {memory} |")
    means = [math.prod(column) ** (1 / len(column)) for column in zip(*ratios, strict=True)]
    return [*rows, f"| Geometric mean | | | | {ratio_cells(means)} | | |"]


def ratio_cells(ratios: list[float]) -> str:
    pocl, numba, checked = ratios
    return f"**{pocl:.2f}** | {float(f'{numba:.2g}'):,.0f} | {checked:.1f}"


def table(cubuild: Path, peers_folder: Path) -> str:
    headings = ["Kernel", "Size", "cubuild", "PoCL", "Ratio to PoCL", "Ratio to Numba", "Cost of `--sanitize`"]
    headings += ["Peak memory", "Its arrays"]
    numba = install_numba(peers_folder / "numba")
    with tempfile.TemporaryDirectory(prefix="cubuild-bench-") as folder:
        rows = measure(cubuild, numba, Path(folder))
    return "\n".join([f"| {' | '.join(headings)} |", "|---" * len(headings) + "|", *rows])
