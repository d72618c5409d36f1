#include "emulate/translate/flow_order.h"

typedef struct FlowNode FlowNode;
struct FlowNode {
    GSList *unvisited_successors, *predecessors;
    bool is_reached;
    guint rank;       /* in reverse postorder */
    FlowNode *loop;   /* the head of the innermost loop around it, other than its own */
    FlowNode *walker; /* the last head whose loop was found to hold it */
    bool is_head;
    guint span, next_order; /* of a head: how many numbers its loop takes, and the next to give out */
};

static void add_edge(FlowNode *from, FlowNode *to)
{
    from->unvisited_successors = g_slist_prepend(from->unvisited_successors, to);
    to->predecessors = g_slist_prepend(to->predecessors, from);
}

static void add_edges(FlowNode *nodes, const IrInstruction *instruction)
{
    FlowNode *node = &nodes[instruction->position];
    bool is_branch = ir_is(instruction, "bra") || ir_is(instruction, "brx");
    bool is_end = ir_is(instruction, "ret") || ir_is(instruction, "exit") || ir_is(instruction, "trap");
    if (instruction->guard || !(is_branch || is_end))
        add_edge(node, node + 1);
    if (!is_branch || !instruction->operand_count)
        return;
    const IrOperand *last = &instruction->operands[instruction->operand_count - 1];
    const IrOperand *targets = last->kind == IR_LIST ? last->items : last;
    for (guint i = 0; i < (last->kind == IR_LIST ? last->count : 1); i++)
        if (targets[i].kind == IR_LABEL)
            add_edge(node, &nodes[targets[i].label->position]);
}

/* Branches are followed before the next instruction, so that the ranks keep the text's order where they can. */
static GPtrArray *postorder(FlowNode *entry)
{
    GPtrArray *finished = g_ptr_array_new();
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    entry->is_reached = true;
    g_ptr_array_add(path, entry);
    while (path->len) {
        FlowNode *node = path->pdata[path->len - 1];
        if (!node->unvisited_successors) {
            g_ptr_array_add(finished, g_ptr_array_steal_index(path, path->len - 1));
            continue;
        }
        FlowNode *next = node->unvisited_successors->data;
        node->unvisited_successors = g_slist_delete_link(node->unvisited_successors, node->unvisited_successors);
        if (!next->is_reached)
            g_ptr_array_add(path, next);
        next->is_reached = true;
    }
    for (guint i = 0; i < finished->len; i++)
        ((FlowNode *)finished->pdata[i])->rank = finished->len - i;
    return finished;
}

/* Adds to `body` whatever leads back to the head without passing it. Inner loops must be found first. */
static void find_loop(FlowNode *head, GPtrArray *body)
{
    g_ptr_array_add(body, head);
    head->walker = head;
    FOR_EACH (FlowNode, member, body) {
        for (GSList *at = member->predecessors; at; at = at->next) {
            FlowNode *before = at->data;
            if (before->rank < head->rank)
                continue;
            head->is_head = true;
            if (before->walker == head)
                continue;
            before->walker = head;
            if (!before->loop)
                before->loop = head;
            g_ptr_array_add(body, before);
        }
    }
}

static void number(const GPtrArray *last_to_first, const FlowNode *nodes, FlowPlace *places)
{
    FOR_EACH (FlowNode, node, last_to_first) {
        node->span += node->is_head ? 2 : 1;
        if (node->loop)
            node->loop->span += node->span;
    }
    guint next_order = 1;
    for (guint i = last_to_first->len; i-- > 0;) {
        FlowNode *node = last_to_first->pdata[i];
        FlowPlace *place = &places[node - nodes];
        guint *next = node->loop ? &node->loop->next_order : &next_order;
        place->order = *next;
        *next += node->span;
        node->next_order = place->order + 1;
        place->turn_order = node->is_head ? *next - 1 : 0;
        place->is_in_loop = node->is_head || node->loop;
    }
}

FlowPlace *flow_order(const IrFunction *function, const guint8 *marks)
{
    guint count = function->instructions->len;
    g_autofree FlowNode *nodes = g_new0(FlowNode, count);
    FlowPlace *places = g_new0(FlowPlace, count);
    FOR_EACH (IrInstruction, instruction, function->instructions)
        add_edges(nodes, instruction);

    g_autoptr(GPtrArray) last_to_first = postorder(nodes);
    g_autoptr(GPtrArray) body = g_ptr_array_new();
    FOR_EACH (FlowNode, node, last_to_first) {
        g_ptr_array_set_size(body, 0);
        find_loop(node, body);
        FOR_EACH (FlowNode, member, body)
            places[node - nodes].loop_marks |= marks[member - nodes];
    }
    number(last_to_first, nodes, places);

    for (guint i = 0; i < count; i++) {
        g_slist_free(nodes[i].unvisited_successors);
        g_slist_free(nodes[i].predecessors);
    }
    return places;
}
