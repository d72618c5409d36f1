#include "cudart/kernels.h"

#include "cudart/properties.h"

#include <cuda_occupancy.h>
#include <limits.h>

/* A multiprocessor has four partitions, which give each warp its registers in units of 256. */
enum { PARTITIONS = 4, REGISTER_UNIT = 256 };

int kernel_max_threads(const Kernel *kernel)
{
    const EmuKernel *code = kernel->code;
    int threads = code->max_threads ? (int)code->max_threads : EMU_MAX_BLOCK_THREADS;
    if (code->required_threads.x)
        threads = (int)(code->required_threads.x * code->required_threads.y * code->required_threads.z);
    if (code->registers) {
        int units_per_warp = (int)(code->registers * EMU_WARP_SIZE + REGISTER_UNIT - 1) / REGISTER_UNIT;
        int warps = device_properties()->regsPerBlock / PARTITIONS / REGISTER_UNIT / units_per_warp * PARTITIONS;
        threads = threads < warps * EMU_WARP_SIZE ? threads : warps * EMU_WARP_SIZE;
    }
    return threads < EMU_MAX_BLOCK_THREADS ? threads : EMU_MAX_BLOCK_THREADS;
}

size_t kernel_max_dynamic_shared_bytes(const Kernel *kernel)
{
    if (kernel->max_dynamic_shared_bytes >= 0)
        return kernel->max_dynamic_shared_bytes;
    size_t room = device_properties()->sharedMemPerBlock;
    return room > kernel->code->shared_bytes ? room - kernel->code->shared_bytes : 0;
}

/* The toolkit's own calculator knows how each architecture rounds. */
typedef struct {
    cudaOccDeviceProp device;
    cudaOccFuncAttributes function;
    cudaOccDeviceState state;
} OccupancyQuestion;

static OccupancyQuestion occupancy_question(const Kernel *kernel)
{
    const struct cudaDeviceProp *device = device_properties();
    return (OccupancyQuestion){
        .device = {device->major, device->minor, device->maxThreadsPerBlock, device->maxThreadsPerMultiProcessor,
                   device->regsPerBlock, device->regsPerMultiprocessor, device->warpSize, device->sharedMemPerBlock,
                   device->sharedMemPerMultiprocessor, device->multiProcessorCount, device->sharedMemPerBlockOptin,
                   device->reservedSharedMemPerBlock},
        .function = {.maxThreadsPerBlock = kernel_max_threads(kernel),
                     .numRegs = (int)kernel->code->registers,
                     .sharedSizeBytes = kernel->code->shared_bytes,
                     .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN,
                     .maxDynamicSharedSizeBytes = kernel_max_dynamic_shared_bytes(kernel),
                     .numBlockBarriers = 1},
        .state = {.carveoutConfig = kernel->shared_carveout},
    };
}

int kernel_blocks_per_multiprocessor(const Kernel *kernel, int threads, size_t dynamic_shared_bytes)
{
    OccupancyQuestion question = occupancy_question(kernel);
    cudaOccResult result;
    if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &question.device, &question.function, &question.state, threads,
                                                dynamic_shared_bytes) != CUDA_OCC_SUCCESS)
        return 0;
    return result.activeBlocksPerMultiprocessor;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *function, int threads,
                                                                   size_t dynamic_shared_bytes, unsigned flags)
{
    API_CALL;
    Kernel *kernel;
    TRY(registry_find_kernel(function, &kernel));
    REQUIRE(blocks && threads > 0 && flags <= cudaOccupancyDisableCachingOverride, cudaErrorInvalidValue);
    *blocks = kernel_blocks_per_multiprocessor(kernel, threads, dynamic_shared_bytes);
    return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *function, int threads,
                                                          size_t dynamic_shared_bytes)
{
    return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads, dynamic_shared_bytes, 0);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t *bytes, const void *function, int blocks, int threads)
{
    API_CALL;
    Kernel *kernel;
    TRY(registry_find_kernel(function, &kernel));
    OccupancyQuestion question = occupancy_question(kernel);
    REQUIRE(bytes && cudaOccAvailableDynamicSMemPerBlock(bytes, &question.device, &question.function, &question.state,
                                                         blocks, threads) == CUDA_OCC_SUCCESS,
            cudaErrorInvalidValue);
    return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *function)
{
    API_CALL;
    Kernel *kernel;
    REQUIRE(attributes, cudaErrorInvalidValue);
    TRY(registry_find_kernel(function, &kernel));
    *attributes = (struct cudaFuncAttributes){
        .sharedSizeBytes = kernel->code->shared_bytes,
        .constSizeBytes = kernel->code->constant_bytes,
        .localSizeBytes = kernel->code->local_bytes,
        .maxThreadsPerBlock = kernel_max_threads(kernel),
        .numRegs = (int)kernel->code->registers,
        .ptxVersion = (int)kernel->architecture,
        .binaryVersion = device_properties()->major * 10 + device_properties()->minor,
        .maxDynamicSharedSizeBytes = (int)kernel_max_dynamic_shared_bytes(kernel),
        .preferredShmemCarveout = kernel->shared_carveout,
    };
    return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void *function, enum cudaFuncAttribute attribute, int value)
{
    API_CALL;
    Kernel *kernel;
    TRY(registry_find_kernel(function, &kernel));
    switch (attribute) {
    case cudaFuncAttributeMaxDynamicSharedMemorySize:
        REQUIRE(value >= 0 && (size_t)value + kernel->code->shared_bytes <= device_properties()->sharedMemPerBlockOptin,
                cudaErrorInvalidValue);
        kernel->max_dynamic_shared_bytes = value;
        return cudaSuccess;
    case cudaFuncAttributePreferredSharedMemoryCarveout:
        REQUIRE(value >= cudaSharedmemCarveoutDefault && value <= cudaSharedmemCarveoutMaxShared,
                cudaErrorInvalidValue);
        kernel->shared_carveout = value;
        return cudaSuccess;
    default:
        REQUIRE(attribute >= cudaFuncAttributeClusterDimMustBeSet && attribute < cudaFuncAttributeMax,
                cudaErrorInvalidValue);
        cubuild_refuse_call("cudaFuncSetAttribute for clusters or for a mode of shared memory");
    }
}

#if CUDART_VERSION >= 12080
cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t handle, enum cudaFuncAttribute attribute, int value,
                                            int device)
{
    REQUIRE(device == 0, cudaErrorInvalidDevice);
    return cudaFuncSetAttribute(handle, attribute, value);
}
#endif

cudaError_t cudaFuncSetCacheConfig(const void *function, enum cudaFuncCache preference)
{
    API_CALL;
    Kernel *kernel;
    REQUIRE((unsigned)preference <= cudaFuncCachePreferEqual, cudaErrorInvalidValue);
    return registry_find_kernel(function, &kernel);
}

cudaError_t cudaFuncSetSharedMemConfig(const void *function, enum cudaSharedMemConfig banks)
{
    API_CALL;
    Kernel *kernel;
    REQUIRE((unsigned)banks <= cudaSharedMemBankSizeEightByte, cudaErrorInvalidValue);
    return registry_find_kernel(function, &kernel);
}

#if CUDART_VERSION >= 12010
/* A kernel's handle is its address in the host's code. */
cudaError_t cudaGetKernel(cudaKernel_t *handle, const void *function)
{
    API_CALL;
    Kernel *kernel;
    REQUIRE(handle, cudaErrorInvalidValue);
    TRY(registry_find_kernel(function, &kernel));
    *handle = (cudaKernel_t)function;
    return cudaSuccess;
}
#endif

#if CUDART_VERSION >= 12030
cudaError_t cudaFuncGetName(const char **name, const void *function)
{
    API_CALL;
    Kernel *kernel;
    REQUIRE(name, cudaErrorInvalidValue);
    TRY(registry_find_kernel(function, &kernel));
    *name = kernel->name;
    return cudaSuccess;
}
#endif

#if CUDART_VERSION >= 12040
cudaError_t cudaFuncGetParamInfo(const void *function, size_t index, size_t *offset, size_t *size)
{
    API_CALL;
    Kernel *kernel;
    TRY(registry_find_kernel(function, &kernel));
    REQUIRE(offset && index < kernel->code->parameter_count, cudaErrorInvalidValue);
    *offset = kernel->code->parameters[index].offset;
    if (size)
        *size = kernel->code->parameters[index].size;
    return cudaSuccess;
}
#endif
