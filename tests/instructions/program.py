"""Makes a CUDA program of some cases, and runs it. harness.cuh is the other side."""

import re
import struct
import subprocess
from array import array
from collections.abc import Sequence
from pathlib import Path

from form import Form
from operands import KINDS, input_rows

Results = list[list[int]]  # For each result of an instruction, its value in each thread.

FORMS_IN_A_KERNEL = 32
ADDRESSES = {
    "global": '"l"(scratch + THREAD * WORDS_OF_SCRATCH)',
    "warp_global": '"l"(scratch + THREAD / 32 * 32 * WORDS_OF_SCRATCH)',
    "generic": '"l"(tile[threadIdx.x])',
    "shared": '"r"((u32)__cvta_generic_to_shared(tile[threadIdx.x]))',
    "warp_shared": '"r"((u32)__cvta_generic_to_shared(tile[threadIdx.x / 32 * 32]))',
}


def register(kind: str) -> tuple[str, str]:
    """The C type and the constraint. A byte travels in 16 bits, and so does a predicate."""
    return {64: ("u64", "l"), 32: ("u32", "r")}.get(KINDS[kind].bits, ("u16", "h"))


def statement(form: Form) -> str:
    names = [f"r{index}" for index in range(len(form.results))] + [f"x{index}" for index in range(len(form.inputs))]
    kinds = dict(zip(names, form.results + form.inputs, strict=True))
    addresses = [name for name in ADDRESSES if f"${name}" in form.code]
    spellings = {name: f"%{index}" for index, name in enumerate(names + addresses)}

    code = form.code.replace("%", "%%")
    for name in (name for name in names if KINDS[kinds[name]].bits == 1):
        if name[0] == "x":
            code = f".reg .pred p{name}; setp.ne.b16 p{name}, {spellings[name]}, 0; {code}"
        else:
            code = f".reg .pred p{name}; {code} selp.b16 {spellings[name]}, 1, 0, p{name};"
        spellings[name] = f"p{name}"
    code = re.sub(r"\$(\w+)", lambda match: spellings[match[1]], code)

    results = [(index, *register(kind)) for index, kind in enumerate(form.results)]
    inputs = [(index, *register(kind)) for index, kind in enumerate(form.inputs)]
    outputs = ", ".join(f'"={constraint}"(r{index})' for index, _, constraint in results)
    sources = [f'"{constraint}"(({c_type})x[{index}])' for index, c_type, constraint in inputs]
    sources += [ADDRESSES[name] for name in addresses]
    declarations = " ".join(f"{c_type} r{index};" for index, c_type, _ in results)
    copies = " ".join(f"r[{index}] = r{index};" for index, _, _ in results)
    return f'{declarations} asm volatile("{{ {code} }}" : {outputs} : {", ".join(sources)} : "memory"); {copies}'


def kernel(number: int, forms: Sequence[Form]) -> str:
    inputs, results = max(len(form.inputs) for form in forms), max(len(form.results) for form in forms)
    cases = "\n".join(f"    case {index}: {{ {statement(form)} break; }}" for index, form in enumerate(forms))
    tile = "__shared__ __align__(128) u64 tile[BLOCK][WORDS_OF_SCRATCH];" if "tile[" in cases else ""
    return f"""
__global__ void kernel{number}(u32 form, const u64 *in, u64 *out, u64 *scratch)
{{
    {tile}
    u64 x[] = {{{", ".join(f"in[AT({index})]" for index in range(inputs))}}}, r[{results}] = {{}};
    switch (form) {{
{cases}
    }}
    {" ".join(f"out[AT({index})] = r[{index}];" for index in range(results))}
}}
"""


def source(forms: Sequence[Form]) -> str:
    starts = range(0, len(forms), FORMS_IN_A_KERNEL)
    kernels = [kernel(number, forms[start : start + FORMS_IN_A_KERNEL]) for number, start in enumerate(starts)]
    table = ", ".join(f"kernel{number}" for number in range(len(kernels)))
    main = f"\nint main()\n{{\n    Kernel *const kernels[] = {{{table}}};\n    return serve(kernels);\n}}\n"
    return Path(__file__).with_name("harness.cuh").read_text() + "".join(kernels) + main


def requests(forms: Sequence[Form]) -> bytes:
    pieces = []
    for index, form in enumerate(forms):
        place = divmod(index, FORMS_IN_A_KERNEL)
        pieces.append(struct.pack("5I", *place, form.threads, len(form.inputs), len(form.results)))
        pieces += [array("Q", column).tobytes() for column in zip(*input_rows(form.inputs, form.threads), strict=True)]
    return b"".join(pieces)


def split_output(forms: Sequence[Form], output: bytes) -> list[Results]:
    words = memoryview(output).cast("Q")
    results, start = [], 0
    for form in forms:
        starts = range(start, start + len(form.results) * form.threads, form.threads)
        results.append([words[first : first + form.threads].tolist() for first in starts])
        start = starts.stop
    return results


def run(program: Path, forms: Sequence[Form]) -> list[Results]:
    """The results of a program that was built from source(forms)."""
    return split_output(
        forms, subprocess.run([program], input=requests(forms), stdout=subprocess.PIPE, check=True).stdout
    )
