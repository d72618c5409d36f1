/* Streams: the order in which operations run, or in which a capture records them. */
#pragma once
#include "cudart/capture.h"
#include "cudart/task.h"

enum { LEAST_PRIORITY = 0, GREATEST_PRIORITY = -5 };

typedef struct CUstream_st Stream;

struct CUstream_st {
    Task *last;
    Capture *capture;
    List frontier; /* The nodes that its next captured operation follows. */
    unsigned flags;
    unsigned long long id;
    bool is_builtin;
    cudaLaunchAttributeValue attributes[cudaLaunchAttributeMemSyncDomain + 1];
};

/* What the stream 0 means to this thread's current call. */
extern _Thread_local bool default_stream_is_per_thread;

cudaError_t stream_find(cudaStream_t handle, Stream **stream);
/* Also fails if the stream can take no work: its capture is spoiled, or it would have to wait for a captured one. */
cudaError_t stream_find_for_work(cudaStream_t handle, Stream **stream);
bool stream_is_legacy(const Stream *stream);
/* A capture that the legacy stream would have to wait for, or NULL. */
Capture *blocking_capture(void);

/* Queues a task that also follows `earlier`, and makes it the stream's last. Both may be NULL. */
void stream_append(Stream *stream, Operation *operation, Task *earlier);
/* Queues or captures. */
void stream_add(Stream *stream, Operation *operation);
cudaError_t stream_submit(cudaStream_t handle, Operation *operation);
/* Queues the operation, which may be NULL, and waits for it. */
cudaError_t stream_run(Stream *stream, Operation *operation);

/* Takes all streams out of the capture, and ends it. */
Graph *streams_end_capture(Capture *capture);
/* Whether all the capture's work comes before the end of the stream that began it. */
bool streams_have_joined(const Capture *capture);

/* Waits for all the work that has been queued so far. */
cudaError_t device_synchronize(void);
void streams_reset(void);
