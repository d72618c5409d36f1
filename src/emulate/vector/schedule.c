#include "emulate/vector/schedule.h"

#include "emulate/vector/affine.h"
#include "emulate/vector/collectives.h"
#include "emulate/vector/lifting.h"
#include "emulate/vector/masks.h"
#include "emulate/vector/operators.h"
#include "emulate/vector/transfers.h"

enum { SPACE_COUNT = IR_PARAM + 1 };

/* The latest phases in which something was read and written. */
typedef struct {
    guint read, written;
} LatestUse;

typedef struct {
    GangWriter *writer;
    LatestUse *values; /* by index */
    LatestUse spaces[SPACE_COUNT];
    guint first_phase, last_phase; /* of the block */
    guint fence;                   /* no access may come before this phase */
} StepScheduler;

/* A step that runs once may write a value that is varying for other reasons. It gets a scalar of its own then. */
static void separate_scalar_results(VectorKernel *kernel, BasicBlock *block)
{
    for (guint i = 0; i < block->steps->len; i++) {
        FlowStep *step = block->steps->pdata[i];
        if (step->kind != STEP_INSTRUCTION || step->shape.is_varying)
            continue;
        for (guint j = 0; j < step->writes->len; j++) {
            LaneValue *result = step->writes->pdata[j];
            if (!result->shape.is_varying)
                continue;
            LaneValue *scalar = step->writes->pdata[j] = kernel_add_value(kernel, result->type);
            scalar->reg = result->reg;
            scalar->shape = step->shape;
            FlowStep *copy = kernel_new_step(kernel, STEP_COPY, step->instruction);
            copy->is_masked = step->is_masked;
            step_add_read(copy, scalar);
            step_add_write(copy, result);
            g_ptr_array_insert(block->steps, ++i, copy);
        }
    }
}

static bool applies(const StepScheduler *scheduler, FlowStep *step, StepMode mode, StepRule *rule)
{
    if (step->kind != STEP_INSTRUCTION || !writer_apply(scheduler->writer, step, step->instruction, mode, rule))
        return false;
    step->mode = mode;
    step->rule = rule;
    return true;
}

/* Logic follows a comparison into its loop. */
static bool reads_chunk_predicate(const StepScheduler *scheduler, const FlowStep *step)
{
    FOR_EACH (LaneValue, value, step->reads) {
        guint phase = scheduler->values[value->index].written;
        if (value_is_mask(value) && phase >= scheduler->first_phase && phase % STEP_MODE_COUNT == ONCE_PER_CHUNK)
            return true;
    }
    return false;
}

static void choose_mode(const StepScheduler *scheduler, FlowStep *step)
{
    if (step->kind == STEP_COPY) {
        step->mode = value_has_lanes(step->writes->pdata[0]) ? ONCE_PER_CHUNK : ONCE_PER_GANG;
        return;
    }
    if (!step->shape.is_varying) {
        step->mode = ONCE_PER_GANG;
        applies(scheduler, step, ONCE_PER_GANG, emit_part_of_thread_index);
        return;
    }
    if (!reads_chunk_predicate(scheduler, step) && applies(scheduler, step, ONCE_PER_GANG, emit_mask_operation))
        return;
    if (applies(scheduler, step, ONCE_PER_CHUNK, emit_chunk_operator) ||
        applies(scheduler, step, ONCE_PER_GANG, emit_array_transfer) ||
        applies(scheduler, step, ONCE_PER_CHUNK, emit_chunk_transfer) ||
        applies(scheduler, step, ONCE_PER_CHUNK, emit_chunk_shuffle))
        return;
    step->mode = step_can_be_lifted(step) ? ONCE_PER_CHUNK : ONCE_PER_LANE;
}

bool step_is_chunk_transfer(const FlowStep *step)
{
    return step->rule == emit_chunk_transfer;
}

LaneValue *step_addresses(const VectorKernel *kernel, const FlowStep *step)
{
    if (!step_is_chunk_transfer(step))
        return NULL;
    LaneValue *base = operand_value(kernel, step->instruction->operands[ir_is(step->instruction, "ld")].items);
    return base && base->shape.is_varying ? base : NULL;
}

static guint earliest_for_values(const StepScheduler *scheduler, const FlowStep *step)
{
    guint phase = scheduler->first_phase;
    const LaneValue *addresses = step_addresses(scheduler->writer->kernel, step);
    FOR_EACH (LaneValue, value, step->reads) {
        bool is_needed_first = value == addresses && ir_is(step->instruction, "ld");
        phase = MAX(phase, scheduler->values[value->index].written + is_needed_first);
    }
    FOR_EACH (LaneValue, value, step->writes) {
        const LatestUse *use = &scheduler->values[value->index];
        /* A loop collects a mask once. */
        phase = MAX(phase, MAX(use->read, use->written + value_is_mask(value)));
    }
    return phase;
}

/* A chunk's load starts before its loop, and its store ends after it. */
static guint earliest_for_memory(const StepScheduler *scheduler, const FlowStep *step)
{
    guint phase = step->loads || step->stores || step->is_ordered ? scheduler->fence : 0;
    for (guint space = 0; space < SPACE_COUNT; space++) {
        const LatestUse *use = &scheduler->spaces[space];
        if (step->is_ordered)
            phase = MAX(phase, MAX(use->read, use->written) + (step->mode != ONCE_PER_GANG));
        if (step->loads >> space & 1)
            phase = MAX(phase, use->written + (step->mode == ONCE_PER_CHUNK));
        if (step->stores >> space & 1)
            phase = MAX(phase, MAX(use->read, use->written));
    }
    return phase;
}

static void place_step(StepScheduler *scheduler, FlowStep *step)
{
    guint phase = MAX(earliest_for_values(scheduler, step), earliest_for_memory(scheduler, step));
    /* A clock is read, and a trap is taken, after all that comes before. */
    if (step->is_ordered && !step->loads && !step->stores)
        phase = MAX(phase, scheduler->last_phase);
    while (phase % STEP_MODE_COUNT != step->mode)
        phase++;
    step->phase = phase;
    scheduler->last_phase = MAX(scheduler->last_phase, phase);

    const LaneValue *addresses = step_addresses(scheduler->writer->kernel, step);
    FOR_EACH (LaneValue, value, step->reads) {
        LatestUse *use = &scheduler->values[value->index];
        use->read = MAX(use->read, phase + (value == addresses && step->stores));
    }
    FOR_EACH (LaneValue, value, step->writes)
        scheduler->values[value->index].written = phase;
    for (guint space = 0; space < SPACE_COUNT; space++) {
        LatestUse *use = &scheduler->spaces[space];
        use->read = step->loads >> space & 1 ? MAX(use->read, phase) : use->read;
        use->written = step->stores >> space & 1 ? MAX(use->written, phase) : use->written;
    }
    if (step->is_ordered)
        scheduler->fence = phase + (step->mode != ONCE_PER_GANG);
}

static int compare_phases(const void *left, const void *right)
{
    return (int)(*(FlowStep *const *)left)->phase - (int)(*(FlowStep *const *)right)->phase;
}

void schedule_steps(GangWriter *writer)
{
    VectorKernel *kernel = writer->kernel;
    FOR_EACH (BasicBlock, block, kernel->blocks)
        separate_scalar_results(kernel, block);
    g_autofree LatestUse *values = g_new0(LatestUse, kernel->values->len);
    StepScheduler scheduler = {writer, values};
    FOR_EACH (BasicBlock, block, kernel->blocks) {
        block->first_phase = scheduler.first_phase = ++scheduler.last_phase;
        FOR_EACH (FlowStep, step, block->steps) {
            choose_mode(&scheduler, step);
            place_step(&scheduler, step);
        }
        block->end->phase = ++scheduler.last_phase;
        /* The sort is stable. */
        g_ptr_array_sort(block->steps, compare_phases);
    }
}
