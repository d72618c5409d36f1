/* synccheck: the threads that pass a __syncthreads() together must have come to the same one. The device itself finds
 * deadlocks and masks that leave out their caller, with or without a check. */
#pragma once
#include "abi.h"

void emu_check_barrier(EmuBlock *block, uint32_t barrier, const uint32_t lanes[EMU_WARP_SIZE]);
