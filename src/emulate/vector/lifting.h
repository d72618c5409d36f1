/* Any other instruction that only computes, for a chunk: a function that loops over the lanes with the instruction's
 * scalar code. The host's compiler vectorises most such loops, and sees each only once in a file. */
#pragma once
#include "emulate/vector/writer.h"

bool step_can_be_lifted(const FlowStep *step);
/* Appends the call to `code`, and the function to the writer's. */
void append_lifted_step(GangWriter *writer, FlowStep *step, GString *code);
