#include "cudart/graph.h"

#include <stdlib.h>
#include <string.h>

enum { EDGE_DATA_SIZE = 8 };

static Table graphs, nodes;
static uintptr_t last_serial;

bool is_graph(const Graph *graph)
{
    return table_get(&graphs, graph);
}

bool is_node(const Node *node)
{
    return table_get(&nodes, node);
}

Graph *graph_new(void)
{
    Graph *graph = NEW(Graph);
    graph->serial = ++last_serial;
    table_set(&graphs, graph, graph);
    return graph;
}

static void add_edge(Node *from, Node *to)
{
    list_add(&from->dependents, to);
    list_add(&to->dependencies, from);
}

cudaError_t graph_check_dependencies(const Graph *graph, const cudaGraphNode_t *dependencies, size_t count)
{
    REQUIRE(is_graph(graph) && (dependencies || count == 0), cudaErrorInvalidValue);
    Table seen = {0};
    for (size_t i = 0; i < count; i++)
        if (is_node(dependencies[i]) && dependencies[i]->graph == graph)
            table_set(&seen, dependencies[i], dependencies[i]);
    bool are_distinct_members = seen.count == count;
    table_clear(&seen);
    REQUIRE(are_distinct_members, cudaErrorInvalidValue);
    return cudaSuccess;
}

Node *graph_add_node(Graph *graph, Operation *operation, const cudaGraphNode_t *dependencies, size_t count)
{
    Node *node = NEW(Node);
    *node = (Node){.graph = graph, .operation = operation_retain(operation), .serial = ++last_serial};
    for (size_t i = 0; i < count; i++)
        add_edge(dependencies[i], node);
    list_add(&graph->nodes, node);
    table_set(&nodes, node, node);
    return node;
}

void node_add_body(Node *node, Graph *body)
{
    body->parent = node;
    list_add(&node->bodies, body);
}

void node_set_operation(Node *node, Operation *operation)
{
    operation_retain(operation);
    operation_release(node->operation);
    node->operation = operation;
}

bool node_is_conditional(const Node *node)
{
    return node->bodies.count > 0 && node->operation->type != cudaGraphNodeTypeGraph;
}

static void share_operations(List *own, const List *shared)
{
    FOR_EACH (Operation, operation, *shared)
        operation_retain(operation);
    FOR_EACH (Operation, operation, *own)
        operation_release(operation);
    list_assign(own, shared);
}

void graph_share_resources(Graph *graph, const Graph *source)
{
    share_operations(&graph->conditions, &source->conditions);
    share_operations(&graph->user_objects, &source->user_objects);
}

static Node *direct_clone(const Graph *clone, const Node *original)
{
    return table_get(&clone->clones, (const void *)original->serial);
}

Graph *graph_clone(const Graph *original)
{
    Graph *clone = graph_new();
    FOR_EACH (Node, node, original->nodes) {
        Node *copy = graph_add_node(clone, node->operation, NULL, 0);
        table_set(&clone->clones, (const void *)node->serial, copy);
        FOR_EACH (Graph, body, node->bodies)
            node_add_body(copy, graph_clone(body));
    }
    FOR_EACH (Node, node, original->nodes)
        FOR_EACH (Node, dependency, node->dependencies)
            add_edge(direct_clone(clone, dependency), direct_clone(clone, node));
    graph_share_resources(clone, original);
    return clone;
}

Node *graph_find_clone(const Graph *clone, const Node *original)
{
    Node *found = direct_clone(clone, original);
    /* The program may have destroyed it since. */
    if (found)
        return is_node(found) && found->graph == clone ? found : NULL;
    FOR_EACH (Node, node, clone->nodes)
        FOR_EACH (Graph, body, node->bodies)
            if ((found = graph_find_clone(body, original)))
                return found;
    return NULL;
}

static void node_free(Node *node)
{
    FOR_EACH (Graph, body, node->bodies)
        graph_free(body);
    list_clear(&node->bodies);
    list_clear(&node->dependencies);
    list_clear(&node->dependents);
    operation_release(node->operation);
    table_set(&nodes, node, NULL);
    free(node);
}

void graph_free(Graph *graph)
{
    FOR_EACH (Node, node, graph->nodes)
        node_free(node);
    graph_share_resources(graph, &(Graph){0});
    list_clear(&graph->nodes);
    list_clear(&graph->conditions);
    list_clear(&graph->user_objects);
    table_clear(&graph->clones);
    table_set(&graphs, graph, NULL);
    free(graph);
}

static bool is_memory_node(const Node *node)
{
    return node->operation->type == cudaGraphNodeTypeMemAlloc || node->operation->type == cudaGraphNodeTypeMemFree;
}

bool graph_is_unique(const Graph *graph)
{
    FOR_EACH (Node, node, graph->nodes)
        if (is_memory_node(node) || node_is_conditional(node))
            return true;
    return false;
}

List graph_sort(const Graph *graph)
{
    List order = {0};
    FOR_EACH (Node, node, graph->nodes) {
        node->unsorted_dependencies = node->dependencies.count;
        if (node->unsorted_dependencies == 0)
            list_add(&order, node);
    }
    FOR_EACH (Node, node, order)
        FOR_EACH (Node, dependent, node->dependents)
            if (--dependent->unsorted_dependencies == 0)
                list_add(&order, dependent);
    return order;
}

void refuse_special_edges(const void *data, size_t count)
{
    for (size_t i = 0; data && i < count * EDGE_DATA_SIZE; i++)
        if (((const char *)data)[i])
            cubuild_refuse_call("graph edges with ports or a programmatic type");
}

const cudaGraphEdgeData *plain_edges(size_t count)
{
    static List arrays;
    static size_t capacity;
    if (count >= capacity) {
        capacity = 2 * count + 16;
        list_add(&arrays, allocate(capacity * EDGE_DATA_SIZE));
    }
    return arrays.items[arrays.count - 1];
}

cudaError_t cudaGraphCreate(cudaGraph_t *graph, unsigned flags)
{
    API_CALL;
    REQUIRE(graph && flags == 0, cudaErrorInvalidValue);
    *graph = graph_new();
    return cudaSuccess;
}

cudaError_t cudaGraphClone(cudaGraph_t *clone, cudaGraph_t original)
{
    API_CALL;
    REQUIRE(clone && is_graph(original), cudaErrorInvalidValue);
    REQUIRE(!graph_is_unique(original), cudaErrorNotSupported);
    *clone = graph_clone(original);
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    API_CALL;
    REQUIRE(is_graph(graph) && !graph->parent, cudaErrorInvalidValue);
    graph_free(graph);
    return cudaSuccess;
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node)
{
    API_CALL;
    REQUIRE(is_node(node), cudaErrorInvalidValue);
    REQUIRE(!is_memory_node(node), cudaErrorNotSupported);
    FOR_EACH (Node, dependency, node->dependencies)
        list_remove(&dependency->dependents, node);
    FOR_EACH (Node, dependent, node->dependents)
        list_remove(&dependent->dependencies, node);
    list_remove(&node->graph->nodes, node);
    node_free(node);
    return cudaSuccess;
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t *node, cudaGraphNode_t original, cudaGraph_t clone)
{
    API_CALL;
    REQUIRE(node && is_node(original) && is_graph(clone), cudaErrorInvalidValue);
    Node *found = graph_find_clone(clone, original);
    REQUIRE(found, cudaErrorInvalidValue);
    *node = found;
    return cudaSuccess;
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, enum cudaGraphNodeType *type)
{
    API_CALL;
    REQUIRE(type && is_node(node), cudaErrorInvalidValue);
    *type = node->operation->type;
    return cudaSuccess;
}

/* With no array, gives the count. Otherwise fills the array, and lowers the count to the entries that are nodes. */
static cudaError_t give_nodes(const List *list, cudaGraphNode_t *array, void *edge_data, size_t *count)
{
    REQUIRE(count, cudaErrorInvalidValue);
    for (size_t i = 0; array && i < *count; i++)
        array[i] = i < list->count ? list->items[i] : NULL;
    if (edge_data)
        memset(edge_data, 0, *count * EDGE_DATA_SIZE);
    if (!array || *count > list->count)
        *count = list->count;
    return cudaSuccess;
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *array, size_t *count)
{
    API_CALL;
    REQUIRE(is_graph(graph), cudaErrorInvalidValue);
    return give_nodes(&graph->nodes, array, NULL, count);
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t *array, size_t *count)
{
    API_CALL;
    REQUIRE(is_graph(graph), cudaErrorInvalidValue);
    __attribute__((cleanup(list_clear))) List roots = {0};
    FOR_EACH (Node, node, graph->nodes)
        if (node->dependencies.count == 0)
            list_add(&roots, node);
    return give_nodes(&roots, array, NULL, count);
}

cudaError_t V2(cudaGraphGetEdges)(cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to,
                                  cudaGraphEdgeData *data, size_t *count)
{
    API_CALL;
    REQUIRE(is_graph(graph) && count && !from == !to, cudaErrorInvalidValue);
    __attribute__((cleanup(list_clear))) List starts = {0}, ends = {0};
    FOR_EACH (Node, node, graph->nodes)
        FOR_EACH (Node, dependency, node->dependencies) {
            list_add(&starts, dependency);
            list_add(&ends, node);
        }
    size_t room = *count;
    TRY(give_nodes(&starts, from, data, &room));
    return give_nodes(&ends, to, NULL, count);
}

cudaError_t V2(cudaGraphNodeGetDependencies)(cudaGraphNode_t node, cudaGraphNode_t *array, cudaGraphEdgeData *data,
                                             size_t *count)
{
    API_CALL;
    REQUIRE(is_node(node), cudaErrorInvalidValue);
    return give_nodes(&node->dependencies, array, data, count);
}

cudaError_t V2(cudaGraphNodeGetDependentNodes)(cudaGraphNode_t node, cudaGraphNode_t *array, cudaGraphEdgeData *data,
                                               size_t *count)
{
    API_CALL;
    REQUIRE(is_node(node), cudaErrorInvalidValue);
    return give_nodes(&node->dependents, array, data, count);
}

static cudaError_t check_edges(const Graph *graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to, size_t count,
                               bool must_exist)
{
    REQUIRE(is_graph(graph) && (count == 0 || (from && to)), cudaErrorInvalidValue);
    for (size_t i = 0; i < count; i++) {
        TRY(graph_check_dependencies(graph, (cudaGraphNode_t[]){from[i], to[i]}, 2));
        REQUIRE(list_has(&to[i]->dependencies, from[i]) == must_exist, cudaErrorInvalidValue);
    }
    return cudaSuccess;
}

cudaError_t V2(cudaGraphAddDependencies)(cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to,
                                         const cudaGraphEdgeData *data, size_t count)
{
    API_CALL;
    refuse_special_edges(data, count);
    TRY(check_edges(graph, from, to, count, false));
    for (size_t i = 0; i < count; i++)
        add_edge(from[i], to[i]);
    return cudaSuccess;
}

cudaError_t V2(cudaGraphRemoveDependencies)(cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to,
                                            const cudaGraphEdgeData *data, size_t count)
{
    API_CALL;
    refuse_special_edges(data, count);
    TRY(check_edges(graph, from, to, count, true));
    for (size_t i = 0; i < count; i++) {
        list_remove(&from[i]->dependents, to[i]);
        list_remove(&to[i]->dependencies, from[i]);
    }
    return cudaSuccess;
}
