/* Small things that the rules in this folder share. */
#pragma once
#include "emulate/translate/emitter.h"

/* A word of PTX and the C that stands for it. A table of them ends with {NULL}. */
typedef struct {
    const char *word, *code;
} Spelling;

/* Takes the first of the table's words that is a modifier, and gives its code. NULL if there is none. */
const char *take_spelling(Emitter *emitter, const Spelling *table);
/* The same, but refuses if there is none. */
const char *need_spelling(Emitter *emitter, const Spelling *table);
/* The code for the instruction's opcode, which the table has. */
const char *opcode_spelling(const Emitter *emitter, const Spelling *table);

/* Takes the next type. Refuses unless it is one of IR_B8 to IR_S64, and then gives IR_B32. */
IrType take_integer_type(Emitter *emitter);
IrType integer_type(bool is_signed, guint bits);
guint width_of(IrType type);

/* The bits from `start` of a 32-bit word, as a number. */
const char *field_of(Emitter *emitter, const char *word, guint start, guint bits, bool is_signed);
/* An s64, limited to what fits in so many bits. */
const char *saturated(Emitter *emitter, const char *value, guint bits, bool is_signed);
/* A word of `count` values, each cut to `bits`. The first is lowest. */
const char *packed(Emitter *emitter, const char *const *values, guint count, guint bits);
