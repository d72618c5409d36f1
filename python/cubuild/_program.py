"""Finding and running the cubuild program. An editable install carries a copy, so it imports nothing of the package."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple


class Cause(NamedTuple):
    """A known reason for a failure. `cubuild explain --cause ID` says more."""

    id: str
    summary: str
    fix: str


class BuildError(RuntimeError):
    """A build failed. `log` is all that it printed, and `causes` are those that cubuild knows, the root cause first."""

    def __init__(self, message: str, log: str = "", causes: Sequence[Cause] = ()) -> None:
        super().__init__(message)
        self.log = log
        self.causes = list(causes)


class Artifact(NamedTuple):
    name: str
    kind: str
    path: Path


def program_path() -> Path:
    """The cubuild that was installed with this package, or else the one on PATH."""
    # Beside the package, for `pip install --target`, or beside its lib/pythonX.Y/site-packages.
    folders = list(Path(__file__).absolute().parents)
    for prefix in folders[1:2] + folders[4:5]:
        if os.access(prefix / "bin" / "cubuild", os.X_OK):
            return prefix / "bin" / "cubuild"
    found = shutil.which("cubuild")
    if not found:
        raise BuildError(f"the cubuild program is neither installed with {folders[0]} nor on PATH")
    return Path(found).absolute()


def diagnose(log: str) -> list[Cause]:
    command = [str(program_path()), "explain", "--json", "-"]
    result = subprocess.run(command, input=log.encode(errors="replace"), capture_output=True, check=False)
    causes = json.loads(result.stdout)["causes"] if result.returncode == 0 else []
    return [Cause(cause["id"], cause["summary"], cause["fix"]) for cause in causes]


def build(
    subject: str, folder: Path, options: Sequence[str], *, verbose: bool, variables: Mapping[str, str] | None = None
) -> tuple[list[Artifact], str]:
    """Runs `cubuild build` for this interpreter, and returns its messages too. With `verbose` they appear at once."""
    command = [str(program_path()), "build", "--json", "--python", sys.executable, *options]
    env = {**os.environ, **(variables or {})}
    if sys.prefix != sys.base_prefix:
        # As if the environment were active, so that a [[generate]] step's python3 is this one.
        env["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), env.get("PATH", os.defpath)])
    if env.get("MAX_JOBS", "").isdigit() and int(env["MAX_JOBS"]) > 0:
        command[2:2] = ["--jobs", env["MAX_JOBS"]]
    lines = []
    with tempfile.TemporaryFile() as result:
        with subprocess.Popen(
            command, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=result, stderr=subprocess.PIPE
        ) as child:
            try:
                for line in child.stderr or ():
                    lines.append(line.decode(errors="replace"))
                    if verbose:
                        print(lines[-1], end="", file=sys.stderr, flush=True)
            except BaseException:
                # A notebook interrupts only the interpreter.
                child.terminate()
                raise
        result.seek(0)
        log = "".join(lines)
        if child.returncode == 0:
            artifacts = json.load(result)["artifacts"]
            return [Artifact(artifact["name"], artifact["kind"], Path(artifact["path"])) for artifact in artifacts], log
    ending = f": cubuild was ended by signal {-child.returncode}" if child.returncode < 0 else ""
    raise BuildError(f"Error building extension '{subject}'{ending}\n{log}".rstrip(), log, diagnose(log))
