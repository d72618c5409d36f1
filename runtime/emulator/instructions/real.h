/* Floating-point steps that a GPU takes and C does not. None of them branches, so loops over them can be vectorised. */
#pragma once
#include "abi.h"
#include "scalars.h"

#define EMU_NAN AS_F32(0x7fffffff)

/* Arithmetic on f32 yields only one NaN. */
EMU_INLINE f32 emu_canonical(f32 x)
{
    return x == x ? x : EMU_NAN;
}

/* .ftz */
EMU_INLINE f32 emu_flush(f32 x)
{
    u32 bits = AS_U32(x);
    return AS_F32(bits & 0x7f800000 ? bits : bits & 0x80000000);
}

/* .ftz of a product or a quotient. One that only the coarser steps of subnormal numbers round up to a normal one is
 * flushed too, which shows when it is computed `twice` as large. */
EMU_INLINE f32 emu_flush_rounded(f32 x, f32 twice)
{
    return __builtin_fabsf(twice) < 0x1p-125F ? __builtin_copysignf(0, x) : x;
}

EMU_INLINE u16 emu_flush_f16(u16 bits)
{
    return bits & 0x7c00 ? bits : bits & 0x8000;
}

EMU_INLINE u16 emu_flush_bf16(u16 bits)
{
    return bits & 0x7f80 ? bits : bits & 0x8000;
}

/* min and max ignore a NaN, and take -0 to be less than +0. */
#define EMU_DEFINE_BOUNDS(real, AS_REAL, AS_BITS)                                                                      \
    EMU_INLINE real emu_min_##real(real a, real b)                                                                     \
    {                                                                                                                  \
        real least = a < b || b != b ? a : b;                                                                          \
        return a == b ? AS_REAL(AS_BITS(a) | AS_BITS(b)) : least;                                                      \
    }                                                                                                                  \
    EMU_INLINE real emu_max_##real(real a, real b)                                                                     \
    {                                                                                                                  \
        real most = a > b || b != b ? a : b;                                                                           \
        return a == b ? AS_REAL(AS_BITS(a) & AS_BITS(b)) : most;                                                       \
    }                                                                                                                  \
    EMU_INLINE real emu_saturate_##real(real x)                                                                        \
    {                                                                                                                  \
        x = x > 0 ? x : 0;                                                                                             \
        return x < 1 ? x : 1;                                                                                          \
    }

EMU_DEFINE_BOUNDS(f32, AS_F32, AS_U32)
EMU_DEFINE_BOUNDS(f64, AS_F64, AS_U64)

EMU_INLINE f32 emu_xorsign(f32 magnitude, f32 a, f32 b)
{
    return __builtin_copysignf(magnitude, AS_F32(AS_U32(a) ^ AS_U32(b)));
}

EMU_INLINE f64 emu_relu(f64 x)
{
    return x <= 0 ? 0 : x;
}

/* Conversions to integers truncate and saturate. A NaN gives the top bit if either type has 64 bits, and else zero. */
#define EMU_DEFINE_TRUNCATION(real, integer, low, high)                                                                \
    EMU_INLINE integer emu_##real##_to_##integer(real x)                                                               \
    {                                                                                                                  \
        integer nan = sizeof(real) == 8 || sizeof(integer) == 8 ? (integer)((u64)1 << (8 * sizeof(integer) - 1)) : 0;  \
        integer outside = x != x ? nan : x > 0 ? (high) : (low);                                                       \
        return x > (real)(low) && x < (real)(high) ? (integer)x : outside;                                             \
    }

#define EMU_DEFINE_TRUNCATIONS(bits)                                                                                   \
    EMU_DEFINE_TRUNCATION(f32, s##bits, INT##bits##_MIN, INT##bits##_MAX)                                              \
    EMU_DEFINE_TRUNCATION(f64, s##bits, INT##bits##_MIN, INT##bits##_MAX)                                              \
    EMU_DEFINE_TRUNCATION(f32, u##bits, 0, UINT##bits##_MAX)                                                           \
    EMU_DEFINE_TRUNCATION(f64, u##bits, 0, UINT##bits##_MAX)

EMU_DEFINE_TRUNCATIONS(8)
EMU_DEFINE_TRUNCATIONS(16)
EMU_DEFINE_TRUNCATIONS(32)
EMU_DEFINE_TRUNCATIONS(64)
