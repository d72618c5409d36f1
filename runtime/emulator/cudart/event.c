#include "cudart/event.h"

#include <stdlib.h>

typedef struct CUevent_st {
    unsigned flags;
    Task *task;
    /* If it was last recorded under capture: which, and the nodes that it follows. */
    unsigned long long capture_id;
    List frontier;
} Event;

static Table events;

static bool is_event(const Event *event)
{
    return table_get(&events, event);
}

static void event_free(Event *event)
{
    table_set(&events, event, NULL);
    task_release(event->task);
    list_clear(&event->frontier);
    free(event);
}

void events_reset(void)
{
    List live = table_values(&events);
    FOR_EACH (Event, event, live)
        event_free(event);
    list_clear(&live);
}

static void record(Event *event, Stream *stream)
{
    stream_append(stream, NULL, NULL);
    task_assign(&event->task, stream->last);
    event->capture_id = 0;
}

cudaError_t event_operation_new(enum cudaGraphNodeType type, cudaEvent_t event, Operation **made)
{
    REQUIRE(is_event(event), cudaErrorInvalidValue);
    EventOperation *operation = operation_new(sizeof *operation, type, NULL);
    operation->event = event;
    *made = &operation->operation;
    return cudaSuccess;
}

void event_operation_queue(const EventOperation *operation, Stream *stream)
{
    if (!is_event(operation->event))
        return;
    if (operation->operation.type == cudaGraphNodeTypeEventRecord)
        record(operation->event, stream);
    else
        stream_append(stream, NULL, operation->event->task);
}

static cudaError_t capture_node(enum cudaGraphNodeType type, Event *event, Stream *stream)
{
    REQUIRE(stream->capture, cudaErrorIllegalState);
    OWNED Operation *operation = NULL;
    TRY(event_operation_new(type, event, &operation));
    stream_add(stream, operation);
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    API_CALL;
    REQUIRE(event && !(flags & ~(cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess)),
            cudaErrorInvalidValue);
    REQUIRE(!(flags & cudaEventInterprocess) || flags & cudaEventDisableTiming, cudaErrorInvalidValue);
    *event = NEW(Event);
    (*event)->flags = flags;
    table_set(&events, *event, *event);
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event)
{
    return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    API_CALL;
    REQUIRE(is_event(event), cudaErrorInvalidResourceHandle);
    event_free(event);
    return cudaSuccess;
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t handle, unsigned flags)
{
    API_CALL;
    Stream *stream;
    TRY(stream_find_for_work(handle, &stream));
    REQUIRE(is_event(event), cudaErrorInvalidResourceHandle);
    REQUIRE(flags <= cudaEventRecordExternal, cudaErrorInvalidValue);
    if (flags == cudaEventRecordExternal)
        return capture_node(cudaGraphNodeTypeEventRecord, event, stream);
    if (stream->capture) {
        event->capture_id = stream->capture->id;
        list_assign(&event->frontier, &stream->frontier);
    } else {
        record(event, stream);
    }
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

/* Waiting for a captured event draws the stream into the capture. */
static cudaError_t join_capture(Stream *stream, const Event *event)
{
    Capture *capture = capture_find(event->capture_id);
    REQUIRE(capture, cudaErrorInvalidValue);
    REQUIRE(!capture->is_spoiled, cudaErrorStreamCaptureInvalidated);
    if (stream_is_legacy(stream))
        return capture_spoil(capture, cudaErrorStreamCaptureImplicit);
    if (stream->capture && stream->capture != capture) {
        stream->capture->is_spoiled = true;
        return capture_spoil(capture, cudaErrorStreamCaptureMerge);
    }
    stream->capture = capture;
    FOR_EACH (Node, node, event->frontier)
        list_include(&stream->frontier, node);
    return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned flags)
{
    API_CALL;
    Stream *stream;
    TRY(stream_find_for_work(handle, &stream));
    REQUIRE(is_event(event), cudaErrorInvalidResourceHandle);
    REQUIRE(flags <= cudaEventWaitExternal, cudaErrorInvalidValue);
    if (flags == cudaEventWaitExternal)
        return capture_node(cudaGraphNodeTypeWaitEvent, event, stream);
    if (event->capture_id)
        return join_capture(stream, event);
    if (stream->capture)
        return event->task ? capture_spoil(stream->capture, cudaErrorStreamCaptureIsolation) : cudaSuccess;
    stream_append(stream, NULL, event->task);
    return cudaSuccess;
}

static cudaError_t check_observable(const Event *event)
{
    REQUIRE(is_event(event), cudaErrorInvalidResourceHandle);
    Capture *capture = capture_find(event->capture_id);
    if (capture)
        return capture_spoil(capture, cudaErrorCapturedEvent);
    REQUIRE(!event->capture_id, cudaErrorInvalidValue);
    return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    API_CALL;
    TRY(check_observable(event));
    TRY(captures_check_unsafe_call());
    return task_ended(event->task) ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    API_CALL;
    TRY(check_observable(event));
    TRY(captures_check_unsafe_call());
    task_wait(event->task);
    return api_check_faults();
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end)
{
    API_CALL;
    REQUIRE(milliseconds, cudaErrorInvalidValue);
    TRY(check_observable(start));
    TRY(check_observable(end));
    REQUIRE(start->task && end->task && !((start->flags | end->flags) & cudaEventDisableTiming),
            cudaErrorInvalidResourceHandle);
    if (!task_ended(start->task) || !task_ended(end->task))
        return cudaErrorNotReady;
    *milliseconds = (float)task_milliseconds_between(start->task, end->task);
    return cudaSuccess;
}
