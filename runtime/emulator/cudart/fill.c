#include "cudart/fill.h"

#include "cudart/pointers.h"
#include "cudart/refusal.h"
#include "cudart/stream.h"
#include "device/hooks.h"

#include <string.h>

typedef struct {
    Operation operation;
    struct cudaMemsetParams parameters;
    size_t depth, slice_pitch;
    Memory memory;
} Fill;

static void fill_row(char *row, const struct cudaMemsetParams *p)
{
    if (p->elementSize == 1)
        memset(row, (int)p->value, p->width);
    for (size_t x = 0; p->elementSize == 2 && x < p->width; x++)
        ((uint16_t *)row)[x] = (uint16_t)p->value;
    for (size_t x = 0; p->elementSize == 4 && x < p->width; x++)
        ((uint32_t *)row)[x] = p->value;
    emu_note_written(row, p->width * p->elementSize, NULL);
}

static void run_fill(void *self)
{
    const Fill *fill = self;
    for (size_t z = 0; z < fill->depth; z++)
        for (size_t y = 0; y < fill->parameters.height; y++)
            fill_row(fill->memory.bytes + z * fill->slice_pitch + y * fill->parameters.pitch, &fill->parameters);
}

static cudaError_t fill_box_new(const struct cudaMemsetParams *p, size_t depth, size_t slice_pitch, Operation **made)
{
    struct cudaExtent extent = {.height = p->height, .depth = depth};
    Memory memory;
    REQUIRE(!__builtin_mul_overflow(p->width, p->elementSize, &extent.width), cudaErrorInvalidValue);
    REQUIRE(p->height == 1 || extent.width <= p->pitch, cudaErrorInvalidValue);
    TRY(memory_find_box(p->dst, extent, p->pitch, slice_pitch, &memory));
    EXPECT(memory.type != cudaMemoryTypeUnregistered, cudaErrorInvalidValue, "it fills memory that is the host's");
    Fill *fill = operation_new(sizeof *fill, cudaGraphNodeTypeMemset, run_fill);
    *fill = (Fill){fill->operation, *p, depth, slice_pitch, memory};
    *made = &fill->operation;
    return cudaSuccess;
}

cudaError_t fill_new(const struct cudaMemsetParams *p, Operation **made)
{
    REQUIRE(p && (p->elementSize == 1 || p->elementSize == 2 || p->elementSize == 4), cudaErrorInvalidValue);
    REQUIRE(p->width > 0 && p->height > 0 && (uintptr_t)p->dst % p->elementSize == 0 &&
                (p->height == 1 || p->pitch % p->elementSize == 0),
            cudaErrorInvalidValue);
    return fill_box_new(p, 1, 0, made);
}

const struct cudaMemsetParams *fill_parameters(const Operation *fill)
{
    return &((const Fill *)fill)->parameters;
}

/* Even a call that is not asynchronous waits only for memory that the host can see. */
static cudaError_t submit_fill(struct cudaPitchedPtr box, int value, struct cudaExtent extent, cudaStream_t handle,
                               bool is_async)
{
    API_CALL;
    Stream *stream;
    TRY(stream_find_for_work(handle, &stream));
    if (extent.width == 0 || extent.height == 0 || extent.depth == 0)
        return cudaSuccess;
    REQUIRE(extent.depth == 1 || extent.height <= box.ysize, cudaErrorInvalidValue);
    struct cudaMemsetParams parameters = {box.ptr, box.pitch, (unsigned char)value, 1, extent.width, extent.height};
    OWNED Operation *fill = NULL;
    TRY(fill_box_new(&parameters, extent.depth, box.pitch * box.ysize, &fill));
    if (!is_async && !stream->capture && ((Fill *)fill)->memory.type != cudaMemoryTypeDevice)
        return stream_run(stream, fill);
    stream_add(stream, fill);
    return cudaSuccess;
}

cudaError_t cudaMemset3D(struct cudaPitchedPtr box, int value, struct cudaExtent extent)
{
    return submit_fill(box, value, extent, NULL, false);
}

cudaError_t cudaMemset3DAsync(struct cudaPitchedPtr box, int value, struct cudaExtent extent, cudaStream_t stream)
{
    return submit_fill(box, value, extent, stream, true);
}

cudaError_t cudaMemset2D(void *pointer, size_t pitch, int value, size_t width, size_t height)
{
    return cudaMemset3D((struct cudaPitchedPtr){pointer, pitch, width, height}, value,
                        (struct cudaExtent){width, height, 1});
}

cudaError_t cudaMemset2DAsync(void *pointer, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream)
{
    return cudaMemset3DAsync((struct cudaPitchedPtr){pointer, pitch, width, height}, value,
                             (struct cudaExtent){width, height, 1}, stream);
}

cudaError_t cudaMemset(void *pointer, int value, size_t size)
{
    return cudaMemset2D(pointer, size, value, size, 1);
}

cudaError_t cudaMemsetAsync(void *pointer, int value, size_t size, cudaStream_t stream)
{
    return cudaMemset2DAsync(pointer, size, value, size, 1, stream);
}
