#include "common.cuh"

__constant__ int factor;
static __device__ int own = 2;
__device__ int *total_again = &total;

static __device__ __noinline__ int helper()
{
    return own * 10;
}

static __device__ int negated(int value)
{
    return -value;
}

__device__ int (*operation)(int) = negated;

__device__ int from_other(int value)
{
    counter<int>++;
    *total_again += value;
    return helper() + slot<int>() * 100 + dynamic[0] * 1000;
}

struct Square : Shape {
    __device__ int sides() const override { return 4; }
};

__device__ const Shape *new_square()
{
    return new Square;
}

static __global__ void kernel()
{
    printf("other %d\n", helper());
}

__global__ void defined_in_other()
{
    printf("shared kernel %d\n", total);
}

void launch_other()
{
    kernel<<<1, 1>>>();
}
