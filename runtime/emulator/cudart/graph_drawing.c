/* A graph in Graphviz's language: its shape and its kernels' names, whatever details the flags ask for. */
#include "cudart/graph.h"
#include "cudart/launch.h"

#include <stdio.h>

static const char *label_of(const Node *node)
{
    static const char *const labels[] = {
        [cudaGraphNodeTypeKernel] = "KERNEL",        [cudaGraphNodeTypeMemcpy] = "MEMCPY",
        [cudaGraphNodeTypeMemset] = "MEMSET",        [cudaGraphNodeTypeHost] = "HOST",
        [cudaGraphNodeTypeGraph] = "GRAPH",          [cudaGraphNodeTypeEmpty] = "EMPTY",
        [cudaGraphNodeTypeWaitEvent] = "EVENT_WAIT", [cudaGraphNodeTypeEventRecord] = "EVENT_RECORD",
        [cudaGraphNodeTypeMemAlloc] = "MEM_ALLOC",   [cudaGraphNodeTypeMemFree] = "MEM_FREE",
    };
    const char *kernel = launch_kernel_name(node->operation);
    return kernel ? kernel : node_is_conditional(node) ? "CONDITIONAL" : labels[node->operation->type];
}

static void draw(const Graph *graph, FILE *out)
{
    fprintf(out, "subgraph cluster_%zu {\n", graph->serial);
    FOR_EACH (Node, node, graph->nodes) {
        fprintf(out, "node_%zu [label=\"%s\"];\n", node->serial, label_of(node));
        FOR_EACH (Node, dependency, node->dependencies)
            fprintf(out, "node_%zu -> node_%zu;\n", dependency->serial, node->serial);
        FOR_EACH (Graph, body, node->bodies)
            draw(body, out);
    }
    fputs("}\n", out);
}

cudaError_t cudaGraphDebugDotPrint(cudaGraph_t graph, const char *path, __attribute__((unused)) unsigned flags)
{
    API_CALL;
    REQUIRE(is_graph(graph) && path, cudaErrorInvalidValue);
    FILE *out = fopen(path, "we");
    REQUIRE(out, cudaErrorOperatingSystem);
    fputs("digraph dot {\n", out);
    draw(graph, out);
    fputs("}\n", out);
    REQUIRE(fclose(out) == 0, cudaErrorOperatingSystem);
    return cudaSuccess;
}
