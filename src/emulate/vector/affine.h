/* Integers that grow by a constant from each lane to the next, as most indices and addresses do. An instruction that
 * keeps them so runs once for a gang, on lane 0's values. */
#pragma once
#include "emulate/vector/writer.h"

/* False if the step's result is not affine, given the shapes of what it reads. */
bool affine_shape(const VectorKernel *kernel, const FlowStep *step, LaneShape *shape);
/* For a step that runs once: an expression for the wrapped lanes of its result, from its operands. Interned. */
const char *affine_wrapped_lanes(const VectorKernel *kernel, const FlowStep *step);
/* A rule for the steps that take the lane's or the warp's number from threadIdx.x. It refuses all else. */
void emit_part_of_thread_index(Emitter *emitter);
