#include <cuda_profiler_api.h>

static void device()
{
    int n = -1, m = -1;
    unsigned flags;
    size_t size, total;
    cudaDeviceProp p;
    SHOW(cudaGetDeviceCount(&n));
    SHOW(cudaGetDeviceCount(nullptr));
    SHOW(cudaGetDevice(&n)); VALUE(n);
    SHOW(cudaGetDevice(nullptr));
    SHOW(cudaSetDevice(0));
    SHOW(cudaSetDevice(-1));
    SHOW(cudaSetDevice(99));
    SHOW(cudaInitDevice(0, 0, 0));
    SHOW(cudaInitDevice(99, 0, 0));
    SHOW(cudaGetDeviceProperties(&p, 99));
    SHOW(cudaGetDeviceProperties(nullptr, 0));
    SHOW(cudaGetDeviceProperties(&p, 0));
    VALUE(p.major); VALUE(p.minor); VALUE(p.sharedMemPerBlock); VALUE(p.sharedMemPerBlockOptin);
    VALUE(p.sharedMemPerMultiprocessor); VALUE(p.reservedSharedMemPerBlock); VALUE(p.regsPerBlock); VALUE(p.memPitch);
    VALUE(p.maxGridSize[0]); VALUE(p.maxGridSize[2]); VALUE(p.maxThreadsDim[2]); VALUE(p.maxBlocksPerMultiProcessor);
    VALUE(p.maxTexture2DLinear[2]); VALUE(p.maxSurface2DLayered[2]); VALUE(p.totalConstMem);
    SHOW(cudaChooseDevice(&n, &p));
    // Those attributes that the architecture decides, and not the card.
    const int ranges[][2] = {{1, 12}, {14, 15}, {18, 31}, {39, 39}, {41, 43}, {45, 49}, {51, 83}, {89, 91}, {95, 95},
                             {97, 97}, {99, 99}, {106, 106}, {111, 111}, {115, 115}};
    for (auto range : ranges)
        for (int attribute = range[0]; attribute <= range[1]; attribute++) {
            OK(cudaDeviceGetAttribute(&n, (cudaDeviceAttr)attribute, 0));
            printf("attribute %d = %d\n", attribute, n);
        }
    SHOW(cudaDeviceGetAttribute(&n, (cudaDeviceAttr)0, 0));
    SHOW(cudaDeviceGetAttribute(&n, (cudaDeviceAttr)9999, 0));
    SHOW(cudaDeviceGetAttribute(&n, cudaDevAttrWarpSize, 99));
    SHOW(cudaDeviceGetAttribute(nullptr, cudaDevAttrWarpSize, 0));
    SHOW(cudaGetDeviceFlags(&flags)); VALUE(flags);
    SHOW(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
    SHOW(cudaGetDeviceFlags(&flags)); VALUE(flags);
    SHOW(cudaSetDeviceFlags(cudaDeviceMapHost));
    SHOW(cudaSetDeviceFlags(3));
    SHOW(cudaSetDeviceFlags(0x10000));
    for (int limit = 0; limit < 7; limit++) {
        size = 0;
        VALUE(limit);
        SHOW(cudaDeviceGetLimit(&size, (cudaLimit)limit));
        if (limit < 6 && limit != cudaLimitPrintfFifoSize) VALUE(size);
    }
    SHOW(cudaDeviceGetLimit(&size, (cudaLimit)99));
    SHOW(cudaDeviceSetLimit((cudaLimit)99, 1));
    SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 4100));
    OK(cudaDeviceGetLimit(&size, cudaLimitStackSize)); VALUE(size);
    SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 1 << 30));
    SHOW(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20));
    OK(cudaDeviceGetLimit(&size, cudaLimitMallocHeapSize)); VALUE(size);
    SHOW(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 4 << 20));
    SHOW(cudaDeviceSetLimit(cudaLimitMaxL2FetchGranularity, 256));
    cudaFuncCache cache;
    SHOW(cudaDeviceGetCacheConfig(&cache)); VALUE(cache);
    SHOW(cudaDeviceSetCacheConfig(cudaFuncCachePreferL1));
    OK(cudaDeviceGetCacheConfig(&cache)); VALUE(cache);
    SHOW(cudaDeviceSetCacheConfig((cudaFuncCache)9));
    SHOW(cudaDeviceGetStreamPriorityRange(&n, &m)); VALUE(n); VALUE(m);
    SHOW(cudaDeviceGetStreamPriorityRange(nullptr, nullptr));
    SHOW(cudaDeviceCanAccessPeer(&n, 0, 0)); VALUE(n);
    SHOW(cudaDeviceCanAccessPeer(&n, 0, 99));
    SHOW(cudaDeviceEnablePeerAccess(0, 0));
    SHOW(cudaDeviceEnablePeerAccess(99, 0));
    SHOW(cudaDeviceDisablePeerAccess(0));
    SHOW(cudaDeviceGetP2PAttribute(&n, cudaDevP2PAttrAccessSupported, 0, 0));
    char bus[32];
    SHOW(cudaDeviceGetPCIBusId(bus, sizeof bus, 0));
    SHOW(cudaDeviceGetByPCIBusId(&n, bus)); VALUE(n);
    SHOW(cudaDeviceGetByPCIBusId(&n, "0000:fe:1f.0"));
    SHOW(cudaMemGetInfo(&size, &total)); VALUE(size <= total); VALUE(total == p.totalGlobalMem);
    SHOW(cudaRuntimeGetVersion(&n)); VALUE(n == CUDART_VERSION);
    SHOW(cudaDriverGetVersion(nullptr));
    SHOW(cudaProfilerStart());
    SHOW(cudaProfilerStop());
    SHOW(cudaCtxResetPersistingL2Cache());

    cudaSetDevice(99);
    cudaFree(nullptr);
    std::thread([] { VALUE(cudaPeekAtLastError()); }).join();
    VALUE(cudaPeekAtLastError());
    cudaFree(&n);
    VALUE(cudaGetLastError());
    VALUE(cudaGetLastError());
}

__device__ int survivor = 7;

static void reset()
{
    int n = 9, *memory = device_zeros(), *pinned;
    size_t size;
    cudaPointerAttributes attributes;
    OK(cudaMallocHost(&pinned, 4));
    OK(cudaMemcpyToSymbol(survivor, &n, 4));
    OK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
    cudaSetDevice(99);
    SHOW(cudaDeviceReset());
    SHOW(cudaDeviceReset());
    SHOW(cudaPointerGetAttributes(&attributes, memory)); VALUE(attributes.type);
    SHOW(cudaFree(memory));
    SHOW(cudaFreeHost(pinned));
    SHOW(cudaMemcpyFromSymbol(&n, survivor, 4)); VALUE(n);
    OK(cudaDeviceGetLimit(&size, cudaLimitStackSize)); VALUE(size);
    memory = device_zeros();
    LAUNCH(set<<<1, 1>>>(memory, 3));
    VALUE(read(memory));
}

__global__ void trap() { __trap(); }

static void sticky()
{
    int n, *memory = device_zeros();
    size_t size;
    cudaDeviceProp p;
    cudaStream_t stream = new_stream();
    cudaEvent_t event = new_event();
    static cudaError_t given;
    static bool ran;
    load_kernels();
    cudaFuncAttributes attributes;
    OK(cudaFuncGetAttributes(&attributes, trap));
    Gate gate(stream);
    LAUNCH(trap<<<1, 1, 0, stream>>>());
    OK(cudaLaunchHostFunc(stream, [](void *) { ran = true; }, nullptr));
    OK(cudaStreamAddCallback(stream, [](cudaStream_t, cudaError_t error, void *) { given = error; }, nullptr, 0));
    gate.opened = true;
    SHOW(cudaDeviceSynchronize());
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    VALUE(given); VALUE(ran);
    VALUE(cudaGetLastError());
    VALUE(cudaPeekAtLastError());
    SHOW(cudaDeviceSynchronize());
    SHOW(cudaMalloc(&memory, 4));
    SHOW(cudaMemcpy(&n, memory, 4, cudaMemcpyDeviceToHost));
    LAUNCH(nothing<<<1, 1>>>());
    SHOW(cudaStreamQuery(stream));
    SHOW(cudaEventRecord(event));
    SHOW(cudaEventQuery(event));
    SHOW(cudaStreamDestroy(stream));
    SHOW(cudaGetDevice(&n));
    SHOW(cudaSetDevice(0));
    SHOW(cudaGetDeviceCount(&n));
    SHOW(cudaGetDeviceProperties(&p, 0));
    SHOW(cudaDeviceGetAttribute(&n, cudaDevAttrWarpSize, 0));
    SHOW(cudaMemGetInfo(&size, &size));
    SHOW(cudaFree(nullptr));
    SHOW(cudaDeviceReset());
}

static void errors()
{
    for (int code = -1; code < 913; code++)
        if (code < 1 || (code != 10 && (code < 225 || code > 227) && code != 402 && code != 721 &&
                         strcmp(cudaGetErrorName((cudaError_t)code), "unrecognized error code")))
            printf("%d %s: %s\n", code, cudaGetErrorName((cudaError_t)code), cudaGetErrorString((cudaError_t)code));
}
