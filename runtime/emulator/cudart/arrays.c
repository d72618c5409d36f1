#include "cudart/arrays.h"
#include "cudart/containers.h"
#include "cudart/properties.h"
#include "cudart/stream.h"
#include "device/memory.h"
#include <stdlib.h>

typedef struct cudaChannelFormatDesc Description;
typedef struct cudaExtent Extent;

static Table arrays, mipmaps;

Description cudaCreateChannelDesc(int x, int y, int z, int w, enum cudaChannelFormatKind kind)
{
    return (Description){x, y, z, w, kind};
}

cudaError_t format_from_description(const Description *description, EmuTexelFormat *format)
{
    int bits = description->x, channels = description->w ? 4 : description->y ? 2 : 1;
    unsigned kind = description->f;
    if (kind == cudaChannelFormatKindNV12 || kind > cudaChannelFormatKindSignedNormalized16X4)
        cubuild_refuse_call("a planar, packed or block-compressed channel format");
    REQUIRE((bits == 8 || bits == 16 || bits == 32) && description->y == (channels > 1 ? bits : 0) &&
                description->z == (channels > 2 ? bits : 0) && description->w == (channels > 2 ? bits : 0),
            cudaErrorInvalidChannelDescriptor);
    *format = (EmuTexelFormat){.kind = kind, .channels = channels, .channel_bytes = bits / 8};
    if (kind < cudaChannelFormatKindUnsignedNormalized8X1) {
        REQUIRE(kind != cudaChannelFormatKindNone && (kind != cudaChannelFormatKindFloat || bits > 8),
                cudaErrorInvalidChannelDescriptor);
        return cudaSuccess;
    }
    /* These kinds run through 1, 2 and 4 channels, of 8 and then 16 bits, unsigned and then signed. */
    unsigned index = kind - cudaChannelFormatKindUnsignedNormalized8X1;
    REQUIRE(channels == 1 << index % 3 && bits == 8 << index / 3 % 2, cudaErrorInvalidChannelDescriptor);
    format->kind = index < 6 ? EMU_UNSIGNED : EMU_SIGNED;
    format->is_normalized = true;
    return cudaSuccess;
}

static bool is_within(Extent extent, int width, int height, int depth)
{
    return extent.width <= (size_t)width && extent.height <= (size_t)height && extent.depth <= (size_t)depth;
}

static bool is_possible(Extent extent, unsigned flags)
{
    const struct cudaDeviceProp *most = device_properties();
    bool is_layered = flags & cudaArrayLayered;
    if (!extent.width || (is_layered && !extent.depth))
        return false;
    if (flags & cudaArrayTextureGather)
        return extent.height && is_within(extent, most->maxTexture2DGather[0], most->maxTexture2DGather[1], 0);
    if (flags & cudaArrayCubemap)
        return extent.width == extent.height && extent.depth && extent.depth % 6 == 0 &&
               is_within(extent, most->maxTextureCubemap, most->maxTextureCubemap,
                         is_layered ? 6 * most->maxTextureCubemapLayered[1] : 6);
    const int *limit = is_layered ? most->maxTexture2DLayered : most->maxTexture3D;
    if (is_layered)
        return is_within(extent, limit[0], limit[1], limit[2]);
    if (!extent.depth && !extent.height && flags & cudaArraySurfaceLoadStore)
        return is_within(extent, most->maxSurface1D, 0, 0);
    if (!extent.depth)
        return is_within(extent, most->maxTexture2D[0], most->maxTexture2D[1], 0);
    const int *deep = most->maxTexture3DAlt;
    return extent.height &&
           (is_within(extent, limit[0], limit[1], limit[2]) || is_within(extent, deep[0], deep[1], deep[2]));
}

static cudaError_t new_array(Array **made, const Description *description, Extent extent, unsigned flags)
{
    const unsigned known = cudaArrayLayered | cudaArraySurfaceLoadStore | cudaArrayCubemap | cudaArrayTextureGather |
                           cudaArrayColorAttachment;
    REQUIRE(made && description, cudaErrorInvalidValue);
    if (flags & (cudaArraySparse | cudaArrayDeferredMapping))
        cubuild_refuse_call("an array that is sparse, or whose mapping is deferred");
    Array array = {*description, extent, flags};
    TRY(format_from_description(description, &array.format));
    REQUIRE(!(flags & ~known) && is_possible(extent, flags), cudaErrorInvalidValue);

    array.image = (EmuImage){.size = {extent.width, extent.height ? extent.height : 1, extent.depth ? extent.depth : 1},
                             .pitch = extent.width * emu_texel_bytes(array.format)};
    uint64_t address =
        emu_allocate((EmuAllocation){.size = array.image.pitch * array.image.size[1] * array.image.size[2],
                                     .kind = EMU_INTERNAL_MEMORY,
                                     .name = "a CUDA array"});
    REQUIRE(address, cudaErrorMemoryAllocation);
    array.image.bytes = emu_bytes(address);
    *made = NEW(Array);
    **made = array;
    table_set(&arrays, *made, *made);
    return cudaSuccess;
}

static void free_array(Array *array)
{
    table_set(&arrays, array, NULL);
    emu_release(emu_address(array->image.bytes));
    free(array);
}

static void free_mipmap(Mipmap *mipmap)
{
    table_set(&mipmaps, mipmap, NULL);
    for (unsigned i = 0; i < mipmap->level_count; i++)
        free_array(mipmap->levels[i]);
    free(mipmap);
}

cudaError_t array_check(cudaArray_const_t array)
{
    REQUIRE(array && table_get(&arrays, array), cudaErrorInvalidResourceHandle);
    return cudaSuccess;
}

cudaError_t mipmap_check(cudaMipmappedArray_const_t mipmap)
{
    REQUIRE(mipmap && table_get(&mipmaps, mipmap), cudaErrorInvalidResourceHandle);
    return cudaSuccess;
}

cudaError_t array_view(cudaArray_const_t array, ArrayView *view)
{
    TRY(array_check(array));
    const EmuImage *image = &array->image;
    *view = (ArrayView){image->bytes, emu_texel_bytes(array->format), image->size[0], image->size[1], image->size[2],
                        image->pitch};
    return cudaSuccess;
}

void arrays_reset(void)
{
    List all = table_values(&mipmaps);
    FOR_EACH (Mipmap, mipmap, all)
        free_mipmap(mipmap);
    list_clear(&all);
    all = table_values(&arrays);
    FOR_EACH (Array, array, all)
        free_array(array);
    list_clear(&all);
}

cudaError_t cudaMalloc3DArray(cudaArray_t *array, const Description *description, Extent extent, unsigned flags)
{
    API_CALL;
    return new_array(array, description, extent, flags);
}

cudaError_t cudaMallocArray(cudaArray_t *array, const Description *description, size_t width, size_t height,
                            unsigned flags)
{
    return cudaMalloc3DArray(array, description, (Extent){width, height, 0}, flags);
}

cudaError_t cudaFreeArray(cudaArray_t array)
{
    API_CALL;
    if (!array)
        return cudaSuccess;
    TRY(device_synchronize());
    TRY(array_check(array));
    if (!array->is_level)
        free_array(array);
    return cudaSuccess;
}

static size_t halved(size_t size)
{
    return size > 1 ? size / 2 : size;
}

cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t *made, const Description *description, Extent extent,
                                     unsigned level_count, unsigned flags)
{
    API_CALL;
    REQUIRE(made, cudaErrorInvalidValue);
    bool has_layers = flags & (cudaArrayLayered | cudaArrayCubemap), is_last = false;
    Mipmap *mipmap = NEW(Mipmap);
    while (!is_last) {
        cudaError_t error = new_array(&mipmap->levels[mipmap->level_count], description, extent, flags);
        if (error) {
            free_mipmap(mipmap);
            return error;
        }
        mipmap->levels[mipmap->level_count++]->is_level = true;
        is_last = mipmap->level_count >= level_count || is_within(extent, 1, 1, has_layers ? extent.depth : 1);
        extent =
            (Extent){halved(extent.width), halved(extent.height), has_layers ? extent.depth : halved(extent.depth)};
    }
    table_set(&mipmaps, mipmap, mipmap);
    *made = mipmap;
    return cudaSuccess;
}

cudaError_t cudaGetMipmappedArrayLevel(cudaArray_t *array, cudaMipmappedArray_const_t mipmap, unsigned level)
{
    API_CALL;
    TRY(mipmap_check(mipmap));
    REQUIRE(array && level < mipmap->level_count, cudaErrorInvalidValue);
    *array = mipmap->levels[level];
    return cudaSuccess;
}

cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t mipmap)
{
    API_CALL;
    if (!mipmap)
        return cudaSuccess;
    TRY(device_synchronize());
    TRY(mipmap_check(mipmap));
    free_mipmap(mipmap);
    return cudaSuccess;
}

cudaError_t cudaArrayGetInfo(Description *description, Extent *extent, unsigned *flags, cudaArray_t array)
{
    API_CALL;
    TRY(array_check(array));
    if (description)
        *description = array->description;
    if (extent)
        *extent = array->extent;
    if (flags)
        *flags = array->flags;
    return cudaSuccess;
}

cudaError_t cudaGetChannelDesc(Description *description, cudaArray_const_t array)
{
    REQUIRE(description, cudaErrorInvalidValue);
    return cudaArrayGetInfo(description, NULL, NULL, (cudaArray_t)array);
}
