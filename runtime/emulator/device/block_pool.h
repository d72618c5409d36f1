/* The records, stacks and shared memory of resident blocks. They are kept from one launch to the next. */
#pragma once
#include "device/block.h"

/* A record that is ready for blocks of this grid. */
Block *emu_block_acquire(const EmuGrid *grid, uint32_t processor);
void emu_block_release(Block *block);
