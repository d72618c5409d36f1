/* CUDA arrays. */
#pragma once
#include "cudart/api.h"

/* Each size is at least 1, and a slice is `pitch * height` bytes. */
typedef struct {
    char *bytes;
    size_t element_size, width, height, depth, pitch;
} ArrayView;

cudaError_t array_view(cudaArray_const_t array, ArrayView *view);
