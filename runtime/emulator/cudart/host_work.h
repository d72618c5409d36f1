/* Code of the host's that runs in a stream's order. */
#pragma once
#include "cudart/operation.h"

typedef struct {
    Operation operation;
    struct cudaHostNodeParams parameters;
} HostFunction;

cudaError_t host_function_new(cudaHostFn_t function, void *data, Operation **made);

/* For stand-ins of libraries: queues or captures a call of `run` with a copy of the `size` bytes of `arguments`. To the
 * program it looks like a kernel. */
EXPORTED cudaError_t cubuild_queue_host_work(cudaStream_t stream, void (*run)(const void *arguments),
                                             const void *arguments, size_t size);
