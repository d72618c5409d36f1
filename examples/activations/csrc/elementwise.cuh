#pragma once
#include <cstdint>

template <typename Function> __global__ void elementwise(const float *input, float *output, int64_t count)
{
    int64_t i = blockIdx.x * int64_t(blockDim.x) + threadIdx.x;
    if (i < count)
        output[i] = Function()(input[i]);
}

template <typename Function>
void launch_elementwise(const float *input, float *output, int64_t count, cudaStream_t stream)
{
    constexpr int threads = 256;
    elementwise<Function><<<(count + threads - 1) / threads, threads, 0, stream>>>(input, output, count);
}
