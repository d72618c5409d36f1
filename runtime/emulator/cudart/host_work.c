#include "cudart/host_work.h"

#include "cudart/stream.h"
#include "device/fault.h"
#include "device/output.h"

#include <string.h>

static void run_host_function(void *self)
{
    const HostFunction *function = self;
    emu_flush_output();
    in_callback = true;
    function->parameters.fn(function->parameters.userData);
    in_callback = false;
}

cudaError_t host_function_new(cudaHostFn_t function, void *data, Operation **made)
{
    REQUIRE(function, cudaErrorInvalidValue);
    HostFunction *operation = operation_new(sizeof *operation, cudaGraphNodeTypeHost, run_host_function);
    operation->parameters = (struct cudaHostNodeParams){function, data};
    *made = &operation->operation;
    return cudaSuccess;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data)
{
    API_CALL;
    OWNED Operation *operation = NULL;
    TRY(host_function_new(function, data, &operation));
    return stream_submit(stream, operation);
}

typedef struct {
    Operation operation;
    cudaStreamCallback_t function;
    cudaStream_t stream;
    void *data;
} Callback;

static void run_callback(void *self)
{
    const Callback *callback = self;
    emu_flush_output();
    in_callback = true;
    callback->function(callback->stream, (cudaError_t)emu_sticky_fault(), callback->data);
    in_callback = false;
}

cudaError_t cudaStreamAddCallback(cudaStream_t handle, cudaStreamCallback_t function, void *data, unsigned flags)
{
    API_CALL;
    Stream *stream;
    REQUIRE(function && flags == 0, cudaErrorInvalidValue);
    TRY(stream_find_for_work(handle, &stream));
    if (stream->capture)
        return capture_spoil(stream->capture, cudaErrorStreamCaptureUnsupported);
    OWNED Callback *callback = operation_new(sizeof *callback, cudaGraphNodeTypeHost, run_callback);
    callback->operation.runs_after_fault = true;
    callback->function = function;
    callback->stream = handle;
    callback->data = data;
    stream_add(stream, &callback->operation);
    return cudaSuccess;
}

typedef struct {
    Operation operation;
    void (*run)(const void *arguments);
    _Alignas(max_align_t) char arguments[];
} LibraryWork;

static void run_library_work(void *self)
{
    const LibraryWork *work = self;
    work->run(work->arguments);
}

cudaError_t cubuild_queue_host_work(cudaStream_t stream, void (*run)(const void *arguments), const void *arguments,
                                    size_t size)
{
    API_CALL;
    OWNED LibraryWork *work = operation_new(sizeof *work + size, cudaGraphNodeTypeKernel, run_library_work);
    work->run = run;
    memcpy(work->arguments, arguments, size);
    return stream_submit(stream, &work->operation);
}
