/* From texels as they are stored to the values that a kernel gets. */
#pragma once
#include "textures/texture.h"

enum { EMU_WHOLE_WEIGHT = 256 };

/* Stored texels, whose weights add up to EMU_WHOLE_WEIGHT. Those of one plane of one level are a group. */
typedef struct {
    int count, group_count;
    int group_ends[4];
    int32_t weights[16];
    EmuTexel texels[16];
} EmuBlend;

static inline void emu_blend_add(EmuBlend *blend, int32_t weight, EmuTexel texel)
{
    blend->weights[blend->count] = weight;
    blend->texels[blend->count++] = texel;
}

static inline void emu_blend_end_group(EmuBlend *blend)
{
    blend->group_ends[blend->group_count++] = blend->count;
}

EmuTexel emu_blend_value(EmuTexelFormat format, const EmuBlend *blend);
EmuTexel emu_convert_texel(EmuTexelFormat format, EmuTexel stored);

static inline EmuTexel emu_texel_value(EmuTexelFormat format, EmuTexel stored)
{
    bool needs_converting = format.is_normalized || (format.kind == EMU_FLOAT && format.channel_bytes == 2);
    return needs_converting ? emu_convert_texel(format, stored) : stored;
}

static inline uint32_t emu_stored_channel(EmuTexelFormat format, const char *texel, int channel)
{
    if (format.channel_bytes == 4)
        return ((const uint32_t *)texel)[channel];
    if (format.channel_bytes == 2)
        return format.kind == EMU_SIGNED ? ((const int16_t *)texel)[channel] : ((const uint16_t *)texel)[channel];
    return format.kind == EMU_SIGNED ? ((const int8_t *)texel)[channel] : ((const uint8_t *)texel)[channel];
}

/* Each channel is extended to 32 bits, and missing ones are zero. The coordinates must be inside. */
EMU_INLINE EmuTexel emu_stored_texel(EmuTexelFormat format, const EmuImage *image, int32_t x, int32_t y, int32_t z)
{
    const char *bytes =
        image->bytes + ((size_t)z * image->size[1] + y) * image->pitch + (size_t)x * emu_texel_bytes(format);
    if (format.channels == 1)
        return (EmuTexel){emu_stored_channel(format, bytes, 0)};
    if (format.channels == 2)
        return (EmuTexel){emu_stored_channel(format, bytes, 0), emu_stored_channel(format, bytes, 1)};
    return (EmuTexel){emu_stored_channel(format, bytes, 0), emu_stored_channel(format, bytes, 1),
                      emu_stored_channel(format, bytes, 2), emu_stored_channel(format, bytes, 3)};
}

/* A border's colour, as a texel of this format. */
EmuTexel emu_border_texel(EmuTexelFormat format, const float colour[4]);
