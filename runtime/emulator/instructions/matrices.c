#include "instructions/matrices.h"

EMU_INLINE void exchange(const EmuMatrices *matrices, size_t registers, const EmuFragment *fragment, EmuWords words,
                         bool to_lanes)
{
    void *const *lanes = matrices->lanes;
    const u64 run = fragment->run * fragment->element_bits / 32;
    EmuTile tile = {};
    for (u32 index = 0, count = emu_tile_count(fragment); index < count;
         index++, tile = emu_next_tile(fragment, tile)) {
        for (u32 i = 0; i < run; i++, registers += sizeof(u32)) {
            u32 *start = &words[tile.element * fragment->element_bits / 32 + i][tile.line];
#pragma GCC unroll 32
            for (u64 lane = 0; lane < EMU_WARP_SIZE; lane++) {
                u32 *held = (u32 *)((char *)lanes[lane] + registers),
                    *word = start + lane % 4 * run * EMU_MAX_LINES + lane / 4;
                *(to_lanes ? held : word) = *(to_lanes ? word : held);
            }
        }
    }
}

void emu_gather(EmuMatrices *matrices, void *const operands[EMU_WARP_SIZE], u32 present)
{
    const EmuProduct *product = matrices->product = ((EmuFactors *)operands[__builtin_ctz(present)])->product;
    matrices->absent = (EmuFactors){};
    matrices->lanes = emu_whole_warp(operands, present, matrices->filled, &matrices->absent);
    exchange(matrices, offsetof(EmuFactors, a), &product->a, matrices->a, false);
    exchange(matrices, offsetof(EmuFactors, b), &product->b, matrices->b, false);
    exchange(matrices, offsetof(EmuFactors, c), &product->c, matrices->c, false);
}

void emu_scatter(EmuMatrices *matrices)
{
    exchange(matrices, offsetof(EmuFactors, c), &matrices->product->d, matrices->c, true);
}
