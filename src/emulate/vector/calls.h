/* A call from the vector form goes to the function's thread form, for one lane after another. */
#pragma once
#include "emulate/vector/writer.h"

/* A rule for `call`. That of a failed assertion returns, so that every thread that fails is reported. */
void emit_lane_call(Emitter *emitter);
bool is_failed_assertion(const IrInstruction *instruction);
