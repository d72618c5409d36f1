"""A project's pyproject.toml, and which of its files go into a wheel or a source archive."""

from __future__ import annotations

import copy
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec
from pyproject_metadata import ConfigurationError, License, StandardMetadata

from ._program import BuildError

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

TOOL_KEYS = ("packages", "include", "exclude")
PACKAGE_PARENTS = ("src", "python", ".")
# Hidden files are left out since they may hold secrets, as .env does.
NEVER_SHIPPED = GitIgnoreSpec.from_lines(
    [".*", "!.gitignore", "__pycache__/", "*.py[co]", "*.egg-info/", "/build/", "/dist/", "/PKG-INFO"]
)
# What marks the folder of an environment, of another build, or of cubuild's own outputs.
FOREIGN_MARKS = ("pyvenv.cfg", "conda-meta", "CMakeCache.txt", ".cubuild-made-1")


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_bytes().decode("utf-8-sig")) if path.exists() else {}
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise BuildError(f"{path.name}: {error}") from None


class Project:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.document = read_toml(root / "pyproject.toml")
        self.tool: dict[str, list[str]] = self.document.get("tool", {}).get("cubuild", {})
        for key, value in self.tool.items():
            if key not in TOOL_KEYS:
                raise BuildError(
                    f"pyproject.toml: unknown key {key} in [tool.cubuild]\n"
                    f"  the keys here are {', '.join(TOOL_KEYS)}; what is built and how goes into cubuild.toml"
                )
            if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
                raise BuildError(f"pyproject.toml: {key} in [tool.cubuild] takes a list of strings")
        self.included = GitIgnoreSpec.from_lines(self.tool.get("include", []))
        self.excluded = GitIgnoreSpec.from_lines(self.tool.get("exclude", []))

    def metadata(self, version: str | None = None) -> StandardMetadata:
        """`version` stands in for a dynamic one."""
        document = copy.deepcopy(self.document)
        if "project" not in document:
            raise BuildError(
                'pyproject.toml has no [project] table\n  add one, with name = "NAME" and version = "0.1.0"'
            )
        dynamic = document["project"].pop("dynamic", [])
        if "version" in dynamic:
            document["project"]["version"] = version or self.version_in_sources()
        if others := [key for key in dynamic if key != "version"]:
            raise BuildError(
                f"pyproject.toml: only version can be dynamic\n  write out {', '.join(others)} in [project]"
            )
        try:
            metadata = StandardMetadata.from_pyproject(document, self.root, allow_extra_keys=False)
            metadata.as_rfc822()
        except ConfigurationError as error:
            raise BuildError(f"pyproject.toml: {error}") from None
        return metadata

    def version_in_sources(self) -> str:
        for package in self.packages():
            for path in (package / "__init__.py", package / "_version.py", package):
                text = path.read_text("utf-8-sig") if path.is_file() else ""
                if found := re.search(r"""^__version__\b[^=\n]*=\s*["']([^"']+)["']""", text, re.MULTILINE):
                    return found[1]
        raise BuildError(
            'pyproject.toml: the version is dynamic, but no package has __version__ = "..." in its __init__.py\n'
            '  add that, or write version = "0.1.0" in [project]'
        )

    def packages(self, extensions: Iterable[str] = ()) -> list[Path]:
        """Folders and single modules: those that are listed, else the project's namesake and the extensions' own."""
        if "packages" in self.tool:
            for name in self.tool["packages"]:
                if not (self.root / name).exists() or ".." in Path(name).parts or Path(name).is_absolute():
                    raise BuildError(
                        f"pyproject.toml: packages in [tool.cubuild] names {name}, which is not in the project"
                    )
            return [self.root / name for name in self.tool["packages"]]
        own = re.sub(r"[-_.]+", "_", str(self.document["project"].get("name", "")))
        names = {own, own.lower(), *(name.partition(".")[0] for name in extensions if "." in name)} - {""}
        found = []
        for name in sorted(names):
            places = (self.root / parent / entry for parent in PACKAGE_PARENTS for entry in (name, f"{name}.py"))
            found += [place for place in places if place.is_file() or any(place.glob("**/*.py"))][:1]
        if found:
            return found
        marks = (mark for parent in PACKAGE_PARENTS for mark in (self.root / parent).glob("*/__init__.py"))
        others = [
            mark.parent
            for mark in marks
            if not re.match(r"tests?$|examples?$|bench|docs?$|scripts$|tools$", mark.parent.name)
        ]
        if len(others) > 1:
            listed = ", ".join(f'"{other.relative_to(self.root)}"' for other in sorted(others))
            raise BuildError(
                f"pyproject.toml: no package is called {own}, and there are several others\n"
                f"  list those to install under [tool.cubuild]: packages = [{listed}]"
            )
        return others

    def files(self) -> list[Path]:
        """What is the project's own, as its .gitignore files and [tool.cubuild] have it."""
        return list(self.walk(self.root, [(self.root, NEVER_SHIPPED)], False, frozenset()))

    def walk(
        self, folder: Path, rules: list[tuple[Path, GitIgnoreSpec]], is_ignored: bool, above: frozenset[Path]
    ) -> Iterator[Path]:
        if (folder / ".gitignore").is_file():
            lines = (folder / ".gitignore").read_text("utf-8-sig", "replace").splitlines()
            rules = [*rules, (folder, GitIgnoreSpec.from_lines(lines))]
        above |= {folder.resolve()}
        for path in sorted(folder.iterdir()):
            slash = "/" if path.is_dir() else ""
            name = path.relative_to(self.root).as_posix() + slash
            verdicts = (
                spec.check_file(path.relative_to(base).as_posix() + slash).include for base, spec in rules[::-1]
            )
            ignored = is_ignored or next((verdict for verdict in verdicts if verdict is not None), False)
            if self.excluded.match_file(name) or path.name == ".git":
                continue
            if path.is_file() and (not ignored or self.included.match_file(name)):
                yield path
            elif slash and (not ignored or len(self.included)) and path.resolve() not in above:
                if not any((path / mark).exists() for mark in FOREIGN_MARKS):
                    yield from self.walk(path, rules, ignored, above)

    def source_files(self, metadata: StandardMetadata) -> dict[str, Path]:
        """For a source archive, which has to hold what its metadata is made of, ignored or not."""
        needed = [self.root / name for name in ("pyproject.toml", "cubuild.toml", "cubuild.lock")]
        needed += [self.root / path for path in metadata.license_files or ()]
        needed += [metadata.readme.file] if metadata.readme and metadata.readme.file else []
        needed += [metadata.license.file] if isinstance(metadata.license, License) and metadata.license.file else []
        return {path.relative_to(self.root).as_posix(): path for path in [*self.files(), *needed] if path.is_file()}
