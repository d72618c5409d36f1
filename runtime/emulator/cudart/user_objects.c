/* Objects of the program's that live as long as the graphs that use them. */
#include "cudart/graph.h"
#include "cudart/host_work.h"
#include "cudart/task.h"

typedef struct CUuserObject_st {
    Operation operation;
    cudaHostFn_t destroy;
    void *data;
} UserObject;

static Table objects;

static void dispose_object(void *self)
{
    UserObject *object = self;
    table_set(&objects, object, NULL);
    /* Not here, under the lock: the destructor may take locks of the program's. */
    OWNED Operation *destructor = NULL;
    host_function_new(object->destroy, object->data, &destructor);
    Task *task = task_new(destructor);
    task_start(task);
    task_release(task);
}

static bool is_object(const UserObject *object)
{
    return table_get(&objects, object);
}

cudaError_t cudaUserObjectCreate(cudaUserObject_t *made, void *data, cudaHostFn_t destroy, unsigned count,
                                 unsigned flags)
{
    API_CALL;
    REQUIRE(made && destroy && count > 0 && flags == cudaUserObjectNoDestructorSync, cudaErrorInvalidValue);
    UserObject *object = operation_new(sizeof *object, cudaGraphNodeTypeEmpty, NULL);
    object->operation.dispose = dispose_object;
    object->operation.references = count;
    object->destroy = destroy;
    object->data = data;
    table_set(&objects, object, object);
    *made = object;
    return cudaSuccess;
}

cudaError_t cudaUserObjectRetain(cudaUserObject_t object, unsigned count)
{
    API_CALL;
    REQUIRE(is_object(object) && count > 0, cudaErrorInvalidValue);
    object->operation.references += count;
    return cudaSuccess;
}

cudaError_t cudaUserObjectRelease(cudaUserObject_t object, unsigned count)
{
    API_CALL;
    REQUIRE(is_object(object) && count > 0 && count <= object->operation.references, cudaErrorInvalidValue);
    object->operation.references -= count - 1;
    operation_release(object);
    return cudaSuccess;
}

cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count, unsigned flags)
{
    API_CALL;
    REQUIRE(is_graph(graph) && is_object(object) && count > 0 && flags <= cudaGraphUserObjectMove,
            cudaErrorInvalidValue);
    if (flags != cudaGraphUserObjectMove)
        object->operation.references += count;
    for (unsigned i = 0; i < count; i++)
        list_add(&graph->user_objects, object);
    return cudaSuccess;
}

cudaError_t cudaGraphReleaseUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count)
{
    API_CALL;
    REQUIRE(is_graph(graph) && is_object(object) && count > 0, cudaErrorInvalidValue);
    for (unsigned i = 0; i < count; i++) {
        REQUIRE(list_remove(&graph->user_objects, object), cudaErrorInvalidValue);
        operation_release(object);
    }
    return cudaSuccess;
}
