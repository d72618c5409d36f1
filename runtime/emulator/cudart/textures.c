#include "cudart/textures.h"
#include "cudart/arrays.h"
#include "cudart/containers.h"
#include "cudart/pointers.h"
#include "cudart/properties.h"
#include "textures/filter.h"
#include <stdlib.h>

typedef struct cudaResourceDesc Resource;
typedef struct cudaTextureDesc Sampling;
typedef struct cudaResourceViewDesc View;

/* What an object was made from. */
typedef struct {
    Resource resource;
    Sampling sampling;
    View view;
    bool is_surface, has_view;
} Object;

/* Handles go round, so that a destroyed one stays usable for the kernels that are queued with it. */
enum { SPARE_HANDLES = 4096 };

static Table objects;
static uint32_t last_handle;

static const void *key_of(uint64_t handle)
{
    return (const void *)handle;
}

static cudaError_t add_object(unsigned long long *handle, Object object, const EmuTexture *texture)
{
    REQUIRE(objects.count + SPARE_HANDLES < EMU_MOST_TEXTURES, cudaErrorMemoryAllocation);
    do
        last_handle = last_handle < objects.count + SPARE_HANDLES ? last_handle + 1 : 1;
    while (table_get(&objects, key_of(last_handle)));
    Object *kept = NEW(Object);
    *kept = object;
    table_set(&objects, key_of(last_handle), kept);
    *emu_texture_entry(last_handle) = *texture;
    *handle = last_handle;
    return cudaSuccess;
}

static cudaError_t find_object(uint64_t handle, bool is_surface, Object **object)
{
    *object = table_get(&objects, key_of(handle));
    REQUIRE(*object && (*object)->is_surface == is_surface, cudaErrorInvalidValue);
    return cudaSuccess;
}

static cudaError_t destroy_object(uint64_t handle, bool is_surface)
{
    API_CALL;
    if (!handle)
        return cudaSuccess;
    Object *object;
    TRY(find_object(handle, is_surface, &object));
    table_set(&objects, key_of(handle), NULL);
    free(object);
    return cudaSuccess;
}

void textures_reset(void)
{
    List all = table_values(&objects);
    FOR_EACH (Object, object, all)
        free(object);
    list_clear(&all);
    table_clear(&objects);
}

static void use_arrays(EmuTexture *texture, Array *const *levels, unsigned count)
{
    texture->format = levels[0]->format;
    texture->has_layers = levels[0]->flags & cudaArrayLayered;
    texture->has_normalized_coordinates = levels[0]->flags & cudaArrayCubemap;
    texture->has_depth = levels[0]->extent.depth;
    texture->level_count = count;
    for (unsigned i = 0; i < count; i++)
        texture->levels[i] = levels[i]->image;
}

static cudaError_t use_memory(EmuTexture *texture, const void *pointer, size_t width, size_t height, size_t pitch)
{
    Memory memory;
    REQUIRE((uintptr_t)pointer % device_properties()->textureAlignment == 0, cudaErrorInvalidValue);
    TRY(memory_find(pointer, 1, &memory));
    REQUIRE(memory.type != cudaMemoryTypeUnregistered, cudaErrorInvalidValue);
    texture->level_count = 1;
    texture->levels[0] = (EmuImage){memory.bytes, {width, height, 1}, pitch};
    return cudaSuccess;
}

static cudaError_t use_linear_memory(EmuTexture *texture, const Resource *resource)
{
    size_t most;
    TRY(cudaDeviceGetTexture1DLinearMaxWidth(&most, &resource->res.linear.desc, 0));
    TRY(format_from_description(&resource->res.linear.desc, &texture->format));
    size_t width = resource->res.linear.sizeInBytes / emu_texel_bytes(texture->format);
    REQUIRE(width <= most, cudaErrorInvalidValue);
    texture->is_linear_memory = true;
    return use_memory(texture, resource->res.linear.devPtr, width, 1, 0);
}

static cudaError_t use_pitched_memory(EmuTexture *texture, const Resource *resource)
{
    const int *most = device_properties()->maxTexture2DLinear;
    size_t width = resource->res.pitch2D.width, height = resource->res.pitch2D.height;
    size_t pitch = resource->res.pitch2D.pitchInBytes;
    TRY(format_from_description(&resource->res.pitch2D.desc, &texture->format));
    REQUIRE(width <= (size_t)most[0] && height <= (size_t)most[1] && pitch <= (size_t)most[2] &&

                pitch % device_properties()->texturePitchAlignment == 0,
            cudaErrorInvalidValue);
    return use_memory(texture, resource->res.pitch2D.devPtr, width, height, pitch);
}

static cudaError_t use_resource(EmuTexture *texture, const Resource *resource)
{
    switch (resource->resType) {
    case cudaResourceTypeArray:
        TRY(array_check(resource->res.array.array));
        use_arrays(texture, &resource->res.array.array, 1);
        return cudaSuccess;
    case cudaResourceTypeMipmappedArray:
        TRY(mipmap_check(resource->res.mipmap.mipmap));
        use_arrays(texture, resource->res.mipmap.mipmap->levels, resource->res.mipmap.mipmap->level_count);
        return cudaSuccess;
    case cudaResourceTypeLinear:
        return use_linear_memory(texture, resource);
    case cudaResourceTypePitch2D:
        return use_pitched_memory(texture, resource);
    default:
        return failure(cudaErrorInvalidValue);
    }
}

static cudaError_t use_view_format(EmuTexture *texture, enum cudaResourceViewFormat wanted)
{
    /* From the first on, they come in threes, of 1, 2 and 4 channels. */
    static const struct {
        EmuChannelKind kind;
        uint8_t bytes;
    } kinds[] = {{EMU_UNSIGNED, 1}, {EMU_SIGNED, 1}, {EMU_UNSIGNED, 2}, {EMU_SIGNED, 2},
                 {EMU_UNSIGNED, 4}, {EMU_SIGNED, 4}, {EMU_FLOAT, 2},    {EMU_FLOAT, 4}};
    REQUIRE(wanted != cudaResViewFormatNone, cudaErrorInvalidValue);
    unsigned index = wanted - cudaResViewFormatUnsignedChar1;
    if (index >= 3 * COUNT_OF(kinds))
        cubuild_refuse_call("a block-compressed resource view");
    EmuTexelFormat format = {kinds[index / 3].kind, 1 << index % 3, kinds[index / 3].bytes};
    REQUIRE(emu_texel_bytes(format) == emu_texel_bytes(texture->format), cudaErrorInvalidValue);
    /* The read mode was judged by the array's own format, and floats are never read as integers. */
    bool reads_floats = texture->format.kind == EMU_FLOAT || texture->format.is_normalized;
    format.is_normalized = reads_floats && format.kind != EMU_FLOAT && format.channel_bytes < 4;
    format.is_srgb = texture->format.is_srgb && format.kind == EMU_UNSIGNED && format.channel_bytes == 1;
    texture->filters &= format.kind == EMU_FLOAT || format.is_normalized;
    texture->format = format;
    return cudaSuccess;
}

static cudaError_t use_view(EmuTexture *texture, const View *view)
{
    TRY(use_view_format(texture, view->format));
    REQUIRE(view->width == (size_t)texture->levels[0].size[0] && view->firstMipmapLevel <= view->lastMipmapLevel &&
                view->lastMipmapLevel < texture->level_count && view->firstLayer <= view->lastLayer &&
                view->firstLayer < (texture->has_layers ? (unsigned)texture->levels[0].size[2] : 1),
            cudaErrorInvalidValue);
    texture->level_count = view->lastMipmapLevel - view->firstMipmapLevel + 1;
    for (unsigned i = 0; i < texture->level_count; i++) {
        EmuImage image = texture->levels[view->firstMipmapLevel + i];
        if (texture->has_layers) {
            image.bytes += view->firstLayer * image.pitch * image.size[1];
            image.size[2] = emu_clamp(view->lastLayer, 0, image.size[2] - 1) - view->firstLayer + 1;
        }
        texture->levels[i] = image;
    }
    return cudaSuccess;
}

static cudaError_t use_sampling(EmuTexture *texture, const Sampling *sampling, bool is_mipmap)
{
    EmuTexelFormat *format = &texture->format;
    bool normalizes = sampling->readMode == cudaReadModeNormalizedFloat;
    bool can_normalize = format->kind != EMU_FLOAT && format->channel_bytes < 4;
    texture->filters = sampling->filterMode == cudaFilterModeLinear;
    REQUIRE(normalizes || !format->is_normalized, cudaErrorInvalidNormSetting);
    REQUIRE(!texture->filters || format->kind == EMU_FLOAT || (normalizes && can_normalize),
            cudaErrorInvalidFilterSetting);
    REQUIRE(!normalizes || can_normalize, cudaErrorInvalidNormSetting);
    REQUIRE((unsigned)sampling->filterMode <= cudaFilterModeLinear, cudaErrorInvalidValue);
    format->is_normalized = normalizes;
    format->is_srgb =
        sampling->sRGB && format->is_normalized && format->kind == EMU_UNSIGNED && format->channel_bytes == 1;

    bool can_repeat = texture->has_normalized_coordinates || sampling->normalizedCoords;
    texture->has_normalized_coordinates = can_repeat || is_mipmap;
    for (int axis = 0; axis < 3; axis++) {
        EmuAddressMode mode = (EmuAddressMode)sampling->addressMode[axis];
        REQUIRE(mode <= EMU_BORDER, cudaErrorInvalidValue);
        texture->address_modes[axis] = can_repeat || mode == EMU_BORDER ? mode : EMU_CLAMP;
    }
    texture->is_seamless = sampling->seamlessCubemap;
    if (is_mipmap) {
        texture->blends_levels = sampling->mipmapFilterMode == cudaFilterModeLinear;
        texture->is_anisotropic = sampling->maxAnisotropy > 1;
        texture->level_bias = sampling->mipmapLevelBias;
        texture->least_level = sampling->minMipmapLevelClamp;
        texture->most_level = sampling->maxMipmapLevelClamp;
    }
    return cudaSuccess;
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t *handle, const Resource *resource, const Sampling *sampling,
                                    const View *view)
{
    API_CALL;
    REQUIRE(handle && resource && sampling, cudaErrorInvalidValue);
    bool is_mipmap = resource->resType == cudaResourceTypeMipmappedArray;
    REQUIRE(!view || is_mipmap || resource->resType == cudaResourceTypeArray, cudaErrorInvalidValue);
    EmuTexture texture = {0};
    TRY(use_resource(&texture, resource));
    TRY(use_sampling(&texture, sampling, is_mipmap));
    if (view)
        TRY(use_view(&texture, view));
    texture.border = emu_border_texel(texture.format, sampling->borderColor);
    return add_object(handle, (Object){*resource, *sampling, view ? *view : (View){0}, .has_view = view}, &texture);
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t *handle, const Resource *resource)
{
    API_CALL;
    REQUIRE(handle && resource && resource->resType == cudaResourceTypeArray, cudaErrorInvalidValue);
    EmuTexture surface = {0};
    TRY(use_resource(&surface, resource));
    return add_object(handle, (Object){*resource, .is_surface = true}, &surface);
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t handle)
{
    return destroy_object(handle, false);
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t handle)
{
    return destroy_object(handle, true);
}

static cudaError_t get_resource(Resource *resource, uint64_t handle, bool is_surface)
{
    API_CALL;
    Object *object;
    REQUIRE(resource, cudaErrorInvalidValue);
    TRY(find_object(handle, is_surface, &object));
    *resource = object->resource;
    return cudaSuccess;
}

cudaError_t cudaGetTextureObjectResourceDesc(Resource *resource, cudaTextureObject_t handle)
{
    return get_resource(resource, handle, false);
}

cudaError_t cudaGetSurfaceObjectResourceDesc(Resource *resource, cudaSurfaceObject_t handle)
{
    return get_resource(resource, handle, true);
}

cudaError_t cudaGetTextureObjectTextureDesc(Sampling *sampling, cudaTextureObject_t handle)
{
    API_CALL;
    Object *object;
    REQUIRE(sampling, cudaErrorInvalidValue);
    TRY(find_object(handle, false, &object));
    *sampling = object->sampling;
    return cudaSuccess;
}

cudaError_t cudaGetTextureObjectResourceViewDesc(View *view, cudaTextureObject_t handle)
{
    API_CALL;
    Object *object;
    TRY(find_object(handle, false, &object));
    REQUIRE(view && object->has_view, cudaErrorInvalidValue);
    *view = object->view;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(size_t *width, const struct cudaChannelFormatDesc *description,
                                                 int device)
{
    API_CALL;
    EmuTexelFormat format;
    int most;
    REQUIRE(width && description, cudaErrorInvalidValue);
    TRY(format_from_description(description, &format));
    TRY(cudaDeviceGetAttribute(&most, cudaDevAttrMaxTexture1DLinearWidth, device));
    *width = most;
    return cudaSuccess;
}
