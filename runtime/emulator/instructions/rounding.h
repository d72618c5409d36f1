/* Rounding in every direction and to every format, without the host's rounding mode.
 *
 * A result narrower than f64 is first computed as an f64 that is exact or *rounded to odd*: if bits were lost, the
 * last one that is kept is set. Rounding that a second time gives what rounding the exact result would. */
#pragma once
#include "abi.h"
#include "scalars.h"

typedef enum { EMU_RN, EMU_RZ, EMU_RM, EMU_RP } EmuRounding;

/* The bits of the exponent, times 32, and those of the fraction. */
typedef enum {
    EMU_E4M3 = 4 * 32 + 3,
    EMU_E5M2 = 5 * 32 + 2,
    EMU_F16 = 5 * 32 + 10,
    EMU_BF16 = 8 * 32 + 7,
    EMU_TF32 = 8 * 32 + 10,
    EMU_F32 = 8 * 32 + 23,
} EmuFormat;

EMU_INLINE f32 emu_widen_bf16(u16 bits)
{
    return AS_F32((u32)bits << 16);
}

EMU_INLINE f32 emu_widen_f16(u16 bits)
{
    u32 magnitude = (u32)(bits & 0x7fff) << 13;
    u32 normal = magnitude + ((bits & 0x7c00) == 0x7c00 ? (255U - 31) << 23 : (127U - 15) << 23);
    u32 subnormal = AS_U32((f32)(bits & 0x3ff) * 0x1p-24F);
    return AS_F32((bits & 0x7c00 ? normal : subnormal) | (u32)(bits & 0x8000) << 16);
}

EMU_INLINE f32 emu_widen_e5m2(u8 bits)
{
    return emu_widen_f16(bits << 8);
}

/* This format has no infinity, and one NaN of each sign. */
EMU_INLINE f32 emu_widen_e4m3(u8 bits)
{
    u16 magnitude = (bits & 0x7f) == 0x7f ? 0x7fff : (bits & 0x7f) << 7;
    return emu_widen_f16((bits & 0x80) << 8 | magnitude) * 256;
}

EMU_INLINE f64 emu_least_normal(EmuFormat format)
{
    return AS_F64((u64)(1025 - (1 << (format / 32 - 1))) << 52);
}

/* Whether the rounding goes towards zero. These conditions are masks, since a vectoriser wants one width for all. */
EMU_INLINE s64 emu_truncates(s64 is_negative, EmuRounding rounding)
{
    return rounding == EMU_RZ ? -1 : rounding == EMU_RP ? is_negative : rounding == EMU_RM ? ~is_negative : 0;
}

/* The bits of `x` in a narrower format. With `is_finite`, the largest number stands for all beyond it. */
EMU_INLINE u32 emu_narrow(f64 x, EmuFormat format, EmuRounding rounding, bool is_finite)
{
    const s64 exponent_bits = format / 32, fraction_bits = format % 32, lost_bits = 52 - fraction_bits;
    const s64 sign = (s64)1 << (exponent_bits + fraction_bits);
    const s64 infinity = format == EMU_E4M3 ? sign - 1 : sign - ((s64)1 << fraction_bits);
    const f64 least_normal = emu_least_normal(format);

    /* Adding the shifter leaves the nearest significand in the lowest bits. */
    f64 size = __builtin_fabs(x) < 0x1p130 ? __builtin_fabs(x) : 0x1p130;
    u64 exponent = AS_U64(size > least_normal ? size : least_normal) & 0x7ff0000000000000;
    f64 shifter = AS_F64(exponent + (lost_bits << 52)), shifted = size + shifter, error = size - (shifted - shifter);
    s64 magnitude = (s64)(((exponent - AS_U64(least_normal)) >> lost_bits) + AS_U64(shifted) - AS_U64(shifter));

    s64 is_negative = (s64)AS_U64(x) >> 63;
    s64 truncates = emu_truncates(is_negative, rounding);
    if (rounding != EMU_RN)
        magnitude += (error < 0 ? truncates : 0) - (error > 0 ? ~truncates : 0);

    s64 limit = infinity + (is_finite ? -1 : __builtin_fabs(x) == __builtin_inf() ? 0 : truncates);
    magnitude = magnitude < limit ? magnitude : limit;
    return x == x ? magnitude | (is_negative & sign) : sign - 1;
}

/* From f64, a NaN keeps its sign and the top of its payload. */
EMU_INLINE u32 emu_narrow_f64(f64 x, EmuFormat format, EmuRounding rounding)
{
    const u32 exponent_bits = format / 32, fraction_bits = format % 32;
    const u64 sign = (u64)1 << (exponent_bits + fraction_bits), quiet = (u64)1 << (fraction_bits - 1);
    u64 nan = (AS_U64(x) >> 63) * sign | (AS_U64(x) >> (52 - fraction_bits) & (sign - 1)) | quiet;
    return x == x ? emu_narrow(x, format, rounding, false) : nan;
}

/* .ftz of a result that is still to be rounded. It is zero if rounding to the format's full precision would leave it
 * below the least normal number. */
EMU_INLINE f64 emu_flush_unrounded(f64 x, EmuFormat format, EmuRounding rounding)
{
    const f64 least = emu_least_normal(format), step = least / (f64)(2 << format % 32);
    f64 directed = emu_truncates((s64)AS_U64(x) >> 63, rounding) ? least : AS_F64(AS_U64(least - step) + 1);
    return __builtin_fabs(x) < (rounding == EMU_RN ? least - step / 2 : directed) ? __builtin_copysign(0, x) : x;
}

/* cvt.rna.tf32.f32, which rounds a tie away from zero. */
EMU_INLINE u32 emu_round_to_tf32(u32 bits, bool is_finite)
{
    const u32 infinity = 0x7f800000, step = 1 << 13;
    bits = ((bits & infinity) == infinity ? bits : bits + step / 2) & -step;
    return is_finite && (bits & infinity) == infinity ? bits - step : bits;
}

/* a + b, rounded to odd. The rounding decides only the sign of a zero. */
EMU_INLINE f64 emu_odd_sum(f64 a, f64 b, EmuRounding rounding)
{
    f64 sum = rounding == EMU_RM ? -(-a - b) : a + b;
    f64 part = sum - a;
    f64 error = (a - (sum - part)) + (b - part);
    u64 is_inexact = __builtin_fabs(error) > 0 ? 1 : 0;
    u64 is_too_far = is_inexact & (AS_U64(sum) ^ AS_U64(error)) >> 63;
    return AS_F64((AS_U64(sum) - is_too_far) | is_inexact);
}

/* There is nothing wider to compute these in, and they are rare. The rounding is EMU_RZ, EMU_RM or EMU_RP. */
__attribute__((const)) f64 emu_add_f64(f64 a, f64 b, EmuRounding rounding);
__attribute__((const)) f64 emu_mul_f64(f64 a, f64 b, EmuRounding rounding);
__attribute__((const)) f64 emu_fma_f64(f64 a, f64 b, f64 c, EmuRounding rounding);
__attribute__((const)) f64 emu_div_f64(f64 a, f64 b, EmuRounding rounding);
__attribute__((const)) f64 emu_sqrt_f64(f64 a, EmuRounding rounding);
