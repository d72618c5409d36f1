/* The calls that begin, inspect and end a stream's capture. */
#include "cudart/stream.h"

static cudaError_t begin_capture(cudaStream_t handle, Graph *graph, const cudaGraphNode_t *dependencies, size_t count,
                                 enum cudaStreamCaptureMode mode)
{
    Stream *stream;
    TRY(stream_find(handle, &stream));
    REQUIRE((unsigned)mode <= cudaStreamCaptureModeRelaxed, cudaErrorInvalidValue);
    REQUIRE(!stream_is_legacy(stream), cudaErrorStreamCaptureUnsupported);
    REQUIRE(!stream->capture, cudaErrorIllegalState);
    stream->capture = capture_begin(stream, graph, mode);
    for (size_t i = 0; i < count; i++)
        list_add(&stream->frontier, dependencies[i]);
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, enum cudaStreamCaptureMode mode)
{
    API_CALL;
    return begin_capture(handle, NULL, NULL, 0, mode);
}

#if CUDART_VERSION >= 12030
cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t handle, cudaGraph_t graph, const cudaGraphNode_t *dependencies,
                                          const cudaGraphEdgeData *data, size_t count, enum cudaStreamCaptureMode mode)
{
    API_CALL;
    refuse_special_edges(data, count);
    TRY(graph_check_dependencies(graph, dependencies, count));
    return begin_capture(handle, graph, dependencies, count, mode);
}
#endif

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t *result)
{
    API_CALL;
    Stream *stream;
    TRY(stream_find(handle, &stream));
    if (result)
        *result = NULL;
    Capture *capture = stream->capture;
    REQUIRE(capture, cudaErrorIllegalState);
    if (capture->origin != stream)
        return capture_spoil(capture, cudaErrorStreamCaptureUnmatched);

    cudaError_t error = cudaSuccess;
    if (capture->mode != cudaStreamCaptureModeRelaxed && !pthread_equal(capture->thread, pthread_self()))
        error = capture_spoil(capture, cudaErrorStreamCaptureWrongThread);
    else if (capture->is_spoiled)
        error = failure(cudaErrorStreamCaptureInvalidated);
    else if (!streams_have_joined(capture))
        error = capture_spoil(capture, cudaErrorStreamCaptureUnjoined);
    Graph *graph = streams_end_capture(capture);
    if (result)
        *result = graph;
    return error;
}

cudaError_t V3(cudaStreamGetCaptureInfo)(cudaStream_t handle, enum cudaStreamCaptureStatus *status,
                                         unsigned long long *id, cudaGraph_t *graph,
                                         const cudaGraphNode_t **dependencies, const cudaGraphEdgeData **data,
                                         size_t *count)
{
    API_CALL;
    Stream *stream;
    REQUIRE(status, cudaErrorInvalidValue);
    TRY(stream_find(handle, &stream));
    REQUIRE(!stream_is_legacy(stream) || !blocking_capture(), cudaErrorStreamCaptureImplicit);
    const Capture *capture = stream->capture;
    if (!capture || capture->is_spoiled) {
        *status = capture ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusNone;
        return cudaSuccess;
    }
    *status = cudaStreamCaptureStatusActive;
    if (id)
        *id = capture->id;
    if (graph)
        *graph = capture->graph;
    if (dependencies)
        *dependencies = (const cudaGraphNode_t *)stream->frontier.items;
    if (data)
        *data = plain_edges(stream->frontier.count);
    if (count)
        *count = stream->frontier.count;
    return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t handle, enum cudaStreamCaptureStatus *status)
{
    return V3(cudaStreamGetCaptureInfo)(handle, status, NULL, NULL, NULL, NULL, NULL);
}

cudaError_t V2(cudaStreamUpdateCaptureDependencies)(cudaStream_t handle, cudaGraphNode_t *dependencies,
                                                    const cudaGraphEdgeData *data, size_t count, unsigned flags)
{
    API_CALL;
    Stream *stream;
    refuse_special_edges(data, count);
    TRY(stream_find_for_work(handle, &stream));
    REQUIRE(stream->capture, cudaErrorIllegalState);
    REQUIRE(flags <= cudaStreamSetCaptureDependencies, cudaErrorInvalidValue);
    TRY(graph_check_dependencies(stream->capture->graph, dependencies, count));
    if (flags == cudaStreamSetCaptureDependencies)
        stream->frontier.count = 0;
    for (size_t i = 0; i < count; i++)
        list_include(&stream->frontier, dependencies[i]);
    return cudaSuccess;
}
