"""The build backend, for `build-backend = "cubuild.backend"` in pyproject.toml. See PEP 517, PEP 621 and PEP 660."""

from __future__ import annotations

import fnmatch
import hashlib
import importlib.util
import json
import os
import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from packaging import tags

from ._locks import cache_folder, locked
from ._program import Artifact, BuildError, build, program_path
from ._project import Project, read_toml
from ._wheel import metadata_files, stem, write_sdist, write_wheel

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "prepare_metadata_for_build_editable",
    "prepare_metadata_for_build_wheel",
]

ConfigSettings = Mapping[str, "str | list[str]"]
# They belong to the machine's driver, and a copy elsewhere breaks every program that loads it.
DRIVER_LIBRARIES = ("libcuda.so*", "libnvidia-*.so*", "libnvcuvid.so*", "libnvoptix.so*")
# What other builds leave among the sources.
OLD_EXTENSIONS = ("*.cpython-*.so", "*.abi3.so", "*.pypy*.so")
LICENCE_NAME = re.compile(r"licen[cs]e|eula|copying|copyright|notice", re.IGNORECASE)
# For ssh a name without a password is part of the address. For HTTP it is often the token itself.
URL_WITH_CREDENTIAL = re.compile(rb"""(https?://|://[^/\s"']*:)[^/\s"']*@|git\s*=\s*["']https?://[^"']*\?""")
# An editable install builds with these as they were, unless they are set then.
REMEMBERED_VARIABLES = ("TORCH_CUDA_ARCH_LIST", "CUDA_HOME", "CUBUILD_ARCH", "CUBUILD_CUDA", "CUBUILD_HOST_COMPILER")


@contextmanager
def project_here() -> Iterator[Project]:
    """Installers show all that a backend prints, where a traceback would bury the message."""
    # cubuild's own lock ends with the build, and another hook could replace its outputs before they are packed.
    name = hashlib.sha256(os.fsencode(Path.cwd())).hexdigest()
    try:
        with locked(cache_folder() / "extensions" / f"{name}.lock"):
            yield Project(Path.cwd())
    except BuildError as error:
        if not error.log:
            sys.exit(f"error: {error}")
        if "is not installed for" in error.log:
            sys.exit(
                "note: an installer builds in an environment of its own, which has only what [build-system] requires\n"
                "  add the package there, or build against your environment: pip install --no-build-isolation ."
            )
        sys.exit(1)


def options_of(settings: ConfigSettings | None) -> list[str]:
    """`-C arch=90` is `--arch=90`, and `-C args='...'` is any words."""
    options = []
    for key, values in (settings or {}).items():
        for value in [values] if isinstance(values, str) else values:
            flag = f"--{key.lstrip('-')}"
            options += shlex.split(value) if key == "args" else [f"{flag}={value}" if value else flag]
    return options


def check_same_torch() -> None:
    """pip may have fetched one PyTorch to build with, and then install the extension beside another."""
    spec = importlib.util.find_spec("torch")
    installed = Path(sysconfig.get_path("platlib"), "torch", "version.py")
    if not spec or not spec.origin or not installed.exists():
        return
    fetched = Path(spec.origin).with_name("version.py")
    if fetched.exists() and fetched.read_bytes() != installed.read_bytes():
        raise BuildError(
            f"the PyTorch to build with, in {fetched.parent}, is not the one in {installed.parent}\n"
            "  an extension loads only with the PyTorch that it was built with\n"
            "  to build with yours: pip install --no-build-isolation ."
        )


def build_extensions(project: Project, options: list[str]) -> tuple[list[Artifact], list[Artifact]]:
    """The extensions, and the files of kernels that they load."""
    check_same_torch()
    artifacts, _ = build(project.root.name, project.root, options, verbose=True)
    extensions = [artifact for artifact in artifacts if artifact.kind == "extension"]
    return extensions, [artifact for artifact in artifacts if artifact.kind == "module"]


def tag_of(project: Project, extensions: list[Artifact]) -> str:
    """Only a tool such as auditwheel can tell that a wheel is fit for a manylinux tag."""
    own = next(tag for tag in tags.sys_tags() if tag.platform.startswith("linux"))
    if not all(extension.path.name.endswith(".abi3.so") for extension in extensions):
        return str(own)
    tables = read_toml(project.root / "cubuild.toml")["extension"]
    oldest = max(int(table["limited-api"].partition(".")[2]) for table in tables if "limited-api" in table)
    return f"cp3{oldest}-abi3-{own.platform}"


def matches(path: Path, patterns: tuple[str, ...]) -> bool:
    return any(fnmatch.fnmatch(path.name, pattern) for pattern in patterns)


def python_files(project: Project, packages: list[Path]) -> Iterator[tuple[str, Path]]:
    for path in project.files():
        package = next((package for package in packages if path.is_relative_to(package)), None)
        if package and matches(path, DRIVER_LIBRARIES):
            print(f"warning: {path.relative_to(project.root)} is the driver's, and is left out", file=sys.stderr)
        elif package and not matches(path, (*OLD_EXTENSIONS, ".gitignore")):
            yield path.relative_to(package.parent).as_posix(), path


def linked_libraries(packages: list[Path], extensions: list[Artifact]) -> Iterator[tuple[str, Path]]:
    """Those in the packages' folders, though most .gitignore files name *.so. A file holds the names that it needs."""
    unused = {
        path: path.relative_to(package.parent).as_posix()
        for package in packages
        for path in package.rglob("lib*.so*")
        if path.is_file() and not matches(path, DRIVER_LIBRARIES)
    }
    users = [extension.path for extension in extensions]
    while users and unused:
        contents = users.pop().read_bytes()
        for path in [path for path in unused if os.fsencode(f"\0{path.name}\0") in contents]:
            users.append(path)
            yield unused.pop(path), path


def dependency_licences(project: Project) -> Iterator[tuple[str, Path]]:
    """Their code is in the extensions. The mark at the top of a tree lists its submodules."""
    links = project.root / "target" / ".dependencies"
    for mark in sorted(links.glob("*/.cubuild-checkout")):
        tree = mark.parent
        entries = (entry for part in [".", *mark.read_text().splitlines()] for entry in (tree / part).iterdir())
        for entry in filter(lambda entry: LICENCE_NAME.match(entry.name), entries):
            for path in [entry, *entry.rglob("*")]:
                if path.is_file() and path.resolve().is_relative_to(tree.resolve()):
                    yield f"licenses/dependencies/{path.relative_to(links).as_posix()}", path


def refuse_credentials(files: Mapping[str, Path]) -> None:
    """In any manifest that is to be shipped, comments included."""
    for name, path in files.items():
        lines = path.read_bytes().splitlines() if path.name == "cubuild.toml" else []
        for number, line in enumerate(lines, 1):
            if URL_WITH_CREDENTIAL.search(line):
                raise BuildError(
                    f"{name}:{number}: this URL has a credential, and the archive would publish it\n"
                    "  take it out of the URL, and leave it to a credential helper of git"
                )


def warn_of_paths(project: Project, extension: Artifact) -> None:
    contents = extension.path.read_bytes()
    for folder in {project.root, Path(sys.prefix), Path.home()}:
        if len(folder.parts) > 2 and os.fsencode(f"{folder}/") in contents:
            print(
                f"warning: {extension.name} holds the path {folder}, from a macro, a flag or the kernels' line numbers",
                file=sys.stderr,
            )


def build_wheel(
    wheel_directory: str, config_settings: ConfigSettings | None = None, metadata_directory: str | None = None
) -> str:
    with project_here() as project:
        metadata = project.metadata()
        extensions, modules = build_extensions(project, ["--extensions", "--for-wheel", *options_of(config_settings)])
        packages = project.packages(extension.name for extension in extensions)
        files = dict([*python_files(project, packages), *linked_libraries(packages, extensions)])
        refuse_credentials(files)
        files.update({f"{stem(metadata)}.dist-info/{name}": path for name, path in dependency_licences(project)})
        for extension in extensions:
            warn_of_paths(project, extension)
            folder = Path(*extension.name.split(".")[:-1])
            files.pop((folder / f"{extension.name.rpartition('.')[2]}.so").as_posix(), None)
            files.update({(folder / file.path.name).as_posix(): file.path for file in [extension, *modules]})
            if f"{extension.name.replace('.', '/')}/__init__.py" in files:
                raise BuildError(
                    f"the package {extension.name} would hide the extension of that name\n"
                    f'  add to cubuild.toml:\n    [[extension]]\n    name = "{extension.name}._C"'
                )
        return write_wheel(wheel_directory, metadata, project.root, tag_of(project, extensions), files)


def header_copies() -> Iterator[tuple[str, Path]]:
    """Projects need these only to build, so they may be in no environment but the installer's."""
    for name in ("pybind11", "nanobind"):
        spec = importlib.util.find_spec(name)
        folder = Path(spec.origin).parent if spec and spec.origin else None
        for path in folder.rglob("*") if folder else ():
            if folder and path.is_file() and "__pycache__" not in path.parts:
                yield f"headers/{name}/{path.relative_to(folder.parent).as_posix()}", path


def link_into_package(project: Project, packages: list[Path], extension: Artifact) -> None:
    """Many packages look for their extension beside their own files, to give it to torch.ops.load_library."""
    *parents, _ = extension.name.split(".")
    for package in packages:
        link = package.parent.joinpath(*parents, extension.path.name)
        if parents[:1] != [package.name] or not link.parent.is_dir():
            continue
        if link.exists() and not link.is_symlink():
            shown = shlex.quote(str(link.relative_to(project.root)))
            raise BuildError(f"{shown} is from another build, and would go stale\n  remove it: rm {shown}")
        link.unlink(missing_ok=True)
        link.symlink_to(os.path.relpath(extension.path, link.parent.resolve()))


def build_editable(
    wheel_directory: str, config_settings: ConfigSettings | None = None, metadata_directory: str | None = None
) -> str:
    with project_here() as project:
        metadata = project.metadata()
        options = ["--extensions", *options_of(config_settings)]
        extensions, _ = build_extensions(project, options)
        packages = project.packages(extension.name for extension in extensions)
        for extension in extensions:
            link_into_package(project, packages, extension)
        variables = {name: os.environ[name] for name in REMEMBERED_VARIABLES if name in os.environ}
        if nvcc := shutil.which("nvcc"):
            variables["CUDACXX"] = os.path.abspath(nvcc)
        description = {
            "root": str(project.root),
            "options": options,
            "variables": variables,
            "packages": {package.name.removesuffix(".py"): str(package.parent) for package in packages},
            "extensions": {extension.name: str(extension.path) for extension in extensions},
        }
        carried: dict[str, Path | bytes] = {
            "__init__.py": b"",
            "bin/cubuild": program_path(),
            "finder/__init__.py": Path(__file__).with_name("_editable.py"),
            "finder/_program.py": Path(__file__).with_name("_program.py"),
            "finder/project.json": json.dumps(description, indent=2).encode(),
            **dict(header_copies()),
        }
        home = f"_{stem(metadata).partition('-')[0]}_editable"
        files = {f"{home}/{name}": file for name, file in carried.items()}
        files[f"{home}.pth"] = f"import {home}.finder; {home}.finder.install()\n".encode()
        return write_wheel(wheel_directory, metadata, project.root, tag_of(project, extensions), files)


def build_sdist(sdist_directory: str, config_settings: ConfigSettings | None = None) -> str:
    with project_here() as project:
        metadata = project.metadata()
        output = Path(sdist_directory).absolute()
        files = {
            name: path
            for name, path in project.source_files(metadata).items()
            if not matches(path, (*DRIVER_LIBRARIES, *OLD_EXTENSIONS))
            and not (path.parent == output and matches(path, ("*.whl", "*.tar.gz")))
        }
        refuse_credentials(files)
        return write_sdist(sdist_directory, metadata, files)


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: ConfigSettings | None = None) -> str:
    """Lets an installer resolve the dependencies before anything is compiled."""
    with project_here() as project:
        metadata = project.metadata()
        for name, file in metadata_files(metadata, project.root).items():
            path = Path(metadata_directory, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(file if isinstance(file, bytes) else file.read_bytes())
        return f"{stem(metadata)}.dist-info"


prepare_metadata_for_build_editable = prepare_metadata_for_build_wheel
