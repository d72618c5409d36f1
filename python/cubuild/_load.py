"""`load` and `load_inline`, with the arguments of the functions of those names in torch.utils.cpp_extension."""

from __future__ import annotations

import importlib.util
import json
import os
import shlex
import site
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._locks import cache_folder, locked
from ._manifest import Recipe, split_architectures, words_of
from ._program import build
from ._versions import load_library, write_if_changed

if TYPE_CHECKING:
    from _typeshed import StrPath


def build_folder(name: str, given: StrPath | None) -> Path:
    if not (name.isascii() and name.isidentifier()):
        raise ValueError(f"the name {name!r} must be made of letters, digits and _, and not start with a digit")
    if given:
        return Path(given).absolute()
    if os.environ.get("TORCH_EXTENSIONS_DIR"):
        return Path(os.environ["TORCH_EXTENSIONS_DIR"]).absolute() / name
    return cache_folder() / "extensions" / str(sys.implementation.cache_tag) / name


@contextmanager
def locked_project(name: str, folder: Path) -> Iterator[Path]:
    project = folder / ".cubuild" / name
    project.mkdir(parents=True, exist_ok=True)
    with locked(project.with_name(f"{name}.lock")):
        yield project


def compilable(sources: Iterable[StrPath], project: Path) -> list[Path]:
    """PyTorch compiles a .cuh file as CUDA. Other headers give it nothing to link."""
    paths: list[Path] = []
    for source in sources:
        path = Path(os.path.abspath(source))
        if not path.is_file():
            raise FileNotFoundError(2, "No such source", str(source))
        if path.suffix == ".cuh":
            wrapper = project / f"{path.stem}-{len(paths)}.cu"
            write_if_changed(wrapper, os.fsencode(f'#include "{path}"\n'))
            paths.append(wrapper)
        elif path.suffix not in (".h", ".hh", ".hpp"):
            paths.append(path)
    if not paths:
        raise ValueError("there is no source to compile")
    return paths


def refuse_sycl(asked: object) -> None:
    if asked:
        raise NotImplementedError("cubuild builds CUDA and C++; for SYCL, use torch.utils.cpp_extension")


def torch_variables() -> dict[str, str] | None:
    """What a new interpreter needs to find the PyTorch that this one does. None if there is none."""
    spec = importlib.util.find_spec("torch")
    if not spec or not spec.origin:
        return None
    parent = os.path.dirname(os.path.dirname(spec.origin))
    if parent in site.getsitepackages()[:1] and not os.environ.get("PYTHONPATH"):
        return {}
    return {"PYTHONPATH": os.pathsep.join(filter(None, [parent, os.environ.get("PYTHONPATH")]))}


def build_and_load(
    name: str,
    sources: Iterable[StrPath],
    folder: Path,
    project: Path,
    *,
    cflags: Iterable[str] | None,
    cuda_cflags: Iterable[str] | None,
    ldflags: Iterable[str] | None,
    include_paths: Iterable[StrPath] | None,
    verbose: bool,
    is_python_module: bool,
    is_standalone: bool = False,
) -> Any:
    variables = torch_variables()
    archs, nvcc_flags = split_architectures(words_of(cuda_cflags, folder))
    include = [Path(os.path.abspath(os.fspath(path).strip())) for path in include_paths or ()]
    link_flags = words_of(ldflags, folder)
    if cudnn := os.environ.get("CUDNN_HOME") or os.environ.get("CUDNN_PATH"):
        include.append(Path(cudnn, "include").absolute())
        link_flags += [f"-L{Path(cudnn, name).absolute()}" for name in ("lib64", "lib")]
    recipe = Recipe(
        name,
        compilable(sources, project),
        words_of(cflags, folder),
        nvcc_flags,
        link_flags,
        include,
        has_torch=variables is not None,
        is_program=is_standalone,
    )
    write_if_changed(project / "cubuild.toml", recipe.manifest().encode())

    options = ["--arch", ",".join(archs)] if archs else []
    # The compiler may follow a launcher, as in "ccache g++".
    compilers = [word for word in shlex.split(os.environ.get("CXX", "")) if not word.startswith("-")]
    if compilers and not os.environ.get("CUBUILD_HOST_COMPILER"):
        options += ["--host-compiler", compilers[-1]]
    artifacts, log = build(name, project, options, verbose=verbose, variables=variables)
    built = next(artifact.path for artifact in artifacts if artifact.kind != "module")

    if is_standalone:
        write_if_changed(folder / name, built.read_bytes(), 0o777)
        return str(folder / name)
    if recipe.has_torch:
        importlib.import_module("torch")
    return load_library(name, built, folder, is_python_module, log)


def load(
    name: str,
    sources: StrPath | Iterable[StrPath],
    extra_cflags: Iterable[str] | None = None,
    extra_cuda_cflags: Iterable[str] | None = None,
    extra_sycl_cflags: Iterable[str] | None = None,
    extra_ldflags: Iterable[str] | None = None,
    extra_include_paths: Iterable[StrPath] | None = None,
    build_directory: StrPath | None = None,
    verbose: bool = False,
    with_cuda: bool | None = None,
    with_sycl: bool | None = None,
    is_python_module: bool = True,
    is_standalone: bool = False,
    keep_intermediates: bool = True,
) -> Any:
    """Builds an extension from source files, and loads it.

    Returns the module, or the library's path without `is_python_module`, or a program's path with `is_standalone`.
    Raises BuildError if it cannot be built or loaded. CUDA's headers are always at hand, and its libraries are linked
    when they are called, so `with_cuda` changes nothing. Nor does `keep_intermediates`, which is for ROCm.
    """
    if is_python_module and is_standalone:
        raise ValueError("`is_python_module` and `is_standalone` are mutually exclusive.")
    paths = [sources] if isinstance(sources, (str, os.PathLike)) else list(sources)
    refuse_sycl(with_sycl or any(Path(path).suffix == ".sycl" for path in paths))
    folder = build_folder(name, build_directory)
    with locked_project(name, folder) as project:
        return build_and_load(
            name,
            paths,
            folder,
            project,
            cflags=extra_cflags,
            cuda_cflags=extra_cuda_cflags,
            ldflags=extra_ldflags,
            include_paths=extra_include_paths,
            verbose=verbose,
            is_python_module=is_python_module,
            is_standalone=is_standalone,
        )


def texts_of(sources: str | Iterable[str] | None) -> list[str]:
    return [sources] if isinstance(sources, str) and sources else list(sources or ())


def bindings(functions: str | Sequence[str] | Mapping[str, str], translates_errors: bool) -> list[str]:
    if not isinstance(functions, (str, list, tuple, Mapping)):
        raise ValueError(f"Expected 'functions' to be a list or dict, but was {type(functions)}")
    docstrings = functions if isinstance(functions, Mapping) else {name: name for name in texts_of(functions)}
    lines = ["PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {"]
    for name, docstring in docstrings.items():
        function = f"torch::wrap_pybind_function({name})" if translates_errors else name
        lines.append(f'm.def("{name}", {function}, {json.dumps(docstring, ensure_ascii=False)});')
    return [*lines, "}"]


def load_inline(
    name: str,
    cpp_sources: str | Iterable[str],
    cuda_sources: str | Iterable[str] | None = None,
    sycl_sources: str | Iterable[str] | None = None,
    functions: str | Sequence[str] | Mapping[str, str] | None = None,
    extra_cflags: Iterable[str] | None = None,
    extra_cuda_cflags: Iterable[str] | None = None,
    extra_sycl_cflags: Iterable[str] | None = None,
    extra_ldflags: Iterable[str] | None = None,
    extra_include_paths: Iterable[StrPath] | None = None,
    build_directory: StrPath | None = None,
    verbose: bool = False,
    with_cuda: bool | None = None,
    with_sycl: bool | None = None,
    is_python_module: bool = True,
    with_pytorch_error_handling: bool = True,
    keep_intermediates: bool = True,
    use_pch: bool = False,
    no_implicit_headers: bool = False,
) -> Any:
    """As `load`, for sources that are given as text, and with bindings for `functions`.

    PyTorch's headers come first unless `no_implicit_headers`. `use_pch` changes nothing, since cubuild decides by
    itself which headers to precompile.
    """
    refuse_sycl(with_sycl or sycl_sources)
    host, cuda = texts_of(cpp_sources), texts_of(cuda_sources)
    if not no_implicit_headers:
        host.insert(0, "#include <torch/extension.h>")
    if cuda and not no_implicit_headers:
        cuda[:0] = ["#include <torch/types.h>", "#include <cuda.h>", "#include <cuda_runtime.h>"]
    if functions is not None:
        host += bindings(functions, with_pytorch_error_handling)
    files = {"main.cpp": host, "cuda.cu": cuda} if cuda else {"main.cpp": host}

    folder = build_folder(name, build_directory)
    with locked_project(name, folder) as project:
        for file, texts in files.items():
            write_if_changed(project / file, "\n".join([*texts, ""]).encode())
        return build_and_load(
            name,
            [project / file for file in files],
            folder,
            project,
            cflags=extra_cflags,
            cuda_cflags=extra_cuda_cflags,
            ldflags=extra_ldflags,
            # PyTorch writes the sources into that folder, so they find the headers that lie there.
            include_paths=[*([folder] if build_directory else []), *(extra_include_paths or ())],
            verbose=verbose,
            is_python_module=is_python_module,
        )
