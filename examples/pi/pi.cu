// Estimates pi: cuRAND throws darts at the unit square, and a kernel counts those inside the quarter circle.
#include <curand.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>

__global__ void count_hits(const float2 *darts, size_t count, unsigned long long *hits)
{
    unsigned mine = 0;
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        mine += darts[i].x * darts[i].x + darts[i].y * darts[i].y <= 1.0f;
    atomicAdd(hits, mine);
}

static void check(cudaError_t status)
{
    if (status != cudaSuccess) {
        std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
        std::exit(1);
    }
}

static void check(curandStatus_t status)
{
    if (status != CURAND_STATUS_SUCCESS) {
        std::fprintf(stderr, "cuRAND error %d\n", status);
        std::exit(1);
    }
}

int main()
{
    const size_t count = 1 << 24;
    float2 *darts;
    unsigned long long *device_hits, hits;
    check(cudaMalloc(&darts, count * sizeof *darts));
    check(cudaMalloc(&device_hits, sizeof hits));
    check(cudaMemset(device_hits, 0, sizeof hits));

    curandGenerator_t generator;
    check(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    check(curandGenerateUniform(generator, reinterpret_cast<float *>(darts), 2 * count));
    count_hits<<<256, 256>>>(darts, count, device_hits);
    check(cudaGetLastError());
    check(cudaMemcpy(&hits, device_hits, sizeof hits, cudaMemcpyDeviceToHost));

    double estimate = 4.0 * hits / count;
    std::printf("pi is about %.5f (%zu darts, off by %.5f)\n", estimate, count, std::fabs(estimate - M_PI));

    check(curandDestroyGenerator(generator));
    check(cudaFree(device_hits));
    check(cudaFree(darts));
}
