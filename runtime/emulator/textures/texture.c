#include "textures/texture.h"
#include "device/address_space.h"
#include "device/fault.h"
#include "instructions/rounding.h"
#include <math.h>

static EmuTexture *table;

EmuTexture *emu_texture_entry(uint32_t handle)
{
    if (!table)
        table = emu_map_private(EMU_MOST_TEXTURES * sizeof *table);
    return &table[handle];
}

const EmuTexture *emu_texture_of(uint64_t handle, const void *caller)
{
    if (!table || handle >= EMU_MOST_TEXTURES || !table[handle].level_count)
        emu_fault_at(EMU_ILLEGAL_ADDRESS, caller, "%#lx is not the handle of a texture or a surface", handle);
    return &table[handle];
}

static float from_srgb(float value)
{
    return value <= 0.04045f ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
}

static float largest_of(EmuTexelFormat format)
{
    return (1 << (8 * format.channel_bytes - (format.kind == EMU_SIGNED))) - 1;
}

static inline uint32_t read_channel(EmuTexelFormat format, const char *texel, int channel)
{
    if (format.channel_bytes == 4)
        return ((const u32 *)texel)[channel];
    if (format.kind == EMU_FLOAT)
        return AS_U32(emu_widen_f16(((const u16 *)texel)[channel]));
    int32_t value;
    if (format.kind == EMU_SIGNED)
        value = format.channel_bytes == 1 ? ((const s8 *)texel)[channel] : ((const s16 *)texel)[channel];
    else
        value = format.channel_bytes == 1 ? ((const u8 *)texel)[channel] : ((const u16 *)texel)[channel];
    if (!format.is_normalized)
        return value;
    float real = value / largest_of(format);
    return AS_U32(format.is_srgb && channel < 3 ? from_srgb(real) : real < -1 ? -1 : real);
}

EmuTexel emu_read_texel(EmuTexelFormat format, const EmuImage *image, int32_t x, int32_t y, int32_t z)
{
    const char *bytes =
        image->bytes + ((size_t)z * image->size[1] + y) * image->pitch + (size_t)x * emu_texel_bytes(format);
    EmuTexel texel = {read_channel(format, bytes, 0)};
    if (format.channels > 1)
        texel[1] = read_channel(format, bytes, 1);
    if (format.channels > 2)
        texel = (EmuTexel){texel[0], texel[1], read_channel(format, bytes, 2), read_channel(format, bytes, 3)};
    return texel;
}

EmuTexel emu_border_texel(EmuTexelFormat format, const float colour[4])
{
    EmuTexel texel = {0};
    for (int i = 0; i < format.channels; i++)
        texel[i] = AS_U32(colour[i]);
    return texel;
}

uint32_t emu_texture_query(uint64_t handle, EmuQuery query, uint32_t level)
{
    const EmuTexture *texture = emu_texture_of(handle, __builtin_return_address(0));
    if (query == EMU_QUERY_NUM_MIPMAP_LEVELS)
        return texture->level_count;
    if (query == EMU_QUERY_ARRAY_SIZE)
        return texture->has_layers ? texture->levels[0].size[2] : 0;
    return level < texture->level_count ? texture->levels[level].size[query] : 0;
}
