"""The PyTorch extension through `cubuild.load`, or through PyTorch's own `load`."""

import dataclasses
import shutil
from pathlib import Path

from results import Run
from tools import SetupPy, call

PACKAGE = Path(__file__).resolve().parent.parent / "python"
# Only the call is timed: importing PyTorch costs both the same seconds.
SCRIPT = """import time, torch
from {module} import load
start = time.perf_counter()
load("leaky", ["bindings.cpp", "leaky.cu"], extra_cuda_cflags=["-O3"])
print(time.perf_counter() - start)
"""


class Load(SetupPy):
    """Each call is made in a new interpreter, as when a script is run again."""

    def __init__(self, cubuild: Path | None, python: Path, folder: Path, archs: list[int]) -> None:
        super().__init__(cubuild, python, folder, archs)
        self.name = "cubuild" if cubuild else "load"
        self.script = SCRIPT.format(module="cubuild" if cubuild else "torch.utils.cpp_extension")
        self.extensions = folder / "extensions"
        self.seconds = 0.0
        self.env["TORCH_EXTENSIONS_DIR"] = str(self.extensions)
        self.env["PYTHONPATH"] = str(PACKAGE)
        if cubuild:
            self.env["PATH"] = f"{cubuild.parent}:{self.env['PATH']}"

    def build(self) -> None:
        self.seconds = float(call([self.python, "-c", self.script], self.sources, self.env).split()[-1])

    def measured_build(self, variant: str) -> Run:
        return dataclasses.replace(super().measured_build(variant), seconds=round(self.seconds, 5))

    def clean(self) -> None:
        shutil.rmtree(self.extensions, ignore_errors=True)

    def program(self) -> Path:
        return self.extensions / "leaky" / "leaky.so"

    def check(self) -> None:
        # Not before: cubuild would take each change to a folder of sys.path for one to the environment.
        self.env["PYTHONPATH"] = str(self.program().parent)
        super().check()
        self.env["PYTHONPATH"] = str(PACKAGE)
