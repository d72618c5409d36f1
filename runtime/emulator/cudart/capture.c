#include "cudart/capture.h"

#include <stdlib.h>

static List captures;
static unsigned long long last_id;
static _Thread_local enum cudaStreamCaptureMode thread_mode = cudaStreamCaptureModeGlobal;

Capture *capture_begin(cudaStream_t origin, Graph *graph, enum cudaStreamCaptureMode mode)
{
    Capture *capture = NEW(Capture);
    *capture = (Capture){.id = ++last_id,
                         .graph = graph ? graph : graph_new(),
                         .owns_graph = !graph,
                         .mode = mode,
                         .thread = pthread_self(),
                         .origin = origin};
    list_add(&captures, capture);
    return capture;
}

Graph *capture_end(Capture *capture)
{
    Graph *graph = capture->is_spoiled ? NULL : capture->graph;
    if (capture->is_spoiled && capture->owns_graph && is_graph(capture->graph))
        graph_free(capture->graph);
    list_remove(&captures, capture);
    free(capture);
    return graph;
}

Capture *capture_find(unsigned long long id)
{
    FOR_EACH (Capture, capture, captures)
        if (capture->id == id)
            return capture;
    return NULL;
}

cudaError_t capture_spoil(Capture *capture, cudaError_t error)
{
    capture->is_spoiled = true;
    return failure(error);
}

static bool forbids_unsafe_calls(const Capture *capture)
{
    if (thread_mode == cudaStreamCaptureModeRelaxed || capture->mode == cudaStreamCaptureModeRelaxed)
        return false;
    return pthread_equal(capture->thread, pthread_self()) ||
           (thread_mode == cudaStreamCaptureModeGlobal && capture->mode == cudaStreamCaptureModeGlobal);
}

cudaError_t captures_check_unsafe_call(void)
{
    cudaError_t error = cudaSuccess;
    FOR_EACH (Capture, capture, captures)
        if (forbids_unsafe_calls(capture))
            error = capture_spoil(capture, cudaErrorStreamCaptureUnsupported);
    return error;
}

cudaError_t cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *mode)
{
    REQUIRE(mode && (unsigned)*mode <= cudaStreamCaptureModeRelaxed, cudaErrorInvalidValue);
    enum cudaStreamCaptureMode previous = thread_mode;
    thread_mode = *mode;
    *mode = previous;
    return cudaSuccess;
}
