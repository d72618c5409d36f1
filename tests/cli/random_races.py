"""Seeded kernels that use shared memory, some with races. No address or stored value depends on what is read."""

import random

BLOCK_SHAPES = ["64, 1", "16, 5", "48, 2"]
TYPES = ["char", "short", "int", "int", "int", "long long", "int4"]
INDICES = ["id", "id", "id", "id ^ 1", "id ^ 16", "id + 1", "127 - id", "id * 5 % 128", "id / 2", "threadIdx.y", "3"]
CONDITIONS = ["true", "true", "id % 32 < 16", "id == 3", "id == 40", "id % 3 == 0", "id >= 32"]
WAITS = [
    "__syncthreads();",
    "__syncthreads();",
    "__syncwarp();",
    "sum += __shfl_xor_sync(~0u, sum, 1);",
    "__syncwarp(id % 32 < 16 ? 0xffff : 0xffff0000);",
    "if (id % 32 < 8) __syncwarp(0xff);",
    "if (id % 2) { out[id] = sum; __syncwarp(); } else { atomicAdd(out + id, 1); __syncwarp(); }",
    "if (id >= 56 + zero) return;",
]


def statement(dice):
    if dice.random() < 0.4:
        return dice.choice(WAITS)
    kind = dice.choice(TYPES)
    # A pointer that may be to global memory makes the access a generic one.
    base = dice.choice(["cells", "cells", "cells", "either"])
    place = f"(({kind} *){base})[({dice.choice(INDICES)}) + zero]"
    value = dice.choice(["id", "7", "id / 32"])
    if kind == "int4":
        actions = [f"{place} = make_int4(1, 2, {value}, 4);", f"{{ int4 v = {place}; sum += v.x + v.y + v.z + v.w; }}"]
    else:
        actions = [f"{place} = {value};", f"sum += {place};"] + [f"atomicAdd(&{place}, 256);"] * (kind == "int")
    return f'if ({dice.choice(CONDITIONS)}) {dice.choice(actions)} asm volatile("" ::: "memory");'


def kernel(seed):
    dice = random.Random(seed)
    body = "\n".join(statement(dice) for _ in range(dice.randint(3, 10)))
    return f"""__global__ void kernel{seed}(int *out, int zero) {{
__shared__ int4 cells[129];
[[maybe_unused]] int4 *either = zero ? (int4 *)out : cells;
int id = threadIdx.y * blockDim.x + threadIdx.x, sum = 0;
{body}
__syncthreads();
out[id] = sum + cells[zero].x;
}}
"""


def program(seeds):
    """Its arguments are the places of a seed and of a block's shape in their lists."""
    return f"""#include <cstdlib>
{"".join(map(kernel, seeds))}
int main(int, char **argv) {{
    void (*kernels[])(int *, int) = {{{", ".join(f"kernel{seed}" for seed in seeds)}}};
    dim3 shapes[] = {{{", ".join(f"dim3({shape})" for shape in BLOCK_SHAPES)}}};
    int *out;
    cudaMalloc(&out, 4096);
    kernels[atoi(argv[1])]<<<1, shapes[atoi(argv[2])]>>>(out, 0);
    return cudaDeviceSynchronize();
}}
"""
