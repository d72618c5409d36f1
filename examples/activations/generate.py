"""Writes a source for each activation, so that they compile side by side, and a header that lists them."""

import sys
from pathlib import Path

# Each operator, and CUTLASS's name for its function.
ACTIVATIONS = {"gelu": "GELU", "silu": "SiLu"}

SOURCE = """#include "elementwise.cuh"

#include <cutlass/epilogue/thread/activation.h>

void launch_{name}(const float *input, float *output, int64_t count, cudaStream_t stream)
{{
    launch_elementwise<cutlass::epilogue::thread::{function}<float>>(input, output, count, stream);
}}
"""

folder = Path(sys.argv[1])
for name, function in ACTIVATIONS.items():
    (folder / f"{name}.cu").write_text(SOURCE.format(name=name, function=function))
declarations = "".join(f"void launch_{name}(const float *, float *, int64_t, cudaStream_t);\n" for name in ACTIVATIONS)
entries = " ".join(f"X({name})" for name in ACTIVATIONS)
(folder / "launchers.h").write_text(f"#pragma once\n{declarations}\n#define FOR_EACH_ACTIVATION(X) {entries}\n")
