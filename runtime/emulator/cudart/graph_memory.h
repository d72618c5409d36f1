/* Memory that graphs allocate. Its address is fixed when the node is made, and stays taken while a node names it or it
 * is *live*: allocated by a launch, and not yet freed. */
#pragma once
#include "cudart/graph.h"
#include "device/memory.h"

cudaError_t graph_allocation_new(EmuAllocation request, void **pointer, Operation **made);
/* `graph`, which may be NULL, is the one that will have the node. */
cudaError_t graph_release_new(void *pointer, const Graph *graph, Operation **made);

bool is_graph_memory(const void *pointer);
cudaError_t graph_memory_free(const void *pointer);

/* Does what the memory nodes in `order` stand for, or fails and does nothing. */
cudaError_t graph_memory_launch(const List *order, bool frees_first);
void graph_memory_upload(const List *order);
void graph_memory_reset(void);
