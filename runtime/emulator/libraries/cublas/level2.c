/* Matrices with vectors. */
#include "libraries/cublas/call.h"

#include <stdlib.h>
#include <string.h>

/* How a square matrix is stored. */
typedef struct {
    enum { FULL, BANDED, PACKED } form;
    int diagonals; /* of a band, beside the main one */
    Array array;
} Square;

static void add_order(Call *call, int n, Square a)
{
    add_size(call, n);
    if (a.form == BANDED)
        add_size(call, a.diagonals);
    call->is_empty = n == 0;
}

static void add_square(Call *call, int n, Square a, Access access)
{
    if (a.form == PACKED)
        add_elements(call, a.array, call->caller.type, (size_t)n * ((size_t)n + 1) / 2, access);
    else
        add_matrix(call, a.array, call->caller.type, a.form == BANDED ? a.diagonals + 1 : n, n, access);
}

/* BLAS takes no increment of zero, by which x repeats one element. */
static void compute_with_repeated(const Call *call, void *const *given)
{
    enum { OPERATION, M, N, X = 6, INCX, COUNT = 11 };
    void *at[COUNT];
    memcpy(at, given, sizeof at);
    size_t length = INT_AT(LETTER_AT(OPERATION) == 'N' ? N : M), size = type_size(call->caller.type);
    char *repeated = scratch_new(call, length * size);
    for (size_t i = 0; given[X] && i < length; i++)
        memcpy(repeated + i * size, given[X], size);
    at[X] = repeated;
    at[INCX] = &(int){1};
    blas_call(call->routine, at, COUNT);
    free(repeated);
}

/* `band` is NULL, or the numbers of diagonals below and above the main one. */
static cublasStatus_t general_product(Caller caller, cublasOperation_t operation, int m, int n, const int *band,
                                      const void *alpha, Array a, Array x, const void *beta, Array y)
{
    Call call = {caller, .is_empty = !m || !n};
    add_operation(&call, operation);
    add_size(&call, m);
    add_size(&call, n);
    for (int i = 0; band && i < 2; i++)
        add_size(&call, band[i]);
    add_factor(&call, alpha, caller.type);
    add_matrix(&call, a, caller.type, band ? band[0] + band[1] + 1 : m, n, READ);
    (band ? add_vector : add_any_vector)(&call, x, operation == CUBLAS_OP_N ? n : m, READ);
    add_factor(&call, beta, caller.type);
    add_vector(&call, y, operation == CUBLAS_OP_N ? m : n, WRITTEN);
    if (band || x.step)
        return submit_to_blas(&call, band ? "gbmv" : "gemv");
    call.routine = blas_routine("", caller.type, "gemv");
    return submit(&call, compute_with_repeated);
}

static cublasStatus_t symmetric_product(Caller caller, const char *name, cublasFillMode_t fill, int n,
                                        const void *alpha, Square a, Array x, const void *beta, Array y)
{
    Call call = {caller};
    add_fill(&call, fill);
    add_order(&call, n, a);
    add_factor(&call, alpha, caller.type);
    add_square(&call, n, a, READ);
    add_vector(&call, x, n, READ);
    add_factor(&call, beta, caller.type);
    add_vector(&call, y, n, WRITTEN);
    return submit_to_blas(&call, name);
}

static cublasStatus_t triangular(Caller caller, const char *name, cublasFillMode_t fill, cublasOperation_t operation,
                                 cublasDiagType_t diagonal, int n, Square a, Array x)
{
    Call call = {caller};
    add_fill(&call, fill);
    add_operation(&call, operation);
    add_diagonal(&call, diagonal);
    add_order(&call, n, a);
    add_square(&call, n, a, READ);
    add_vector(&call, x, n, WRITTEN);
    return submit_to_blas(&call, name);
}

static cublasStatus_t general_update(Caller caller, const char *name, int m, int n, const void *alpha, Array x, Array y,
                                     Array a)
{
    Call call = {caller, .is_empty = !m || !n};
    add_size(&call, m);
    add_size(&call, n);
    add_factor(&call, alpha, caller.type);
    add_vector(&call, x, m, READ);
    add_vector(&call, y, n, READ);
    add_matrix(&call, a, caller.type, m, n, WRITTEN);
    return submit_to_blas(&call, name);
}

/* With no `y` it is of rank one, and alpha is real. */
static cublasStatus_t symmetric_update(Caller caller, const char *name, cublasFillMode_t fill, int n, const void *alpha,
                                       Array x, const Array *y, Square a)
{
    Call call = {caller};
    add_fill(&call, fill);
    add_order(&call, n, a);
    add_factor(&call, alpha, y ? caller.type : type_of_parts(caller.type));
    add_vector(&call, x, n, READ);
    if (y)
        add_vector(&call, *y, n, READ);
    add_square(&call, n, a, WRITTEN);
    return submit_to_blas(&call, name);
}

#define A ((Array){a, lda})
#define X ((Array){x, incx})
#define Y ((Array){y, incy})
#define FULL_A ((Square){FULL, 0, A})
#define BANDED_A ((Square){BANDED, k, A})
#define PACKED_A ((Square){PACKED, 0, {a}})

/* `verb` is mv or sv. */
#define TRIANGULAR(P, verb, T, type)                                                                                   \
    cublasStatus_t cublas##P##tr##verb##_v2(cublasHandle_t handle, cublasFillMode_t fill, cublasOperation_t operation, \
                                            cublasDiagType_t diagonal, int n, const T *a, int lda, T *x, int incx)     \
    {                                                                                                                  \
        return triangular(CALLER(type), "tr" #verb, fill, operation, diagonal, n, FULL_A, X);                          \
    }                                                                                                                  \
    cublasStatus_t cublas##P##tb##verb##_v2(cublasHandle_t handle, cublasFillMode_t fill, cublasOperation_t operation, \
                                            cublasDiagType_t diagonal, int n, int k, const T *a, int lda, T *x,        \
                                            int incx)                                                                  \
    {                                                                                                                  \
        return triangular(CALLER(type), "tb" #verb, fill, operation, diagonal, n, BANDED_A, X);                        \
    }                                                                                                                  \
    cublasStatus_t cublas##P##tp##verb##_v2(cublasHandle_t handle, cublasFillMode_t fill, cublasOperation_t operation, \
                                            cublasDiagType_t diagonal, int n, const T *a, T *x, int incx)              \
    {                                                                                                                  \
        return triangular(CALLER(type), "tp" #verb, fill, operation, diagonal, n, PACKED_A, X);                        \
    }

#define FOR_ALL(P, T, type, Real)                                                                                      \
    TRIANGULAR(P, mv, T, type)                                                                                         \
    TRIANGULAR(P, sv, T, type)                                                                                         \
    cublasStatus_t cublas##P##gemv_v2(cublasHandle_t handle, cublasOperation_t operation, int m, int n,                \
                                      const T *alpha, const T *a, int lda, const T *x, int incx, const T *beta, T *y,  \
                                      int incy)                                                                        \
    {                                                                                                                  \
        return general_product(CALLER(type), operation, m, n, NULL, alpha, A, X, beta, Y);                             \
    }                                                                                                                  \
    cublasStatus_t cublas##P##gbmv_v2(cublasHandle_t handle, cublasOperation_t operation, int m, int n, int below,     \
                                      int above, const T *alpha, const T *a, int lda, const T *x, int incx,            \
                                      const T *beta, T *y, int incy)                                                   \
    {                                                                                                                  \
        return general_product(CALLER(type), operation, m, n, (int[]){below, above}, alpha, A, X, beta, Y);            \
    }                                                                                                                  \
    cublasStatus_t cublas##P##gemvBatched(cublasHandle_t handle, cublasOperation_t operation, int m, int n,            \
                                          const T *alpha, const T *const a[], int lda, const T *const x[], int incx,   \
                                          const T *beta, T *const y[], int incy, int batch_size)                       \
    {                                                                                                                  \
        return general_product(BATCH_CALLER(type, LISTED), operation, m, n, NULL, alpha, A, X, beta, Y);               \
    }                                                                                                                  \
    cublasStatus_t cublas##P##gemvStridedBatched(cublasHandle_t handle, cublasOperation_t operation, int m, int n,     \
                                                 const T *alpha, const T *a, int lda, long long stride_a, const T *x,  \
                                                 int incx, long long stride_x, const T *beta, T *y, int incy,          \
                                                 long long stride_y, int batch_size)                                   \
    {                                                                                                                  \
        return general_product(BATCH_CALLER(type, STRIDED), operation, m, n, NULL, alpha, (Array){a, lda, stride_a},   \
                               (Array){x, incx, stride_x}, beta, (Array){y, incy, stride_y});                          \
    }
EACH_TYPE(FOR_ALL)

/* The names start with sy, sb and sp for a symmetric matrix, and with he, hb and hp for a Hermitian one. */
#define SYMMETRIC(P, full, banded, packed, T, type, Real)                                                              \
    cublasStatus_t cublas##P##full##mv_v2(cublasHandle_t handle, cublasFillMode_t fill, int n, const T *alpha,         \
                                          const T *a, int lda, const T *x, int incx, const T *beta, T *y, int incy)    \
    {                                                                                                                  \
        return symmetric_product(CALLER(type), #full "mv", fill, n, alpha, FULL_A, X, beta, Y);                        \
    }                                                                                                                  \
    cublasStatus_t cublas##P##banded##mv_v2(cublasHandle_t handle, cublasFillMode_t fill, int n, int k,                \
                                            const T *alpha, const T *a, int lda, const T *x, int incx, const T *beta,  \
                                            T *y, int incy)                                                            \
    {                                                                                                                  \
        return symmetric_product(CALLER(type), #banded "mv", fill, n, alpha, BANDED_A, X, beta, Y);                    \
    }                                                                                                                  \
    cublasStatus_t cublas##P##packed##mv_v2(cublasHandle_t handle, cublasFillMode_t fill, int n, const T *alpha,       \
                                            const T *a, const T *x, int incx, const T *beta, T *y, int incy)           \
    {                                                                                                                  \
        return symmetric_product(CALLER(type), #packed "mv", fill, n, alpha, PACKED_A, X, beta, Y);                    \
    }                                                                                                                  \
    cublasStatus_t cublas##P##full##r_v2(cublasHandle_t handle, cublasFillMode_t fill, int n, const Real *alpha,       \
                                         const T *x, int incx, T *a, int lda)                                          \
    {                                                                                                                  \
        return symmetric_update(CALLER(type), #full "r", fill, n, alpha, X, NULL, FULL_A);                             \
    }                                                                                                                  \
    cublasStatus_t cublas##P##packed##r_v2(cublasHandle_t handle, cublasFillMode_t fill, int n, const Real *alpha,     \
                                           const T *x, int incx, T *a)                                                 \
    {                                                                                                                  \
        return symmetric_update(CALLER(type), #packed "r", fill, n, alpha, X, NULL, PACKED_A);                         \
    }                                                                                                                  \
    cublasStatus_t cublas##P##full##r2_v2(cublasHandle_t handle, cublasFillMode_t fill, int n, const T *alpha,         \
                                          const T *x, int incx, const T *y, int incy, T *a, int lda)                   \
    {                                                                                                                  \
        return symmetric_update(CALLER(type), #full "r2", fill, n, alpha, X, &Y, FULL_A);                              \
    }                                                                                                                  \
    cublasStatus_t cublas##P##packed##r2_v2(cublasHandle_t handle, cublasFillMode_t fill, int n, const T *alpha,       \
                                            const T *x, int incx, const T *y, int incy, T *a)                          \
    {                                                                                                                  \
        return symmetric_update(CALLER(type), #packed "r2", fill, n, alpha, X, &Y, PACKED_A);                          \
    }

#define UPDATE(P, name, T, type)                                                                                       \
    cublasStatus_t cublas##P##name##_v2(cublasHandle_t handle, int m, int n, const T *alpha, const T *x, int incx,     \
                                        const T *y, int incy, T *a, int lda)                                           \
    {                                                                                                                  \
        return general_update(CALLER(type), #name, m, n, alpha, X, Y, A);                                              \
    }

#define FOR_REAL(P, T, type, Real) SYMMETRIC(P, sy, sb, sp, T, type, Real) UPDATE(P, ger, T, type)
#define FOR_COMPLEX(P, T, type, Real)                                                                                  \
    SYMMETRIC(P, he, hb, hp, T, type, Real) UPDATE(P, geru, T, type) UPDATE(P, gerc, T, type)
EACH_REAL_TYPE(FOR_REAL)
EACH_COMPLEX_TYPE(FOR_COMPLEX)
