/* What names mean in the vector form.
 *
 * `G` is the gang, `F` its frame and `M` the mask of the running lanes, which end before lane `N`. In a loop, `K` is
 * the chunk's first lane, or `L` the lane. Value N is rN if it is a scalar or a mask, with its wrapped lanes in wN.
 * Within a loop its chunk is cN, with hN for the upper half, or its lane is xN. */
#pragma once
#include "emulate/vector/kernel.h"

/* The context of its emitter. */
typedef struct {
    ThreadContext thread;
    VectorKernel *kernel;
    EmitterForm form;
    Emitter emitter;
    FlowStep *step;
    StepMode mode;           /* ONCE_PER_LANE makes every value that is not uniform an xN */
    GPtrArray *mentions;     /* if not NULL, gets a value each time that it is named */
    GPtrArray *parameters;   /* if not NULL, a value is named by its place in this list */
    GString *before, *after; /* what goes around the phase's loop */
    GString *functions;      /* what goes before the kernel */
    GHashTable *function_names;
    const IrLocation *line; /* of the last #line */
} GangWriter;

void gang_writer_init(GangWriter *writer, VectorKernel *kernel);
void gang_writer_clear(GangWriter *writer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GangWriter, gang_writer_clear)

static inline GangWriter *writer_of(const Emitter *emitter)
{
    return emitter->context;
}

/* Leaves a rule's code in the emitter. With no rule, it is the instruction's own. False if it does not apply. */
bool writer_apply(GangWriter *writer, FlowStep *step, const IrInstruction *instruction, StepMode mode, StepRule *rule);

/* The value that the step means by a register, or with NULL by the carry flag. */
LaneValue *writer_value(const GangWriter *writer, const IrRegister *reg);

/* These are interned. */
const char *scalar_name(const LaneValue *value);
const char *wrapped_name(const LaneValue *value);
const char *array_name(const LaneValue *value);
/* For a predicate, uniform or not. */
const char *mask_name(const LaneValue *value);
/* What goes before "(x)" to make a value's C type of a lane's bits, and the reverse. */
const char *lane_from_bits(const LaneValue *value);
const char *lane_to_bits(const LaneValue *value);
/* A statement that sets a predicate's mask, for only the running lanes if `is_masked`. Interned. */
const char *mask_assignment(const LaneValue *value, const char *mask, bool is_masked);
