/* PTX's constant expressions, which are C's on 64 bits. */
#pragma once
#include "emulate/ptx/ir.h"
#include "emulate/ptx/tokens.h"

/* An operand of the kind IR_INTEGER, IR_SINGLE or IR_DOUBLE. */
IrOperand parse_constant(PtxTokens *tokens);
/* An expression that must be an integer. */
guint64 parse_integer(PtxTokens *tokens);
/* One number, where an operator that follows it means something else. */
guint64 parse_count(PtxTokens *tokens);
/* The "+ 4" or "- 4" after a name; 0 if there is none. */
gint64 parse_offset(PtxTokens *tokens);

/* The bits that a constant has as a value of the type. False if it cannot be one. */
bool constant_bits(const IrOperand *constant, IrType type, guint64 *bits);
