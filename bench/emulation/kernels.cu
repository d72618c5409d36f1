// Times one of five kernels, and checks its result against the host's: kernels NAME SIZE RUNS
#include "workloads.h"

__global__ void add(const float *a, const float *b, float *out, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = a[i] + b[i];
}

__global__ void stencil(const float *a, const float *, float *out, int n)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x > 0 && x < n - 1 && y > 0 && y < n - 1) {
        int i = y * n + x;
        out[i] = 0.2f * (a[i] + a[i - 1] + a[i + 1] + a[i - n] + a[i + n]);
    }
}

__global__ void product(const float *a, const float *b, float *out, int n)
{
    __shared__ float left[TILE][TILE], right[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int column = blockIdx.x * TILE + x, row = blockIdx.y * TILE + y;
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        left[y][x] = a[row * n + start + x];
        right[y][x] = b[(start + y) * n + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    out[row * n + column] = sum;
}

__device__ float warp_sum(float value)
{
    for (int distance = 16; distance > 0; distance /= 2)
        value += __shfl_down_sync(0xffffffff, value, distance);
    return value;
}

__global__ void reduction(const float *a, const float *, float *out, int n)
{
    __shared__ float sums[BLOCK / 32];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = warp_sum(i < n ? a[i] : 0);
    if (threadIdx.x % 32 == 0)
        sums[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x < 32) {
        sum = warp_sum(threadIdx.x < BLOCK / 32 ? sums[threadIdx.x] : 0);
        if (threadIdx.x == 0)
            out[blockIdx.x] = sum;
    }
}

__global__ void nbody(const float *a, const float *, float *out, int n)
{
    const float4 *bodies = reinterpret_cast<const float4 *>(a);
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 self = bodies[i], pull = {0, 0, 0, 0};
    for (int j = 0; j < n; j++) {
        float4 other = bodies[j];
        float x = other.x - self.x, y = other.y - self.y, z = other.z - self.z;
        float inverse = rsqrtf(x * x + y * y + z * z + SOFTENING);
        float strength = other.w * inverse * inverse * inverse;
        pull.x += x * strength;
        pull.y += y * strength;
        pull.z += z * strength;
    }
    reinterpret_cast<float4 *>(out)[i] = pull;
}

static void check(cudaError_t status)
{
    if (status != cudaSuccess)
        fail(cudaGetErrorString(status));
}

static float *on_device(const float *values, size_t count)
{
    float *copy;
    check(cudaMalloc(&copy, count * sizeof(float)));
    check(cudaMemcpy(copy, values, count * sizeof(float), cudaMemcpyHostToDevice));
    return copy;
}

int main(int argc, char **argv)
{
    Workload work = workload_from(argc, argv);
    void (*const kernels[])(const float *, const float *, float *, int) = {add, stencil, product, reduction, nbody};
    float *a = on_device(work.a, work.inputs), *b = on_device(work.b, work.inputs);
    float *out = on_device(work.out, work.outputs);
    dim3 block(work.block[0], work.block[1]), grid(work.threads[0] / block.x, work.threads[1] / block.y);
    for (int run = 0; run < work.runs; run++) {
        double start = now();
        kernels[work.kind]<<<grid, block>>>(a, b, out, work.n);
        check(cudaGetLastError());
        check(cudaDeviceSynchronize());
        printf("%.9f\n", now() - start);
    }
    check(cudaMemcpy(work.out, out, work.outputs * sizeof(float), cudaMemcpyDeviceToHost));
    workload_check(&work);
}
