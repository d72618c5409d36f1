/* A capture turns the work of some streams into a graph. Any misuse spoils it, so that it yields none. */
#pragma once
#include "cudart/graph.h"

typedef struct {
    unsigned long long id;
    Graph *graph;
    bool owns_graph;
    enum cudaStreamCaptureMode mode;
    pthread_t thread;
    cudaStream_t origin;
    bool is_spoiled;
} Capture;

/* Captures into a graph of its own if `graph` is NULL. */
Capture *capture_begin(cudaStream_t origin, Graph *graph, enum cudaStreamCaptureMode mode);
/* Returns the graph, or NULL if the capture was spoiled. */
Graph *capture_end(Capture *capture);
/* NULL once it has ended. */
Capture *capture_find(unsigned long long id);

cudaError_t capture_spoil(Capture *capture, cudaError_t error);
/* For calls that a graph would not repeat, such as cudaMalloc(). The captures' modes say whether they are allowed. */
cudaError_t captures_check_unsafe_call(void);
