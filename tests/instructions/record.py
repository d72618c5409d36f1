"""Runs the cases on a GPU of compute capability 9.0, and writes its results to recorded/."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import program
import recording
from families import FAMILIES


def output_of(*command: str) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def record(family: str, origin: str, folder: Path) -> None:
    forms = list(FAMILIES[family]())
    source, binary = folder / f"{family}.cu", folder / family
    source.write_text(program.source(forms))
    subprocess.run(["nvcc", "-w", "-arch=sm_90", source, "-o", binary], check=True)
    recording.save(family, origin, forms, program.run(binary, forms))
    print(f"{family}: {len(forms)} cases")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", metavar="FAMILY", help=f"of {', '.join(FAMILIES)}; all by default")
    families = parser.parse_args().families or list(FAMILIES)
    if unknown := [family for family in families if family not in FAMILIES]:
        parser.error(f"there is no family {unknown[0]}")

    gpu = output_of("nvidia-smi", "--query-gpu=name", "--format=csv,noheader").splitlines()[0]
    release = output_of("nvcc", "--version").partition("release ")[2].partition(",")[0]
    with tempfile.TemporaryDirectory() as folder:
        for family in families:
            record(family, f"{gpu} with CUDA {release}", Path(folder))


if __name__ == "__main__":
    main()
