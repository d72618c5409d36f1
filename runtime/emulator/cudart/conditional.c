#include "cudart/conditional.h"

#include "cudart/allocation.h"
#include "device/fault.h"

#include <stdlib.h>

/* The values of cudaGraphConditionalNodeType, which not every release has. */
typedef enum { CONDITIONAL_IF, CONDITIONAL_WHILE, CONDITIONAL_SWITCH } ConditionalType;

/* Runs at the start of each launch, if it has a default. */
typedef struct {
    Operation operation;
    uint64_t address;
    uint32_t default_value;
    bool has_node;
} Condition;

/* A node's own has no steps: those are in the ones that are compiled from it. */
typedef struct {
    Operation operation;
    Condition *condition;
    ConditionalType type;
    size_t body_count;
    List steps[]; /* For each body, its operations in order. */
} Conditional;

static volatile uint32_t *value_of(const Condition *condition)
{
    return (uint32_t *)emu_bytes(condition->address);
}

static void run_steps(const List *steps)
{
    FOR_EACH (Operation, step, *steps)
        if (emu_sticky_fault() == EMU_NO_FAULT)
            step->run(step);
}

static void run_conditional(void *self)
{
    const Conditional *conditional = self;
    uint32_t value = *value_of(conditional->condition);
    if (conditional->type == CONDITIONAL_WHILE) {
        while (*value_of(conditional->condition) && emu_sticky_fault() == EMU_NO_FAULT)
            run_steps(&conditional->steps[0]);
        return;
    }
    size_t body = conditional->type == CONDITIONAL_IF ? value == 0 : value;
    if (body < conditional->body_count)
        run_steps(&conditional->steps[body]);
}

static void dispose_conditional(void *self)
{
    Conditional *conditional = self;
    for (size_t i = 0; i < conditional->body_count; i++) {
        FOR_EACH (Operation, step, conditional->steps[i])
            operation_release(step);
        list_clear(&conditional->steps[i]);
    }
    operation_release(conditional->condition);
}

static Conditional *conditional_new(enum cudaGraphNodeType node_type, Condition *condition, ConditionalType type,
                                    size_t body_count)
{
    Conditional *conditional =
        operation_new(sizeof *conditional + body_count * sizeof(List), node_type, run_conditional);
    conditional->operation.dispose = dispose_conditional;
    conditional->condition = operation_retain(condition);
    conditional->type = type;
    conditional->body_count = body_count;
    return conditional;
}

static void collect_steps(const Graph *graph, List *steps)
{
    List order = graph_sort(graph);
    FOR_EACH (Node, node, order) {
        if (node_is_conditional(node))
            list_add(steps, conditional_compile(node));
        else if (node->bodies.count > 0)
            collect_steps(node->bodies.items[0], steps);
        else if (node->operation->run && !node->disabled)
            list_add(steps, operation_retain(node->operation));
    }
    list_clear(&order);
}

Operation *conditional_compile(const Node *node)
{
    const Conditional *own = (const Conditional *)node->operation;
    Conditional *compiled = conditional_new(own->operation.type, own->condition, own->type, own->body_count);
    for (size_t i = 0; i < own->body_count; i++)
        collect_steps(node->bodies.items[i], &compiled->steps[i]);
    return &compiled->operation;
}

static bool suits_a_body(const Graph *graph)
{
    FOR_EACH (Node, node, graph->nodes) {
        enum cudaGraphNodeType type = node->operation->type;
        if (node->bodies.count == 0 && type != cudaGraphNodeTypeKernel && type != cudaGraphNodeTypeMemcpy &&
            type != cudaGraphNodeTypeMemset && type != cudaGraphNodeTypeEmpty)
            return false;
        FOR_EACH (Graph, body, node->bodies)
            if (!suits_a_body(body))
                return false;
    }
    return true;
}

cudaError_t conditionals_check(const Graph *graph)
{
    FOR_EACH (Condition, condition, graph->conditions)
        REQUIRE(condition->has_node, cudaErrorInvalidValue);
    FOR_EACH (Node, node, graph->nodes)
        FOR_EACH (Graph, body, node->bodies)
            REQUIRE(!node_is_conditional(node) || suits_a_body(body), cudaErrorNotSupported);
    return cudaSuccess;
}

#if CUDART_VERSION >= 12030

/* A handle belongs to the outermost graph, whichever it was created for. */
static Graph *outermost(Graph *graph)
{
    while (graph->parent)
        graph = graph->parent->graph;
    return graph;
}

static void assign_default(void *self)
{
    *value_of(self) = ((Condition *)self)->default_value;
}

static void dispose_condition(void *self)
{
    emu_release(((Condition *)self)->address);
}

cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle *handle, cudaGraph_t graph,
                                             unsigned default_value, unsigned flags)
{
    API_CALL;
    REQUIRE(handle && is_graph(graph) && flags <= cudaGraphCondAssignDefault, cudaErrorInvalidValue);
    void *value;
    TRY(allocation_new(&value, (EmuAllocation){.size = sizeof(uint32_t), .kind = EMU_INTERNAL_MEMORY, ALLOCATED_HERE}));
    Condition *condition = operation_new(sizeof *condition, cudaGraphNodeTypeEmpty, flags ? assign_default : NULL);
    condition->operation.dispose = dispose_condition;
    *handle = condition->address = (uint64_t)value;
    condition->default_value = default_value;
    *value_of(condition) = 0;
    list_add(&outermost(graph)->conditions, condition);
    return cudaSuccess;
}

static Condition *find_condition(Graph *graph, cudaGraphConditionalHandle handle)
{
    FOR_EACH (Condition, condition, outermost(graph)->conditions)
        if (condition->address == handle)
            return condition;
    return NULL;
}

cudaError_t conditional_add(Graph *graph, const cudaGraphNode_t *dependencies, size_t count,
                            struct cudaConditionalNodeParams *parameters, Node **added)
{
    ConditionalType type = (ConditionalType)parameters->type;
    unsigned most_bodies = type == CONDITIONAL_IF ? 2 : type == CONDITIONAL_WHILE ? 1 : UINT32_MAX;
    Condition *condition = find_condition(graph, parameters->handle);
    REQUIRE(condition && !condition->has_node && type <= CONDITIONAL_SWITCH && parameters->size >= 1 &&
                parameters->size <= most_bodies,
            cudaErrorInvalidValue);
    condition->has_node = true;
    OWNED Conditional *conditional = conditional_new(cudaGraphNodeTypeConditional, condition, type, parameters->size);
    *added = graph_add_node(graph, &conditional->operation, dependencies, count);
    for (unsigned i = 0; i < parameters->size; i++)
        node_add_body(*added, graph_new());
    parameters->phGraph_out = (cudaGraph_t *)(*added)->bodies.items;
    return cudaSuccess;
}

#endif
