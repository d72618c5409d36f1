/* Handles, their settings, and copies to and from the device. */
#include "libraries/cublas/call.h"

#include <cuda_runtime_api.h>
#include <stdlib.h>

cublasStatus_t cublasCreate(cublasHandle_t *handle)
{
    if (!handle || cudaFree(NULL) != cudaSuccess)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    *handle = calloc(1, sizeof **handle);
    return *handle ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_ALLOC_FAILED;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle)
{
    if (!handle)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    free(handle);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetVersion(__attribute__((unused)) cublasHandle_t handle, int *version)
{
    if (!version)
        return CUBLAS_STATUS_INVALID_VALUE;
    *version = CUBLAS_VERSION;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetProperty(libraryPropertyType type, int *value)
{
    if (!value || (unsigned)type > PATCH_LEVEL)
        return CUBLAS_STATUS_INVALID_VALUE;
    *value = type == MAJOR_VERSION ? CUBLAS_VER_MAJOR : type == MINOR_VERSION ? CUBLAS_VER_MINOR : CUBLAS_VER_PATCH;
    return CUBLAS_STATUS_SUCCESS;
}

size_t cublasGetCudartVersion(void)
{
    return CUDART_VERSION;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *workspace, __attribute__((unused)) size_t size)
{
    if (!handle)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    return (size_t)workspace % 256 ? CUBLAS_STATUS_INVALID_VALUE : CUBLAS_STATUS_SUCCESS;
}

#define SETTING(set, get, Type, field, is_legal)                                                                       \
    cublasStatus_t set(cublasHandle_t handle, Type value)                                                              \
    {                                                                                                                  \
        if (!handle || !(is_legal))                                                                                    \
            return handle ? CUBLAS_STATUS_INVALID_VALUE : CUBLAS_STATUS_NOT_INITIALIZED;                               \
        handle->field = value;                                                                                         \
        return CUBLAS_STATUS_SUCCESS;                                                                                  \
    }                                                                                                                  \
    cublasStatus_t get(cublasHandle_t handle, Type *value)                                                             \
    {                                                                                                                  \
        if (!handle || !value)                                                                                         \
            return handle ? CUBLAS_STATUS_INVALID_VALUE : CUBLAS_STATUS_NOT_INITIALIZED;                               \
        *value = handle->field;                                                                                        \
        return CUBLAS_STATUS_SUCCESS;                                                                                  \
    }

SETTING(cublasSetStream, cublasGetStream, cudaStream_t, stream, true)
SETTING(cublasSetPointerMode, cublasGetPointerMode, cublasPointerMode_t, pointer_mode,
        (unsigned)value <= CUBLAS_POINTER_MODE_DEVICE)
SETTING(cublasSetAtomicsMode, cublasGetAtomicsMode, cublasAtomicsMode_t, atomics_mode,
        (unsigned)value <= CUBLAS_ATOMICS_ALLOWED)
SETTING(cublasSetMathMode, cublasGetMathMode, cublasMath_t, math_mode, (unsigned)value < 32)
SETTING(cublasSetSmCountTarget, cublasGetSmCountTarget, int, processors, value >= 0)

#define STATUS(name, text) [CUBLAS_STATUS_##name] = {"CUBLAS_STATUS_" #name, text}
static const struct {
    const char *name, *text;
} statuses[] = {
    STATUS(SUCCESS, "success"),
    STATUS(NOT_INITIALIZED, "the library was not initialized"),
    STATUS(ALLOC_FAILED, "the resource allocation failed"),
    STATUS(INVALID_VALUE, "an unsupported value or parameter was passed to the function"),
    STATUS(ARCH_MISMATCH, "the function requires an architectural feature absent from the device"),
    STATUS(MAPPING_ERROR, "an access to GPU memory space failed"),
    STATUS(EXECUTION_FAILED, "the function failed to launch on the GPU"),
    STATUS(INTERNAL_ERROR, "an internal operation failed"),
    STATUS(NOT_SUPPORTED, "the requested functionality is not supported"),
    STATUS(LICENSE_ERROR, "the license check failed"),
};

static bool is_known(cublasStatus_t status)
{
    return (unsigned)status < sizeof statuses / sizeof *statuses && statuses[status].name;
}

const char *cublasGetStatusName(cublasStatus_t status)
{
    return is_known(status) ? statuses[status].name : "unrecognized status";
}

const char *cublasGetStatusString(cublasStatus_t status)
{
    return is_known(status) ? statuses[status].text : "unrecognized status";
}

/* With no `stream` it waits. */
static cublasStatus_t copy(int rows, int columns, int size, Array from, Array to, const cudaStream_t *stream)
{
    if (rows < 0 || columns < 0 || size <= 0 || from.step <= 0 || to.step <= 0)
        return CUBLAS_STATUS_INVALID_VALUE;
    if (!rows || !columns)
        return CUBLAS_STATUS_SUCCESS;
    size_t to_pitch = (size_t)to.step * size, from_pitch = (size_t)from.step * size, width = (size_t)rows * size;
    cudaError_t error =
        stream ? cudaMemcpy2DAsync((void *)to.data, to_pitch, from.data, from_pitch, width, columns, cudaMemcpyDefault,
                                   *stream)
               : cudaMemcpy2D((void *)to.data, to_pitch, from.data, from_pitch, width, columns, cudaMemcpyDefault);
    return error ? CUBLAS_STATUS_MAPPING_ERROR : CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t copy_vector(int length, int size, Array from, Array to, const cudaStream_t *stream)
{
    return length < 0 ? CUBLAS_STATUS_MAPPING_ERROR : copy(1, length, size, from, to, stream);
}

#define COPIES(Verb)                                                                                                   \
    cublasStatus_t cublas##Verb##Vector(int n, int size, const void *x, int incx, void *y, int incy)                   \
    {                                                                                                                  \
        return copy_vector(n, size, (Array){x, incx}, (Array){y, incy}, NULL);                                         \
    }                                                                                                                  \
    cublasStatus_t cublas##Verb##VectorAsync(int n, int size, const void *x, int incx, void *y, int incy,              \
                                             cudaStream_t stream)                                                      \
    {                                                                                                                  \
        return copy_vector(n, size, (Array){x, incx}, (Array){y, incy}, &stream);                                      \
    }                                                                                                                  \
    cublasStatus_t cublas##Verb##Matrix(int rows, int columns, int size, const void *a, int lda, void *b, int ldb)     \
    {                                                                                                                  \
        return copy(rows, columns, size, (Array){a, lda}, (Array){b, ldb}, NULL);                                      \
    }                                                                                                                  \
    cublasStatus_t cublas##Verb##MatrixAsync(int rows, int columns, int size, const void *a, int lda, void *b,         \
                                             int ldb, cudaStream_t stream)                                             \
    {                                                                                                                  \
        return copy(rows, columns, size, (Array){a, lda}, (Array){b, ldb}, &stream);                                   \
    }

COPIES(Set)
COPIES(Get)
