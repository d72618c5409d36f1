"""The cases, in groups that each make one program and one file of recorded results."""

import scalar_forms
import warp_forms

FAMILIES = {
    "integers": scalar_forms.integers,
    "comparisons": scalar_forms.comparisons,
    "video": scalar_forms.video,
    "floats": scalar_forms.floats,
    "conversions": scalar_forms.conversions,
    "sequences": scalar_forms.sequences,
    "atomics": scalar_forms.atomics,
    "collectives": warp_forms.collectives,
    "copies": warp_forms.asynchronous_copies,
    "mma": warp_forms.mma,
    "wmma": warp_forms.wmma,
}
