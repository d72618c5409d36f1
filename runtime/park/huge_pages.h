/* Keeps the tool's heap in huge pages. A front end goes on to write to much of what it has read, and copying all of
 * that at once takes a fifth of the time of copying it on write, one small page at a time. No address or byte changes.
 */
#pragma once
#include <stddef.h>

/* For a fork. Returns how many bytes it will copy. Nothing may be freed between the two calls. */
size_t plan_heap_copy(void);
/* Stops early if the kernel has no huge pages to give. */
void copy_heap(void);
