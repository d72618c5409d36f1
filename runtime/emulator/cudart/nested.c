#include "cudart/nested.h"

#include "cudart/copy.h"
#include "cudart/fill.h"
#include "cudart/launch.h"
#include "cudart/registry.h"
#include "device/fault.h"
#include "device/hooks.h"

#include <string.h>

/* cudaStreamTailLaunch, and a handle that no stream of CUDA's own has. */
enum { TAIL_STREAM = 3, CREATED_HANDLE = 0x100 };

/* Lies in the device's memory. */
typedef struct {
    const EmuKernel *kernel;
    dim3 grid_size, block_size;
    uint32_t shared_bytes;
    _Alignas(64) char arguments[];
} ArgumentBuffer;

static Children *children_of(const EmuThread *thread)
{
    return thread->block->grid.children;
}

static const void *key_of(const EmuThread *thread)
{
    EmuDim size = thread->block->grid.size, index = thread->block->index;
    uint64_t block = ((uint64_t)index.z * size.y + index.y) * size.x + index.x;
    return (const void *)(block * EMU_MAX_BLOCK_THREADS + thread->rank);
}

static uint32_t report(const EmuThread *thread, cudaError_t error)
{
    API_LOCK;
    if (error != cudaSuccess)
        table_set(&children_of(thread)->errors, key_of(thread), (void *)(uintptr_t)error);
    return error;
}

uint32_t emu_nested_last_error(const EmuThread *thread, bool clears)
{
    API_LOCK;
    uintptr_t error = (uintptr_t)table_get(&children_of(thread)->errors, key_of(thread));
    if (error && clears)
        table_set(&children_of(thread)->errors, key_of(thread), NULL);
    return (uint32_t)error;
}

static uint64_t scratch_new(size_t size)
{
    uint64_t address =
        emu_allocate((EmuAllocation){.size = size, .kind = EMU_INTERNAL_MEMORY, .name = "a nested launch"});
    if (!address)
        emu_stop("the emulated device has no memory left for a nested launch");
    emu_note_written(emu_bytes(address), size, NULL);
    return address;
}

uint64_t emu_nested_error_text(const EmuThread *thread, uint32_t error, bool wants_name)
{
    API_LOCK;
    const char *text = wants_name ? cudaGetErrorName(error) : cudaGetErrorString(error);
    void *copy = table_get(&children_of(thread)->texts, text);
    if (!copy) {
        copy = (void *)scratch_new(strlen(text) + 1);
        memcpy(emu_bytes((uint64_t)copy), text, strlen(text) + 1);
        table_set(&children_of(thread)->texts, text, copy);
    }
    return (uint64_t)copy;
}

/* Takes over the reference, if `error` lets there be one. */
static uint32_t adopt(const EmuThread *thread, cudaError_t error, Operation *operation, uint64_t stream)
{
    Children *children = children_of(thread);
    if (error == cudaSuccess)
        list_add(stream == TAIL_STREAM ? &children->tail : &children->queued, operation);
    return report(thread, error);
}

uint64_t emu_nested_buffer(__attribute__((unused)) const EmuThread *thread, uint64_t kernel, const char *grid_size,
                           const char *block_size, uint32_t shared_bytes)
{
    const EmuKernel *code = (const EmuKernel *)kernel;
    uint64_t address = scratch_new(sizeof(ArgumentBuffer) + code->parameter_bytes);
    ArgumentBuffer *buffer = (ArgumentBuffer *)emu_bytes(address);
    buffer->kernel = code;
    memcpy(&buffer->grid_size, grid_size, sizeof(dim3));
    memcpy(&buffer->block_size, block_size, sizeof(dim3));
    buffer->shared_bytes = shared_bytes;
    return emu_address(buffer->arguments);
}

uint32_t emu_nested_launch(const EmuThread *thread, uint64_t arguments, uint64_t stream)
{
    API_LOCK;
    uint64_t address = arguments - offsetof(ArgumentBuffer, arguments);
    ArgumentBuffer *buffer = (ArgumentBuffer *)emu_bytes(address);
    void *extra[] = {(void *)EXTRA_BUFFER, buffer->arguments, (void *)EXTRA_END};
    struct cudaKernelNodeParams parameters = {.func = (void *)registry_handle_of(buffer->kernel),
                                              .gridDim = buffer->grid_size,
                                              .blockDim = buffer->block_size,
                                              .sharedMemBytes = buffer->shared_bytes,
                                              .extra = extra};
    Operation *launch = NULL;
    cudaError_t error = launch_new(&parameters, false, &launch);
    emu_release(address);
    return adopt(thread, error == cudaErrorInvalidValue ? cudaErrorInvalidConfiguration : error, launch, stream);
}

uint32_t emu_nested_copy(const EmuThread *thread, uint64_t to, uint64_t from, uint64_t size, uint64_t stream)
{
    API_LOCK;
    CopyParameters parameters = copy_of_bytes((void *)to, (void *)from, size, cudaMemcpyDeviceToDevice);
    Operation *copy = NULL;
    cudaError_t error = copy_new(&parameters, &copy);
    return adopt(thread, error, copy, stream);
}

uint32_t emu_nested_fill(const EmuThread *thread, uint64_t to, uint32_t value, uint64_t size, uint64_t stream)
{
    API_LOCK;
    if (size == 0)
        return cudaSuccess;
    Operation *fill = NULL;
    cudaError_t error = fill_new(&(struct cudaMemsetParams){(void *)to, size, value & UINT8_MAX, 1, size, 1}, &fill);
    return adopt(thread, error, fill, stream);
}

static uint32_t answer(uint64_t place, const void *value, size_t size)
{
    memcpy(emu_bytes(place), value, size);
    emu_note_written(emu_bytes(place), size, NULL);
    return cudaSuccess;
}

uint32_t emu_nested_malloc(const EmuThread *thread, uint64_t result, uint64_t size)
{
    uint64_t address = size ? emu_malloc(size) : 0;
    answer(result, &address, sizeof address);
    return report(thread, address || size == 0 ? cudaSuccess : cudaErrorMemoryAllocation);
}

static uint32_t create_handle(const EmuThread *thread, uint64_t result, bool has_right_flags)
{
    uint64_t handle = CREATED_HANDLE;
    return has_right_flags ? answer(result, &handle, sizeof handle) : report(thread, cudaErrorInvalidValue);
}

uint32_t emu_nested_stream(const EmuThread *thread, uint64_t result, uint32_t flags)
{
    return create_handle(thread, result, flags <= cudaStreamNonBlocking);
}

uint32_t emu_nested_event(const EmuThread *thread, uint64_t result, uint32_t flags)
{
    return create_handle(thread, result, flags == cudaEventDisableTiming);
}

uint32_t emu_nested_attribute(const EmuThread *thread, uint64_t result, uint32_t attribute, uint32_t device)
{
    int value;
    cudaError_t error = cudaDeviceGetAttribute(&value, attribute, (int)device);
    return error == cudaSuccess ? answer(result, &value, sizeof value) : report(thread, error);
}
