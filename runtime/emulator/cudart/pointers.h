/* What a pointer of the program's points to. */
#pragma once
#include "cudart/api.h"

typedef struct {
    enum cudaMemoryType type;
    char *bytes; /* Where the run time can read it. */
} Memory;

/* Fails if the range leaves its allocation, or lies in the device's address range and in no allocation. */
cudaError_t memory_find(const void *pointer, size_t size, Memory *memory);
/* The same for a box that is not empty, and whose width is in bytes. */
cudaError_t memory_find_box(const void *pointer, struct cudaExtent extent, size_t pitch, size_t slice_pitch,
                            Memory *memory);
