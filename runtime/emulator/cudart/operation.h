/* One piece of work for the device, such as a launch or a copy. It is checked when it is made and never changes, so
 * streams, graphs and their launches share it by counting references. */
#pragma once
#include "cudart/api.h"

/* The first member of each kind's own record, which its functions are passed. */
typedef struct {
    enum cudaGraphNodeType type;
    size_t references;
    void (*run)(void *self);     /* Called without the lock. May be NULL. */
    void (*dispose)(void *self); /* Called before the record is freed. May be NULL. */
    bool runs_after_fault;
} Operation;

void *operation_new(size_t size, enum cudaGraphNodeType type, void (*run)(void *self));
void *operation_retain(void *operation);
void operation_release(void *operation);

/* Declares a pointer whose reference is released when it goes out of scope. */
#define OWNED __attribute__((cleanup(operation_release_on_return)))
void operation_release_on_return(void *pointer);
