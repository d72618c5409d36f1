/* The memory of this process that a fork gets its own copy of. Nothing here allocates: the tool's heap is the subject.
 */
#pragma once
#include <stdbool.h>

typedef struct {
    char *start, *end;
    bool is_heap; /* neither a file's nor the stack */
} Mapping;

/* Calls `visit` for each private, writable mapping until it returns false. True if it saw them all. */
bool visit_mappings(bool (*visit)(Mapping));
