#include "cudart/copy.h"

#include "cudart/arrays.h"
#include "cudart/pointers.h"
#include "cudart/refusal.h"
#include "cudart/registry.h"
#include "cudart/stream.h"
#include "device/hooks.h"

#include <stdlib.h>
#include <string.h>

/* Up to this size, pageable memory is copied aside, so that the call need not wait for the stream. */
enum { MAX_STAGED_BYTES = 64 << 10 };

typedef struct {
    Memory memory;
    size_t pitch, slice_pitch;
} Side;

typedef struct {
    Operation operation;
    CopyParameters parameters;
    Side to, from;
    struct cudaExtent extent; /* Its width is in bytes. */
    char *staged;
} Copy;

static void copy_box(const Side *to, const Side *from, struct cudaExtent extent)
{
    for (size_t z = 0; z < extent.depth; z++)
        for (size_t y = 0; y < extent.height; y++) {
            char *row = to->memory.bytes + z * to->slice_pitch + y * to->pitch;
            const char *source = from->memory.bytes + z * from->slice_pitch + y * from->pitch;
            memmove(row, source, extent.width);
            emu_note_written(row, extent.width, source);
        }
}

static void run_copy(void *self)
{
    const Copy *copy = self;
    copy_box(&copy->to, &copy->from, copy->extent);
}

static void dispose_copy(void *self)
{
    free(((Copy *)self)->staged);
}

static bool fits(size_t start, size_t length, size_t limit)
{
    return start <= limit && length <= limit - start;
}

static cudaError_t find_in_array(const ArrayView *array, struct cudaPos at, struct cudaExtent extent, Side *side)
{
    REQUIRE(at.x <= array->width &&
                fits(at.x * array->element_size, extent.width, array->width * array->element_size) &&
                fits(at.y, extent.height, array->height) && fits(at.z, extent.depth, array->depth),
            cudaErrorInvalidValue);
    side->pitch = array->pitch;
    side->slice_pitch = array->pitch * array->height;
    side->memory = (Memory){cudaMemoryTypeDevice,
                            array->bytes + at.z * side->slice_pitch + at.y * side->pitch + at.x * array->element_size};
    return cudaSuccess;
}

static cudaError_t find_in_memory(struct cudaPitchedPtr box, struct cudaPos at, struct cudaExtent extent, Side *side)
{
    REQUIRE((extent.height == 1 && extent.depth == 1) || fits(at.x, extent.width, box.pitch),
            cudaErrorInvalidPitchValue);
    REQUIRE(extent.depth == 1 || fits(at.y, extent.height, box.ysize), cudaErrorInvalidPitchValue);
    side->pitch = box.pitch;
    side->slice_pitch = box.pitch * box.ysize;
    char *start = (char *)box.ptr + at.z * side->slice_pitch + at.y * side->pitch + at.x;
    return memory_find_box(start, extent, side->pitch, side->slice_pitch, &side->memory);
}

/* CUDA knows its own pointers whatever the direction says, but takes no pageable memory for the device's. */
static bool agrees(const Side *side, bool is_said_to_be_on_device)
{
    return !is_said_to_be_on_device || side->memory.type != cudaMemoryTypeUnregistered;
}

static cudaError_t find_sides(const CopyParameters *p, Copy *copy)
{
    ArrayView to = {.element_size = 1}, from = {.element_size = 1};
    bool to_device = p->kind == cudaMemcpyHostToDevice || p->kind == cudaMemcpyDeviceToDevice;
    bool from_device = p->kind == cudaMemcpyDeviceToHost || p->kind == cudaMemcpyDeviceToDevice;
    EXPECT(!p->dstArray != !p->dstPtr.ptr && !p->srcArray != !p->srcPtr.ptr, cudaErrorInvalidValue,
           "a side of the copy is a null pointer, or is given both as a pointer and as an array");
    REQUIRE(p->kind == cudaMemcpyDefault || ((to_device || !p->dstArray) && (from_device || !p->srcArray)),
            cudaErrorInvalidMemcpyDirection);
    if (p->dstArray)
        TRY(array_view(p->dstArray, &to));
    if (p->srcArray)
        TRY(array_view(p->srcArray, &from));
    REQUIRE(!p->dstArray || !p->srcArray || to.element_size == from.element_size, cudaErrorInvalidValue);
    copy->extent = p->extent;
    REQUIRE(!__builtin_mul_overflow(p->extent.width, p->dstArray ? to.element_size : from.element_size,
                                    &copy->extent.width),
            cudaErrorInvalidValue);

    TRY(p->dstArray ? find_in_array(&to, p->dstPos, copy->extent, &copy->to)
                    : find_in_memory(p->dstPtr, p->dstPos, copy->extent, &copy->to));
    TRY(p->srcArray ? find_in_array(&from, p->srcPos, copy->extent, &copy->from)
                    : find_in_memory(p->srcPtr, p->srcPos, copy->extent, &copy->from));
    EXPECT(p->kind == cudaMemcpyDefault || (agrees(&copy->to, to_device) && agrees(&copy->from, from_device)),
           cudaErrorInvalidValue, "its direction says that the %s is on the device, and it is in the host's memory",
           agrees(&copy->to, to_device) ? "source" : "destination");
    return cudaSuccess;
}

static bool is_empty(const CopyParameters *parameters)
{
    return parameters->extent.width == 0 || parameters->extent.height == 0 || parameters->extent.depth == 0;
}

cudaError_t copy_new(const CopyParameters *parameters, Operation **made)
{
    REQUIRE(parameters, cudaErrorInvalidValue);
    REQUIRE((unsigned)parameters->kind <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
    OWNED Copy *copy = operation_new(sizeof *copy, cudaGraphNodeTypeMemcpy, run_copy);
    copy->operation.dispose = dispose_copy;
    copy->parameters = *parameters;
    if (!is_empty(parameters))
        TRY(find_sides(parameters, copy));
    *made = operation_retain(copy);
    return cudaSuccess;
}

const CopyParameters *copy_parameters(const Operation *copy)
{
    return &((const Copy *)copy)->parameters;
}

static bool stage(Copy *copy)
{
    size_t slice = copy->extent.width * copy->extent.height;
    if (slice * copy->extent.depth > MAX_STAGED_BYTES)
        return false;
    copy->staged = reallocate(NULL, slice * copy->extent.depth);
    Side staged = {{cudaMemoryTypeUnregistered, copy->staged}, copy->extent.width, slice};
    copy_box(&staged, &copy->from, copy->extent);
    copy->from = staged;
    return true;
}

static bool must_wait(Copy *copy, CopyMode mode)
{
    enum cudaMemoryType to = copy->to.memory.type, from = copy->from.memory.type;
    if (mode == COPY_BLOCKING)
        return to != cudaMemoryTypeDevice || from != cudaMemoryTypeDevice;
    if (to == cudaMemoryTypeUnregistered || (to == cudaMemoryTypeHost && from != cudaMemoryTypeDevice))
        return true;
    return from == cudaMemoryTypeUnregistered && !stage(copy);
}

cudaError_t copy_submit(const CopyParameters *parameters, cudaStream_t handle, CopyMode mode)
{
    API_CALL;
    Stream *stream;
    OWNED Operation *copy = NULL;
    TRY(stream_find_for_work(handle, &stream));
    TRY(copy_new(parameters, &copy));
    if (is_empty(parameters))
        return cudaSuccess;
    if (stream->capture && mode == COPY_BLOCKING)
        return capture_spoil(stream->capture, cudaErrorStreamCaptureUnsupported);
    if (!stream->capture && must_wait((Copy *)copy, mode))
        return stream_run(stream, copy);
    stream_add(stream, copy);
    return cudaSuccess;
}

CopyParameters copy_of_bytes(void *to, const void *from, size_t size, enum cudaMemcpyKind kind)
{
    return (CopyParameters){
        .dstPtr = {to, size, size, 1}, .srcPtr = {(void *)from, size, size, 1}, .extent = {size, 1, 1}, .kind = kind};
}

static cudaError_t find_symbol(const void *symbol, size_t size, size_t offset, char **address)
{
    API_CALL;
    const EmuVariable *variable;
    TRY(registry_find_variable(symbol, &variable));
    EXPECT(size == 0 || fits(offset, size, variable->size), cudaErrorInvalidValue,
           "it copies %zu bytes at offset %zu of a variable that has %zu", size, offset, (size_t)variable->size);
    *address = (char *)(variable->address + offset);
    return cudaSuccess;
}

cudaError_t copy_to_symbol(const void *symbol, const void *from, size_t size, size_t offset, enum cudaMemcpyKind kind,
                           CopyParameters *parameters)
{
    char *to;
    TRY(find_symbol(symbol, size, offset, &to));
    REQUIRE(kind != cudaMemcpyHostToHost && kind != cudaMemcpyDeviceToHost, cudaErrorInvalidMemcpyDirection);
    *parameters = copy_of_bytes(to, from, size, kind);
    return cudaSuccess;
}

cudaError_t copy_from_symbol(void *to, const void *symbol, size_t size, size_t offset, enum cudaMemcpyKind kind,
                             CopyParameters *parameters)
{
    char *from;
    TRY(find_symbol(symbol, size, offset, &from));
    REQUIRE(kind != cudaMemcpyHostToHost && kind != cudaMemcpyHostToDevice, cudaErrorInvalidMemcpyDirection);
    *parameters = copy_of_bytes(to, from, size, kind);
    return cudaSuccess;
}
