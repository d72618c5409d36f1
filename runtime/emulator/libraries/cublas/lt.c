/* cuBLASLt's handle, and nothing else of it: programs often make one at their start, whether or not they use it. */
#include "libraries/cublas/call.h"

#pragma GCC visibility push(default)
#include <cublasLt.h>
#pragma GCC visibility pop

cublasStatus_t cublasLtCreate(cublasLtHandle_t *handle)
{
    return cublasCreate((cublasHandle_t *)handle);
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle)
{
    return cublasDestroy((cublasHandle_t)handle);
}
