/* Products of f16, bf16, tf32 and fp8, summed as the tensor cores of compute capability 9.0 do.
 *
 * PTX leaves the sums open. The hardware takes some exact products at once, with the sum so far. It aligns them all to
 * the greatest exponent, drops what lies more than 25 bits below it, and adds them exactly. That is cut to an f32, or
 * rounded to an f16. */
#include "instructions/matrices.h"
#include "instructions/real.h"

#include <math.h>
#include <string.h>

enum { MAX_DEPTH = 16, KEPT_BITS = 25, BIAS = 127, SPECIAL_EXPONENT = 255, NO_EXPONENT = -1000 };

/* Eight numbers. With its exponent apart, a product neither overflows nor underflows. */
typedef struct {
    EmuF32x8 values;
    EmuF32x8 significands; /* doubled, and below 2 for a subnormal number */
    EmuS32x8 exponents;    /* with the bias of f32 */
} Numbers;

typedef Numbers Matrix[MAX_DEPTH][EMU_MAX_LINES / 8];

EMU_INLINE void raise_to(EmuS32x8 *x, const EmuS32x8 *least)
{
    EmuS32x8 most;
#pragma GCC unroll 8
    for (u32 i = 0; i < 8; i++)
        most[i] = (*x)[i] > (*least)[i] ? (*x)[i] : (*least)[i];
    *x = most;
}

/* Fills in the parts from the values. */
EMU_INLINE void split(Numbers *numbers, EmuFormat format)
{
    EmuS32x8 exponents = (EmuS32x8)numbers->values >> 23 & 0xff;
    EmuS32x8 least = (EmuS32x8){} + (format == EMU_F16 ? BIAS - 14 : 1);
    raise_to(&exponents, &least);
    numbers->significands = numbers->values * (EmuF32x8)((SPECIAL_EXPONENT - exponents) << 23);
    numbers->exponents = exponents + ((numbers->values == 0) & NO_EXPONENT);
}

/* Reads element `k` of eight lines. */
EMU_INLINE void widen(EmuF32x8 *values, EmuWords words, u32 k, u32 first_line, EmuFormat format)
{
    bool is_pair = format == EMU_F16 || format == EMU_BF16;
    EmuU32x8 bits = *(EmuU32x8 *)&words[is_pair ? k / 2 : k][first_line];
    if (format == EMU_F16) {
        bits = bits >> k % 2 * 16;
        EmuU32x8 exponent = bits & 0x7c00;
        EmuU32x8 normal =
            (((bits & 0x7fff) << 13) + ((BIAS - 15) << 23)) | ((EmuU32x8)(exponent == 0x7c00) & 0x7f800000);
        EmuU32x8 subnormal = (EmuU32x8)(__builtin_convertvector((EmuS32x8)bits & 0x3ff, EmuF32x8) * 0x1p-24F);
        EmuU32x8 is_subnormal = (EmuU32x8)(exponent == 0);
        bits = (subnormal & is_subnormal) | (normal & ~is_subnormal) | (bits & 0x8000) << 16;
    } else if (format == EMU_BF16) {
        bits = bits >> k % 2 * 16 << 16;
    } else if (format == EMU_TF32) {
        bits &= 0xffffe000;
    }
    *values = (EmuF32x8)bits;
}

EMU_INLINE bool any(const EmuS32x8 *conditions)
{
    const u64 *words = (const u64 *)conditions;
    return words[0] | words[1] | words[2] | words[3];
}

/* Returns whether there is an infinity or a NaN. */
EMU_INLINE bool unpack(Matrix matrix, EmuWords words, u32 lines, u32 depth, EmuFormat format)
{
    EmuS32x8 are_special = {};
    for (u32 k = 0; k < depth; k++) {
        for (u32 line = 0; line < lines; line += 8) {
            widen(&matrix[k][line / 8].values, words, k, line, format);
            split(&matrix[k][line / 8], format);
            are_special |= matrix[k][line / 8].exponents == SPECIAL_EXPONENT;
        }
    }
    return any(&are_special);
}

/* Adds the whole part of each number. The least exponent only keeps the host from slow subnormal arithmetic. */
EMU_INLINE void add_aligned(EmuS32x8 *total, const EmuF32x8 *significands, EmuS32x8 *exponents)
{
    EmuS32x8 least = (EmuS32x8){} + BIAS / 2;
    raise_to(exponents, &least);
    *total += __builtin_convertvector(*significands * (EmuF32x8)(*exponents << 23), EmuS32x8);
}

/* Some elements of eight rows of A, and of one of eight columns of B. */
typedef struct {
    const Numbers *a, *b;
    u32 column;
    bool has_special_values;
} Step;

enum { PITCH = EMU_MAX_LINES / 8 };

/* Where an infinity or a NaN takes part, the sum is what IEEE 754 says. */
static void mend_special_sums(EmuF32x8 *sums, const EmuF32x8 *before, Step step, u32 count)
{
    for (u32 i = 0; i < 8; i++) {
        f64 sum = (*before)[i];
        for (u64 k = 0; k < count; k++)
            sum += (f64)step.a[k * PITCH].values[i] * step.b[k * PITCH].values[step.column];
        if (!isfinite(sum))
            (*sums)[i] = emu_canonical((f32)sum);
    }
}

EMU_INLINE void round_to_halves(EmuF32x8 *values)
{
    EmuS32x8 bits = (EmuS32x8)*values, exponents = bits & 0x7f800000, least = (EmuS32x8){} + ((BIAS - 14) << 23);
    exponents &= exponents < (BIAS + 16) << 23;
    raise_to(&exponents, &least);
    EmuF32x8 shifters = (EmuF32x8)exponents * 0x1p13F;
    EmuF32x8 sizes = ((EmuF32x8)(bits & INT32_MAX) + shifters - shifters) * 0x1p112F * 0x1p-112F;
    *values = (EmuF32x8)((EmuS32x8)sizes | (bits & INT32_MIN));
}

EMU_INLINE void round_total(EmuF32x8 *sums, const EmuS32x8 totals[2], const EmuS32x8 *top, EmuFormat format)
{
    EmuF32x8 high = __builtin_convertvector((totals[0] >> 12) + (totals[1] >> 12), EmuF32x8) * 4096;
    EmuF32x8 low = __builtin_convertvector((totals[0] & 4095) + (totals[1] & 4095), EmuF32x8);
    EmuF32x8 nearest = high + low, error = low - (nearest - high);
    EmuS32x8 towards_zero = (EmuS32x8)nearest + (nearest * error < 0);
    /* For f16 it is rounded to odd. */
    EmuF32x8 cut = (EmuF32x8)(format == EMU_F16 ? towards_zero | ((error != 0) & 1) : towards_zero);

    /* Two factors reach the subnormal numbers, where the product may have been rounded up. */
    EmuS32x8 scale = *top - 2 * BIAS - KEPT_BITS, least = (EmuS32x8){} - 200;
    raise_to(&scale, &least);
    EmuS32x8 first = scale >> 1, second = scale - first;
    EmuF32x8 scaled = cut * (EmuF32x8)((BIAS + first) << 23) * (EmuF32x8)((BIAS + second) << 23);
    EmuF32x8 back = scaled * (EmuF32x8)((BIAS - second) << 23) * (EmuF32x8)((BIAS - first) << 23);
    EmuS32x8 size = (EmuS32x8)back & INT32_MAX;
    *sums = (EmuF32x8)((EmuS32x8)scaled + ((size > ((EmuS32x8)cut & INT32_MAX)) & (size < 0x7f800000)));
    if (format == EMU_F16)
        round_to_halves(sums);
    *sums += 0; /* What underflows loses its sign. */
}

EMU_INLINE void add_products(EmuF32x8 *sums, Step step, u32 count, EmuFormat format)
{
    Numbers c = {*sums};
    split(&c, format);
    EmuS32x8 top = c.exponents + BIAS;
#pragma GCC unroll 16
    for (u64 k = 0; k < count; k++) {
        EmuS32x8 of_products = step.a[k * PITCH].exponents + step.b[k * PITCH].exponents[step.column];
        raise_to(&top, &of_products);
    }

    /* One total could overflow. */
    EmuS32x8 totals[2] = {}, offsets = BIAS + KEPT_BITS - 2 - top, exponents = c.exponents + BIAS + 1 + offsets;
    add_aligned(&totals[0], &c.significands, &exponents);
#pragma GCC unroll 16
    for (u64 k = 0; k < count; k++) {
        const Numbers *a = &step.a[k * PITCH], *b = &step.b[k * PITCH];
        EmuF32x8 significands = a->significands * b->significands[step.column];
        exponents = a->exponents + b->exponents[step.column] + offsets;
        add_aligned(&totals[k % 2], &significands, &exponents);
    }

    round_total(sums, totals, &top, format);
    EmuS32x8 are_special = c.exponents == SPECIAL_EXPONENT;
    if (step.has_special_values || any(&are_special))
        mend_special_sums(sums, &c.values, step, count);
}

typedef EmuF32x8 Sums[MAX_DEPTH][EMU_MAX_LINES / 8];

EMU_ALSO_FOR("avx2") static void accumulate(Sums sums, EmuMatrices *matrices, u32 depth, EmuFormat format)
{
    const EmuProduct *product = matrices->product;
    const u32 rows = product->a.lines, columns = product->b.lines, count = product->real.step;
    const EmuFormat sum_format = product->c.element_bits == 16 && product->d.element_bits == 16 ? EMU_F16 : EMU_F32;
    Matrix a, b;
    bool has_special_values = unpack(a, matrices->a, rows, depth, format);
    has_special_values |= unpack(b, matrices->b, columns, depth, format);
    for (u32 first = 0; first < depth; first += count) {
        for (u32 n = 0; n < columns; n++) {
            for (u32 m = 0; m < rows / 8; m++) {
                Step step = {&a[first][m], &b[first][n / 8], n % 8, has_special_values};
                /* With a constant count, the loops are unrolled. */
                if (count == 16)
                    add_products(&sums[n][m], step, 16, sum_format);
                else if (count == 8)
                    add_products(&sums[n][m], step, 8, sum_format);
                else
                    add_products(&sums[n][m], step, 4, sum_format);
            }
        }
    }
}

EMU_ALSO_FOR("avx2") static void read_sums(Sums sums, EmuMatrices *matrices)
{
    const EmuFragment *c = &matrices->product->c;
    for (u32 n = 0; n < c->length; n++)
        for (u32 m = 0; m < c->lines; m += 8)
            widen(&sums[n][m / 8], matrices->c, n, m, c->element_bits == 16 ? EMU_F16 : EMU_F32);
}

EMU_ALSO_FOR("avx2") static void write_sums(EmuMatrices *matrices, Sums sums)
{
    const EmuFragment *d = &matrices->product->d;
    if (d->element_bits == 32) {
        memcpy(matrices->c, sums, d->length * sizeof sums[0]);
        return;
    }
    for (u32 n = 0; n < d->length; n++) {
        for (u32 m = 0; m < d->lines / 8U; m++) {
            round_to_halves(&sums[n][m]);
            EmuU32x8 bits = (EmuU32x8)(sums[n][m] * 0x1p-112F), *pairs = (EmuU32x8 *)matrices->c[n / 2] + m;
            bits = (bits >> 16 & 0x8000) | (bits >> 13 & 0x7fff);
            *pairs = n % 2 ? *pairs | bits << 16 : bits;
        }
    }
}

/* Makes f16 of the lower or the upper two bytes of each word. */
static void widen_bytes(EmuWords halves, EmuWords bytes, const EmuFragment *fragment, EmuFormat format, u32 half)
{
    for (u32 k = 0; k < fragment->length / 2U; k++) {
        for (u32 line = 0; line < fragment->lines; line++) {
            u8 byte = bytes[k / 2][line] >> (16 * half + k % 2 * 8);
            f32 value = format == EMU_E4M3 ? emu_widen_e4m3(byte) : emu_widen_e5m2(byte);
            ((u16 *)&halves[k / 2][line])[k % 2] = emu_narrow(value, EMU_F16, EMU_RN, false);
        }
    }
}

/* The hardware multiplies fp8 as f16, in two passes, and adds C afterwards. */
static void accumulate_bytes(Sums sums, EmuMatrices *matrices)
{
    const EmuProduct *product = matrices->product;
    EmuMatrices halves = {.product = product};
    Sums products = {};
    for (u32 half = 0; half < 2; half++) {
        widen_bytes(halves.a, matrices->a, &product->a, product->real.a_format, half);
        widen_bytes(halves.b, matrices->b, &product->b, product->real.b_format, half);
        accumulate(products, &halves, product->a.length / 2, EMU_F16);
    }
    for (u32 n = 0; n < product->d.length; n++)
        for (u32 m = 0; m < product->d.lines; m++)
            sums[n][m / 8][m % 8] = emu_canonical(sums[n][m / 8][m % 8] + products[n][m / 8][m % 8]);
}

void emu_mma_real(void *const operands[EMU_WARP_SIZE], u32 lanes)
{
    EmuMatrices matrices;
    emu_gather(&matrices, operands, lanes);
    const EmuProduct *product = matrices.product;
    Sums sums = {};
    read_sums(sums, &matrices);
    if (product->a.element_bits == 8)
        accumulate_bytes(sums, &matrices);
    else
        accumulate(sums, &matrices, product->a.length, product->real.a_format);
    write_sums(&matrices, sums);
    emu_scatter(&matrices);
}
