/* A *chunk* is as many of a gang's lanes as one of the host's vectors holds at 32 bits each. Values of 64 bits take two
 * vectors, which are called halves. A predicate's chunk has all ones in the lanes where it holds. */
#pragma once
#include "abi.h"
#include "scalars.h"

/* clang-format off */
#ifdef __AVX2__
#define EMU_CHUNK 8
#define EMU_LANES ((vu32){0, 1, 2, 3, 4, 5, 6, 7})
#define EMU_LANE_BITS ((vu32){1, 2, 4, 8, 16, 32, 64, 128})
#define EMU_HALF_LANES ((vu64){0, 1, 2, 3})
#define EMU_EVENS 0, 2, 4, 6, 8, 10, 12, 14
#define EMU_ODDS 1, 3, 5, 7, 9, 11, 13, 15
#define EMU_LOWER_PAIRS 0, 8, 1, 9, 2, 10, 3, 11
#define EMU_UPPER_PAIRS 4, 12, 5, 13, 6, 14, 7, 15
#define EMU_WIDE_EVENS 0, 1, 4, 5, 8, 9, 12, 13
#define EMU_WIDE_ODDS 2, 3, 6, 7, 10, 11, 14, 15
#define EMU_WIDE_LOWER_PAIRS 0, 1, 8, 9, 2, 3, 10, 11
#define EMU_WIDE_UPPER_PAIRS 4, 5, 12, 13, 6, 7, 14, 15
#else
#define EMU_CHUNK 4
#define EMU_LANES ((vu32){0, 1, 2, 3})
#define EMU_LANE_BITS ((vu32){1, 2, 4, 8})
#define EMU_HALF_LANES ((vu64){0, 1})
#define EMU_EVENS 0, 2, 4, 6
#define EMU_ODDS 1, 3, 5, 7
#define EMU_LOWER_PAIRS 0, 4, 1, 5
#define EMU_UPPER_PAIRS 2, 6, 3, 7
#define EMU_WIDE_EVENS 0, 1, 4, 5
#define EMU_WIDE_ODDS 2, 3, 6, 7
#define EMU_WIDE_LOWER_PAIRS 0, 1, 4, 5
#define EMU_WIDE_UPPER_PAIRS 2, 3, 6, 7
#endif
/* clang-format on */

typedef VECTOR(u32, EMU_CHUNK) vu32;
typedef VECTOR(s32, EMU_CHUNK) vs32;
typedef VECTOR(f32, EMU_CHUNK) vf32;
typedef VECTOR(u64, EMU_CHUNK / 2) vu64;
typedef VECTOR(s64, EMU_CHUNK / 2) vs64;
typedef VECTOR(f64, EMU_CHUNK / 2) vf64;

typedef union {
    vu32 halves[1];
    u32 lanes[EMU_CHUNK];
} EmuChunk32;

typedef union {
    vu64 halves[2];
    u64 lanes[EMU_CHUNK];
} EmuChunk64;

/* Picks words from two vectors, by one of the lists above. */
#ifdef __clang__
#define EMU_PICK(a, b, list) __builtin_shufflevector((vu32)(a), (vu32)(b), EMU_##list)
#else
#define EMU_PICK(a, b, list) __builtin_shuffle((vu32)(a), (vu32)(b), (vu32){EMU_##list})
#endif

#define EMU_SPLAT32(bits) ((vu32){0} + (u32)(bits))
#define EMU_SPLAT64(bits) ((vu64){0} + (u64)(bits))

#define EMU_AFFINE_HALF(base, stride, first_lane, half)                                                                \
    (EMU_HALF_LANES * (stride) + ((base) + ((first_lane) + (half)*EMU_CHUNK / 2) * (stride)))

/* For a function that applies an instruction's scalar code to each lane of a chunk. */
#define EMU_LIFTED static __attribute__((noinline, const))
#define EMU_FOR_CHUNK(lane) _Pragma("GCC unroll 1") for (int lane = 0; lane < EMU_CHUNK; lane++)

/* The steps that nearly every loop has are macros, since inlining thousands of calls is slow. */

#ifdef __AVX2__
/* The compiler cannot know that only the sign matters, and would take three instructions. */
#define EMU_SELECT(predicate, yes, no)                                                                                 \
    ((__typeof__(yes))__builtin_ia32_blendvps256((vf32)(no), (vf32)(yes), (vf32)(predicate)))
#else
#define EMU_SELECT(predicate, yes, no)                                                                                 \
    ((__typeof__(yes))((vu32)(no) ^ (((vu32)(no) ^ (vu32)(yes)) & (vu32)(predicate))))
#endif

/* From the lowest bits of a mask to a predicate, and back. */
#define EMU_PREDICATE_OF(mask) ((vu32)((EMU_SPLAT32(mask) & EMU_LANE_BITS) == EMU_LANE_BITS))
#if defined(__AVX2__)
#define EMU_MASK_OF(predicate) ((u32)__builtin_ia32_movmskps256((vf32)(predicate)))
#elif defined(__SSE2__)
#define EMU_MASK_OF(predicate) ((u32)__builtin_ia32_movmskps((vf32)(predicate)))
#else
#define EMU_MASK_OF(predicate)                                                                                         \
    (((predicate)[0] & 1) | ((predicate)[1] & 2) | ((predicate)[2] & 4) | ((predicate)[3] & 8))
#endif

/* One half of the 64-bit values that have these words. The half is written as 0 or 1. */
#define EMU_JOIN(low, high, half) ((vu64)EMU_JOIN_##half(low, high))
#define EMU_JOIN_0(low, high) EMU_PICK(low, high, LOWER_PAIRS)
#define EMU_JOIN_1(low, high) EMU_PICK(low, high, UPPER_PAIRS)
#define EMU_WIDEN_UNSIGNED(x, half) EMU_JOIN(x, (vu32){0}, half)
#define EMU_WIDEN_SIGNED(x, half) EMU_JOIN(x, (vs32)(x) >> 31, half)
#define EMU_WIDEN_PREDICATE(x, half) EMU_JOIN(x, x, half)

/* The value at each of `lanes`, which are below 32. */
EMU_INLINE vu32 emu_permute(const u32 values[EMU_WARP_SIZE], vu32 lanes)
{
#ifdef __AVX2__
    vs32 from[4];
    for (int i = 0; i < 4; i++)
        from[i] = __builtin_ia32_permvarsi256(UNALIGNED(vs32, values + 8 * i), (vs32)lanes);
    /* Here, a selection looks only at the sign. */
    return (vu32)EMU_SELECT(lanes << 27, EMU_SELECT(lanes << 28, from[3], from[2]),
                            EMU_SELECT(lanes << 28, from[1], from[0]));
#else
    return (vu32){values[lanes[0]], values[lanes[1]], values[lanes[2]], values[lanes[3]]};
#endif
}

/* The floating-point steps of instructions/real.h, and those for which C's vectors have no operator. */

EMU_INLINE vf32 emu_canonical_chunk(vf32 x)
{
    return EMU_SELECT(x == x, x, EMU_SPLAT32(0x7fffffff));
}

EMU_INLINE vf32 emu_flush_chunk(vf32 x)
{
    return (vf32)((vu32)x & ~((vu32)(((vu32)x & 0x7f800000) == 0) >> 1));
}

EMU_INLINE vf32 emu_flush_rounded_chunk(vf32 x, vf32 twice)
{
    return (vf32)((vu32)x & ~((vu32)((vf32)((vu32)twice & 0x7fffffff) < 0x1p-125F) >> 1));
}

/* clang-format off */
#if defined(__AVX2__)
#define EMU_SQRT(x, x86, arm) __asm__("vsqrt" x86 " %1, %0" : "=x"(x) : "x"(x))
#elif defined(__SSE2__)
#define EMU_SQRT(x, x86, arm) __asm__("sqrt" x86 " %1, %0" : "=x"(x) : "x"(x))
#else
#define EMU_SQRT(x, x86, arm) __asm__("fsqrt %0." arm ", %1." arm : "=w"(x) : "w"(x))
#endif

#if defined(__FMA__)
#define EMU_FMA(a, b, c, scalar, x86, arm) __asm__("vfmadd231" x86 " %2, %1, %0" : "+x"(c) : "x"(a), "x"(b))
#elif defined(__aarch64__)
#define EMU_FMA(a, b, c, scalar, x86, arm) __asm__("fmla %0." arm ", %1." arm ", %2." arm : "+w"(c) : "w"(a), "w"(b))
#else
#define EMU_FMA(a, b, c, scalar, x86, arm) \
    for (size_t i = 0; i < sizeof(c) / sizeof((c)[0]); i++) (c)[i] = scalar((a)[i], (b)[i], (c)[i])
#endif
/* clang-format on */

EMU_INLINE vf32 emu_sqrt_vf32(vf32 x)
{
    EMU_SQRT(x, "ps", "4s");
    return x;
}

EMU_INLINE vf64 emu_sqrt_vf64(vf64 x)
{
    EMU_SQRT(x, "pd", "2d");
    return x;
}

EMU_INLINE vf32 emu_fma_vf32(vf32 a, vf32 b, vf32 c)
{
    EMU_FMA(a, b, c, __builtin_fmaf, "ps", "4s");
    return c;
}

EMU_INLINE vf64 emu_fma_vf64(vf64 a, vf64 b, vf64 c)
{
    EMU_FMA(a, b, c, __builtin_fma, "pd", "2d");
    return c;
}
