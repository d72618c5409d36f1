"""Loading what was built. A process keeps every library that it has loaded, so each new version gets a new file."""

from __future__ import annotations

import ctypes
import importlib.util
import itertools
import os
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType

from ._program import BuildError, diagnose


@dataclass
class Version:
    number: int
    path: Path
    contents: bytes = b""
    module: ModuleType | None = None
    is_loaded: bool = False
    namespaces: set[str] = field(default_factory=set)  # of the operators that it defined


VERSIONS: dict[str, list[Version]] = {}


def write_if_changed(path: Path, contents: bytes, mode: int = 0o666) -> None:
    """For a caller that holds the folder's lock."""
    if path.is_file() and path.read_bytes() == contents:
        return
    fresh = path.with_name(f".{path.name}.part")
    fresh.unlink(missing_ok=True)
    with open(os.open(fresh, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
        file.write(contents)
    fresh.replace(path)


def operators() -> set[str]:
    torch = sys.modules.get("torch")
    return set(torch._C._dispatch_get_all_op_names()) if torch else set()


def refuse_second_definition(name: str, contents: bytes) -> None:
    """PyTorch would throw from a static initialiser, which ends the process."""
    for earlier in VERSIONS[name]:
        for namespace in earlier.namespaces:
            if namespace.encode() + b"\0" in contents:
                raise BuildError(
                    f"{name} has changed and is built, but this process has the operators torch.ops.{namespace} of "
                    "its last version, and PyTorch cannot replace them\n"
                    "  restart the interpreter, or give TORCH_LIBRARY another namespace"
                )


def is_in_process(path: Path) -> bool:
    """PyTorch's `load` may have taken the name. The loader would return that library, whatever the file is."""
    try:
        ctypes.CDLL(str(path), os.RTLD_NOLOAD)
    except OSError:
        return False
    return True


def next_version(name: str, folder: Path) -> Version:
    first = max((version.number + 1 for version in VERSIONS[name]), default=0)
    versions = (Version(n, folder / (f"{name}_v{n}.so" if n else f"{name}.so")) for n in itertools.count(first))
    return next(version for version in versions if not is_in_process(version.path))


def import_module(name: str, number: int, path: Path) -> ModuleType:
    # Python takes the entry point from the last part of the name, and pybind11 keeps one module for each whole name.
    spec = importlib.util.spec_from_file_location(f"{name}_v{number}.{name}" if number else name, path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def load_library(name: str, built: Path, folder: Path, as_module: bool, build_log: str) -> ModuleType | str:
    """Leaves NAME.so in `folder`, or NAME_v1.so and so on for later versions, as PyTorch does."""
    contents = built.read_bytes()
    version = next((version for version in VERSIONS.setdefault(name, []) if version.contents == contents), None)
    if not version:
        refuse_second_definition(name, contents)
        version = replace(next_version(name, folder), contents=contents)
        VERSIONS[name].append(version)
    if not version.is_loaded:
        write_if_changed(version.path, contents, 0o777)
    defines_operators = b"_ZN5torch7LibraryC" in contents or b"aoti_torch_library_init" in contents
    before = operators() if defines_operators and not version.is_loaded else None
    try:
        if as_module:
            version.module = version.module or import_module(name, version.number, version.path)
        elif "torch" in sys.modules:
            sys.modules["torch"].ops.load_library(str(version.path))
        else:
            ctypes.CDLL(str(version.path))
    except (ImportError, OSError) as error:
        # The build has warned of any symbol that nothing defines, and said why.
        log = f"{build_log}{type(error).__name__}: {error.__cause__ or error}"
        causes = diagnose(log)
        advice = "".join(f"\ncause: {cause.summary} [{cause.id}]\n  fix:  {cause.fix}" for cause in causes)
        raise BuildError(f"{name} is built, but cannot be loaded\n{log}{advice}", log, causes) from error
    finally:
        if before is not None:
            version.namespaces |= {operator.partition("::")[0] for operator in operators() - before}
    version.is_loaded = True
    return version.module if as_module and version.module else str(version.path)
