#include "emulate/vector/storage.h"

#include "emulate/vector/liveness.h"
#include "emulate/vector/schedule.h"

static void live_in_phase(LaneValue *value, guint phase)
{
    value->first_phase = MIN(value->first_phase, phase);
    value->last_phase = MAX(value->last_phase, phase);
}

static void note_use(LaneValue *value, const FlowStep *step)
{
    live_in_phase(value, step->phase);
    value->is_stored |= step->mode == ONCE_PER_GANG;
}

static void note_step(const VectorKernel *kernel, const FlowStep *step)
{
    FOR_EACH (LaneValue, value, step->reads)
        note_use(value, step);
    FOR_EACH (LaneValue, value, step->writes)
        note_use(value, step);
    LaneValue *addresses = step_addresses(kernel, step);
    if (addresses)
        addresses->is_stored = true;
}

static void note_block(const VectorKernel *kernel, const BasicBlock *block)
{
    FOR_EACH (FlowStep, step, block->steps)
        note_step(kernel, step);
    note_step(kernel, block->end);

    g_autofree Bitset *at_end = values_of_waiting_lanes(kernel, block);
    g_autofree Bitset *at_start = bitset_copy(at_end);
    bitset_add_all(at_start, block->live, NULL);
    if (block->next)
        bitset_add_all(at_end, block->next->live, NULL);
    if (block->taken)
        bitset_add_all(at_end, block->taken->live, NULL);
    FOR_EACH_MEMBER (index, at_start)
        live_in_phase(kernel->live_values->pdata[index], block->first_phase);
    FOR_EACH_MEMBER (index, at_end) {
        LaneValue *value = kernel->live_values->pdata[index];
        live_in_phase(value, block->end->phase);
        value->is_saved |= step_is_stop(block->end);
    }
}

static int compare_starts(const void *left, const void *right)
{
    return (int)(*(LaneValue *const *)left)->first_phase - (int)(*(LaneValue *const *)right)->first_phase;
}

/* Returns the count of slots. */
static guint assign_slots(const VectorKernel *kernel, bool is_wide)
{
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    FOR_EACH (LaneValue, value, kernel->values)
        if (value_has_lanes(value) && value->is_stored && value_is_wide(value) == is_wide)
            g_ptr_array_add(values, value);
    g_ptr_array_sort(values, compare_starts);

    g_autoptr(GPtrArray) holders = g_ptr_array_new();
    FOR_EACH (LaneValue, value, values) {
        while (value->slot < holders->len &&
               ((LaneValue *)holders->pdata[value->slot])->last_phase >= value->first_phase)
            value->slot++;
        g_ptr_array_set_size(holders, MAX(holders->len, value->slot + 1));
        holders->pdata[value->slot] = value;
    }
    return holders->len;
}

void assign_storage(VectorKernel *kernel)
{
    FOR_EACH (BasicBlock, block, kernel->blocks)
        note_block(kernel, block);
    FOR_EACH (LaneValue, value, kernel->values)
        value->is_stored |= value->first_phase < value->last_phase || value->live_index != BITSET_NONE;
    kernel->slot_counts[0] = assign_slots(kernel, false);
    kernel->slot_counts[1] = assign_slots(kernel, true);
}
