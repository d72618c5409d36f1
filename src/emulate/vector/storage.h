/* Decides where each value lives. A varying one that outlives its loop gets an array in the frame, which values with
 * disjoint lives share, so that a block's frames stay in the processor's cache. */
#pragma once
#include "emulate/vector/kernel.h"

void assign_storage(VectorKernel *kernel);
