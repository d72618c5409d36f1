#include "emulate/vector/order.h"

#include "emulate/translate/convergence.h"

/* How many instructions may lie between the size of the launch and a stride. */
enum { STRIDE_DEPTH = 4 };

typedef struct {
    bool is_reached, is_placed;
    guint rank;             /* in reverse postorder */
    const BasicBlock *head; /* of the last loop that it was found in */
    GSList *predecessors;
} BlockMarks;

typedef struct {
    VectorKernel *kernel;
    BlockMarks *marks; /* by the old index */
    GPtrArray *placed;
} BlockOrdering;

static BlockMarks *marks_of(const BlockOrdering *ordering, const BasicBlock *block)
{
    return &ordering->marks[block->index];
}

/* The limit is for an empty loop. */
static BasicBlock *past_empty_blocks(BasicBlock *block)
{
    for (guint hops = 0; block && block->steps->len == 0 && block->end->kind == STEP_JUMP && hops < 16; hops++)
        block = block->next;
    return block;
}

static void add_in_postorder(BlockOrdering *ordering, BasicBlock *block, GPtrArray *postorder)
{
    marks_of(ordering, block)->is_reached = true;
    /* A stop keeps the block where it resumes to itself. */
    if (!step_is_stop(block->end))
        block->next = past_empty_blocks(block->next);
    block->taken = past_empty_blocks(block->taken);
    BasicBlock *successors[] = {block->taken, block->next};
    for (guint i = 0; i < G_N_ELEMENTS(successors); i++) {
        if (!successors[i])
            continue;
        BlockMarks *marks = marks_of(ordering, successors[i]);
        marks->predecessors = g_slist_prepend(marks->predecessors, block);
        if (!marks->is_reached)
            add_in_postorder(ordering, successors[i], postorder);
    }
    g_ptr_array_add(postorder, block);
}

static int compare_ranks(const void *left, const void *right, void *ordering)
{
    return (int)marks_of(ordering, *(BasicBlock *const *)left)->rank -
           (int)marks_of(ordering, *(BasicBlock *const *)right)->rank;
}

/* What leads to a block and is not placed before it is in a loop with it, as in Kosaraju's algorithm. The list has the
 * head too, unless there is no loop. */
static GPtrArray *loop_of(BlockOrdering *ordering, BasicBlock *head)
{
    GPtrArray *loop = g_ptr_array_new();
    const BasicBlock *block = head;
    for (guint i = 0; block; block = ptr_array_at(loop, i++)) {
        for (const GSList *link = marks_of(ordering, block)->predecessors; link; link = link->next) {
            BlockMarks *marks = marks_of(ordering, link->data);
            if (!marks->is_placed && marks->head != head) {
                marks->head = head;
                g_ptr_array_add(loop, link->data);
            }
        }
    }
    g_ptr_array_sort_with_data(loop, compare_ranks, ordering);
    return loop;
}

static bool loop_polls(const GPtrArray *loop)
{
    FOR_EACH (BasicBlock, block, loop)
        FOR_EACH (FlowStep, step, block->steps)
            if (step->traits & CONVERGENCE_POLLS)
                return true;
    return false;
}

static bool depends_on_launch_size(const VectorKernel *kernel, const IrOperand *operand, guint depth)
{
    if (operand->kind == IR_SPECIAL)
        return g_str_equal(operand->name, "%ntid.x") || g_str_equal(operand->name, "%nctaid.x");
    const LaneValue *value = operand_value(kernel, operand);
    const IrInstruction *definition = value && depth > 0 ? value->definition : NULL;
    /* A sum with the block's size is a position, not a stride. */
    if (!definition || ir_is(definition, "add") || ir_is(definition, "mad"))
        return false;
    for (guint i = 1; i < definition->operand_count; i++)
        if (depends_on_launch_size(kernel, &definition->operands[i], depth - 1))
            return true;
    return false;
}

/* In a grid-stride loop, one gang touches a few cache lines and then jumps far. If the gangs take turns, they go
 * through memory in runs that the processor can prefetch. */
static bool loop_strides(const VectorKernel *kernel, const GPtrArray *loop)
{
    bool advances = false, uses_memory = false;
    FOR_EACH (BasicBlock, block, loop) {
        if (block->end->kind == STEP_BARRIER)
            return false;
        FOR_EACH (FlowStep, step, block->steps) {
            const IrInstruction *instruction = step->instruction;
            uses_memory |= ir_has_modifier(instruction, "global");
            for (guint i = 1; i < instruction->operand_count && ir_is(instruction, "add"); i++)
                advances |= depends_on_launch_size(kernel, &instruction->operands[i], STRIDE_DEPTH);
        }
    }
    return advances && uses_memory;
}

static void close_loop(BlockOrdering *ordering, const GPtrArray *loop, BasicBlock *head)
{
    VectorKernel *kernel = ordering->kernel;
    BasicBlock *latch = kernel_add_block(kernel);
    FOR_EACH (BasicBlock, block, loop) {
        block->next = block->next == head ? latch : block->next;
        block->taken = block->taken == head ? latch : block->taken;
    }
    g_ptr_array_add(ordering->placed, latch);
    bool polls = loop_polls(loop);
    kernel->polls |= polls;
    if (polls || loop_strides(kernel, loop)) {
        block_end(kernel, latch, polls ? STEP_POLL : STEP_TURN, NULL, kernel_add_block(kernel));
        latch = latch->next;
        g_ptr_array_add(ordering->placed, latch);
    }
    block_end(kernel, latch, STEP_JUMP, NULL, head);
}

static void place(BlockOrdering *ordering, const GPtrArray *blocks)
{
    FOR_EACH (BasicBlock, block, blocks) {
        if (marks_of(ordering, block)->is_placed)
            continue;
        g_autoptr(GPtrArray) loop = loop_of(ordering, block);
        marks_of(ordering, block)->is_placed = true;
        g_ptr_array_add(ordering->placed, block);
        if (loop->len > 0) {
            place(ordering, loop);
            close_loop(ordering, loop, block);
        }
    }
}

static int compare_indices(const void *left, const void *right)
{
    guint a = (*(BasicBlock *const *)left)->index, b = (*(BasicBlock *const *)right)->index;
    return (a > b) - (a < b);
}

void order_blocks(VectorKernel *kernel)
{
    guint count = kernel->blocks->len;
    g_autofree BlockMarks *marks = g_new0(BlockMarks, count);
    g_autoptr(GPtrArray) placed = g_ptr_array_new();
    g_autoptr(GPtrArray) reached = g_ptr_array_new();
    BlockOrdering ordering = {kernel, marks, placed};
    add_in_postorder(&ordering, kernel->blocks->pdata[0], reached);
    for (guint i = 0; i < reached->len; i++)
        marks_of(&ordering, reached->pdata[i])->rank = reached->len - i;
    g_ptr_array_sort_with_data(reached, compare_ranks, &ordering);
    place(&ordering, reached);

    for (guint i = 0; i < count; i++)
        g_slist_free(marks[i].predecessors);
    FOR_EACH (BasicBlock, block, kernel->blocks)
        block->index = G_MAXUINT;
    for (guint i = 0; i < placed->len; i++)
        ((BasicBlock *)placed->pdata[i])->index = i;
    g_ptr_array_sort(kernel->blocks, compare_indices);
    g_ptr_array_set_size(kernel->blocks, placed->len);
}
