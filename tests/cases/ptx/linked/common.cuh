#pragma once
#include <cstdio>

extern __device__ int total;
extern __constant__ int factor;
extern __device__ int (*operation)(int);
extern __shared__ int dynamic[];

// Both files define these, and the program must have one of each.
template <class T> __device__ T counter = 100;

template <class T> __device__ __noinline__ T &slot()
{
    __shared__ T shared;
    return shared;
}

struct Shape {
    __device__ virtual int sides() const = 0;
};

__device__ int from_other(int value);
__device__ const Shape *new_square();
__global__ void defined_in_other();
void launch_other();
