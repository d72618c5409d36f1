/* A texture or surface object as kernels see it. Its handle is its index in one table. */
#pragma once
#include "textures/instructions.h"

enum { EMU_MOST_LEVELS = 18, EMU_MOST_TEXTURES = 1 << 20 };

typedef enum { EMU_SIGNED, EMU_UNSIGNED, EMU_FLOAT } EmuChannelKind;
/* The values are those of cudaTextureAddressMode. */
typedef enum { EMU_WRAP, EMU_CLAMP, EMU_MIRROR, EMU_BORDER } EmuAddressMode;

typedef struct {
    EmuChannelKind kind;
    uint8_t channels, channel_bytes;
    bool is_normalized; /* Integers read as floats of at most 1. */
    bool is_srgb;
} EmuTexelFormat;

/* One level of a mipmap, or the whole of any other resource. Layers and a cube's faces lie along z. */
typedef struct {
    char *bytes;
    int32_t size[3];
    size_t pitch;
} EmuImage;

typedef struct {
    EmuTexelFormat format;
    bool is_linear_memory, has_layers, has_depth;
    bool has_normalized_coordinates, filters, blends_levels, is_seamless, is_anisotropic;
    EmuAddressMode address_modes[3];
    EmuTexel border;
    float level_bias, least_level, most_level;
    uint32_t level_count; /* zero in an entry that was never used */
    EmuImage levels[EMU_MOST_LEVELS];
} EmuTexture;

/* The entry to fill in for a handle. One that is destroyed stays as it is, since a queued kernel may still use it. */
EmuTexture *emu_texture_entry(uint32_t handle);
/* Faults if there never was one. `caller` is a return address in the kernel. */
const EmuTexture *emu_texture_of(uint64_t handle, const void *caller);

static inline uint32_t emu_texel_bytes(EmuTexelFormat format)
{
    return format.channels * format.channel_bytes;
}

static inline int32_t emu_clamp(int64_t value, int32_t least, int32_t most)
{
    return value < least ? least : value > most ? most : value;
}
