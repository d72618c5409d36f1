__global__ void __launch_bounds__(128) bounded() {}

__global__ void with_shared(int *out)
{
    __shared__ int fixed[1024];
    extern __shared__ int dynamic[];
    fixed[threadIdx.x] = dynamic[threadIdx.x] = threadIdx.x;
    __syncthreads();
    *out = fixed[blockDim.x - 1 - threadIdx.x] + dynamic[0];
}

// Keeps more values alive than a block of 1,024 threads has registers for.
__global__ void many_registers(volatile int *data)
{
    int values[100];
    if (!data)
        return;
#pragma unroll
    for (int i = 0; i < 100; i++)
        values[i] = data[i];
#pragma unroll
    for (int i = 0; i < 100; i++)
        data[i] = values[99 - i];
}

struct Odd { char c; double d; short s; };
__global__ void odd_parameters(char c, Odd odd, short s, int *out) { *out = c + odd.c + odd.d + odd.s + s; }

static void not_a_kernel() {}

static void launches()
{
    int n, *out = device_zeros();
    LAUNCH(nothing<<<1, 1024>>>());
    LAUNCH(nothing<<<1, 1025>>>());
    LAUNCH(nothing<<<0, 1>>>());
    LAUNCH(nothing<<<1, 0>>>());
    LAUNCH(nothing<<<1, dim3(32, 33)>>>());
    LAUNCH(nothing<<<1, dim3(1, 1, 64)>>>());
    LAUNCH(nothing<<<1, dim3(1, 1, 65)>>>());
    LAUNCH(nothing<<<1, dim3(65536, 65536)>>>());
    LAUNCH(nothing<<<dim3(1, 65535), 1>>>());
    LAUNCH(nothing<<<dim3(1, 65536), 1>>>());
    LAUNCH(nothing<<<dim3(1, 1, 65536), 1>>>());
    LAUNCH(nothing<<<0x80000000u, 1>>>());
    LAUNCH(bounded<<<1, 128>>>());
    LAUNCH(bounded<<<1, 129>>>());
    LAUNCH(many_registers<<<1, 256>>>(nullptr));
    LAUNCH(many_registers<<<1, 1024>>>(nullptr));
    LAUNCH(nothing<<<1, 1, 49152>>>());
    LAUNCH(nothing<<<1, 1, 49153>>>());
    LAUNCH(with_shared<<<1, 1, 45056>>>(out));
    LAUNCH(with_shared<<<1, 1, 45057>>>(out));

    cudaFuncAttributes a;
    SHOW(cudaFuncGetAttributes(&a, with_shared));
    VALUE(a.sharedSizeBytes); VALUE(a.maxDynamicSharedSizeBytes); VALUE(a.maxThreadsPerBlock); VALUE(a.ptxVersion);
    VALUE(a.binaryVersion); VALUE(a.localSizeBytes); VALUE(a.preferredShmemCarveout); VALUE(a.cacheModeCA);
    OK(cudaFuncGetAttributes(&a, bounded)); VALUE(a.maxThreadsPerBlock); VALUE(a.sharedSizeBytes);
    OK(cudaFuncGetAttributes(&a, many_registers)); VALUE(a.numRegs > 96 && a.numRegs <= 128); VALUE(a.maxThreadsPerBlock);
    SHOW(cudaFuncGetAttributes(&a, not_a_kernel));
    SHOW(cudaFuncGetAttributes(&a, (const void *)nullptr));
    SHOW(cudaFuncGetAttributes(nullptr, nothing));

    const int sizes[] = {1, 32, 33, 96, 256, 640, 1024, 1025};
    for (int block : sizes) {
        printf("occupancy of %d:", block);
        for (const void *kernel : {(const void *)nothing, (const void *)bounded, (const void *)many_registers, (const void *)with_shared})
            for (size_t shared : {0, 20000, 60000}) {
                n = -1;
                OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&n, kernel, block, shared));
                printf(" %d", n);
            }
        printf("\n");
    }
    SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&n, nothing, 0, 0));
    SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&n, not_a_kernel, 32, 0));
    SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&n, nothing, 32, 0, 8));
    int grid, block;
    SHOW(cudaOccupancyMaxPotentialBlockSize(&grid, &block, many_registers)); VALUE(block);
    size_t size;
    SHOW(cudaOccupancyAvailableDynamicSMemPerBlock(&size, with_shared, 8, 128)); VALUE(size);
    SHOW(cudaOccupancyAvailableDynamicSMemPerBlock(&size, with_shared, 1, 128)); VALUE(size);

    SHOW(cudaFuncSetAttribute(with_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 228353));
    SHOW(cudaFuncSetAttribute(with_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 228352));
    LAUNCH(with_shared<<<1, 1, 228352>>>(out));
    LAUNCH(with_shared<<<1, 1, 228353>>>(out));
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&n, with_shared, 32, 60000)); VALUE(n);
    SHOW(cudaFuncSetAttribute(with_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 100));
    LAUNCH(with_shared<<<1, 1, 101>>>(out));
    SHOW(cudaFuncSetAttribute(with_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, -1));
    SHOW(cudaFuncSetAttribute(with_shared, cudaFuncAttributePreferredSharedMemoryCarveout, 25));
    OK(cudaFuncGetAttributes(&a, with_shared)); VALUE(a.preferredShmemCarveout);
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&n, with_shared, 32, 0)); VALUE(n);
    SHOW(cudaFuncSetAttribute(with_shared, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
    SHOW(cudaFuncSetAttribute(with_shared, (cudaFuncAttribute)1, 1));
    SHOW(cudaFuncSetCacheConfig(nothing, cudaFuncCachePreferShared));
    SHOW(cudaFuncSetCacheConfig(not_a_kernel, cudaFuncCachePreferShared));

    char c = 1;
    Odd odd = {2, 40.0, 300};
    short s = 5000;
    void *arguments[] = {&c, &odd, &s, &out};
    SHOW(cudaLaunchKernel((void *)odd_parameters, 1, 1, arguments)); VALUE(read(out));
    SHOW(cudaLaunchKernel((void *)nothing, 1, 1, nullptr));
    SHOW(cudaLaunchKernel((void *)nothing, 1, 2000, nullptr));
    SHOW(cudaLaunchKernel((void *)not_a_kernel, 1, 1, nullptr));
    SHOW(cudaLaunchKernel((void *)nullptr, 1, 1, nullptr));
    cudaDeviceProp p;
    OK(cudaGetDeviceProperties(&p, 0));
    SHOW(cudaLaunchCooperativeKernel((void *)nothing, 2 * p.multiProcessorCount, 1024, nullptr));
    SHOW(cudaLaunchCooperativeKernel((void *)nothing, 2 * p.multiProcessorCount + 1, 1024, nullptr));
    SHOW(cudaLaunchCooperativeKernel((void *)nothing, 1, 1025, nullptr));
    cudaLaunchAttribute attribute = {cudaLaunchAttributeCooperative};
    attribute.val.cooperative = 1;
    cudaLaunchConfig_t config = {1, 1, 0, 0, &attribute, 1};
    SHOW(cudaLaunchKernelEx(&config, set, out, 6)); VALUE(read(out));
    config.gridDim = 100000;
    SHOW(cudaLaunchKernelEx(&config, nothing));
    attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    SHOW(cudaLaunchKernelEx(&config, nothing));
    attribute.id = (cudaLaunchAttributeID)999;
    SHOW(cudaLaunchKernelEx(&config, nothing));
    SHOW(cudaDeviceSynchronize());
    SHOW(cudaLaunchKernel((void *)set, 1, 1, nullptr));
}
