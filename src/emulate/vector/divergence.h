/* Finds each value's shape, and where lanes may wait. Each depends on the other: a branch on a varying predicate leaves
 * lanes waiting, and a value that is written while waiting lanes need its old contents is varying. */
#pragma once
#include "emulate/vector/kernel.h"

void find_divergence(VectorKernel *kernel);

typedef struct {
    BasicBlock *near; /* where the running lanes go on */
    BasicBlock *far;  /* where the others wait, unless it only exits */
} Parting;

/* False unless the block ends with a branch that lanes may take differently. */
bool block_parts_lanes(const BasicBlock *block, Parting *parting);
