/* Events, and the nodes that record them or wait for them. */
#pragma once
#include "cudart/stream.h"

typedef struct {
    Operation operation;
    cudaEvent_t event;
} EventOperation;

/* `type` is that of a record node or of a wait node. */
cudaError_t event_operation_new(enum cudaGraphNodeType type, cudaEvent_t event, Operation **made);
/* Does in the stream what the node stands for. */
void event_operation_queue(const EventOperation *operation, Stream *stream);

void events_reset(void);
