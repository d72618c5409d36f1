/* Conditional nodes, which CUDA 12.3 brought. A handle is the device address of the value that kernels set. */
#pragma once
#include "cudart/graph.h"

/* Whether each of the graph's handles has a node, and its conditional nodes' bodies hold only what they may. */
cudaError_t conditionals_check(const Graph *graph);

/* One operation that runs the node's bodies as they are now. The caller releases it. */
Operation *conditional_compile(const Node *node);

#if CUDART_VERSION >= 12030
cudaError_t conditional_add(Graph *graph, const cudaGraphNode_t *dependencies, size_t count,
                            struct cudaConditionalNodeParams *parameters, Node **added);
#endif
