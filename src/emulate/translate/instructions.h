/* Finds the rule for an instruction. Branches, calls, `ret` and `exit` have none: each form has its own way with them.
 */
#pragma once
#include "emulate/translate/emitter.h"

/* Leaves the statements in emitter->code, without the guard, and sets emitter->effects. False if it is unsupported. */
bool instruction_emit(Emitter *emitter, const IrInstruction *instruction);
