/* Copies. Every kind is a copy of a box, from and to linear memory or an array. */
#pragma once
#include "cudart/operation.h"

typedef struct cudaMemcpy3DParms CopyParameters;

CopyParameters copy_of_bytes(void *to, const void *from, size_t size, enum cudaMemcpyKind kind);
cudaError_t copy_to_symbol(const void *symbol, const void *from, size_t size, size_t offset, enum cudaMemcpyKind kind,
                           CopyParameters *parameters);
cudaError_t copy_from_symbol(void *to, const void *symbol, size_t size, size_t offset, enum cudaMemcpyKind kind,
                             CopyParameters *parameters);

cudaError_t copy_new(const CopyParameters *parameters, Operation **made);
const CopyParameters *copy_parameters(const Operation *copy);

/* Either kind returns as early as it would with a GPU, which depends on the memory. */
typedef enum { COPY_BLOCKING, COPY_ASYNC } CopyMode;
cudaError_t copy_submit(const CopyParameters *parameters, cudaStream_t stream, CopyMode mode);
