/* A graph's nodes and edges. What a node does is in its operation. */
#pragma once
#include "cudart/containers.h"
#include "cudart/operation.h"
#include "cudart/releases.h"

typedef struct CUgraph_st Graph;
typedef struct CUgraphNode_st Node;

struct CUgraphNode_st {
    Graph *graph;
    Operation *operation;
    List dependencies, dependents;
    List bodies;      /* The graph of a child node, or those of a conditional one. */
    uintptr_t serial; /* Unlike its address, never used again. */
    bool disabled;
    size_t unsorted_dependencies; /* For graph_sort() */
};

struct CUgraph_st {
    List nodes;
    List conditions;   /* The operations that own its conditional handles. */
    List user_objects; /* Operations, one entry for each reference. */
    Node *parent;
    Table clones; /* In a clone, its nodes by the serial numbers of their originals. */
    uintptr_t serial;
};

bool is_graph(const Graph *graph);
bool is_node(const Node *node);

Graph *graph_new(void);
Graph *graph_clone(const Graph *original);
void graph_free(Graph *graph);
/* Gives `graph` the conditions and user objects of `source` in place of its own. */
void graph_share_resources(Graph *graph, const Graph *source);

/* Checks the program's arguments for a new node's place. */
cudaError_t graph_check_dependencies(const Graph *graph, const cudaGraphNode_t *dependencies, size_t count);
Node *graph_add_node(Graph *graph, Operation *operation, const cudaGraphNode_t *dependencies, size_t count);
void node_add_body(Node *node, Graph *body);
void node_set_operation(Node *node, Operation *operation);
bool node_is_conditional(const Node *node);

/* Searches the bodies too. */
Node *graph_find_clone(const Graph *clone, const Node *original);
/* Whether it has nodes for memory or conditions, which cannot exist twice. */
bool graph_is_unique(const Graph *graph);
/* Lists each node after its dependencies. Nodes on or behind a cycle are left out. */
List graph_sort(const Graph *graph);

/* Only plain edges are emulated. `data` is an array of cudaGraphEdgeData, or NULL. */
void refuse_special_edges(const void *data, size_t count);
/* At least `count` entries, which stay valid. */
const cudaGraphEdgeData *plain_edges(size_t count);
