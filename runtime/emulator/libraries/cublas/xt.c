/* cuBLASXt's general product. With one device, it is cuBLAS's on memory of any kind. */
#include "cudart/api.h"
#include "libraries/cublas/call.h"

#pragma GCC visibility push(default)
#include <cublasXt.h>
#pragma GCC visibility pop
#include <limits.h>

cublasStatus_t cublasXtCreate(cublasXtHandle_t *handle)
{
    cublasStatus_t status = cublasCreate((cublasHandle_t *)handle);
    if (status == CUBLAS_STATUS_SUCCESS)
        ((cublasHandle_t)*handle)->is_xt = true;
    return status;
}

cublasStatus_t cublasXtDestroy(cublasXtHandle_t handle)
{
    return cublasDestroy((cublasHandle_t)handle);
}

static cublasStatus_t check_setting(cublasXtHandle_t handle, bool is_legal)
{
    return !handle ? CUBLAS_STATUS_NOT_INITIALIZED : is_legal ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasXtDeviceSelect(cublasXtHandle_t handle, int count, int devices[])
{
    return check_setting(handle, count == 1 && devices[0] == 0);
}

cublasStatus_t cublasXtSetBlockDim(cublasXtHandle_t handle, int size)
{
    return check_setting(handle, size > 0);
}

static int narrow(size_t size)
{
    if (size > INT_MAX)
        cubuild_refuse_call("cuBLASXt's products with a dimension of more than 31 bits");
    return (int)size;
}

#define FOR_ALL(P, T, type, Real)                                                                                      \
    cublasStatus_t cublasXt##P##gemm(cublasXtHandle_t handle, cublasOperation_t operation_a,                           \
                                     cublasOperation_t operation_b, size_t m, size_t n, size_t k, const T *alpha,      \
                                     const T *a, size_t lda, const T *b, size_t ldb, const T *beta, T *c, size_t ldc)  \
    {                                                                                                                  \
        return cublas##P##gemm_v2((cublasHandle_t)handle, operation_a, operation_b, narrow(m), narrow(n), narrow(k),   \
                                  alpha, a, narrow(lda), b, narrow(ldb), beta, c, narrow(ldc));                        \
    }
EACH_TYPE(FOR_ALL)
