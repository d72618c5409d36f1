/* Products with a symmetric, Hermitian or triangular matrix. */
#include "libraries/cublas/call.h"

#include <string.h>

static cublasStatus_t symmetric_product(Caller caller, const char *name, cublasSideMode_t side, cublasFillMode_t fill,
                                        int m, int n, const void *alpha, Array a, Array b, const void *beta, Array c)
{
    Call call = {caller, .is_empty = !m || !n};
    int order = side == CUBLAS_SIDE_LEFT ? m : n;
    add_side(&call, side);
    add_fill(&call, fill);
    add_size(&call, m);
    add_size(&call, n);
    add_factor(&call, alpha, caller.type);
    add_matrix(&call, a, caller.type, order, order, READ);
    add_matrix(&call, b, caller.type, m, n, READ);
    add_factor(&call, beta, caller.type);
    add_matrix(&call, c, caller.type, m, n, WRITTEN);
    return submit_to_blas(&call, name);
}

/* With no `b` it is of rank k, and else of rank 2k. */
static cublasStatus_t rank_update(Caller caller, const char *name, cublasFillMode_t fill, cublasOperation_t operation,
                                  int n, int k, const void *alpha, Array a, const Array *b, const void *beta, Array c)
{
    Call call = {caller, .is_empty = !n};
    bool is_hermitian = *name == 'h', is_plain = operation == CUBLAS_OP_N;
    cudaDataType real = is_hermitian ? type_of_parts(caller.type) : caller.type;
    /* A complex update takes only the transposition that suits it. */
    cublasOperation_t unsuitable = is_hermitian ? CUBLAS_OP_T : CUBLAS_OP_C;
    add_fill(&call, fill);
    add_operation(&call, type_is_complex(caller.type) && operation == unsuitable ? CUBLAS_OP_CONJG : operation);
    add_size(&call, n);
    add_size(&call, k);
    add_factor(&call, alpha, b ? caller.type : real);
    add_matrix(&call, a, caller.type, is_plain ? n : k, is_plain ? k : n, READ);
    if (b)
        add_matrix(&call, *b, caller.type, is_plain ? n : k, is_plain ? k : n, READ);
    add_factor(&call, beta, real);
    add_matrix(&call, c, caller.type, n, n, WRITTEN);
    return submit_to_blas(&call, name);
}

enum { M = 4, N, B = 9, LDB, C, LDC };

/* BLAS multiplies in place, where cuBLAS has a matrix for the result. */
static void compute_into_third(const Call *call, void *const *at)
{
    size_t size = type_size(call->caller.type);
    for (size_t column = 0; at[B] && column < (size_t)INT_AT(N); column++)
        memmove((char *)at[C] + column * INT_AT(LDC) * size, (char *)at[B] + column * INT_AT(LDB) * size,
                INT_AT(M) * size);
    void *in_place[LDB + 1];
    memcpy(in_place, at, sizeof in_place);
    in_place[B] = at[C];
    in_place[LDB] = at[LDC];
    blas_call(call->routine, in_place, LDB + 1);
}

/* With no `c` it solves, and else it multiplies. */
static cublasStatus_t triangular(Caller caller, cublasSideMode_t side, cublasFillMode_t fill,
                                 cublasOperation_t operation, cublasDiagType_t diagonal, int m, int n,
                                 const void *alpha, Array a, Array b, const Array *c)
{
    Call call = {caller, .is_empty = !m || !n};
    int order = side == CUBLAS_SIDE_LEFT ? m : n;
    add_side(&call, side);
    add_fill(&call, fill);
    add_operation(&call, operation);
    add_diagonal(&call, diagonal);
    add_size(&call, m);
    add_size(&call, n);
    add_factor(&call, alpha, caller.type);
    add_matrix(&call, a, caller.type, order, order, READ);
    add_matrix(&call, b, caller.type, m, n, c ? READ : WRITTEN);
    if (!c)
        return submit_to_blas(&call, "trsm");
    add_matrix(&call, *c, caller.type, m, n, WRITTEN);
    call.routine = blas_routine("", caller.type, "trmm");
    return submit(&call, compute_into_third);
}

#define MATRIX(name) ((Array){name, ld##name})
#define TRIANGLE                                                                                                       \
    cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill, cublasOperation_t operation,                  \
        cublasDiagType_t diagonal, int m, int n

/* `kind` is sy or he, and `Real` is T for the former. */
#define SYMMETRIC(P, kind, T, type, Real)                                                                              \
    cublasStatus_t cublas##P##kind##mm_v2(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill, int m,  \
                                          int n, const T *alpha, const T *a, int lda, const T *b, int ldb,             \
                                          const T *beta, T *c, int ldc)                                                \
    {                                                                                                                  \
        return symmetric_product(CALLER(type), #kind "mm", side, fill, m, n, alpha, MATRIX(a), MATRIX(b), beta,        \
                                 MATRIX(c));                                                                           \
    }                                                                                                                  \
    cublasStatus_t cublas##P##kind##rk_v2(cublasHandle_t handle, cublasFillMode_t fill, cublasOperation_t operation,   \
                                          int n, int k, const Real *alpha, const T *a, int lda, const Real *beta,      \
                                          T *c, int ldc)                                                               \
    {                                                                                                                  \
        return rank_update(CALLER(type), #kind "rk", fill, operation, n, k, alpha, MATRIX(a), NULL, beta, MATRIX(c));  \
    }                                                                                                                  \
    cublasStatus_t cublas##P##kind##r2k_v2(cublasHandle_t handle, cublasFillMode_t fill, cublasOperation_t operation,  \
                                           int n, int k, const T *alpha, const T *a, int lda, const T *b, int ldb,     \
                                           const Real *beta, T *c, int ldc)                                            \
    {                                                                                                                  \
        return rank_update(CALLER(type), #kind "r2k", fill, operation, n, k, alpha, MATRIX(a), &MATRIX(b), beta,       \
                           MATRIX(c));                                                                                 \
    }

#define FOR_ALL(P, T, type, Real)                                                                                      \
    SYMMETRIC(P, sy, T, type, T)                                                                                       \
    cublasStatus_t cublas##P##trmm_v2(TRIANGLE, const T *alpha, const T *a, int lda, const T *b, int ldb, T *c,        \
                                      int ldc)                                                                         \
    {                                                                                                                  \
        return triangular(CALLER(type), side, fill, operation, diagonal, m, n, alpha, MATRIX(a), MATRIX(b),            \
                          &MATRIX(c));                                                                                 \
    }                                                                                                                  \
    cublasStatus_t cublas##P##trsm_v2(TRIANGLE, const T *alpha, const T *a, int lda, T *b, int ldb)                    \
    {                                                                                                                  \
        return triangular(CALLER(type), side, fill, operation, diagonal, m, n, alpha, MATRIX(a), MATRIX(b), NULL);     \
    }                                                                                                                  \
    cublasStatus_t cublas##P##trsmBatched(TRIANGLE, const T *alpha, const T *const a[], int lda, T *const b[],         \
                                          int ldb, int batch_size)                                                     \
    {                                                                                                                  \
        return triangular(BATCH_CALLER(type, LISTED), side, fill, operation, diagonal, m, n, alpha, MATRIX(a),         \
                          MATRIX(b), NULL);                                                                            \
    }
#define FOR_COMPLEX(P, T, type, Real) SYMMETRIC(P, he, T, type, Real)

EACH_TYPE(FOR_ALL)
EACH_COMPLEX_TYPE(FOR_COMPLEX)
