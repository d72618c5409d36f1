/* What each name means at the place that the parser has reached. */
#pragma once
#include "emulate/ptx/ir.h"
#include "emulate/ptx/tokens.h"

typedef struct {
    PtxTokens tokens;
    IrModule *module;
    IrFunction *function; /* whose body or parameters are being read */
    GPtrArray *scopes;    /* the module's is first */
    GHashTable *words;    /* the module's one copy of each */
} PtxReader;

void reader_init(PtxReader *reader, IrModule *module, const char *text, gsize size);
void reader_clear(PtxReader *reader);
/* A copy that lives with the module. */
const char *reader_keep(PtxReader *reader, const char *text);
/* Takes a word, or a directive without its dot. Gives "" after failing. */
const char *reader_take(PtxReader *reader, PtxTokenKind kind);

void scope_open(PtxReader *reader);
/* Resolves the labels that were used in it. */
void scope_close(PtxReader *reader);

void scope_bind(PtxReader *reader, const char *name, IrOperand meaning);
/* With a count, `name` is the prefix of that many. `elements` is 1 but for a vector register. */
void scope_declare_registers(PtxReader *reader, const char *name, guint64 count, IrType type, guint elements);
/* NULL if the name is not declared. Labels are not found here. */
const IrOperand *scope_find(PtxReader *reader, const char *name);

void scope_define_label(PtxReader *reader, const char *name);
/* Its position is known once the function has been read. */
IrLabel *scope_use_label(PtxReader *reader, const char *name);
