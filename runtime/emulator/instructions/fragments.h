/* Matrices that are spread over the registers of a warp, and their ways to and from memory. */
#pragma once
#include "abi.h"
#include "scalars.h"

/* A matrix has `lines` rows or columns of `length` elements, and is cut into tiles of eight lines. Four neighbouring
 * lanes share each line of a tile, and hold `run` elements of it each. A lane's registers hold its run of one tile
 * after another: first `stack` tiles across the lines, then on along them, and then the lines that remain. */
typedef struct {
    u16 lines, length;
    u8 element_bits, run, stack;
} EmuFragment;

/* Where a tile starts. */
typedef struct {
    u32 line, element;
} EmuTile;

EMU_INLINE u32 emu_tile_count(const EmuFragment *fragment)
{
    return fragment->lines * fragment->length / (EMU_WARP_SIZE * fragment->run);
}

EMU_INLINE EmuTile emu_next_tile(const EmuFragment *fragment, EmuTile tile)
{
    u32 stack_lines = 8 * fragment->stack;
    tile.line += 8;
    if (tile.line & (stack_lines - 1))
        return tile;
    tile.element += 4 * fragment->run;
    return tile.element < fragment->length ? (EmuTile){tile.line - stack_lines, tile.element} : (EmuTile){tile.line, 0};
}

typedef u32 EmuU32x4 __attribute__((vector_size(16)));
typedef u64 EmuU64x2 __attribute__((vector_size(16)));

/* The operands of the collectives below. */
typedef struct {
    _Alignas(16) u32 words[8];
    char *memory;                /* wmma: the matrix, in the first lane. Else a row of it, in each lane that has one. */
    const EmuFragment *fragment; /* wmma */
    u64 stride;                  /* wmma: in bytes */
    u32 count;                   /* of the 8x8 matrices of ldmatrix and stmatrix */
    bool is_transposed;          /* The elements of a line are not neighbours in memory. */
} EmuTransfer;

EmuCollective emu_wmma_load, emu_wmma_store, emu_ldmatrix, emu_stmatrix, emu_movmatrix;

/* A warp of fewer than 32 threads still works on whole matrices. Gives `lanes` where all are there, and else `filled`,
 * in which the others have `zeros`. */
void *const *emu_whole_warp(void *const lanes[EMU_WARP_SIZE], u32 present, void *filled[EMU_WARP_SIZE], void *zeros);
