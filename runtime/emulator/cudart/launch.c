#include "cudart/launch.h"

#include "cudart/kernels.h"
#include "cudart/properties.h"
#include "cudart/refusal.h"
#include "cudart/stream.h"
#include "device/fault.h"
#include "device/launch.h"
#include "device/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if CUDART_VERSION >= 13000
#define BAD_SHAPE cudaErrorInvalidValue
#else
#define BAD_SHAPE cudaErrorInvalidConfiguration
#endif

typedef struct {
    Operation operation;
    EmuLaunch grid;
    struct cudaKernelNodeParams parameters;
    void *arguments[]; /* Their values follow them. */
} Launch;

static void push_in_reverse(List *stack, List *operations)
{
    while (operations->count > 0)
        list_add(stack, operations->items[--operations->count]);
    list_clear(operations);
}

static void run_grid(const Launch *launch, List *stack)
{
    Children children = {0};
    EmuLaunch grid = launch->grid;
    grid.children = &children;
    emu_run_grid(&grid);

    push_in_reverse(stack, &children.tail);
    push_in_reverse(stack, &children.queued);
    List texts = table_values(&children.texts);
    FOR_EACH (char, text, texts)
        emu_release((uint64_t)text);
    list_clear(&texts);
    table_clear(&children.texts);
    table_clear(&children.errors);
}

/* A grid is complete only with its descendants. They may nest deeply, so this does not recurse. */
static void run_launch(void *self)
{
    List stack = {0};
    /* Their errors are not those of the host's thread, which may be the program's. */
    cudaError_t last_error = cudaPeekAtLastError();
    run_grid(self, &stack);
    while (stack.count > 0) {
        Operation *child = stack.items[--stack.count];
        if (child->run == run_launch)
            run_grid((Launch *)child, &stack);
        else if (emu_sticky_fault() == EMU_NO_FAULT)
            child->run(child);
        operation_release(child);
    }
    list_clear(&stack);
    set_last_error(last_error);
}

static bool is_within(dim3 size, const int limits[3])
{
    return size.x - 1 < (unsigned)limits[0] && size.y - 1 < (unsigned)limits[1] && size.z - 1 < (unsigned)limits[2];
}

static uint64_t volume(dim3 size)
{
    return (uint64_t)size.x * size.y * size.z;
}

static cudaError_t check_limits(const Kernel *kernel, const struct cudaKernelNodeParams *launch, bool cooperative)
{
    const struct cudaDeviceProp *device = device_properties();
    dim3 grid = launch->gridDim, block = launch->blockDim;
    const int *most_blocks = device->maxGridSize, *most_threads = device->maxThreadsDim;
    EmuDim required = kernel->code->required_threads;
    uint64_t threads = volume(block);
    EXPECT(is_within(grid, most_blocks), BAD_SHAPE,
           "it launches a grid of (%u,%u,%u) blocks, and the sizes go from (1,1,1) to (%d,%d,%d)", grid.x, grid.y,
           grid.z, most_blocks[0], most_blocks[1], most_blocks[2]);
    EXPECT(is_within(block, most_threads) && threads <= EMU_MAX_BLOCK_THREADS, BAD_SHAPE,
           "it launches blocks of (%u,%u,%u) threads, and a block has from 1 to %d, with at most %d along z", block.x,
           block.y, block.z, EMU_MAX_BLOCK_THREADS, most_threads[2]);
    EXPECT(!kernel->code->max_threads || threads <= kernel->code->max_threads, cudaErrorInvalidValue,
           "it launches blocks of %lu threads, and the kernel's __launch_bounds__ allow %u", threads,
           kernel->code->max_threads);
    EXPECT(!required.x || (block.x == required.x && block.y == required.y && block.z == required.z),
           cudaErrorInvalidValue, "the kernel requires blocks of (%u,%u,%u) threads", required.x, required.y,
           required.z);
    size_t most_shared = kernel_max_dynamic_shared_bytes(kernel);
    EXPECT(launch->sharedMemBytes <= most_shared, cudaErrorInvalidValue,
           "it asks for %u bytes of dynamic shared memory, and the kernel may have %zu unless "
           "cudaFuncSetAttribute() allows more",
           launch->sharedMemBytes, most_shared);
    EXPECT((int)threads <= kernel_max_threads(kernel), cudaErrorLaunchOutOfResources,
           "it launches blocks of %lu threads, and there are registers for only %d of this kernel's", threads,
           kernel_max_threads(kernel));
    if (cooperative) {
        uint64_t resident = kernel_blocks_per_multiprocessor(kernel, (int)threads, launch->sharedMemBytes);
        resident *= device->multiProcessorCount;
        EXPECT(volume(grid) <= resident, cudaErrorCooperativeLaunchTooLarge,
               "it launches %lu blocks that must run at once, and the device has room for %lu", volume(grid), resident);
    }
    return cudaSuccess;
}

static const char *packed_arguments(void **extra)
{
    for (; extra && (uintptr_t)extra[0] != EXTRA_END; extra += 2)
        if ((uintptr_t)extra[0] == EXTRA_BUFFER)
            return extra[1];
    return NULL;
}

cudaError_t launch_new(const struct cudaKernelNodeParams *parameters, bool cooperative, Operation **made)
{
    Kernel *kernel;
    REQUIRE(parameters, cudaErrorInvalidValue);
    TRY(registry_find_kernel(parameters->func, &kernel));
    TRY(check_limits(kernel, parameters, cooperative));
    const EmuKernel *code = kernel->code;
    const char *packed = packed_arguments(parameters->extra);
    REQUIRE(code->parameter_count == 0 || !packed != !parameters->kernelParams, cudaErrorInvalidValue);
    if (code->unsupported)
        emu_unsupported(code->unsupported);

    Launch *launch = operation_new(sizeof *launch + code->parameter_count * sizeof(void *) + code->parameter_bytes,
                                   cudaGraphNodeTypeKernel, run_launch);
    char *values = (char *)&launch->arguments[code->parameter_count];
    for (uint32_t i = 0; i < code->parameter_count; i++) {
        EmuParameter parameter = code->parameters[i];
        const void *value = packed ? packed + parameter.offset : parameters->kernelParams[i];
        launch->arguments[i] = memcpy(values + parameter.offset, value, parameter.size);
    }
    dim3 grid = parameters->gridDim, block = parameters->blockDim;
    launch->grid = (EmuLaunch){.kernel = code,
                               .grid_size = {grid.x, grid.y, grid.z},
                               .block_size = {block.x, block.y, block.z},
                               .dynamic_shared_bytes = parameters->sharedMemBytes,
                               .parameters = values,
                               .cooperative = cooperative};
    launch->parameters = *parameters;
    launch->parameters.kernelParams = launch->arguments;
    launch->parameters.extra = NULL;
    *made = &launch->operation;
    return cudaSuccess;
}

cudaError_t launch_get_parameters(const Operation *operation, struct cudaKernelNodeParams *parameters)
{
    /* CUDA says this of a library's kernels too. */
    REQUIRE(operation->run == run_launch, cudaErrorInvalidDeviceFunction);
    *parameters = ((const Launch *)operation)->parameters;
    return cudaSuccess;
}

bool launch_is_cooperative(const Operation *operation)
{
    return operation->run == run_launch && ((const Launch *)operation)->grid.cooperative;
}

const char *launch_kernel_name(const Operation *operation)
{
    return operation->run == run_launch ? ((const Launch *)operation)->grid.kernel->name : NULL;
}

cudaError_t launch_check_attribute(cudaLaunchAttributeID id, const cudaLaunchAttributeValue *value)
{
    switch ((int)id) {
    case cudaLaunchAttributeIgnore:
    case cudaLaunchAttributeAccessPolicyWindow:
    case cudaLaunchAttributeCooperative:
    case cudaLaunchAttributeClusterSchedulingPolicyPreference:
    case cudaLaunchAttributeProgrammaticStreamSerialization:
    case cudaLaunchAttributePriority:
    case cudaLaunchAttributeMemSyncDomainMap:
    case cudaLaunchAttributeMemSyncDomain:
#if CUDART_VERSION >= 12050
    case cudaLaunchAttributePreferredSharedMemoryCarveout:
#endif
        return cudaSuccess;
    case cudaLaunchAttributeClusterDimension:
        if (value->clusterDim.x > 1 || value->clusterDim.y > 1 || value->clusterDim.z > 1)
            cubuild_refuse_call("launches in clusters");
        return cudaSuccess;
    default:
        REQUIRE(id != cudaLaunchAttributeSynchronizationPolicy && (unsigned)id < 32, cudaErrorInvalidValue);
        char what[64];
        snprintf(what, sizeof what, "the launch attribute %d", (int)id);
        cubuild_refuse_call(what);
    }
}

static bool launches_block(void)
{
    static int setting = -1;
    if (setting < 0) {
        const char *value = getenv("CUDA_LAUNCH_BLOCKING");
        setting = value && strcmp(value, "1") == 0;
    }
    return setting;
}

static cudaError_t launch_kernel(const void *function, const cudaLaunchConfig_t *config, void **arguments,
                                 bool cooperative)
{
    API_CALL;
    EXPECT(config->dynamicSmemBytes <= UINT32_MAX, cudaErrorInvalidValue,
           "it asks for %zu bytes of dynamic shared memory", config->dynamicSmemBytes);
    struct cudaKernelNodeParams parameters = {(void *)function,         config->gridDim, config->blockDim,
                                              config->dynamicSmemBytes, arguments,       NULL};
    Stream *stream;
    OWNED Operation *launch = NULL;
    TRY(stream_find_for_work(config->stream, &stream));
    cudaError_t error = launch_new(&parameters, cooperative, &launch);
    if (error != cudaSuccess)
        return stream->capture ? capture_spoil(stream->capture, error) : error;
    if (launches_block() && !stream->capture)
        return stream_run(stream, launch);
    stream_add(stream, launch);
    return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void *function, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
                             cudaStream_t stream)
{
    cudaLaunchConfig_t config = {grid, block, shared_bytes, stream, NULL, 0};
    cudaError_t error = launch_kernel(function, &config, arguments, false);
    launch_in_progress = NULL;
    return error;
}

cudaError_t cudaLaunchCooperativeKernel(const void *function, dim3 grid, dim3 block, void **arguments,
                                        size_t shared_bytes, cudaStream_t stream)
{
    return launch_kernel(function, &(cudaLaunchConfig_t){grid, block, shared_bytes, stream, NULL, 0}, arguments, true);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *function, void **arguments)
{
    REQUIRE(config && (config->attrs || config->numAttrs == 0), cudaErrorInvalidValue);
    bool cooperative = false;
    for (unsigned i = 0; i < config->numAttrs; i++) {
        const cudaLaunchAttribute *attribute = &config->attrs[i];
        TRY(launch_check_attribute(attribute->id, &attribute->val));
        if (attribute->id == cudaLaunchAttributeCooperative)
            cooperative = attribute->val.cooperative;
    }
    return launch_kernel(function, config, arguments, cooperative);
}

/* The rest is what nvcc makes of <<< >>>. Configurations nest, since working out an argument may launch a kernel. */

typedef struct {
    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;
    const void *caller;
} Configuration;

static _Thread_local List configurations;

EXPORTED unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream)
{
    Configuration *config = NEW(Configuration);
    *config = (Configuration){grid, block, shared_bytes, stream, __builtin_return_address(0)};
    list_add(&configurations, config);
    return 0;
}

EXPORTED cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes, cudaStream_t *stream)
{
    REQUIRE(configurations.count > 0, cudaErrorMissingConfiguration);
    Configuration *config = configurations.items[--configurations.count];
    *grid = config->grid;
    *block = config->block;
    *shared_bytes = config->shared_bytes;
    *stream = config->stream;
    launch_in_progress = config->caller;
    free(config);
    if (configurations.count == 0)
        list_clear(&configurations);
    return cudaSuccess;
}

EXPORTED cudaError_t __cudaGetKernel(const void **handle, const void *function)
{
    *handle = function;
    return cudaSuccess;
}

EXPORTED cudaError_t __cudaLaunchKernel(const void *handle, dim3 grid, dim3 block, void **arguments,
                                        size_t shared_bytes, cudaStream_t stream)
{
    return cudaLaunchKernel(handle, grid, block, arguments, shared_bytes, stream);
}
