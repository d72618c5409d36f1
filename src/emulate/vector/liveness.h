/* Which values each block needs on entry. */
#pragma once
#include "emulate/vector/kernel.h"

void find_live_values(VectorKernel *kernel);
/* What the lanes that wait while the block runs will need. To be freed. */
Bitset *values_of_waiting_lanes(const VectorKernel *kernel, const BasicBlock *block);
