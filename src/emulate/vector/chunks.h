/* Operands as C expressions for a chunk of lanes: the counterparts of emit_read() and emit_write(). */
#pragma once
#include "emulate/vector/writer.h"

/* Which vector of a chunk an expression is for. With a half, a narrower integer or predicate is widened to 64 bits. */
enum { WHOLE_CHUNK = -1, LOWER_HALF, UPPER_HALF };

/* "vu32", "vf64" and so on. */
const char *chunk_type(IrType type, int half);
const char *chunk_read(Emitter *emitter, const IrOperand *operand, IrType type, int half);
/* With `upper`, the expressions are two halves, which are cut if the type is narrower. */
void chunk_write(Emitter *emitter, const IrOperand *operand, IrType type, const char *lower, const char *upper);

/* A value's bits, as a vu32 or one of two vu64, whatever its shape. */
const char *chunk_of_value(Emitter *emitter, const LaneValue *value, int half);
/* The variable that holds those of a varying value. Interned. */
const char *chunk_name(const LaneValue *value, int half);
