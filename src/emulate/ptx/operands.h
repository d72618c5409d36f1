/* Reads instructions and their operands. */
#pragma once
#include "emulate/ptx/scopes.h"

/* From its guard to its semicolon. It is not added to the function. */
IrInstruction *parse_instruction(PtxReader *reader);
/* The labels after .branchtargets, as an IR_LIST. */
IrOperand parse_branch_targets(PtxReader *reader);
/* Notes that a symbol's address is used as a value. */
void symbol_take_address(IrSymbol symbol);
