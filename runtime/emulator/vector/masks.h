/* A *mask* has a bit for each of a gang's 32 lanes. */
#pragma once
#include "abi.h"
#include "scalars.h"

#define EMU_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define EMU_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define EMU_FOR_LANES(lane, mask)                                                                                      \
    for (u32 lane, lane##_left = (mask); lane##_left && (lane = __builtin_ctz(lane##_left), 1);                        \
         lane##_left &= lane##_left - 1)

/* One more than the last lane of a mask that is not empty. */
#define EMU_LANE_COUNT(mask) (32 - __builtin_clz(mask))
/* Whether it is all the lanes of the first few chunks. */
#define EMU_IS_DENSE(mask, chunk) ((((mask) & ((mask) + 1)) | (EMU_LANE_COUNT(mask) & ((chunk)-1))) == 0)

EMU_INLINE u32 emu_first_lanes(s64 count)
{
    return count >= 32 ? ~0U : count <= 0 ? 0 : (1U << count) - 1;
}

/* The lanes where base + lane * stride leaves the range of u32. For that of s32, invert the base's highest bit. */
EMU_INLINE u32 emu_wrapped_lanes(u32 base, s32 stride)
{
    u32 room = stride > 0 ? ~base : base, step = stride > 0 ? stride : -stride;
    return EMU_LIKELY(room >= 31 * step) ? 0 : ~1U << room / step;
}

/* The lanes where (u32)(base + lane) is less than `bound`, and where it is equal. */
EMU_INLINE u32 emu_lanes_below(u32 base, u32 bound)
{
    u32 lanes = emu_first_lanes((s64)bound - base), wrapped = emu_wrapped_lanes(base, 1);
    return wrapped ? lanes | (wrapped & emu_first_lanes((s64)bound + (u32)-base)) : lanes;
}

EMU_INLINE u32 emu_lanes_equal(u32 base, u32 bound)
{
    return bound - base < 32 ? 1U << (bound - base) : 0;
}
