/* From a kernel's instructions to blocks of steps. A guard becomes a branch around its instruction. A collective
 * becomes a stop, at which the lanes meet, and then a step that computes its result from what they brought. */
#pragma once
#include "emulate/vector/writer.h"

/* False if the kernel needs the thread form. The first block is the entry. */
bool decode_kernel(GangWriter *writer);
