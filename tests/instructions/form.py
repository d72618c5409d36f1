"""One case: a few lines of PTX around the instruction under test."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Tolerance:
    """How far an approximate result may lie from the GPU's: units in the last place, or an absolute distance."""

    ulps: float
    absolute: float = 0


@dataclass(frozen=True)
class Form:
    """In `code`, $r0, $r1... are the results and $x0, $x1... the inputs, whose kinds are those of operands.py.

    Each thread has 64 bytes at $global and at $shared, and $generic is the generic address of the latter.
    $warp_global and $warp_shared are the addresses of the first thread of its warp.
    """

    name: str
    code: str
    results: tuple[str, ...]
    inputs: tuple[str, ...]
    threads: int
    tolerance: Tolerance | None = None


def snippet(name: str, code: str, results: str, inputs: str, threads: int = 1024) -> Form:
    return Form(name, code, tuple(results.split()), tuple(inputs.split()), threads)


def plain(name: str, result: str, inputs: str, tolerance: Tolerance | None = None) -> Form:
    """An instruction whose operands are one result and then its inputs."""
    kinds = tuple(inputs.split())
    code = f"{name} $r0, {', '.join(f'$x{index}' for index in range(len(kinds)))};"
    threads = 512 if len(kinds) == 1 else 1024
    return Form(name, code, (result,), kinds, threads // 2 if tolerance else threads, tolerance)


def uniform(name: str, count: int, tolerance: Tolerance | None = None) -> Form:
    """An instruction whose result and inputs all have the type that ends its name."""
    kind = name.rsplit(".", 1)[1]
    return plain(name, kind, f"{kind} " * count, tolerance)


def spell(*parts: str | Sequence[str]) -> list[str]:
    """Every name with one choice from each part. In "ftz|", the second choice is to leave the part out."""
    choices = [part.split("|") if isinstance(part, str) else part for part in parts]
    return [".".join(filter(None, words)) for words in itertools.product(*choices)]


def registers(prefix: str, count: int, first: int = 0) -> str:
    return "{" + ", ".join(f"${prefix}{index}" for index in range(first, first + count)) + "}"
