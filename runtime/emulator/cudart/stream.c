#include "cudart/stream.h"

#include <stdlib.h>

_Thread_local bool default_stream_is_per_thread;

static Stream legacy = {.id = 1, .is_builtin = true};
static unsigned long long last_id = 1;
static Table handles;
/* All but the legacy stream. One that is destroyed stays until its work has ended. */
static List streams;
static pthread_key_t per_thread_stream;

static Stream *stream_new(unsigned flags, int priority)
{
    Stream *stream = NEW(Stream);
    stream->flags = flags;
    stream->id = ++last_id;
    stream->attributes[cudaLaunchAttributePriority].priority = priority;
    stream->attributes[cudaLaunchAttributeSynchronizationPolicy].syncPolicy = cudaSyncPolicyAuto;
    table_set(&handles, stream, stream);
    list_add(&streams, stream);
    return stream;
}

static void stream_destroy(void *destroyed)
{
    API_LOCK;
    Capture *capture = ((Stream *)destroyed)->capture;
    if (capture && capture->origin == destroyed) {
        capture->is_spoiled = true;
        streams_end_capture(capture);
    }
    table_set(&handles, destroyed, NULL);
    for (size_t i = streams.count; i-- > 0;) {
        Stream *stream = streams.items[i];
        if (task_ended(stream->last) && !stream->capture && !table_get(&handles, stream)) {
            list_remove(&streams, stream);
            task_release(stream->last);
            list_clear(&stream->frontier);
            free(stream);
        }
    }
}

__attribute__((constructor)) static void prepare_per_thread_streams(void)
{
    pthread_key_create(&per_thread_stream, stream_destroy);
}

static Stream *own_stream(void)
{
    Stream *stream = pthread_getspecific(per_thread_stream);
    if (!stream) {
        stream = stream_new(cudaStreamDefault, LEAST_PRIORITY);
        stream->is_builtin = true;
        pthread_setspecific(per_thread_stream, stream);
    }
    return stream;
}

cudaError_t stream_find(cudaStream_t handle, Stream **stream)
{
    if (handle == cudaStreamPerThread || (!handle && default_stream_is_per_thread))
        *stream = own_stream();
    else if (handle == cudaStreamLegacy || !handle)
        *stream = &legacy;
    else
        *stream = table_get(&handles, handle);
    REQUIRE(*stream, cudaErrorInvalidResourceHandle);
    return cudaSuccess;
}

bool stream_is_legacy(const Stream *stream)
{
    return stream == &legacy;
}

static bool is_blocking(const Stream *stream)
{
    return !(stream->flags & cudaStreamNonBlocking);
}

Capture *blocking_capture(void)
{
    FOR_EACH (Stream, stream, streams)
        if (stream->capture && is_blocking(stream))
            return stream->capture;
    return NULL;
}

cudaError_t stream_find_for_work(cudaStream_t handle, Stream **stream)
{
    tasks_wait_for_room();
    TRY(stream_find(handle, stream));
    Capture *capture = (*stream)->capture;
    REQUIRE(!capture || !capture->is_spoiled, cudaErrorStreamCaptureInvalidated);
    if (*stream == &legacy && (capture = blocking_capture()))
        return capture_spoil(capture, cudaErrorStreamCaptureImplicit);
    return cudaSuccess;
}

void stream_append(Stream *stream, Operation *operation, Task *earlier)
{
    Task *task = task_new(operation);
    task_follow(task, earlier);
    task_follow(task, stream->last);
    if (stream == &legacy) {
        FOR_EACH (Stream, other, streams)
            if (is_blocking(other))
                task_follow(task, other->last);
    } else if (is_blocking(stream)) {
        task_follow(task, legacy.last);
    }
    task_release(stream->last);
    stream->last = task;
    task_start(task);
}

void stream_add(Stream *stream, Operation *operation)
{
    if (!stream->capture) {
        stream_append(stream, operation, NULL);
        return;
    }
    Node *node =
        graph_add_node(stream->capture->graph, operation, (Node **)stream->frontier.items, stream->frontier.count);
    stream->frontier.count = 0;
    list_add(&stream->frontier, node);
}

cudaError_t stream_submit(cudaStream_t handle, Operation *operation)
{
    Stream *stream;
    TRY(stream_find_for_work(handle, &stream));
    stream_add(stream, operation);
    return cudaSuccess;
}

cudaError_t stream_run(Stream *stream, Operation *operation)
{
    Task *previous = NULL, *task = NULL;
    task_assign(&previous, stream->last);
    stream_append(stream, operation, NULL);
    task_assign(&task, stream->last);
    /* Waiting for each in turn lets this thread run both. */
    task_wait(previous);
    task_wait(task);
    task_release(previous);
    task_release(task);
    return api_check_faults();
}

Graph *streams_end_capture(Capture *capture)
{
    FOR_EACH (Stream, stream, streams)
        if (stream->capture == capture) {
            stream->capture = NULL;
            list_clear(&stream->frontier);
        }
    return capture_end(capture);
}

bool streams_have_joined(const Capture *capture)
{
    FOR_EACH (Stream, stream, streams)
        if (stream->capture == capture)
            FOR_EACH (Node, node, stream->frontier)
                if (node->dependents.count == 0 && !list_has(&capture->origin->frontier, node))
                    return false;
    return true;
}

cudaError_t device_synchronize(void)
{
    /* Only the first stream's task can be run by this thread, so the likeliest one goes first. */
    Task *all = task_new(NULL), *first = legacy.last;
    task_follow(all, legacy.last);
    FOR_EACH (Stream, stream, streams) {
        task_follow(all, stream->last);
        first = task_ended(first) ? stream->last : first;
    }
    task_start(all);
    task_wait(first);
    task_wait(all);
    task_release(all);
    return api_check_faults();
}

void streams_reset(void)
{
    List live = table_values(&handles);
    FOR_EACH (Stream, stream, live)
        if (!stream->is_builtin)
            stream_destroy(stream);
    list_clear(&live);
}

cudaError_t cudaDeviceSynchronize(void)
{
    API_CALL;
    FOR_EACH (Stream, stream, streams)
        if (stream->capture)
            return capture_spoil(stream->capture, cudaErrorStreamCaptureUnsupported);
    return device_synchronize();
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority)
{
    API_CALL;
    REQUIRE(stream && flags <= cudaStreamNonBlocking, cudaErrorInvalidValue);
    priority = priority > LEAST_PRIORITY ? LEAST_PRIORITY : priority;
    *stream = stream_new(flags, priority < GREATEST_PRIORITY ? GREATEST_PRIORITY : priority);
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    return cudaStreamCreateWithPriority(stream, flags, LEAST_PRIORITY);
}

cudaError_t cudaStreamCreate(cudaStream_t *stream)
{
    return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

cudaError_t cudaStreamDestroy(cudaStream_t handle)
{
    API_CALL;
    Stream *stream;
    TRY(stream_find(handle, &stream));
    REQUIRE(!stream->is_builtin, cudaErrorInvalidResourceHandle);
    stream_destroy(stream);
    return cudaSuccess;
}

static cudaError_t find_to_observe(cudaStream_t handle, Stream **stream)
{
    TRY(stream_find(handle, stream));
    if ((*stream)->capture)
        return capture_spoil((*stream)->capture, cudaErrorStreamCaptureUnsupported);
    if (*stream == &legacy && blocking_capture())
        return capture_spoil(blocking_capture(), cudaErrorStreamCaptureImplicit);
    return captures_check_unsafe_call();
}

/* A task that has not ended and that the stream's next one would follow, or NULL. */
static Task *unfinished_task(const Stream *stream)
{
    if (!task_ended(stream->last))
        return stream->last;
    if (stream == &legacy)
        FOR_EACH (Stream, other, streams)
            if (is_blocking(other) && !task_ended(other->last))
                return other->last;
    return NULL;
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle)
{
    API_CALL;
    Stream *stream;
    TRY(find_to_observe(handle, &stream));
    if (stream == &legacy)
        return stream_run(stream, NULL);
    task_wait(stream->last);
    return api_check_faults();
}

cudaError_t cudaStreamQuery(cudaStream_t handle)
{
    API_CALL;
    Stream *stream;
    TRY(find_to_observe(handle, &stream));
    return unfinished_task(stream) ? cudaErrorNotReady : cudaSuccess;
}
