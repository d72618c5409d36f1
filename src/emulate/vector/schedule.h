/* Decides how often each step runs, and sorts a block's steps into as few phases as their dependences allow. */
#pragma once
#include "emulate/vector/writer.h"

void schedule_steps(GangWriter *writer);

bool step_is_chunk_transfer(const FlowStep *step);
/* The varying address of a chunk's load or store, or NULL. It is used whole, outside the loop. */
LaneValue *step_addresses(const VectorKernel *kernel, const FlowStep *step);
