/* The integer instructions for which C has no operator, or leaves some results undefined.
 *
 * A function that takes a `width` serves all sizes. Its operands come extended to 64 bits, and its caller cuts the
 * result. */
#pragma once
#include "abi.h"
#include "scalars.h"

EMU_INLINE s64 emu_clamp(s64 x, s64 low, s64 high)
{
    x = x < low ? low : x;
    return x > high ? high : x;
}

/* The lowest `count` bits. */
EMU_INLINE u64 emu_mask(u32 count)
{
    return count < 64 ? ((u64)1 << count) - 1 : ~(u64)0;
}

EMU_INLINE u32 emu_clz(u64 x, u32 width)
{
    return x ? __builtin_clzll(x) - (64 - width) : width;
}

/* `x` has been inverted if it is signed and negative. */
EMU_INLINE u32 emu_bfind(u64 x, u32 width, bool as_shift)
{
    if (!x)
        return ~0U;
    return as_shift ? emu_clz(x, width) : 63 - emu_clz(x, 64);
}

EMU_INLINE u64 emu_brev(u64 x, u32 width)
{
    x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
    x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
    x = (x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f);
    return __builtin_bswap64(x) >> (64 - width);
}

EMU_INLINE u64 emu_bfe_unsigned(u64 x, u32 start, u32 length)
{
    return start < 64 ? x >> start & emu_mask(length) : 0;
}

EMU_INLINE s64 emu_bfe_signed(s64 x, u32 start, u32 length)
{
    u32 above = length < 64 ? 64 - length : 0;
    u64 field = x >> (start < 64 ? start : 63);
    return length ? (s64)(field << above) >> above : 0;
}

EMU_INLINE u64 emu_bfi(u64 field, u64 x, u32 start, u32 length)
{
    if (start >= 64)
        return x;
    u64 mask = emu_mask(length) << start;
    return (x & ~mask) | (field << start & mask);
}

/* The position of the offset-th set bit, counted up or down from `base`. */
EMU_INLINE u32 emu_fns(u32 mask, u32 base, s32 offset)
{
    if (offset == 0)
        return base < 32 && mask >> base & 1 ? base : ~0U;
    s32 step = offset < 0 ? -1 : 1;
    for (u32 position = base; position < 32; position += step) {
        if (mask >> position & 1)
            offset -= step;
        if (offset == 0)
            return position;
    }
    return ~0U;
}

/* One byte of prmt's result. The selector's fourth bit asks for the byte's sign. */
EMU_INLINE u32 emu_select_byte(u32 low, u32 high, u32 selector)
{
    s8 byte = (s8)((selector & 4 ? high : low) >> (selector & 3) * 8);
    return (u8)(selector & 8 ? byte >> 7 : byte);
}

EMU_INLINE u32 emu_prmt(u32 low, u32 high, u32 selectors)
{
    return emu_select_byte(low, high, selectors) | emu_select_byte(low, high, selectors >> 4) << 8 |
           emu_select_byte(low, high, selectors >> 8) << 16 | emu_select_byte(low, high, selectors >> 12) << 24;
}

/* The bits of `set` where `choice` has ones, and those of `clear` elsewhere. */
EMU_INLINE u32 emu_choose(u32 choice, u32 set, u32 clear)
{
    return (choice & set) | (~choice & clear);
}

EMU_INLINE u32 emu_lop2(u32 a, u32 b, u32 table)
{
    return emu_choose(a, emu_choose(b, -(table >> 3 & 1), -(table >> 2 & 1)),
                      emu_choose(b, -(table >> 1 & 1), -(table & 1)));
}

EMU_INLINE u32 emu_lop3(u32 a, u32 b, u32 c, u32 table)
{
    return emu_choose(a, emu_lop2(b, c, table >> 4), emu_lop2(b, c, table));
}
