#include "cudart/executable.h"

#include "cudart/conditional.h"
#include "cudart/event.h"
#include "cudart/graph_memory.h"

#include <stdlib.h>

typedef struct CUgraphExec_st {
    Graph *graph;
    List order; /* Its nodes, with those of child graphs in their parents' place. */
    unsigned long long flags;
    uintptr_t original; /* The serial number of the graph that it was made from. */
    Task *last_launch;
} Executable;

static Table executables;

static bool is_executable(const Executable *executable)
{
    return table_get(&executables, executable);
}

/* False if there is a cycle. */
static bool flatten(const Graph *graph, List *order)
{
    __attribute__((cleanup(list_clear))) List sorted = graph_sort(graph), inner = {0};
    FOR_EACH (Node, node, sorted) {
        list_add(order, node);
        FOR_EACH (Graph, body, node->bodies)
            if (!flatten(body, node_is_conditional(node) ? &inner : order))
                return false;
    }
    return sorted.count == graph->nodes.count;
}

static bool is_instantiated(const Graph *graph)
{
    __attribute__((cleanup(list_clear))) List all = table_values(&executables);
    FOR_EACH (Executable, executable, all)
        if (executable->original == graph->serial)
            return true;
    return false;
}

static void executable_free(Executable *executable)
{
    table_set(&executables, executable, NULL);
    graph_free(executable->graph);
    list_clear(&executable->order);
    task_release(executable->last_launch);
    free(executable);
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *made, cudaGraph_t graph, unsigned long long flags)
{
    API_CALL;
    unsigned known = cudaGraphInstantiateFlagAutoFreeOnLaunch | cudaGraphInstantiateFlagDeviceLaunch |
                     cudaGraphInstantiateFlagUseNodePriority;
    REQUIRE(made && is_graph(graph) && !(flags & ~(unsigned long long)known), cudaErrorInvalidValue);
    REQUIRE(!graph_is_unique(graph) || !is_instantiated(graph), cudaErrorNotSupported);
    TRY(conditionals_check(graph));
    Executable *executable = NEW(Executable);
    *executable = (Executable){.graph = graph_clone(graph), .flags = flags, .original = graph->serial};
    if (!flatten(executable->graph, &executable->order)) {
        executable_free(executable);
        return failure(cudaErrorInvalidValue);
    }
    table_set(&executables, executable, executable);
    *made = executable;
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *made, cudaGraph_t graph, unsigned long long flags)
{
    return cudaGraphInstantiate(made, graph, flags);
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t *made, cudaGraph_t graph,
                                           cudaGraphInstantiateParams *parameters)
{
    REQUIRE(parameters, cudaErrorInvalidValue);
    parameters->errNode_out = NULL;
    parameters->result_out = cudaGraphInstantiateError;
    TRY(cudaGraphInstantiate(made, graph, parameters->flags & ~(unsigned long long)cudaGraphInstantiateFlagUpload));
    if (parameters->flags & cudaGraphInstantiateFlagUpload)
        TRY(cudaGraphUpload(*made, parameters->uploadStream));
    parameters->result_out = cudaGraphInstantiateSuccess;
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable)
{
    API_CALL;
    REQUIRE(is_executable(executable), cudaErrorInvalidValue);
    executable_free(executable);
    return cudaSuccess;
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t executable, unsigned long long *flags)
{
    API_CALL;
    REQUIRE(is_executable(executable) && flags, cudaErrorInvalidValue);
    *flags = executable->flags;
    return cudaSuccess;
}

static cudaError_t find_launch_stream(const Executable *executable, cudaStream_t handle, Stream **stream)
{
    TRY(stream_find_for_work(handle, stream));
    REQUIRE(is_executable(executable), cudaErrorInvalidValue);
    if ((*stream)->capture)
        return capture_spoil((*stream)->capture, cudaErrorStreamCaptureUnsupported);
    return cudaSuccess;
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t handle)
{
    API_CALL;
    Stream *stream;
    TRY(find_launch_stream(executable, handle, &stream));
    graph_memory_upload(&executable->order);
    return cudaSuccess;
}

static void queue_node(const Node *node, Stream *stream)
{
    enum cudaGraphNodeType type = node->operation->type;
    if (type == cudaGraphNodeTypeEventRecord || type == cudaGraphNodeTypeWaitEvent) {
        event_operation_queue((const EventOperation *)node->operation, stream);
    } else if (node_is_conditional(node)) {
        OWNED Operation *compiled = conditional_compile(node);
        stream_append(stream, compiled, NULL);
    } else if (!node->disabled) {
        stream_append(stream, node->operation, NULL);
    }
}

/* Queues what the nodes use but do not refer to, so that it outlives them. */
static void hold_resources(const Graph *graph, Stream *stream)
{
    FOR_EACH (Operation, object, graph->user_objects)
        stream_append(stream, object, NULL);
    FOR_EACH (Node, node, graph->nodes) {
        if (node->operation->type == cudaGraphNodeTypeMemAlloc)
            stream_append(stream, node->operation, NULL);
        FOR_EACH (Graph, body, node->bodies)
            hold_resources(body, stream);
    }
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t handle)
{
    API_CALL;
    Stream *stream;
    TRY(find_launch_stream(executable, handle, &stream));
    TRY(graph_memory_launch(&executable->order, executable->flags & cudaGraphInstantiateFlagAutoFreeOnLaunch));
    stream_append(stream, NULL, executable->last_launch);
    FOR_EACH (Operation, condition, executable->graph->conditions)
        stream_append(stream, condition, NULL);
    FOR_EACH (Node, node, executable->order)
        queue_node(node, stream);
    hold_resources(executable->graph, stream);
    task_assign(&executable->last_launch, stream->last);
    return cudaSuccess;
}

cudaError_t executable_find_node(cudaGraphExec_t executable, const Node *original, Node **node)
{
    REQUIRE(is_executable(executable) && is_node(original), cudaErrorInvalidValue);
    *node = graph_find_clone(executable->graph, original);
    REQUIRE(*node, cudaErrorInvalidValue);
    return cudaSuccess;
}

static cudaError_t find_switchable_node(cudaGraphExec_t executable, const Node *original, Node **node)
{
    TRY(executable_find_node(executable, original, node));
    enum cudaGraphNodeType type = (*node)->operation->type;
    REQUIRE(type == cudaGraphNodeTypeKernel || type == cudaGraphNodeTypeMemcpy || type == cudaGraphNodeTypeMemset,
            cudaErrorInvalidValue);
    return cudaSuccess;
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t original, unsigned is_enabled)
{
    API_CALL;
    Node *node;
    TRY(find_switchable_node(executable, original, &node));
    node->disabled = !is_enabled;
    return cudaSuccess;
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t executable, cudaGraphNode_t original, unsigned *is_enabled)
{
    API_CALL;
    Node *node;
    TRY(find_switchable_node(executable, original, &node));
    REQUIRE(is_enabled, cudaErrorInvalidValue);
    *is_enabled = !node->disabled;
    return cudaSuccess;
}

/* An update pairs the nodes in the order of their creation. */
static cudaGraphExecUpdateResultInfo compare(const Graph *graph, const Graph *source)
{
    if (graph->nodes.count != source->nodes.count)
        return (cudaGraphExecUpdateResultInfo){.result = cudaGraphExecUpdateErrorTopologyChanged};
    __attribute__((cleanup(table_clear))) Table counterparts = {0};
    for (size_t i = 0; i < graph->nodes.count; i++)
        table_set(&counterparts, source->nodes.items[i], graph->nodes.items[i]);
    FOR_EACH (Node, wanted, source->nodes) {
        const Node *node = table_get(&counterparts, wanted);
        if (node->operation->type != wanted->operation->type)
            return (cudaGraphExecUpdateResultInfo){cudaGraphExecUpdateErrorNodeTypeChanged, wanted, NULL};
        if (node->dependencies.count != wanted->dependencies.count || node->bodies.count != wanted->bodies.count)
            return (cudaGraphExecUpdateResultInfo){cudaGraphExecUpdateErrorTopologyChanged, wanted, NULL};
        FOR_EACH (Node, dependency, wanted->dependencies)
            if (!list_has(&node->dependencies, table_get(&counterparts, dependency)))
                return (cudaGraphExecUpdateResultInfo){cudaGraphExecUpdateErrorTopologyChanged, wanted, dependency};
        for (size_t i = 0; i < node->bodies.count; i++) {
            cudaGraphExecUpdateResultInfo inner = compare(node->bodies.items[i], wanted->bodies.items[i]);
            if (inner.result != cudaGraphExecUpdateSuccess)
                return inner;
        }
    }
    return (cudaGraphExecUpdateResultInfo){.result = cudaGraphExecUpdateSuccess};
}

static void take_operations(Graph *graph, const Graph *source)
{
    for (size_t i = 0; i < graph->nodes.count; i++) {
        Node *node = graph->nodes.items[i], *wanted = source->nodes.items[i];
        node_set_operation(node, wanted->operation);
        for (size_t j = 0; j < node->bodies.count; j++)
            take_operations(node->bodies.items[j], wanted->bodies.items[j]);
    }
    graph_share_resources(graph, source);
}

cudaError_t graph_update(Graph *graph, const Graph *source, cudaGraphExecUpdateResultInfo *result)
{
    REQUIRE(is_graph(source) && result, cudaErrorInvalidValue);
    *result = compare(graph, source);
    REQUIRE(result->result == cudaGraphExecUpdateSuccess, cudaErrorGraphExecUpdateFailure);
    take_operations(graph, source);
    return cudaSuccess;
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphExecUpdateResultInfo *result)
{
    API_CALL;
    REQUIRE(is_executable(executable), cudaErrorInvalidValue);
    return graph_update(executable->graph, graph, result);
}
