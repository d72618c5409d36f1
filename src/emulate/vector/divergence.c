#include "emulate/vector/divergence.h"

#include "emulate/vector/affine.h"
#include "emulate/vector/liveness.h"

static const LaneShape varying = {.is_varying = true};

static LaneShape result_shape(const VectorKernel *kernel, const FlowStep *step)
{
    bool is_uniform = !step->is_per_thread;
    FOR_EACH (LaneValue, value, step->reads)
        is_uniform &= value == step->exchanged || shape_is_uniform(value->shape);
    LaneShape shape = {0};
    return is_uniform || affine_shape(kernel, step, &shape) ? shape : varying;
}

/* A value that has a jump can also hold one without: no lanes are wrapped then. */
static LaneShape common_shape(LaneShape a, LaneShape b)
{
    if (a.is_varying || b.is_varying || a.stride != b.stride || (a.jump && b.jump && a.jump != b.jump))
        return varying;
    return a.jump ? a : b;
}

static bool widen_shape(LaneValue *value, LaneShape shape)
{
    if (value->is_never_affine && !shape_is_uniform(shape))
        shape = varying;
    LaneShape old = value->shape;
    value->shape = value->has_shape ? common_shape(old, shape) : shape;
    value->has_shape = true;
    return value->shape.is_varying != old.is_varying || value->shape.stride != old.stride ||
           value->shape.jump != old.jump;
}

static bool update_shapes(const VectorKernel *kernel, const BasicBlock *block)
{
    g_autofree Bitset *needed = values_of_waiting_lanes(kernel, block);
    bool has_changed = false;
    FOR_EACH (FlowStep, step, block->steps) {
        step->shape = result_shape(kernel, step);
        FOR_EACH (LaneValue, value, step->writes) {
            bool is_needed = bitset_has(needed, value->live_index);
            step->is_masked |= is_needed;
            has_changed |= widen_shape(value, is_needed ? varying : step->shape);
        }
    }
    return has_changed;
}

bool block_parts_lanes(const BasicBlock *block, Parting *parting)
{
    const LaneValue *condition = block->end->kind == STEP_BRANCH ? ptr_array_at(block->end->reads, 0) : NULL;
    if (!condition || !condition->shape.is_varying)
        return false;
    bool takes_far =
        block_only_exits(block->taken) || (!block_only_exits(block->next) && block->taken->index > block->next->index);
    *parting = takes_far ? (Parting){block->next, block->taken} : (Parting){block->taken, block->next};
    return true;
}

/* No lanes are running, so the gang turns to the first block where some may wait. */
static bool turn_to_waiting(const VectorKernel *kernel, const Bitset *waiting)
{
    guint first = bitset_next(waiting, 0);
    if (first == BITSET_NONE)
        return false;
    BasicBlock *block = kernel->blocks->pdata[first];
    g_autofree Bitset *rest = bitset_copy(waiting);
    bitset_remove(rest, first);
    bool is_new = !block->is_awaited;
    block->is_awaited = true;
    return bitset_add_all(block->waiting, rest, NULL) | is_new;
}

static bool follow_edge(const VectorKernel *kernel, const Bitset *waiting, BasicBlock *target)
{
    if (!target || block_only_exits(target))
        return turn_to_waiting(kernel, waiting);
    if (target->index < bitset_next(waiting, 0))
        return bitset_add_all(target->waiting, waiting, NULL);
    g_autofree Bitset *with_target = bitset_copy(waiting);
    bitset_add(with_target, target->index);
    return turn_to_waiting(kernel, with_target);
}

static bool update_waiting(const VectorKernel *kernel, const BasicBlock *block)
{
    bool has_changed = false;
    /* No lanes may turn out to be waiting here. At a stop, the waiting ones may be split off. */
    if (block->is_awaited || step_is_stop(block->end))
        has_changed |= turn_to_waiting(kernel, block->waiting);
    if (step_is_stop(block->end))
        return bitset_add_all(block->next->waiting, block->waiting, NULL) | has_changed;

    Parting parting;
    if (!block_parts_lanes(block, &parting)) {
        if (block->taken)
            has_changed |= follow_edge(kernel, block->waiting, block->taken);
        return follow_edge(kernel, block->waiting, block->next) | has_changed;
    }
    g_autofree Bitset *waiting = bitset_copy(block->waiting);
    if (!block_only_exits(parting.far))
        bitset_add(waiting, parting.far->index);
    has_changed |= turn_to_waiting(kernel, waiting);
    return follow_edge(kernel, waiting, parting.near) | has_changed;
}

void find_divergence(VectorKernel *kernel)
{
    FOR_EACH (BasicBlock, block, kernel->blocks)
        block->waiting = bitset_new(kernel->blocks->len);
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        FOR_EACH (BasicBlock, block, kernel->blocks) {
            has_changed |= update_shapes(kernel, block);
            has_changed |= update_waiting(kernel, block);
        }
    }
}
