"""Each instruction, emulated, against what a GPU computed. tests/instructions has the cases and the recordings."""

import re

import program
import pytest
import recording
from emulation_support import emulate
from families import FAMILIES
from support import ROOT, write

# The vector form has code of its own for some instructions of these families.
RUNS = [(family, "threads") for family in FAMILIES]
RUNS += [
    (family, "vectors") for family in ("integers", "comparisons", "floats", "conversions", "sequences", "collectives")
]
QUICK = [("integers", "threads"), ("floats", "threads")]


@pytest.mark.parametrize(
    "family, way", [pytest.param(*run, marks=() if run in QUICK else pytest.mark.slow) for run in RUNS]
)
def test_instructions_compute_what_a_gpu_did(project, family, way):
    forms, recorded = list(FAMILIES[family]()), recording.load(family)
    write(project, {"main.cu": program.source(forms)})
    emulate(project, "--arch", "90", command="build", env={"CUBUILD_EMULATE_SCALAR": "1" if way == "threads" else ""})
    results = program.run(project / "target/release-emulated/app", forms)
    differences = [
        recording.difference(form, found, recorded[form.name]) for form, found in zip(forms, results, strict=True)
    ]
    assert not any(differences), "\n".join(filter(None, differences))


def test_every_case_is_recorded():
    for family, cases in FAMILIES.items():
        assert {form.name for form in cases()} == set(recording.load(family)), f"run record.py {family} on a GPU"


def test_every_opcode_and_modifier_that_the_rules_know_has_a_case():
    """The rules name them in the first column of their tables, and in calls of emit_take()."""
    rules = "".join(path.read_text() for path in (ROOT / "src/emulate/translate/operations").glob("*.c"))
    known = set(re.findall(r'\{"([\w:]+)", ', rules))
    for arguments in re.findall(r"emit_take(?:_any)?\(emitter,([^)]*)\)", rules):
        known.update(re.findall(r'"(.+?)"', arguments))
    tried = {word for cases in FAMILIES.values() for form in cases() for word in re.findall(r"[\w:]+", form.code)}
    assert len(known) > 200 and not known - tried
