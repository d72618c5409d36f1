/* Freeing the device's memory, whichever call allocated it. */
#include "cudart/graph_memory.h"
#include "cudart/managed.h"
#include "cudart/pools.h"
#include "cudart/refusal.h"
#include "cudart/stream.h"

typedef struct {
    Operation operation;
    void *pointer;
} Release;

/* Allocations that a stream is yet to free. */
static Table doomed;

static cudaError_t forget(void *pointer, bool may_be_managed)
{
    EmuAllocation found;
    bool is_allocation = emu_find_allocation((uint64_t)pointer, &found) && found.address == (uint64_t)pointer &&
                         (found.kind == EMU_DEVICE_MEMORY || found.kind == EMU_MANAGED_MEMORY) && !found.is_variable;
    if (!is_allocation) {
        report_bad_pointer("frees memory", pointer);
        return failure(cudaErrorInvalidValue);
    }
    EXPECT(!table_get(&doomed, pointer), cudaErrorInvalidValue, "it frees what cudaFreeAsync() has freed already");
    REQUIRE(may_be_managed || found.kind == EMU_DEVICE_MEMORY, cudaErrorNotSupported);
    pool_forget(pointer);
    managed_forget(pointer);
    return cudaSuccess;
}

cudaError_t cudaFree(void *pointer)
{
    API_CALL;
    TRY(captures_check_unsafe_call());
    if (!pointer)
        return cudaSuccess;
    TRY(device_synchronize());
    if (is_graph_memory(pointer))
        return graph_memory_free(pointer);
    TRY(forget(pointer, true));
    emu_release((uint64_t)pointer);
    return cudaSuccess;
}

/* The stream lets go of the operation when its turn has come. */
static void dispose_release(void *self)
{
    void *pointer = ((Release *)self)->pointer;
    table_set(&doomed, pointer, NULL);
    emu_release((uint64_t)pointer);
}

cudaError_t cudaFreeAsync(void *pointer, cudaStream_t handle)
{
    API_CALL;
    Stream *stream;
    TRY(stream_find_for_work(handle, &stream));
    if (!pointer)
        return cudaSuccess;
    OWNED Operation *operation = NULL;
    if (stream->capture) {
        TRY(graph_release_new(pointer, stream->capture->graph, &operation));
    } else if (is_graph_memory(pointer)) {
        TRY(graph_release_new(pointer, NULL, &operation));
        TRY(graph_memory_free(pointer));
    } else {
        TRY(forget(pointer, false));
        table_set(&doomed, pointer, pointer);
        operation = operation_new(sizeof(Release), cudaGraphNodeTypeMemFree, NULL);
        operation->dispose = dispose_release;
        ((Release *)operation)->pointer = pointer;
    }
    stream_add(stream, operation);
    return cudaSuccess;
}
