#include "emulate/vector/liveness.h"

static void number_reads(VectorKernel *kernel, const FlowStep *step, const BasicBlock *block,
                         const BasicBlock **written_in)
{
    FOR_EACH (LaneValue, value, step->reads) {
        if (written_in[value->index] != block && value->live_index == BITSET_NONE) {
            value->live_index = kernel->live_values->len;
            g_ptr_array_add(kernel->live_values, value);
        }
    }
}

/* Most values never leave their block, so leaving them out keeps the sets small. */
static void number_live_values(VectorKernel *kernel)
{
    g_autofree const BasicBlock **written_in = g_new0(const BasicBlock *, kernel->values->len);
    FOR_EACH (BasicBlock, block, kernel->blocks) {
        FOR_EACH (FlowStep, step, block->steps) {
            number_reads(kernel, step, block, written_in);
            FOR_EACH (LaneValue, value, step->writes)
                written_in[value->index] = block;
        }
        number_reads(kernel, block->end, block, written_in);
    }
}

static void note_step(const FlowStep *step, Bitset *live, Bitset *written)
{
    FOR_EACH (LaneValue, value, step->reads)
        if (value->live_index != BITSET_NONE && !bitset_has(written, value->live_index))
            bitset_add(live, value->live_index);
    FOR_EACH (LaneValue, value, step->writes)
        if (value->live_index != BITSET_NONE)
            bitset_add(written, value->live_index);
}

void find_live_values(VectorKernel *kernel)
{
    number_live_values(kernel);
    g_autoptr(GPtrArray) writes = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (BasicBlock, block, kernel->blocks) {
        Bitset *written = bitset_new(kernel->live_values->len);
        block->live = bitset_new(kernel->live_values->len);
        FOR_EACH (FlowStep, step, block->steps)
            note_step(step, block->live, written);
        note_step(block->end, block->live, written);
        g_ptr_array_add(writes, written);
    }
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (guint i = kernel->blocks->len; i-- > 0;) {
            BasicBlock *block = kernel->blocks->pdata[i];
            if (block->next)
                has_changed |= bitset_add_all(block->live, block->next->live, writes->pdata[i]);
            if (block->taken)
                has_changed |= bitset_add_all(block->live, block->taken->live, writes->pdata[i]);
        }
    }
}

Bitset *values_of_waiting_lanes(const VectorKernel *kernel, const BasicBlock *block)
{
    Bitset *values = bitset_new(kernel->live_values->len);
    FOR_EACH_MEMBER (index, block->waiting)
        bitset_add_all(values, ((BasicBlock *)kernel->blocks->pdata[index])->live, NULL);
    return values;
}

bool loop_has_state(const VectorKernel *kernel, const BasicBlock *latch)
{
    const BasicBlock *head = latch->next;
    for (guint i = head->index; i < latch->index; i++)
        FOR_EACH (FlowStep, step, ((BasicBlock *)kernel->blocks->pdata[i])->steps)
            FOR_EACH (LaneValue, value, step->writes)
                if (bitset_has(head->live, value->live_index))
                    return true;
    return false;
}
