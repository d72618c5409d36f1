/* cuBLAS's own sums and scalings of matrices, which BLAS lacks. */
#include "libraries/cublas/call.h"

#include <stdlib.h>

/* `at` starts at a factor, which a matrix and its leading dimension follow. */
static Number term(cudaDataType type, char operation, void *const *at, size_t row, size_t column)
{
    if (!at[1])
        return 0;
    Number factor = element_load(type, at[0], 0);
    Number element = element_load(type, at[1], operation == 'N' ? column * INT_AT(2) + row : row * INT_AT(2) + column);
    if (!type_is_complex(type))
        return creal(factor) * creal(element);
    return factor * (operation == 'C' ? conj(element) : element);
}

static void compute_sum(const Call *call, void *const *at)
{
    enum { OPERATION_A, OPERATION_B, M, N, ALPHA, BETA = 7, C = 10, LDC };
    cudaDataType type = call->caller.type;
    for (size_t column = 0; column < (size_t)INT_AT(N); column++)
        for (size_t row = 0; row < (size_t)INT_AT(M); row++)
            element_store(type, at[C], column * INT_AT(LDC) + row,
                          term(type, LETTER_AT(OPERATION_A), at + ALPHA, row, column) +
                              term(type, LETTER_AT(OPERATION_B), at + BETA, row, column));
}

static bool may_share(Array input, cublasOperation_t operation, Array output)
{
    return input.data != output.data || (operation == CUBLAS_OP_N && input.step == output.step);
}

static cublasStatus_t geam(Caller caller, cublasOperation_t operation_a, cublasOperation_t operation_b, int m, int n,
                           const void *alpha, Array a, const void *beta, Array b, Array c)
{
    Call call = {caller, .is_empty = !m || !n};
    add_operation(&call, operation_a);
    add_operation(&call, operation_b);
    add_size(&call, m);
    add_size(&call, n);
    add_factor(&call, alpha, caller.type);
    add_matrix(&call, a, caller.type, operation_a == CUBLAS_OP_N ? m : n, operation_a == CUBLAS_OP_N ? n : m, READ);
    add_factor(&call, beta, caller.type);
    add_matrix(&call, b, caller.type, operation_b == CUBLAS_OP_N ? m : n, operation_b == CUBLAS_OP_N ? n : m, READ);
    add_matrix(&call, c, caller.type, m, n, WRITTEN);
    if (caller.handle && !call.illegal && !call.is_empty &&
        !(may_share(a, operation_a, c) && may_share(b, operation_b, c)))
        return CUBLAS_STATUS_INVALID_VALUE;
    return submit(&call, compute_sum);
}

static void compute_scaling(const Call *call, void *const *at)
{
    enum { SIDE, M, N, A, LDA, X, INCX, C, LDC };
    cudaDataType type = call->caller.type;
    bool scales_rows = LETTER_AT(SIDE) == 'L';
    size_t rows = INT_AT(M), columns = INT_AT(N), last = (scales_rows ? rows : columns) - 1;
    for (size_t column = 0; column < columns; column++) {
        for (size_t row = 0; row < rows; row++) {
            size_t place = scales_rows ? row : column;
            Number factor = element_load(type, at[X], (INT_AT(INCX) < 0 ? last - place : place) * llabs(INT_AT(INCX)));
            element_store(type, at[C], column * INT_AT(LDC) + row,
                          factor * element_load(type, at[A], column * INT_AT(LDA) + row));
        }
    }
}

static cublasStatus_t dgmm(Caller caller, cublasSideMode_t side, int m, int n, Array a, Array x, Array c)
{
    Call call = {caller, .is_empty = !m || !n};
    add_side(&call, side);
    add_size(&call, m);
    add_size(&call, n);
    add_matrix(&call, a, caller.type, m, n, READ);
    add_any_vector(&call, x, side == CUBLAS_SIDE_LEFT ? m : n, READ);
    add_matrix(&call, c, caller.type, m, n, WRITTEN);
    return submit(&call, compute_scaling);
}

#define FOR_ALL(P, T, type, Real)                                                                                      \
    cublasStatus_t cublas##P##geam(cublasHandle_t handle, cublasOperation_t operation_a,                               \
                                   cublasOperation_t operation_b, int m, int n, const T *alpha, const T *a, int lda,   \
                                   const T *beta, const T *b, int ldb, T *c, int ldc)                                  \
    {                                                                                                                  \
        return geam(CALLER(type), operation_a, operation_b, m, n, alpha, (Array){a, lda}, beta, (Array){b, ldb},       \
                    (Array){c, ldc});                                                                                  \
    }                                                                                                                  \
    cublasStatus_t cublas##P##dgmm(cublasHandle_t handle, cublasSideMode_t side, int m, int n, const T *a, int lda,    \
                                   const T *x, int incx, T *c, int ldc)                                                \
    {                                                                                                                  \
        return dgmm(CALLER(type), side, m, n, (Array){a, lda}, (Array){x, incx}, (Array){c, ldc});                     \
    }
EACH_TYPE(FOR_ALL)
