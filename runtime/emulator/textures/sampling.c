#include "textures/texture.h"
#include <math.h>

typedef float Reals __attribute__((vector_size(16)));

static int32_t address(EmuAddressMode mode, int64_t index, int32_t size)
{
    if ((uint64_t)index < (uint64_t)size)
        return index;
    if (mode == EMU_BORDER)
        return -1;
    if (mode == EMU_CLAMP)
        return index < 0 ? 0 : size - 1;
    int64_t period = mode == EMU_WRAP ? size : 2 * size;
    index = (index % period + period) % period;
    return index < size ? index : period - 1 - index;
}

static EmuTexel texel_at(const EmuTexture *texture, const EmuImage *image, int32_t x, int32_t y, int32_t z)
{
    return (x | y | z) < 0 ? texture->border : emu_read_texel(texture->format, image, x, y, z);
}

EmuTexel emu_texture_load(uint64_t handle, int32_t x, int32_t y, int32_t z, int32_t level)
{
    const EmuTexture *texture = emu_texture_of(handle, __builtin_return_address(0));
    const EmuImage *image = &texture->levels[emu_clamp(level, 0, texture->level_count - 1)];
    if ((uint32_t)x >= (uint32_t)image->size[0] || (uint32_t)y >= (uint32_t)image->size[1] ||
        (uint32_t)z >= (uint32_t)image->size[2])
        return (EmuTexel){0};
    return emu_read_texel(texture->format, image, x, y, z);
}

EmuTexel emu_texture_sample(uint64_t handle, const EmuFetch *fetch)
{
    const EmuTexture *texture = emu_texture_of(handle, __builtin_return_address(0));
    const EmuImage *image = &texture->levels[0];
    int32_t index[3][2] = {{0}};
    index[2][0] = index[2][1] = fetch->layer;
    double fraction[3] = {0};
    for (unsigned axis = 0; axis < fetch->geometry && axis < 3; axis++) {
        double at = fetch->at[axis] * (texture->has_normalized_coordinates ? (double)image->size[axis] : 1);
        int64_t fixed = floor(texture->filters ? (at - 0.5) * 256 + 0.5 : at * 256);
        fraction[axis] = (fixed & 255) / 256.0;
        for (int i = 0; i < 2; i++)
            index[axis][i] = address(texture->address_modes[axis], (fixed >> 8) + i, image->size[axis]);
    }
    if (!texture->filters)
        return texel_at(texture, image, index[0][0], index[1][0], index[2][0]);
    Reals sum = {0};
    for (int corner = 0; corner < 8; corner++) {
        float weight = 1;
        for (int axis = 0; axis < 3; axis++)
            weight *= corner >> axis & 1 ? fraction[axis] : 1 - fraction[axis];
        if (weight)
            sum += weight * (Reals)texel_at(texture, image, index[0][corner & 1], index[1][corner >> 1 & 1],
                                            index[2][corner >> 2]);
    }
    return (EmuTexel)sum;
}

EmuTexel emu_texture_gather(uint64_t handle, const EmuFetch *fetch, uint32_t channel)
{
    return emu_texture_sample(handle, fetch);
}
