#define OWN 10
#include "count.cuh"

__managed__ int calls = 1;
__device__ int weight = 1000;
static __global__ void add_weight(int *cell) { *cell += weight * calls++; }

// Leaves its kernels running.
extern "C" int plugin(int *cell)
{
    int before = calls;
    add_own<<<1, 1>>>(cell);
    add<100><<<1, 1>>>(cell);
    add_weight<<<1, 1>>>(cell);
    return before;
}
