"""Times one kernel of kernels.cu in Numba's CUDA simulator, and checks its result: simulator.py NAME SIZE"""

import math
import sys
import time
from typing import Any

import numpy  # type: ignore[import-not-found, unused-ignore]
from numba import cuda, float32  # type: ignore[import-not-found, unused-ignore]

BLOCK, TILE, SOFTENING = 256, 16, 0.01


def add(a: Any, b: Any, out: Any, n: int) -> None:
    i = cuda.grid(1)
    if i < n:
        out[i] = a[i] + b[i]


def stencil(a: Any, b: Any, out: Any, n: int) -> None:
    x, y = cuda.grid(2)
    if 0 < x < n - 1 and 0 < y < n - 1:
        out[y, x] = 0.2 * (a[y, x] + a[y, x - 1] + a[y, x + 1] + a[y - 1, x] + a[y + 1, x])


def product(a: Any, b: Any, out: Any, n: int) -> None:
    left = cuda.shared.array((TILE, TILE), float32)
    right = cuda.shared.array((TILE, TILE), float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    column, row = cuda.grid(2)
    total = 0.0
    for start in range(0, n, TILE):
        left[y, x] = a[row, start + x]
        right[y, x] = b[start + y, column]
        cuda.syncthreads()
        for k in range(TILE):
            total += left[y, k] * right[k, x]
        cuda.syncthreads()
    out[row, column] = total


def reduction(a: Any, b: Any, out: Any, n: int) -> None:
    """The simulator has no shuffles, so this is the usual tree in shared memory."""
    sums = cuda.shared.array(BLOCK, float32)
    i, own = cuda.grid(1), cuda.threadIdx.x
    sums[own] = a[i] if i < n else 0
    distance = BLOCK // 2
    while distance > 0:
        cuda.syncthreads()
        if own < distance:
            sums[own] += sums[own + distance]
        distance //= 2
    if own == 0:
        out[cuda.blockIdx.x] = sums[0]


def nbody(a: Any, b: Any, out: Any, n: int) -> None:
    i = cuda.grid(1)
    own_x, own_y, own_z = a[i, 0], a[i, 1], a[i, 2]
    pull_x = pull_y = pull_z = 0.0
    for j in range(n):
        x, y, z = a[j, 0] - own_x, a[j, 1] - own_y, a[j, 2] - own_z
        strength = a[j, 3] / math.sqrt(x * x + y * y + z * z + SOFTENING) ** 3
        pull_x, pull_y, pull_z = pull_x + x * strength, pull_y + y * strength, pull_z + z * strength
    out[i, 0], out[i, 1], out[i, 2] = pull_x, pull_y, pull_z


def expected(name: str, a: Any, b: Any) -> Any:
    if name == "stencil":
        return numpy.pad(0.2 * (a[1:-1, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:] + a[:-2, 1:-1] + a[2:, 1:-1]), 1)
    if name == "reduction":
        return a.reshape(-1, BLOCK).sum(axis=1)
    if name == "nbody":
        to = a[None, :, :3] - a[:, None, :3]
        return (to * (a[:, 3] / ((to * to).sum(axis=2) + SOFTENING) ** 1.5)[:, :, None]).sum(axis=1)
    return a @ b if name == "product" else a + b


def main() -> None:
    name, n = sys.argv[1], int(sys.argv[2])
    kernel = cuda.jit({function.__name__: function for function in (add, stencil, product, reduction, nbody)}[name])
    is_square = name in ("stencil", "product")
    shape = (n, n) if is_square else (n, 4) if name == "nbody" else (n,)
    a, b = numpy.random.default_rng(0).random((2, *shape), numpy.float32)
    right = expected(name, a, b)
    out = numpy.zeros_like(right)
    grid, block = ((n // TILE,) * 2, (TILE,) * 2) if is_square else (n // BLOCK, BLOCK)
    start = time.perf_counter()
    kernel[grid, block](a, b, out, n)
    print(time.perf_counter() - start)
    numpy.testing.assert_allclose(out, right, rtol=1e-3, atol=1e-2)


if __name__ == "__main__":
    main()
