/* The results of collectives, from the values that a warp's lanes brought to their meeting. */
#pragma once
#include "device/warp.h"
#include "vector/chunks.h"
#include "vector/masks.h"

typedef struct {
    vu32 values, in_range;
} EmuShuffled;

/* emu_shuffle_source() and the read, for the chunk that starts at `first_lane`. */
EMU_INLINE EmuShuffled emu_shuffle_chunk(EmuShuffleMode mode, const u32 values[EMU_WARP_SIZE], u32 first_lane, vu32 b,
                                         vu32 c)
{
    vu32 lanes = EMU_LANES + first_lane, segment = c >> 8 & 31;
    vu32 first = lanes & segment, bound = first | (c & 31 & ~segment);
    b &= 31;
    vu32 source = mode == EMU_SHUFFLE_UP     ? lanes - b
                  : mode == EMU_SHUFFLE_DOWN ? lanes + b
                  : mode == EMU_SHUFFLE_BFLY ? lanes ^ b
                                             : first | (b & ~segment);
    vu32 outside = (vu32)(mode == EMU_SHUFFLE_UP ? (vs32)source < (vs32)bound : (vs32)source > (vs32)bound);
    return (EmuShuffled){emu_permute(values, EMU_SELECT(outside, lanes, source)), ~outside};
}

EMU_INLINE u32 emu_same_lanes32(const u32 values[EMU_WARP_SIZE], u32 lane)
{
    u32 same = 0;
    for (u32 first = 0; first < EMU_WARP_SIZE; first += EMU_CHUNK)
        same |= EMU_MASK_OF((vu32)(UNALIGNED(vu32, values + first) == values[lane])) << first;
    return same;
}

EMU_INLINE u32 emu_same_lanes64(const u64 values[EMU_WARP_SIZE], u32 lane)
{
    u32 same = 0;
    for (u32 other = 0; other < EMU_WARP_SIZE; other++)
        same |= (u32)(values[other] == values[lane]) << other;
    return same;
}

EMU_INLINE u32 emu_redux_lanes(EmuRedux operation, const u32 values[EMU_WARP_SIZE], u32 lanes)
{
    u32 result = values[__builtin_ctz(lanes)];
    EMU_FOR_LANES (lane, lanes & (lanes - 1))
        result = emu_redux_step(operation, result, values[lane]);
    return result;
}
