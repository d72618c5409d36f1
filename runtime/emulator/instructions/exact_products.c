/* Products of integers and of f64, whose results PTX defines. */
#include "instructions/integer.h"
#include "instructions/matrices.h"

#include <math.h>

typedef f64 Doubles[EMU_MAX_WORDS / 2][EMU_MAX_LINES / 2];

EMU_INLINE void join_words(Doubles doubles, EmuWords words, const EmuFragment *fragment)
{
    for (u64 k = 0; k < fragment->length; k++)
        for (u64 first = 0; first < fragment->lines; first += 8)
            for (u64 i = 0; i < 8; i++)
                doubles[k][first + i] = AS_F64((u64)words[2 * k + 1][first + i] << 32 | words[2 * k][first + i]);
}

EMU_ALSO_FOR("fma") static void multiply_doubles(EmuMatrices *matrices)
{
    const EmuProduct product = *matrices->product;
    Doubles a, b, c;
    join_words(a, matrices->a, &product.a);
    join_words(b, matrices->b, &product.b);
    join_words(c, matrices->c, &product.c);
    for (u64 n = 0; n < product.c.length; n++) {
        for (u64 m = 0; m < product.c.lines; m += 8) {
            f64 *sums = &c[n][m];
            /* NOLINTBEGIN(clang-analyzer-core.CallAndMessage): the fragments' sizes agree. */
            for (u64 k = 0; k < product.a.length; k++) {
                if (product.rounding == EMU_RN)
                    for (u64 i = 0; i < 8; i++)
                        sums[i] = fma(a[k][m + i], b[k][n], sums[i]);
                else
                    for (u64 i = 0; i < 8; i++)
                        sums[i] = emu_fma_f64(a[k][m + i], b[k][n], sums[i], product.rounding);
            }
            /* NOLINTEND(clang-analyzer-core.CallAndMessage) */
            for (u64 i = 0; i < 8; i++) {
                matrices->c[2 * n][m + i] = AS_U64(sums[i]);
                matrices->c[2 * n + 1][m + i] = AS_U64(sums[i]) >> 32;
            }
        }
    }
}

void emu_mma_f64(void *const operands[EMU_WARP_SIZE], u32 lanes)
{
    EmuMatrices matrices;
    emu_gather(&matrices, operands, lanes);
    multiply_doubles(&matrices);
    emu_scatter(&matrices);
}

static void count_bits(EmuMatrices *matrices)
{
    const EmuProduct *product = matrices->product;
    for (u32 n = 0; n < product->b.lines; n++) {
        for (u32 m = 0; m < product->a.lines; m++) {
            for (u32 word = 0; word < product->a.length / 32U; word++) {
                u32 a = matrices->a[word][m], b = matrices->b[word][n];
                matrices->c[n][m] += __builtin_popcount(product->integer.sum == EMU_COUNT_AND ? a & b : a ^ b);
            }
        }
    }
}

enum { MAX_DEPTH = 64 };

/* Floats hold these integers and the sums of their products exactly, and multiply faster. */
typedef EmuF32x8 Elements[MAX_DEPTH][EMU_MAX_LINES / 8];

EMU_INLINE void unpack(Elements elements, EmuWords words, const EmuFragment *fragment, bool is_signed)
{
    const u32 bits = fragment->element_bits;
    for (u32 k = 0; k < fragment->length; k++) {
        for (u32 lines = 0; lines < fragment->lines / 8U; lines++) {
            EmuU32x8 top = ((EmuU32x8 *)words[k * bits / 32])[lines] << (32 - bits - k * bits % 32);
            EmuS32x8 values = is_signed ? (EmuS32x8)top >> (32 - bits) : (EmuS32x8)(top >> (32 - bits));
            elements[k][lines] = __builtin_convertvector(values, EmuF32x8);
        }
    }
}

EMU_ALSO_FOR("avx2") static void multiply_integers(EmuMatrices *matrices)
{
    const EmuProduct product = *matrices->product;
    Elements a, b;
    unpack(a, matrices->a, &product.a, product.integer.a_is_signed);
    unpack(b, matrices->b, &product.b, product.integer.b_is_signed);
    for (u32 n = 0; n < product.b.lines; n++) {
        for (u32 rows = 0; rows < product.a.lines / 8U; rows++) {
            EmuF32x8 even = {}, odd = {};
            for (u32 k = 0; k < product.a.length; k += 2) {
                even += a[k][rows] * ((f32 *)b[k])[n];
                odd += a[k + 1][rows] * ((f32 *)b[k + 1])[n];
            }
            EmuS32x8 sums = __builtin_convertvector(even + odd, EmuS32x8);
            EmuU32x8 *c = (EmuU32x8 *)matrices->c[n] + rows;
            if (product.integer.sum == EMU_WRAP)
                *c += (EmuU32x8)sums;
            else
                for (u32 i = 0; i < 8; i++)
                    (*c)[i] = emu_clamp((s64)(s32)(*c)[i] + sums[i], INT32_MIN, INT32_MAX);
        }
    }
}

void emu_mma_integer(void *const operands[EMU_WARP_SIZE], u32 lanes)
{
    EmuMatrices matrices;
    emu_gather(&matrices, operands, lanes);
    if (matrices.product->a.element_bits == 1)
        count_bits(&matrices);
    else
        multiply_integers(&matrices);
    emu_scatter(&matrices);
}
