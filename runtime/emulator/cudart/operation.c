#include "cudart/operation.h"

#include <stdlib.h>

void *operation_new(size_t size, enum cudaGraphNodeType type, void (*run)(void *self))
{
    Operation *operation = allocate(size);
    *operation = (Operation){.type = type, .references = 1, .run = run};
    return operation;
}

void *operation_retain(void *operation)
{
    if (operation)
        ((Operation *)operation)->references++;
    return operation;
}

void operation_release(void *self)
{
    Operation *operation = self;
    if (!operation || --operation->references > 0)
        return;
    if (operation->dispose)
        operation->dispose(operation);
    free(operation);
}

void operation_release_on_return(void *pointer)
{
    operation_release(*(void **)pointer);
}
