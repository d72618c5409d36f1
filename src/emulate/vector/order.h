/* Puts the blocks in the order in which a gang runs them. A gang always runs the earliest block that has lanes, so
 * lanes that branch apart come together again at the first block that they share.
 *
 * Every edge goes forward, but for one at the end of each loop. A loop's blocks are adjacent, so all its lanes finish a
 * turn before any starts the next, and those that leave wait for the rest. */
#pragma once
#include "emulate/vector/kernel.h"

/* Drops the blocks that cannot be reached, and puts a stop at the end of each loop that polls, or that strides
 * through memory. */
void order_blocks(VectorKernel *kernel);
