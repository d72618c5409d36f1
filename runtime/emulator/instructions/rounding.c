/* Directed rounding of f64: take the nearest result, find on which side of it the exact one lies, and step if need be.
 */
#include "instructions/rounding.h"

#include <float.h>
#include <math.h>

/* Holds any product of two f64 exactly. */
#if LDBL_MANT_DIG == 113
typedef long double f128;
#else
typedef __float128 f128;
#endif

/* Zero for a NaN, which is what remains when an exact result is infinite. */
#define SIGN_OF(x) (((x) > 0) - ((x) < 0))

/* `side` is the sign of the exact result less the nearest. */
static f64 direct(f64 nearest, int side, EmuRounding rounding)
{
    int outward = signbit(nearest) ? -1 : 1;
    int wanted = rounding == EMU_RZ ? -outward : rounding == EMU_RP ? 1 : -1;
    if (side != wanted)
        return nearest;
    return AS_F64(AS_U64(nearest) + (s64)side * outward);
}

f64 emu_add_f64(f64 a, f64 b, EmuRounding rounding)
{
    f64 nearest = a + b;
    if (nearest == 0 && rounding == EMU_RM)
        return -(-a - b);
    f64 error = fabs(a) > fabs(b) ? b - (nearest - a) : a - (nearest - b);
    return direct(nearest, SIGN_OF(error), rounding);
}

f64 emu_mul_f64(f64 a, f64 b, EmuRounding rounding)
{
    f64 nearest = a * b;
    f128 error = (f128)a * b - nearest;
    return direct(nearest, SIGN_OF(error), rounding);
}

f64 emu_fma_f64(f64 a, f64 b, f64 c, EmuRounding rounding)
{
    f64 nearest = fma(a, b, c);
    f128 product = (f128)a * b, sum = product + c;
    if (sum == 0 && rounding == EMU_RM)
        return -(-(f64)product - c);
    f128 part = sum - product;
    f128 error = (sum - nearest) + ((product - (sum - part)) + (c - part));
    return direct(nearest, SIGN_OF(error), rounding);
}

f64 emu_div_f64(f64 a, f64 b, EmuRounding rounding)
{
    f64 nearest = a / b;
    f128 remainder = a - (f128)nearest * b;
    return direct(nearest, SIGN_OF(remainder) * SIGN_OF(b), rounding);
}

f64 emu_sqrt_f64(f64 a, EmuRounding rounding)
{
    f64 nearest = sqrt(a);
    f128 remainder = a - (f128)nearest * nearest;
    return direct(nearest, SIGN_OF(remainder), rounding);
}
