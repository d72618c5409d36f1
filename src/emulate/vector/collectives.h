/* Barriers, shuffles, votes and their kin in the vector form. */
#pragma once
#include "emulate/vector/writer.h"

typedef struct {
    FlowStepKind stop;
    const IrOperand *members; /* the mask of lanes that meet */
    const IrOperand *value;   /* what each brings, or NULL */
    IrType value_type;
    StepRule *result; /* NULL if it has none */
    bool is_per_thread;
} Collective;

/* bar and barrier, of a block or a warp. */
bool collective_is_barrier(const IrInstruction *instruction);
/* False for any other instruction, and for a collective that only the thread form has. */
bool collective_parse(const VectorKernel *kernel, const IrInstruction *instruction, Collective *collective);
/* Lanes meet only if they come with the same number. */
guint collective_operation(const IrInstruction *instruction);

void emit_chunk_shuffle(Emitter *emitter);
void emit_gang_nanosleep(Emitter *emitter);
