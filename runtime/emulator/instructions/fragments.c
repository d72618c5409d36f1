#include "instructions/fragments.h"

#include <string.h>

typedef enum { TO_REGISTERS, TO_MEMORY } Direction;

void *const *emu_whole_warp(void *const lanes[EMU_WARP_SIZE], u32 present, void *filled[EMU_WARP_SIZE], void *zeros)
{
    if (present == ~0U)
        return lanes;
    for (u32 lane = 0; lane < EMU_WARP_SIZE; lane++)
        filled[lane] = present >> lane & 1 ? lanes[lane] : zeros;
    return filled;
}

EMU_INLINE void move(Direction direction, void *registers, void *memory, u32 size)
{
    if (direction == TO_REGISTERS)
        memcpy(registers, memory, size);
    else
        memcpy(memory, registers, size);
}

/* Moves `size` bytes for each lane. In memory, the next lane of a line is `step` bytes on, and the next line `pitch`.
 */
EMU_INLINE void move_pieces(Direction direction, void *const lanes[], u32 offset, char *memory, u64 pitch, u64 step,
                            u32 size)
{
    for (u32 lane = 0; lane < EMU_WARP_SIZE; lane += 4, memory += pitch)
#pragma GCC unroll 4
        for (u32 i = 0; i < 4; i++)
            move(direction, (char *)((EmuTransfer *)lanes[lane + i])->words + offset, memory + i * step, size);
}

/* A constant size makes each move one instruction. */
EMU_INLINE void move_sized(Direction direction, void *const lanes[], u32 offset, char *memory, u64 pitch, u64 step,
                           u32 size)
{
    if (size == 1)
        move_pieces(direction, lanes, offset, memory, pitch, step, 1);
    else if (size == 2)
        move_pieces(direction, lanes, offset, memory, pitch, step, 2);
    else if (size == 4)
        move_pieces(direction, lanes, offset, memory, pitch, step, 4);
    else
        for (u32 done = 0; done < size; done += 8)
            move_pieces(direction, lanes, offset + done, memory + done, pitch, step, 8);
}

EMU_INLINE void move_fragment(Direction direction, void *const operands[], u32 present)
{
    EmuTransfer absent = {};
    void *filled[EMU_WARP_SIZE], *const *lanes = emu_whole_warp(operands, present, filled, &absent);
    const EmuTransfer transfer = *(EmuTransfer *)operands[__builtin_ctz(present)];
    const EmuFragment *fragment = transfer.fragment;
    const u64 size = fragment->element_bits / 8, stride = transfer.stride;
    const u32 run_size = fragment->run * fragment->element_bits / 8;

    EmuTile tile = {};
    for (u32 index = 0, count = emu_tile_count(fragment); index < count;
         index++, tile = emu_next_tile(fragment, tile)) {
        if (!transfer.is_transposed) {
            char *start = transfer.memory + tile.line * stride + tile.element * fragment->element_bits / 8;
            move_sized(direction, lanes, index * run_size, start, stride, run_size, run_size);
            continue;
        }
        for (u32 i = 0; i < fragment->run; i++) {
            char *start = transfer.memory + (tile.element + i) * stride + tile.line * size;
            move_sized(direction, lanes, index * run_size + i * size, start, size, fragment->run * stride, size);
        }
    }
}

void emu_wmma_load(void *const operands[EMU_WARP_SIZE], u32 lanes)
{
    move_fragment(TO_REGISTERS, operands, lanes);
}

void emu_wmma_store(void *const operands[EMU_WARP_SIZE], u32 lanes)
{
    move_fragment(TO_MEMORY, operands, lanes);
}

/* Each matrix has eight rows of eight 16-bit elements, and each row has its address from another lane. */
EMU_INLINE void move_rows(Direction direction, void *const operands[], u32 present)
{
    char no_row[16] = {};
    EmuTransfer absent = {.memory = no_row};
    void *filled[EMU_WARP_SIZE];
    EmuTransfer *const *lanes = (EmuTransfer *const *)emu_whole_warp(operands, present, filled, &absent);
    const EmuTransfer transfer = *(EmuTransfer *)operands[__builtin_ctz(present)];

    for (u32 matrix = 0; matrix < transfer.count; matrix++) {
        for (u32 row = 0; row < 8; row++) {
            char *memory = lanes[8 * matrix + row]->memory;
            if (transfer.is_transposed)
                for (u64 i = 0; i < 8; i++)
                    move(direction, (u16 *)&lanes[4 * i + row / 2]->words[matrix] + row % 2, memory + 2 * i, 2);
            else
                for (u64 i = 0; i < 4; i++)
                    move(direction, &lanes[4 * row + i]->words[matrix], memory + 4 * i, 4);
        }
    }
}

void emu_ldmatrix(void *const operands[EMU_WARP_SIZE], u32 lanes)
{
    move_rows(TO_REGISTERS, operands, lanes);
}

void emu_stmatrix(void *const operands[EMU_WARP_SIZE], u32 lanes)
{
    move_rows(TO_MEMORY, operands, lanes);
}

void emu_movmatrix(void *const operands[EMU_WARP_SIZE], u32 lanes)
{
    u16 matrix[8][8] = {};
    for (u32 lane = 0; lane < EMU_WARP_SIZE; lane++)
        if (lanes >> lane & 1)
            memcpy(&matrix[lane / 4][lane % 4 * 2], ((EmuTransfer *)operands[lane])->words, sizeof(u32));
    for (u32 lane = 0; lane < EMU_WARP_SIZE; lane++)
        if (lanes >> lane & 1)
            ((EmuTransfer *)operands[lane])->words[0] =
                matrix[lane % 4 * 2][lane / 4] | (u32)matrix[lane % 4 * 2 + 1][lane / 4] << 16;
}
