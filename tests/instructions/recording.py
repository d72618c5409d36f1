"""A GPU's results, as recorded/ keeps them: a digest for an exact instruction, and values for an approximate one."""

import hashlib
import math
from array import array
from collections.abc import Sequence
from pathlib import Path

from form import Form, Tolerance
from operands import FORMATS, Format, input_rows
from program import Results

FOLDER = Path(__file__).with_name("recorded")


def with_one_nan(bits: int) -> int:
    """Which NaN comes out of arithmetic on f64 depends on how ptxas orders the operands, and here on the host."""
    double = FORMATS["f64"]
    return double.sign - 1 if bits % double.sign > double.infinity else bits


def summary(form: Form, results: Results) -> str:
    if form.tolerance:
        return " ".join(f"{value:x}" for value in results[0])
    digest = hashlib.sha256()
    for kind, column in zip(form.results, results, strict=True):
        if kind.endswith("f64") and not form.name.startswith("cvt"):
            column = [with_one_nan(value) for value in column]
        digest.update(array("Q", column).tobytes())
    return digest.hexdigest()[:12]


def save(family: str, origin: str, forms: Sequence[Form], results: Sequence[Results]) -> None:
    lines = [f"{form.name}\t{summary(form, found)}\n" for form, found in zip(forms, results, strict=True)]
    (FOLDER / f"{family}.tsv").write_text(f"# Written by record.py on {origin}.\n" + "".join(lines))


def load(family: str) -> dict[str, str]:
    lines = (FOLDER / f"{family}.tsv").read_text().splitlines()
    return {name: recorded for name, _, recorded in (line.partition("\t") for line in lines[1:])}


def is_close(found: int, recorded: int, real: Format, tolerance: Tolerance) -> bool:
    """Only equal bits will do for an infinity or a NaN, and for the sign of a zero."""
    a, b = real.decode(found), real.decode(recorded)
    if not math.isfinite(a) or not math.isfinite(b) or a == b:
        return found == recorded
    return abs(found - recorded) <= tolerance.ulps or abs(a - b) <= tolerance.absolute


def difference(form: Form, results: Results, recorded: str) -> str | None:
    """Says how the results differ from the recorded ones, if they do."""
    if not form.tolerance:
        return None if summary(form, results) == recorded else f"{form.name}: other results"
    real = FORMATS[form.results[0].removesuffix("x2")]
    for inputs, found, word in zip(input_rows(form.inputs, form.threads), results[0], recorded.split(), strict=True):
        elements = zip(divmod(found, 1 << real.bits), divmod(int(word, 16), 1 << real.bits), strict=True)
        if not all(is_close(a, b, real, form.tolerance) for a, b in elements):
            return f"{form.name} of {', '.join(f'{value:x}' for value in inputs)}: {found:x}, not {word}"
    return None
