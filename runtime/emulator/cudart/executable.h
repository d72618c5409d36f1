/* An executable graph is a clone of its graph. A launch queues the nodes in the stream one after another, which is one
 * of the orders that a GPU may choose. */
#pragma once
#include "cudart/graph.h"

/* The executable's own copy of a node of the graph that it was made from. */
cudaError_t executable_find_node(cudaGraphExec_t executable, const Node *original, Node **node);
/* Gives the nodes of `graph` the operations of their counterparts in `source`, or fails and changes nothing. */
cudaError_t graph_update(Graph *graph, const Graph *source, cudaGraphExecUpdateResultInfo *result);
