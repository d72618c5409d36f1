#include "common.cuh"

__device__ int total = 1;
static __device__ int own = 1;

static __device__ __noinline__ int helper()
{
    return own;
}

static __global__ void kernel()
{
    slot<int>() = 5;
    dynamic[0] = 6;
    counter<int>++;
    int other = from_other(3);
    printf("main %d %d %d %d %d %d\n", helper(), other, total, counter<int>, operation(factor), new_square()->sides());
}

int main()
{
    int seven = 7;
    cudaMemcpyToSymbol(factor, &seven, sizeof seven);
    kernel<<<1, 1, 4>>>();
    launch_other();
    defined_in_other<<<1, 1>>>();
    return cudaDeviceSynchronize();
}
