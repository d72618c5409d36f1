/* Which values each block needs on entry. */
#pragma once
#include "emulate/vector/kernel.h"

void find_live_values(VectorKernel *kernel);
/* What the lanes that wait while the block runs will need. To be freed. */
Bitset *values_of_waiting_lanes(const VectorKernel *kernel, const BasicBlock *block);
/* Whether a turn of the loop that ends with this block writes anything that the next one needs. */
bool loop_has_state(const VectorKernel *kernel, const BasicBlock *latch);
