/* What the instructions for textures and surfaces call. */
#pragma once
#include "abi.h"

/* Four channels: integers, or the bits of floats. */
typedef uint32_t EmuTexel __attribute__((vector_size(16)));

typedef enum { EMU_1D = 1, EMU_2D, EMU_3D, EMU_CUBE } EmuGeometry;

typedef struct {
    EmuGeometry geometry;
    uint32_t layer;
    float at[3];
    int32_t offset[3];
    bool has_level;
    float level;
    const float (*gradients)[3]; /* along x and along y; NULL unless they choose the level */
} EmuFetch;

EmuTexel emu_texture_sample(uint64_t handle, const EmuFetch *fetch);
/* One channel of the four texels that filtering would blend. */
EmuTexel emu_texture_gather(uint64_t handle, const EmuFetch *fetch, uint32_t channel);
/* With whole coordinates. `z` is the layer, if there are layers. A flat fetch, tex1Dfetch(), is for linear memory, and
 * no other is. */
EmuTexel emu_texture_load(uint64_t handle, bool is_flat, int32_t x, int32_t y, int32_t z, int32_t level);

typedef enum {
    EMU_QUERY_WIDTH,
    EMU_QUERY_HEIGHT,
    EMU_QUERY_DEPTH,
} EmuQuery;

uint32_t emu_texture_query(uint64_t handle, EmuQuery query, uint32_t level);

typedef enum { EMU_BOUNDARY_TRAP, EMU_BOUNDARY_CLAMP, EMU_BOUNDARY_ZERO } EmuBoundary;

/* The `size` bytes at `x`, which counts bytes. NULL if they are outside, and so read as zero and cannot be written. */
void *emu_surface_at(uint64_t handle, EmuBoundary boundary, uint32_t size, int32_t x, int32_t y, int32_t z);
