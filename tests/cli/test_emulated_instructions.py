"""Each instruction, emulated, against what a GPU computed. tests/instructions has the cases and the recordings."""

import re

import program
import pytest
import recording
from emulation_support import emulate
from families import FAMILIES
from support import ROOT, write

QUICK = ("floats", "integers")


@pytest.mark.parametrize(
    "family", [pytest.param(name, marks=() if name in QUICK else pytest.mark.slow) for name in FAMILIES]
)
def test_instructions_compute_what_a_gpu_did(project, family):
    forms, recorded = list(FAMILIES[family]()), recording.load(family)
    emulate(write(project, {"main.cu": program.source(forms)}), "--arch", "90", command="build")
    results = program.run(project / "target/release-emulated/app", forms)
    differences = [
        recording.difference(form, found, recorded[form.name]) for form, found in zip(forms, results, strict=True)
    ]
    assert not any(differences), "\n".join(filter(None, differences))


def test_every_case_is_recorded():
    for family, cases in FAMILIES.items():
        assert [form.name for form in cases()] == list(recording.load(family)), f"run record.py {family} on a GPU"


def test_every_opcode_and_modifier_that_the_rules_know_has_a_case():
    """The rules name them in the first column of their tables, and in calls of emit_take()."""
    rules = "".join(path.read_text() for path in (ROOT / "src/emulate/translate/operations").glob("*.c"))
    known = set(re.findall(r'\{"([\w:]+)", ', rules))
    for arguments in re.findall(r"emit_take(?:_any)?\(emitter,([^)]*)\)", rules):
        known.update(re.findall(r'"(.+?)"', arguments))
    tried = {word for cases in FAMILIES.values() for form in cases() for word in re.findall(r"[\w:]+", form.code)}
    assert len(known) > 200 and not known - tried
