// Does each kind of work a little and then a hundred times as much, and says whether the process grew in between.
#include <cstdio>
#include <sys/resource.h>

__device__ unsigned total, turn;

__global__ void synchronize()
{
    __shared__ unsigned part[256];
    part[threadIdx.x] = threadIdx.x;
    __syncthreads();
    if (part[255 - threadIdx.x] == 0)
        atomicAdd(&total, 1);
}

// Each block waits for the one before it.
__global__ void relay()
{
    if (threadIdx.x == 0) {
        while (atomicAdd(&turn, 0) != blockIdx.x)
            continue;
        atomicExch(&turn, (blockIdx.x + 1) % gridDim.x);
    }
    __syncthreads();
}

static void allocate(int count)
{
    for (int i = 0; i < count; i++) {
        void *scratch, *kept;
        size_t size = 1000 + i % 7 * 10000;
        i % 2 ? cudaMalloc(&scratch, size) : cudaMallocManaged(&scratch, size);
        cudaMemset(scratch, 1, size);
        if (i % 30 == 0)
            cudaMalloc(&kept, 4), cudaMemset(kept, 1, 4);
        cudaFree(scratch);
    }
}

static long peak_after(void (*work)(int), int count)
{
    work(count);
    rusage usage;
    return cudaDeviceSynchronize() || getrusage(RUSAGE_SELF, &usage) ? -1 : usage.ru_maxrss;
}

static void compare(const char *name, void (*work)(int))
{
    long little = peak_after(work, 100), much = peak_after(work, 10000);
    printf("%s: %s\n", name, much < 0 ? "failed" : much - little < 32 << 10 ? "bounded" : "grows");
}

int main()
{
    compare("barriers", [](int count) { synchronize<<<count, 256>>>(); });
    compare("waiting blocks", [](int count) { relay<<<count, 64>>>(); });
    compare("launches", [](int count) { while (count--) synchronize<<<2, 256>>>(); });
    compare("allocations", allocate);
}
