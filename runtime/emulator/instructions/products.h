/* The matrix products of tensor cores: D = A * B + C. */
#pragma once
#include "instructions/fragments.h"
#include "instructions/rounding.h"

typedef enum { EMU_WRAP, EMU_SATURATE, EMU_COUNT_AND, EMU_COUNT_XOR } EmuIntegerSum;

typedef struct {
    /* The lines of A, C and D are rows, and those of B are columns. */
    EmuFragment a, b, c, d;
    union {
        struct {
            EmuFormat a_format, b_format;
            u32 step; /* How many products the hardware adds at once. */
        } real;
        struct {
            bool a_is_signed, b_is_signed;
            EmuIntegerSum sum;
        } integer;
        EmuRounding rounding; /* of f64 */
    };
} EmuProduct;

/* The operands of the collectives below: a lane's registers. D takes the place of C. */
typedef struct {
    _Alignas(16) u32 a[16], b[8], c[8];
    const EmuProduct *product;
} EmuFactors;

EmuCollective emu_mma_real, emu_mma_f64, emu_mma_integer;
