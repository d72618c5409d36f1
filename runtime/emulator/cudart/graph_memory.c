#include "cudart/graph_memory.h"

#include "cudart/allocation.h"

/* The operation of an allocating node. Being live counts as a reference. */
typedef struct {
    Operation operation;
    void *pointer;
    size_t size;
    bool is_live, is_reserved;
    uintptr_t freeing_graph; /* The serial number of the last graph that got a node to free it. */
} Buffer;

typedef struct {
    Operation operation;
    Buffer *buffer;
} BufferRelease;

static Table buffers;
static Usage reserved;

static void set_reserved(Buffer *buffer, bool is_reserved)
{
    if (is_reserved && !buffer->is_reserved)
        usage_add(&reserved, buffer->size);
    if (!is_reserved && buffer->is_reserved)
        reserved.current -= buffer->size;
    buffer->is_reserved = is_reserved;
}

static void set_live(Buffer *buffer, bool is_live)
{
    if (buffer->is_live == is_live)
        return;
    buffer->is_live = is_live;
    if (is_live)
        operation_retain(buffer);
    else
        operation_release(buffer);
}

static void dispose_buffer(void *self)
{
    Buffer *buffer = self;
    set_reserved(buffer, false);
    if (table_get(&buffers, buffer->pointer) != buffer)
        return;
    table_set(&buffers, buffer->pointer, NULL);
    emu_release((uint64_t)buffer->pointer);
}

cudaError_t graph_allocation_new(EmuAllocation request, void **pointer, Operation **made)
{
    TRY(allocation_new(pointer, request));
    Buffer *buffer = operation_new(sizeof *buffer, cudaGraphNodeTypeMemAlloc, NULL);
    buffer->operation.dispose = dispose_buffer;
    buffer->pointer = *pointer;
    buffer->size = request.size;
    table_set(&buffers, *pointer, buffer);
    *made = &buffer->operation;
    return cudaSuccess;
}

static void dispose_release(void *self)
{
    operation_release(((BufferRelease *)self)->buffer);
}

cudaError_t graph_release_new(void *pointer, const Graph *graph, Operation **made)
{
    Buffer *buffer = table_get(&buffers, pointer);
    REQUIRE(buffer && (!graph || buffer->freeing_graph != graph->serial), cudaErrorInvalidValue);
    if (graph)
        buffer->freeing_graph = graph->serial;
    BufferRelease *release = operation_new(sizeof *release, cudaGraphNodeTypeMemFree, NULL);
    release->operation.dispose = dispose_release;
    release->buffer = operation_retain(buffer);
    *made = &release->operation;
    return cudaSuccess;
}

bool is_graph_memory(const void *pointer)
{
    return table_get(&buffers, pointer);
}

cudaError_t graph_memory_free(const void *pointer)
{
    Buffer *buffer = table_get(&buffers, pointer);
    REQUIRE(buffer->is_live, cudaErrorInvalidValue);
    set_live(buffer, false);
    return cudaSuccess;
}

static Buffer *allocated_by(const Node *node)
{
    return node->operation->type == cudaGraphNodeTypeMemAlloc ? (Buffer *)node->operation : NULL;
}

static Buffer *freed_by(const Node *node)
{
    return node->operation->type == cudaGraphNodeTypeMemFree ? ((BufferRelease *)node->operation)->buffer : NULL;
}

void graph_memory_upload(const List *order)
{
    FOR_EACH (Node, node, *order)
        if (allocated_by(node))
            set_reserved(allocated_by(node), true);
}

cudaError_t graph_memory_launch(const List *order, bool frees_first)
{
    __attribute__((cleanup(table_clear))) Table own = {0};
    FOR_EACH (Node, node, *order) {
        Buffer *allocated = allocated_by(node), *freed = freed_by(node);
        REQUIRE(!allocated || !allocated->is_live || frees_first, cudaErrorInvalidValue);
        REQUIRE(!freed || freed->is_live || table_get(&own, freed), cudaErrorInvalidValue);
        if (allocated)
            table_set(&own, allocated, allocated);
    }
    graph_memory_upload(order);
    FOR_EACH (Node, node, *order) {
        if (allocated_by(node))
            set_live(allocated_by(node), true);
        if (freed_by(node))
            set_live(freed_by(node), false);
    }
    return cudaSuccess;
}

void graph_memory_reset(void)
{
    List all = table_values(&buffers);
    table_clear(&buffers);
    FOR_EACH (Buffer, buffer, all) {
        set_reserved(buffer, false);
        set_live(buffer, false);
    }
    list_clear(&all);
}

cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node, struct cudaMemAllocNodeParams *parameters)
{
    API_CALL;
    REQUIRE(is_node(node) && allocated_by(node) && parameters, cudaErrorInvalidValue);
    *parameters = (struct cudaMemAllocNodeParams){
        .poolProps = {.allocType = cudaMemAllocationTypePinned, .location = {.type = cudaMemLocationTypeDevice}},
        .bytesize = allocated_by(node)->size,
        .dptr = allocated_by(node)->pointer,
    };
    return cudaSuccess;
}

cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void *pointer)
{
    API_CALL;
    REQUIRE(is_node(node) && freed_by(node) && pointer, cudaErrorInvalidValue);
    *(void **)pointer = freed_by(node)->pointer;
    return cudaSuccess;
}

cudaError_t cudaDeviceGraphMemTrim(int device)
{
    API_CALL;
    REQUIRE(device == 0, cudaErrorInvalidDevice);
    List all = table_values(&buffers);
    FOR_EACH (Buffer, buffer, all)
        set_reserved(buffer, buffer->is_live);
    list_clear(&all);
    return cudaSuccess;
}

static bool is_high_mark(enum cudaGraphMemAttributeType attribute)
{
    return attribute == cudaGraphMemAttrUsedMemHigh || attribute == cudaGraphMemAttrReservedMemHigh;
}

cudaError_t cudaDeviceGetGraphMemAttribute(int device, enum cudaGraphMemAttributeType attribute, void *value)
{
    API_CALL;
    REQUIRE(device == 0, cudaErrorInvalidDevice);
    REQUIRE(value && (unsigned)attribute <= cudaGraphMemAttrReservedMemHigh, cudaErrorInvalidValue);
    *(uint64_t *)value = is_high_mark(attribute) ? reserved.highest : reserved.current;
    return cudaSuccess;
}

cudaError_t cudaDeviceSetGraphMemAttribute(int device, enum cudaGraphMemAttributeType attribute, void *value)
{
    API_CALL;
    REQUIRE(device == 0, cudaErrorInvalidDevice);
    REQUIRE(value && is_high_mark(attribute) && *(uint64_t *)value == 0, cudaErrorInvalidValue);
    reserved.highest = reserved.current;
    return cudaSuccess;
}
