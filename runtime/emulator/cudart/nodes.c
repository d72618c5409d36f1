/* The calls that give a node its operation. Each kind of node can be added, changed, or changed in an executable. */
#include "cudart/allocation.h"
#include "cudart/conditional.h"
#include "cudart/copy.h"
#include "cudart/event.h"
#include "cudart/executable.h"
#include "cudart/fill.h"
#include "cudart/graph_memory.h"
#include "cudart/host_work.h"
#include "cudart/launch.h"

/* Where an operation goes: into a new node of `graph` if `added` is set, and else into `node`. */
typedef struct {
    cudaGraphNode_t *added;
    Graph *graph;
    const cudaGraphNode_t *dependencies;
    size_t count;
    Node *node;
    bool is_in_executable;
    cudaGraphExec_t executable;
} Target;

/* The first parameters of each kind of call, and the target that they name. */
#define NEW_NODE_PARAMETERS cudaGraphNode_t *added, cudaGraph_t graph, const cudaGraphNode_t *dependencies, size_t count
#define NEW_NODE (&(Target){.added = added, .graph = graph, .dependencies = dependencies, .count = count})
#define NODE (&(Target){.node = node})
#define EXECUTABLE_NODE (&(Target){.node = node, .is_in_executable = true, .executable = executable})

typedef enum cudaMemcpyKind Kind;

static cudaError_t check_node(const Node *node, enum cudaGraphNodeType type)
{
    REQUIRE(node && is_node(node) && node->operation->type == type, cudaErrorInvalidValue);
    return cudaSuccess;
}

static cudaError_t resolve(Target *target, enum cudaGraphNodeType type)
{
    if (target->added)
        return graph_check_dependencies(target->graph, target->dependencies, target->count);
    if (target->is_in_executable)
        TRY(executable_find_node(target->executable, target->node, &target->node));
    return check_node(target->node, type);
}

/* Takes over the reference. */
static cudaError_t place(Target *target, Operation *operation)
{
    if (target->added)
        *target->added = graph_add_node(target->graph, operation, target->dependencies, target->count);
    else
        node_set_operation(target->node, operation);
    operation_release(operation);
    return cudaSuccess;
}

static cudaError_t put_kernel(Target *target, const struct cudaKernelNodeParams *parameters)
{
    API_CALL;
    Operation *operation;
    TRY(resolve(target, cudaGraphNodeTypeKernel));
    TRY(launch_new(parameters, target->node && launch_is_cooperative(target->node->operation), &operation));
    return place(target, operation);
}

static cudaError_t put_copy(Target *target, const CopyParameters *parameters)
{
    API_CALL;
    Operation *operation;
    TRY(resolve(target, cudaGraphNodeTypeMemcpy));
    TRY(copy_new(parameters, &operation));
    return place(target, operation);
}

static cudaError_t put_bytes_copy(Target *target, void *to, const void *from, size_t size, Kind kind)
{
    CopyParameters copy = copy_of_bytes(to, from, size, kind);
    return put_copy(target, &copy);
}

static cudaError_t put_copy_to_symbol(Target *target, const void *symbol, const void *from, size_t size, size_t offset,
                                      Kind kind)
{
    CopyParameters copy;
    TRY(copy_to_symbol(symbol, from, size, offset, kind, &copy));
    return put_copy(target, &copy);
}

static cudaError_t put_copy_from_symbol(Target *target, void *to, const void *symbol, size_t size, size_t offset,
                                        Kind kind)
{
    CopyParameters copy;
    TRY(copy_from_symbol(to, symbol, size, offset, kind, &copy));
    return put_copy(target, &copy);
}

static cudaError_t put_fill(Target *target, const struct cudaMemsetParams *parameters)
{
    API_CALL;
    Operation *operation;
    TRY(resolve(target, cudaGraphNodeTypeMemset));
    TRY(fill_new(parameters, &operation));
    return place(target, operation);
}

static cudaError_t put_host_function(Target *target, const struct cudaHostNodeParams *parameters)
{
    API_CALL;
    Operation *operation;
    TRY(resolve(target, cudaGraphNodeTypeHost));
    REQUIRE(parameters, cudaErrorInvalidValue);
    TRY(host_function_new(parameters->fn, parameters->userData, &operation));
    return place(target, operation);
}

static cudaError_t put_event(Target *target, enum cudaGraphNodeType type, cudaEvent_t event)
{
    API_CALL;
    Operation *operation;
    TRY(resolve(target, type));
    TRY(event_operation_new(type, event, &operation));
    return place(target, operation);
}

static cudaError_t put_record(Target *target, cudaEvent_t event)
{
    return put_event(target, cudaGraphNodeTypeEventRecord, event);
}

static cudaError_t put_wait(Target *target, cudaEvent_t event)
{
    return put_event(target, cudaGraphNodeTypeWaitEvent, event);
}

static cudaError_t put_child(Target *target, const Graph *child)
{
    API_CALL;
    TRY(resolve(target, cudaGraphNodeTypeGraph));
    REQUIRE(is_graph(child), cudaErrorInvalidValue);
    REQUIRE(!graph_is_unique(child), cudaErrorNotSupported);
    if (target->is_in_executable) {
        cudaGraphExecUpdateResultInfo unused;
        REQUIRE(graph_update(target->node->bodies.items[0], child, &unused) == cudaSuccess, cudaErrorInvalidValue);
        return cudaSuccess;
    }
    Graph *body = graph_clone(child);
    TRY(place(target, operation_new(sizeof(Operation), cudaGraphNodeTypeGraph, NULL)));
    Node *node = target->added ? *target->added : target->node;
    if (node->bodies.count > 0)
        graph_free(node->bodies.items[--node->bodies.count]);
    node_add_body(node, body);
    return cudaSuccess;
}

/* Defines the three calls for one kind of node. SPREAD removes the brackets around a list. */
#define SPREAD(...) __VA_ARGS__
#define NODE_CALLS(add, set, set_in_executable, put, parameters, ...)                                                  \
    cudaError_t add(NEW_NODE_PARAMETERS, SPREAD parameters)                                                            \
    {                                                                                                                  \
        return put(NEW_NODE, __VA_ARGS__);                                                                             \
    }                                                                                                                  \
    cudaError_t set(cudaGraphNode_t node, SPREAD parameters)                                                           \
    {                                                                                                                  \
        return put(NODE, __VA_ARGS__);                                                                                 \
    }                                                                                                                  \
    cudaError_t set_in_executable(cudaGraphExec_t executable, cudaGraphNode_t node, SPREAD parameters)                 \
    {                                                                                                                  \
        return put(EXECUTABLE_NODE, __VA_ARGS__);                                                                      \
    }

NODE_CALLS(cudaGraphAddKernelNode, cudaGraphKernelNodeSetParams, cudaGraphExecKernelNodeSetParams, put_kernel,
           (const struct cudaKernelNodeParams *parameters), parameters)
NODE_CALLS(cudaGraphAddMemcpyNode, cudaGraphMemcpyNodeSetParams, cudaGraphExecMemcpyNodeSetParams, put_copy,
           (const CopyParameters *parameters), parameters)
NODE_CALLS(cudaGraphAddMemcpyNode1D, cudaGraphMemcpyNodeSetParams1D, cudaGraphExecMemcpyNodeSetParams1D, put_bytes_copy,
           (void *to, const void *from, size_t size, Kind kind), to, from, size, kind)
NODE_CALLS(cudaGraphAddMemcpyNodeToSymbol, cudaGraphMemcpyNodeSetParamsToSymbol,
           cudaGraphExecMemcpyNodeSetParamsToSymbol, put_copy_to_symbol,
           (const void *to, const void *from, size_t size, size_t offset, Kind kind), to, from, size, offset, kind)
NODE_CALLS(cudaGraphAddMemcpyNodeFromSymbol, cudaGraphMemcpyNodeSetParamsFromSymbol,
           cudaGraphExecMemcpyNodeSetParamsFromSymbol, put_copy_from_symbol,
           (void *to, const void *from, size_t size, size_t offset, Kind kind), to, from, size, offset, kind)
NODE_CALLS(cudaGraphAddMemsetNode, cudaGraphMemsetNodeSetParams, cudaGraphExecMemsetNodeSetParams, put_fill,
           (const struct cudaMemsetParams *parameters), parameters)
NODE_CALLS(cudaGraphAddHostNode, cudaGraphHostNodeSetParams, cudaGraphExecHostNodeSetParams, put_host_function,
           (const struct cudaHostNodeParams *parameters), parameters)
NODE_CALLS(cudaGraphAddEventRecordNode, cudaGraphEventRecordNodeSetEvent, cudaGraphExecEventRecordNodeSetEvent,
           put_record, (cudaEvent_t event), event)
NODE_CALLS(cudaGraphAddEventWaitNode, cudaGraphEventWaitNodeSetEvent, cudaGraphExecEventWaitNodeSetEvent, put_wait,
           (cudaEvent_t event), event)

cudaError_t cudaGraphAddChildGraphNode(NEW_NODE_PARAMETERS, cudaGraph_t child)
{
    return put_child(NEW_NODE, child);
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node, cudaGraph_t child)
{
    return put_child(EXECUTABLE_NODE, child);
}

cudaError_t cudaGraphAddEmptyNode(NEW_NODE_PARAMETERS)
{
    API_CALL;
    TRY(resolve(NEW_NODE, cudaGraphNodeTypeEmpty));
    return place(NEW_NODE, operation_new(sizeof(Operation), cudaGraphNodeTypeEmpty, NULL));
}

cudaError_t cudaGraphAddMemAllocNode(NEW_NODE_PARAMETERS, struct cudaMemAllocNodeParams *parameters)
{
    API_CALL;
    Operation *operation;
    TRY(resolve(NEW_NODE, cudaGraphNodeTypeMemAlloc));
    REQUIRE(parameters && parameters->bytesize > 0, cudaErrorInvalidValue);
    TRY(allocation_check_pool_properties(&parameters->poolProps));
    EmuAllocation request = {.size = parameters->bytesize, .kind = EMU_DEVICE_MEMORY, ALLOCATED_HERE};
    TRY(graph_allocation_new(request, &parameters->dptr, &operation));
    return place(NEW_NODE, operation);
}

cudaError_t cudaGraphAddMemFreeNode(NEW_NODE_PARAMETERS, void *pointer)
{
    API_CALL;
    Operation *operation;
    TRY(resolve(NEW_NODE, cudaGraphNodeTypeMemFree));
    TRY(graph_release_new(pointer, graph, &operation));
    return place(NEW_NODE, operation);
}

#if CUDART_VERSION >= 12020

/* The members of the union begin as the older structures do. */
static cudaError_t put_any(Target *target, struct cudaGraphNodeParams *p)
{
    REQUIRE(p, cudaErrorInvalidValue);
    switch (p->type) {
    case cudaGraphNodeTypeKernel:
        return put_kernel(target, (const struct cudaKernelNodeParams *)&p->kernel);
    case cudaGraphNodeTypeMemcpy:
        return put_copy(target, &p->memcpy.copyParams);
    case cudaGraphNodeTypeMemset:
        return put_fill(target, (const struct cudaMemsetParams *)&p->memset);
    case cudaGraphNodeTypeHost:
        return put_host_function(target, (const struct cudaHostNodeParams *)&p->host);
    case cudaGraphNodeTypeEventRecord:
        return put_record(target, p->eventRecord.event);
    case cudaGraphNodeTypeWaitEvent:
        return put_wait(target, p->eventWait.event);
    case cudaGraphNodeTypeGraph:
#if CUDART_VERSION >= 12090
        if (p->graph.ownership == cudaGraphChildGraphOwnershipMove)
            cubuild_refuse_call("moving a graph into a child node");
#endif
        return put_child(target, p->graph.graph);
    default:
        REQUIRE(target->added && (unsigned)p->type < cudaGraphNodeTypeCount, cudaErrorInvalidValue);
        cubuild_refuse_call("graph nodes of this type");
    }
}

cudaError_t V2(cudaGraphAddNode)(cudaGraphNode_t *added, cudaGraph_t graph, const cudaGraphNode_t *dependencies,
                                 const cudaGraphEdgeData *data, size_t count, struct cudaGraphNodeParams *parameters)
{
    API_CALL;
    refuse_special_edges(data, count);
    REQUIRE(added && parameters, cudaErrorInvalidValue);
    switch (parameters->type) {
    case cudaGraphNodeTypeEmpty:
        return cudaGraphAddEmptyNode(added, graph, dependencies, count);
    case cudaGraphNodeTypeMemAlloc:
        return cudaGraphAddMemAllocNode(added, graph, dependencies, count,
                                        (struct cudaMemAllocNodeParams *)&parameters->alloc);
    case cudaGraphNodeTypeMemFree:
        return cudaGraphAddMemFreeNode(added, graph, dependencies, count, parameters->free.dptr);
#if CUDART_VERSION >= 12030
    case cudaGraphNodeTypeConditional:
        TRY(graph_check_dependencies(graph, dependencies, count));
        return conditional_add(graph, dependencies, count, &parameters->conditional, added);
#endif
    default:
        return put_any(NEW_NODE, parameters);
    }
}

cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node, struct cudaGraphNodeParams *parameters)
{
    return put_any(NODE, parameters);
}

cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                       struct cudaGraphNodeParams *parameters)
{
    return put_any(EXECUTABLE_NODE, parameters);
}

#endif

/* Reading parameters back */

static cudaError_t check_question(const Node *node, enum cudaGraphNodeType type, const void *answer)
{
    REQUIRE(answer, cudaErrorInvalidValue);
    return check_node(node, type);
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, struct cudaKernelNodeParams *parameters)
{
    API_CALL;
    TRY(check_question(node, cudaGraphNodeTypeKernel, parameters));
    return launch_get_parameters(node->operation, parameters);
}

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, CopyParameters *parameters)
{
    API_CALL;
    TRY(check_question(node, cudaGraphNodeTypeMemcpy, parameters));
    *parameters = *copy_parameters(node->operation);
    return cudaSuccess;
}

cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, struct cudaMemsetParams *parameters)
{
    API_CALL;
    TRY(check_question(node, cudaGraphNodeTypeMemset, parameters));
    *parameters = *fill_parameters(node->operation);
    return cudaSuccess;
}

cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, struct cudaHostNodeParams *parameters)
{
    API_CALL;
    TRY(check_question(node, cudaGraphNodeTypeHost, parameters));
    *parameters = ((const HostFunction *)node->operation)->parameters;
    return cudaSuccess;
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t *child)
{
    API_CALL;
    TRY(check_question(node, cudaGraphNodeTypeGraph, child));
    *child = node->bodies.items[0];
    return cudaSuccess;
}

static cudaError_t get_event(const Node *node, enum cudaGraphNodeType type, cudaEvent_t *event)
{
    API_CALL;
    TRY(check_question(node, type, event));
    *event = ((const EventOperation *)node->operation)->event;
    return cudaSuccess;
}

cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t *event)
{
    return get_event(node, cudaGraphNodeTypeEventRecord, event);
}

cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t *event)
{
    return get_event(node, cudaGraphNodeTypeWaitEvent, event);
}

cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node, cudaLaunchAttributeID id,
                                            const cudaLaunchAttributeValue *value)
{
    API_CALL;
    TRY(check_question(node, cudaGraphNodeTypeKernel, value));
    TRY(launch_check_attribute(id, value));
    if (id != cudaLaunchAttributeCooperative)
        return cudaSuccess;
    struct cudaKernelNodeParams parameters;
    Operation *operation;
    TRY(launch_get_parameters(node->operation, &parameters));
    TRY(launch_new(&parameters, value->cooperative, &operation));
    return place(NODE, operation);
}
