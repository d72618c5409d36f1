/* A kernel as the vector form sees it: basic blocks of steps, which read and write values.
 * runtime/emulator/vector/ says what gangs, chunks and masks are. */
#pragma once
#include "emulate/translate/thread_form.h"
#include "emulate/vector/bitset.h"

typedef struct BasicBlock BasicBlock;

/* How a value differs between a gang's lanes. Unless it is varying, only lane 0's is computed, and lane i has that plus
 * i * stride. A 32-bit index can wrap around within a gang before it is widened. So a value with a `jump` also has a
 * mask of *wrapped* lanes, to which the jump is added. With neither a stride nor a jump, a value is *uniform*. */
typedef struct {
    bool is_varying;
    gint64 stride, jump;
} LaneShape;

/* A register, or a temporary that stands in for one. */
typedef struct {
    guint index;
    const IrRegister *reg; /* NULL for one that no instruction names */
    IrType type;           /* as emit_storage_type() gives it */
    guint write_count, read_count;
    const IrInstruction *definition; /* the one instruction that writes it, if there is only one */
    bool is_constant;                /* then no step reads or writes it */
    guint64 constant;

    guint live_index; /* in sets of live values; BITSET_NONE if no block takes it from another */
    LaneShape shape;
    bool has_shape;
    bool is_never_affine; /* it must be uniform or have an array */

    guint first_phase, last_phase;
    bool is_saved;  /* a scalar or a mask that outlives a stop */
    bool is_stored; /* outlives a loop over the lanes */
    guint slot;     /* of its array */
} LaneValue;

typedef enum {
    STEP_INSTRUCTION,
    STEP_CALL, /* with the instructions that pass its arguments and fetch its results */
    STEP_COPY,
    /* Each block ends with one of the rest. */
    STEP_EXIT,
    STEP_JUMP,
    STEP_BRANCH,
    /* The *stops*, where the gang may give way to others. */
    STEP_BARRIER,
    STEP_MEETING,
    STEP_SITE,
    STEP_POLL,
    STEP_TURN, /* only to let the other gangs catch up */
    STEP_FAILURE,
} FlowStepKind;

/* How often a step's code runs. A block is a series of *phases*, which take these modes in turn. */
typedef enum { ONCE_PER_GANG, ONCE_PER_CHUNK, ONCE_PER_LANE, STEP_MODE_COUNT } StepMode;

typedef void StepRule(Emitter *emitter);

typedef struct {
    FlowStepKind kind;
    const IrInstruction *instruction;
    guint instruction_count;
    GPtrArray *reads, *writes; /* of LaneValue */
    const IrOperand *source;   /* what a copy copies, if that is no value; a branch's condition */
    LaneValue *exchanged;      /* a collective's operand, of which it reads any lane */
    LaneValue *members;        /* of a meeting */

    StepRule *scalar_rule; /* NULL for the instruction's own */
    guint effects;         /* of InstructionEffect */
    guint traits;          /* of ConvergenceTraits */
    guint loads, stores;   /* a bit for each IrSpace */
    bool is_ordered;       /* all lanes do it after the accesses before it, and before those after it */
    bool is_per_thread;    /* equal operands do not give equal results, or it must happen for each thread */

    LaneShape shape; /* of its results */
    bool is_masked;  /* it must keep what it writes as it is for the lanes that wait */
    StepMode mode;
    StepRule *rule; /* for that mode; NULL for the scalar one */
    guint phase;
} FlowStep;

struct BasicBlock {
    guint index;
    GPtrArray *steps; /* of FlowStep */
    FlowStep *end;
    BasicBlock *next, *taken;
    Bitset *live;    /* the values that it needs on entry */
    Bitset *waiting; /* the blocks where other lanes may be waiting while it runs. They all come later. */
    bool is_awaited; /* lanes may wait here */
    guint first_phase;
};

typedef struct {
    const DeviceProgram *program;
    Routine *routine;
    GPtrArray *values;      /* of LaneValue: the registers' in their order, then the rest */
    GPtrArray *live_values; /* by live_index */
    LaneValue *carry;
    GPtrArray *blocks; /* of BasicBlock, in the order in which a gang runs them */
    GPtrArray *steps;  /* owns them */
    guint local_bytes;
    bool needs_warps, counts_votes, polls;
    guint slot_counts[2]; /* of arrays with 32 and with 64 bits for each lane */
} VectorKernel;

VectorKernel *vector_kernel_new(const DeviceProgram *program, Routine *routine);
void vector_kernel_free(VectorKernel *kernel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VectorKernel, vector_kernel_free)

LaneValue *kernel_add_value(VectorKernel *kernel, IrType type);
BasicBlock *kernel_add_block(VectorKernel *kernel);
/* The caller puts it into a block. */
FlowStep *kernel_new_step(VectorKernel *kernel, FlowStepKind kind, const IrInstruction *instruction);
void block_end(VectorKernel *kernel, BasicBlock *block, FlowStepKind kind, const IrInstruction *instruction,
               BasicBlock *next);
/* Whether it does nothing but end the thread. Lanes that go there need not wait. */
bool block_only_exits(const BasicBlock *block);

void step_add_read(FlowStep *step, LaneValue *value);
void step_add_write(FlowStep *step, LaneValue *value);
bool step_is_stop(const FlowStep *step);

/* NULL unless the operand is a register. */
LaneValue *operand_value(const VectorKernel *kernel, const IrOperand *operand);
/* For an integer, or a register that always holds one. */
bool operand_constant(const VectorKernel *kernel, const IrOperand *operand, guint64 *bits);
/* The variable, if the operand is the name of a local one. */
const IrVariable *operand_local_variable(const IrOperand *operand);
/* In a thread's local memory. With NULL, where that ends. */
guint64 local_offset(const IrFunction *function, const IrVariable *wanted);

bool shape_is_uniform(LaneShape shape);
bool value_is_wide(const LaneValue *value);
/* Whether it has an element for each lane, unlike a scalar or a predicate's mask. */
bool value_has_lanes(const LaneValue *value);
bool value_is_mask(const LaneValue *value);
