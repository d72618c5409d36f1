/* The many calls that copy, each put as a copy of a box. */
#include "cudart/arrays.h"
#include "cudart/copy.h"
#include "cudart/registry.h"

typedef enum cudaMemcpyKind Kind;

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, Kind kind)
{
    CopyParameters copy = copy_of_bytes(to, from, size, kind);
    return copy_submit(&copy, NULL, COPY_BLOCKING);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, Kind kind, cudaStream_t stream)
{
    CopyParameters copy = copy_of_bytes(to, from, size, kind);
    return copy_submit(&copy, stream, COPY_ASYNC);
}

cudaError_t cudaMemcpyPeer(void *to, int to_device, const void *from, int from_device, size_t size)
{
    REQUIRE(to_device == 0 && from_device == 0, cudaErrorInvalidDevice);
    return cudaMemcpy(to, from, size, cudaMemcpyDeviceToDevice);
}

cudaError_t cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device, size_t size,
                                cudaStream_t stream)
{
    REQUIRE(to_device == 0 && from_device == 0, cudaErrorInvalidDevice);
    return cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToDevice, stream);
}

#if CUDART_VERSION >= 13000
cudaError_t cudaMemcpyBatchAsync(void *const *to, const void *const *from, const size_t *sizes, size_t count,
                                 struct cudaMemcpyAttributes *attributes, size_t *starts, size_t attribute_count,
                                 cudaStream_t stream)
{
    REQUIRE(to && from && sizes && attributes && starts && attribute_count > 0 && attribute_count <= count,
            cudaErrorInvalidValue);
    for (size_t i = 0; i < count; i++)
        TRY(cudaMemcpyAsync(to[i], from[i], sizes[i], cudaMemcpyDefault, stream));
    for (size_t i = 0; i < attribute_count; i++)
        if (attributes[i].srcAccessOrder == cudaMemcpySrcAccessOrderDuringApiCall)
            return cudaStreamSynchronize(stream);
    return cudaSuccess;
}
#endif

/* Symbols */

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t size, size_t offset, Kind kind)
{
    CopyParameters copy;
    TRY(copy_to_symbol(symbol, from, size, offset, kind, &copy));
    return copy_submit(&copy, NULL, COPY_BLOCKING);
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t size, size_t offset, Kind kind,
                                    cudaStream_t stream)
{
    CopyParameters copy;
    TRY(copy_to_symbol(symbol, from, size, offset, kind, &copy));
    return copy_submit(&copy, stream, COPY_ASYNC);
}

cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t size, size_t offset, Kind kind)
{
    CopyParameters copy;
    TRY(copy_from_symbol(to, symbol, size, offset, kind, &copy));
    return copy_submit(&copy, NULL, COPY_BLOCKING);
}

cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t size, size_t offset, Kind kind,
                                      cudaStream_t stream)
{
    CopyParameters copy;
    TRY(copy_from_symbol(to, symbol, size, offset, kind, &copy));
    return copy_submit(&copy, stream, COPY_ASYNC);
}

cudaError_t cudaGetSymbolAddress(void **address, const void *symbol)
{
    API_CALL;
    const EmuVariable *variable;
    TRY(registry_find_variable(symbol, &variable));
    REQUIRE(address, cudaErrorInvalidValue);
    *address = (void *)variable->address;
    return cudaSuccess;
}

cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol)
{
    API_CALL;
    const EmuVariable *variable;
    TRY(registry_find_variable(symbol, &variable));
    REQUIRE(size, cudaErrorInvalidValue);
    *size = variable->size;
    return cudaSuccess;
}

/* Boxes */

cudaError_t cudaMemcpy3D(const CopyParameters *copy)
{
    return copy_submit(copy, NULL, COPY_BLOCKING);
}

cudaError_t cudaMemcpy3DAsync(const CopyParameters *copy, cudaStream_t stream)
{
    return copy_submit(copy, stream, COPY_ASYNC);
}

static cudaError_t copy_between_peers(const struct cudaMemcpy3DPeerParms *p, cudaStream_t stream, CopyMode mode)
{
    REQUIRE(p, cudaErrorInvalidValue);
    REQUIRE(p->dstDevice == 0 && p->srcDevice == 0, cudaErrorInvalidDevice);
    CopyParameters copy = {p->srcArray, p->srcPos, p->srcPtr, p->dstArray,
                           p->dstPos,   p->dstPtr, p->extent, cudaMemcpyDeviceToDevice};
    return copy_submit(&copy, stream, mode);
}

cudaError_t cudaMemcpy3DPeer(const struct cudaMemcpy3DPeerParms *copy)
{
    return copy_between_peers(copy, NULL, COPY_BLOCKING);
}

cudaError_t cudaMemcpy3DPeerAsync(const struct cudaMemcpy3DPeerParms *copy, cudaStream_t stream)
{
    return copy_between_peers(copy, stream, COPY_ASYNC);
}

/* Rectangles, whose widths and offsets are in bytes even in an array */

typedef struct {
    const void *pointer;
    size_t pitch;
    cudaArray_const_t array;
    size_t x, y;
} Corner;

#define IN_MEMORY(start, row_pitch) ((Corner){.pointer = (start), .pitch = (row_pitch)})
#define IN_ARRAY(handle, left, top) ((Corner){.array = (handle), .x = (left), .y = (top)})

static bool holds_row(Corner corner, size_t width)
{
    return corner.pitch == 0 || corner.pitch >= width;
}

static cudaError_t copy_rectangle(Corner to, Corner from, size_t width, size_t height, Kind kind, cudaStream_t stream,
                                  CopyMode mode)
{
    API_CALL;
    ArrayView view = {.element_size = 1};
    if (to.array || from.array)
        TRY(array_view(to.array ? to.array : from.array, &view));
    size_t unit = view.element_size;
    REQUIRE(width % unit == 0 && to.x % unit == 0 && from.x % unit == 0, cudaErrorInvalidValue);
    REQUIRE(height != 1 || (holds_row(to, width) && holds_row(from, width)), cudaErrorInvalidValue);
    CopyParameters copy = {
        .dstArray = (cudaArray_t)to.array,
        .dstPos = {to.x / unit, to.y, 0},
        .dstPtr = {(void *)to.pointer, to.pitch, width, height},
        .srcArray = (cudaArray_t)from.array,
        .srcPos = {from.x / unit, from.y, 0},
        .srcPtr = {(void *)from.pointer, from.pitch, width, height},
        .extent = {width / unit, height, 1},
        .kind = kind,
    };
    return copy_submit(&copy, stream, mode);
}

cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height,
                         Kind kind)
{
    return copy_rectangle(IN_MEMORY(to, to_pitch), IN_MEMORY(from, from_pitch), width, height, kind, NULL,
                          COPY_BLOCKING);
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                              size_t height, Kind kind, cudaStream_t stream)
{
    return copy_rectangle(IN_MEMORY(to, to_pitch), IN_MEMORY(from, from_pitch), width, height, kind, stream,
                          COPY_ASYNC);
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch, size_t width,
                                size_t height, Kind kind)
{
    return copy_rectangle(IN_ARRAY(to, x, y), IN_MEMORY(from, pitch), width, height, kind, NULL, COPY_BLOCKING);
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch, size_t width,
                                     size_t height, Kind kind, cudaStream_t stream)
{
    return copy_rectangle(IN_ARRAY(to, x, y), IN_MEMORY(from, pitch), width, height, kind, stream, COPY_ASYNC);
}

cudaError_t cudaMemcpy2DFromArray(void *to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                  size_t height, Kind kind)
{
    return copy_rectangle(IN_MEMORY(to, pitch), IN_ARRAY(from, x, y), width, height, kind, NULL, COPY_BLOCKING);
}

cudaError_t cudaMemcpy2DFromArrayAsync(void *to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                       size_t height, Kind kind, cudaStream_t stream)
{
    return copy_rectangle(IN_MEMORY(to, pitch), IN_ARRAY(from, x, y), width, height, kind, stream, COPY_ASYNC);
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t from_x,
                                     size_t from_y, size_t width, size_t height, Kind kind)
{
    return copy_rectangle(IN_ARRAY(to, to_x, to_y), IN_ARRAY(from, from_x, from_y), width, height, kind, NULL,
                          COPY_BLOCKING);
}

/* Runs of bytes that wrap around an array's rows */

/* The width of the rows, which linear memory has none of. Fails if the run does not fit. */
static cudaError_t find_row_width(Corner start, size_t size, size_t *width)
{
    ArrayView view;
    *width = SIZE_MAX;
    if (!start.array)
        return cudaSuccess;
    TRY(array_view(start.array, &view));
    *width = view.width * view.element_size;
    REQUIRE(start.x < *width && start.y < view.height && size <= (view.height - start.y) * *width - start.x,
            cudaErrorInvalidValue);
    return cudaSuccess;
}

static void advance(Corner *corner, size_t bytes, size_t width)
{
    if (corner->array) {
        corner->y += (corner->x + bytes) / width;
        corner->x = (corner->x + bytes) % width;
    } else {
        corner->pointer = (const char *)corner->pointer + bytes;
    }
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static cudaError_t copy_run(Corner to, Corner from, size_t size, Kind kind, cudaStream_t stream, CopyMode mode)
{
    API_CALL;
    size_t to_width, from_width;
    TRY(find_row_width(to, size, &to_width));
    TRY(find_row_width(from, size, &from_width));
    while (size > 0) {
        size_t width = least(size, least(to_width - to.x, from_width - from.x));
        bool takes_whole_rows = (!to.array || width == to_width) && (!from.array || width == from_width);
        size_t height = takes_whole_rows ? size / width : 1;
        to.pitch = from.pitch = width;
        TRY(copy_rectangle(to, from, width, height, kind, stream, mode));
        advance(&to, width * height, to_width);
        advance(&from, width * height, from_width);
        size -= width * height;
    }
    return cudaSuccess;
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void *from, size_t size, Kind kind)
{
    return copy_run(IN_ARRAY(to, x, y), IN_MEMORY(from, 0), size, kind, NULL, COPY_BLOCKING);
}

cudaError_t cudaMemcpyToArrayAsync(cudaArray_t to, size_t x, size_t y, const void *from, size_t size, Kind kind,
                                   cudaStream_t stream)
{
    return copy_run(IN_ARRAY(to, x, y), IN_MEMORY(from, 0), size, kind, stream, COPY_ASYNC);
}

cudaError_t cudaMemcpyFromArray(void *to, cudaArray_const_t from, size_t x, size_t y, size_t size, Kind kind)
{
    return copy_run(IN_MEMORY(to, 0), IN_ARRAY(from, x, y), size, kind, NULL, COPY_BLOCKING);
}

cudaError_t cudaMemcpyFromArrayAsync(void *to, cudaArray_const_t from, size_t x, size_t y, size_t size, Kind kind,
                                     cudaStream_t stream)
{
    return copy_run(IN_MEMORY(to, 0), IN_ARRAY(from, x, y), size, kind, stream, COPY_ASYNC);
}

cudaError_t cudaMemcpyArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t from_x,
                                   size_t from_y, size_t size, Kind kind)
{
    return copy_run(IN_ARRAY(to, to_x, to_y), IN_ARRAY(from, from_x, from_y), size, kind, NULL, COPY_BLOCKING);
}
