"""Builds CUDA and C++ extensions for Python with cubuild. `cubuild.backend` is the build backend for pyproject.toml."""

from ._load import load, load_inline
from ._program import BuildError, Cause, program_path

__all__ = ["BuildError", "Cause", "load", "load_inline", "program_path"]
