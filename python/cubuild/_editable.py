"""Imports a project from its own folder, and builds its extensions again first. An editable install carries a copy of
this file, with _program.py, the program and project.json beside it, so it needs no cubuild in the environment."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

HERE = Path(__file__).parent


class Finder:
    def __init__(self) -> None:
        self.project = json.loads((HERE / "project.json").read_text())
        self.built: dict[str, str] = {}

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        extensions = self.project["extensions"]
        if name in extensions:
            return importlib.util.spec_from_file_location(name, self.extension(name))
        if name in self.project["packages"]:
            # A package may load its extension as a file, and never import it.
            for extension in extensions:
                if extension.startswith(f"{name}."):
                    self.extension(extension)
            return importlib.machinery.PathFinder.find_spec(name, [self.project["packages"][name]])
        # A package that holds nothing but an extension has no folder in the project.
        is_parent = any(extension.startswith(f"{name}.") for extension in extensions)
        if is_parent and not importlib.machinery.PathFinder.find_spec(name, path):
            return importlib.machinery.ModuleSpec(name, None, is_package=True)
        return None

    def extension(self, name: str) -> str:
        is_off = os.environ.get("CUBUILD_REBUILD", "").strip().lower() in ("0", "false", "no", "off")
        # A [[generate]] step that imports the package would wait for the build that runs it.
        if is_off or "CUBUILD_OUT" in os.environ:
            return str(self.project["extensions"][name])
        if not self.built:
            self.build(name)
        if name not in self.built:
            raise ModuleNotFoundError(f"{self.project['root']} no longer has the extension {name}", name=name)
        return self.built[name]

    def build(self, name: str) -> None:
        from ._program import build

        variables = {key: value for key, value in self.project["variables"].items() if key not in os.environ}
        # What the installer fetched for the build alone is gone by now, but for these copies.
        copies = [str(copy) for copy in HERE.parent.glob("headers/*") if not importlib.util.find_spec(copy.name)]
        if copies:
            variables["PYTHONPATH"] = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), *copies]))
        artifacts, _ = build(
            name, Path(self.project["root"]), self.project["options"], verbose=False, variables=variables
        )
        self.built = {artifact.name: str(artifact.path) for artifact in artifacts}


def install() -> None:
    sys.meta_path.insert(0, Finder())
