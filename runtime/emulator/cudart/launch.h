/* Launches of kernels, held to a real GPU's limits. */
#pragma once
#include "cudart/containers.h"
#include "cudart/operation.h"

/* The keys of cudaKernelNodeParams.extra, from the driver's header. */
enum { EXTRA_END, EXTRA_BUFFER };

/* What the threads of a running grid have asked of the API. */
typedef struct {
    List queued, tail; /* Operations. Those for the tail come last. */
    Table errors;      /* Each thread's last one. */
    Table texts;       /* Copies in the device's memory. */
} Children;

/* Copies the arguments. */
cudaError_t launch_new(const struct cudaKernelNodeParams *parameters, bool cooperative, Operation **made);

/* These take the operation of a kernel node. The parameters point into it. */
cudaError_t launch_get_parameters(const Operation *operation, struct cudaKernelNodeParams *parameters);
bool launch_is_cooperative(const Operation *operation);
/* NULL for any operation but a launch. */
const char *launch_kernel_name(const Operation *operation);

/* Checks an attribute of a launch or of a node. All that it accepts are hints, but for the cooperative one. */
cudaError_t launch_check_attribute(cudaLaunchAttributeID id, const cudaLaunchAttributeValue *value);

/* What CUDA 13's <<< >>> calls. */
EXPORTED cudaError_t __cudaLaunchKernel(const void *handle, dim3 grid, dim3 block, void **arguments,
                                        size_t shared_bytes, cudaStream_t stream);
