/* The operands of a product, gathered from a warp's registers. */
#pragma once
#include "instructions/products.h"

/* The run time is compiled for any processor of its kind, and the products gain much from wider vectors. */
#ifdef __x86_64__
#define EMU_ALSO_FOR(feature) __attribute__((target_clones(feature, "default")))
#else
#define EMU_ALSO_FOR(feature)
#endif

/* Eight neighbouring lines. */
typedef u32 EmuU32x8 __attribute__((vector_size(32)));
typedef s32 EmuS32x8 __attribute__((vector_size(32)));
typedef f32 EmuF32x8 __attribute__((vector_size(32)));

enum { EMU_MAX_LINES = 32, EMU_MAX_WORDS = 32 };

/* Each line of a matrix is packed into words. The same word of all lines lies together: [word][line]. */
typedef u32 EmuWords[EMU_MAX_WORDS][EMU_MAX_LINES];

typedef struct {
    _Alignas(32) EmuWords a, b, c;
    const EmuProduct *product;
    void *const *lanes;
    void *filled[EMU_WARP_SIZE];
    EmuFactors absent;
} EmuMatrices;

void emu_gather(EmuMatrices *matrices, void *const operands[EMU_WARP_SIZE], u32 present);
/* Hands out `c`, which now holds D. */
void emu_scatter(EmuMatrices *matrices);
