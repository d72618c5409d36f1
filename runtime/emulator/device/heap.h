/* malloc() and free() for kernels. */
#pragma once
#include "abi.h"

/* cudaLimitMallocHeapSize. Setting it fails once a kernel has used the heap. */
size_t emu_heap_limit(void);
bool emu_set_heap_limit(size_t bytes);
void emu_reset_heap(void);
