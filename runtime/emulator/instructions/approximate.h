/* The .approx instructions. They keep within the errors that PTX allows, but their last bits are not a GPU's.
 * The coefficients are those of Taylor series. */
#pragma once
#include "instructions/real.h"

#define EMU_INFINITY __builtin_inff()

/* 2 to a whole power from -126 to 127. */
EMU_INLINE f32 emu_power_of_two(s32 exponent)
{
    return AS_F32((u32)(exponent + 127) << 23);
}

EMU_INLINE f32 emu_ex2_approx(f32 x)
{
    const f32 shifter = 0x1.8p23F; /* Adding this leaves the nearest integer in the lowest bits. */
    x = x < -160 ? -160 : x;
    x = x > 160 ? 160 : x;
    f32 shifted = x + shifter, rest = x - (shifted - shifter);
    s32 whole = (s32)(AS_U32(shifted) - AS_U32(shifter));

    f32 sum = __builtin_fmaf(1.5252734e-5F, rest, 1.5403530e-4F);
    sum = __builtin_fmaf(sum, rest, 1.3333558e-3F);
    sum = __builtin_fmaf(sum, rest, 9.6181291e-3F);
    sum = __builtin_fmaf(sum, rest, 5.5504109e-2F);
    sum = __builtin_fmaf(sum, rest, 2.4022651e-1F);
    sum = __builtin_fmaf(sum, rest, 6.9314718e-1F);
    sum = __builtin_fmaf(sum, rest, 1);
    /* Two factors reach the subnormal numbers and infinity. */
    return sum * emu_power_of_two(whole >> 1) * emu_power_of_two(whole - (whole >> 1));
}

EMU_INLINE f32 emu_lg2_approx(f32 x)
{
    bool is_subnormal = x < 0x1p-126F;
    u32 bits = AS_U32(x * (is_subnormal ? 0x1p24F : 1));
    s32 exponent = (s32)(bits - AS_U32(0.70710678F)) >> 23;
    f32 near_one = AS_F32(bits - ((u32)exponent << 23));

    f32 ratio = (near_one - 1) / (near_one + 1), square = ratio * ratio;
    f32 sum = __builtin_fmaf(0.32059890F, square, 0.41219858F);
    sum = __builtin_fmaf(sum, square, 0.57707802F);
    sum = __builtin_fmaf(sum, square, 0.96179669F);
    sum = __builtin_fmaf(sum, square, 2.88539008F);
    f32 logarithm = __builtin_fmaf(sum, ratio, (f32)(exponent - (is_subnormal ? 24 : 0)));

    f32 special = x == 0 ? -EMU_INFINITY : x < 0 ? EMU_NAN : x;
    return x > 0 && x < EMU_INFINITY ? logarithm : special;
}

/* An angle in half turns, from -1 to 1. As on a GPU, a large one loses precision here. */
EMU_INLINE f32 emu_half_turns(f32 angle)
{
    f32 turns = emu_flush(angle * 0.15915494F);
    return 2 * (turns - __builtin_rintf(turns));
}

EMU_INLINE f32 emu_sin_approx(f32 angle)
{
    f32 turn = emu_half_turns(angle), size = __builtin_fabsf(turn);
    f32 folded = size > 0.5F ? 1 - size : size, square = folded * folded;
    f32 sum = __builtin_fmaf(-7.3704309e-3F, square, 8.2145887e-2F);
    sum = __builtin_fmaf(sum, square, -0.59926453F);
    sum = __builtin_fmaf(sum, square, 2.55016404F);
    sum = __builtin_fmaf(sum, square, -5.16771278F);
    sum = __builtin_fmaf(sum, square, 3.14159265F) * folded;
    return __builtin_copysignf(sum > 1 ? 1 : sum, turn == 0 ? angle : turn);
}

EMU_INLINE f32 emu_cos_approx(f32 angle)
{
    f32 size = __builtin_fabsf(emu_half_turns(angle));
    f32 folded = size > 0.5F ? 1 - size : size, square = folded * folded;
    f32 sum = __builtin_fmaf(1.9295743e-3F, square, -2.5806891e-2F);
    sum = __builtin_fmaf(sum, square, 0.23533063F);
    sum = __builtin_fmaf(sum, square, -1.33526277F);
    sum = __builtin_fmaf(sum, square, 4.05871213F);
    sum = __builtin_fmaf(sum, square, -4.93480220F);
    sum = __builtin_fmaf(sum, square, 1);
    return size > 0.5F ? -sum : sum;
}

EMU_INLINE f32 emu_tanh_approx(f32 x)
{
    f32 size = __builtin_fabsf(x), square = x * x;
    f32 sum = __builtin_fmaf(-17.0F / 315, square, 2.0F / 15);
    sum = __builtin_fmaf(sum, square, -1.0F / 3);
    f32 near_zero = __builtin_fmaf(sum, square, 1) * size;
    f32 farther = 1 - 2 / (emu_ex2_approx(size * 2.88539008F) + 1);
    return __builtin_copysignf(size < 0.2F ? near_zero : farther, x);
}

/* A GPU multiplies by the reciprocal, which for the largest divisors is zero. */
EMU_INLINE f32 emu_div_approx(f32 a, f32 b)
{
    return a / (__builtin_fabsf(b) > 0x1p126F ? b * EMU_INFINITY : b);
}

/* rcp.approx.ftz.f64 and rsqrt.approx.ftz.f64 read and write only the upper word. */
EMU_INLINE f64 emu_upper_word(f64 x)
{
    u64 bits = AS_U64(x);
    f64 upper = AS_F64(bits & (bits & 0x7ff0000000000000 ? 0xffffffff00000000 : 0x8000000000000000));
    return upper == upper ? upper : AS_F64(0x7fffffff00000000);
}
