/* The general product of matrices: alone and in batches, of one type and of mixed ones. */
#include "cudart/api.h"
#include "libraries/cublas/call.h"

#include <stdlib.h>

/* The caller's type is that of C. */
typedef struct {
    cublasOperation_t operation_a, operation_b;
    int m, n, k;
    const void *alpha, *beta;
    Array a, b, c;
} Product;

enum { OPERATION_A, OPERATION_B, M, N, K, ALPHA, A, LDA, B, LDB, BETA, C, LDC };

/* Replaces the matrix at `index` by a copy in doubles, to be freed. */
static double *widen(const Call *call, void **at, int index, int rows, int columns, bool is_read)
{
    double *wide = scratch_new(call, (size_t)rows * columns * sizeof *wide);
    for (size_t column = 0; is_read && column < (size_t)columns; column++)
        for (int row = 0; row < rows; row++)
            wide[column * rows + row] =
                creal(element_load(call->arguments[index].type, at[index], column * INT_AT(index + 1) + row));
    return at[index] = wide;
}

/* BLAS has no half or integer types. Doubles hold their products exactly. */
static void compute_in_doubles(const Call *call, void *const *given)
{
    void *at[LDC + 1];
    for (int i = 0; i <= LDC; i++)
        at[i] = given[i];
    double alpha = creal(element_load(call->arguments[ALPHA].type, at[ALPHA], 0));
    double beta = creal(element_load(call->arguments[BETA].type, at[BETA], 0));
    int m = INT_AT(M), n = INT_AT(N), k = INT_AT(K), ldc = INT_AT(LDC);
    bool is_a_plain = LETTER_AT(OPERATION_A) == 'N', is_b_plain = LETTER_AT(OPERATION_B) == 'N';
    int rows_a = is_a_plain ? m : k, rows_b = is_b_plain ? k : n;
    double *a = widen(call, at, A, rows_a, is_a_plain ? k : m, alpha != 0);
    double *b = widen(call, at, B, rows_b, is_b_plain ? n : k, alpha != 0);
    double *c = widen(call, at, C, m, n, beta != 0);
    at[ALPHA] = &alpha;
    at[BETA] = &beta;
    at[LDA] = &(int){rows_a ? rows_a : 1};
    at[LDB] = &(int){rows_b ? rows_b : 1};
    at[LDC] = &m;
    blas_call(call->routine, at, LDC + 1);
    for (size_t column = 0; column < (size_t)n; column++)
        for (int row = 0; row < m; row++)
            element_store(call->caller.type, given[C], column * ldc + row, c[column * m + row]);
    free(a);
    free(b);
    free(c);
}

static cublasStatus_t gemm(Caller caller, cudaDataType inputs, cudaDataType scalars, const Product *p)
{
    Call call = {caller, .is_empty = !p->m || !p->n};
    bool is_a_plain = p->operation_a == CUBLAS_OP_N, is_b_plain = p->operation_b == CUBLAS_OP_N;
    add_operation(&call, p->operation_a);
    add_operation(&call, p->operation_b);
    add_size(&call, p->m);
    add_size(&call, p->n);
    add_size(&call, p->k);
    add_factor(&call, p->alpha, scalars);
    add_matrix(&call, p->a, inputs, is_a_plain ? p->m : p->k, is_a_plain ? p->k : p->m, READ);
    add_matrix(&call, p->b, inputs, is_b_plain ? p->k : p->n, is_b_plain ? p->n : p->k, READ);
    add_factor(&call, p->beta, scalars);
    add_matrix(&call, p->c, caller.type, p->m, p->n, WRITTEN);
    if (type_letter(inputs))
        return submit_to_blas(&call, "gemm");
    call.routine = blas_routine("", CUDA_R_64F, "gemm");
    return submit(&call, compute_in_doubles);
}

/* A compute type that allows less precision gets all of it. */
static cudaDataType scalars_for(cublasComputeType_t compute, cudaDataType result)
{
    switch (compute) {
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC:
        return CUDA_R_16F;
    case CUBLAS_COMPUTE_32I:
    case CUBLAS_COMPUTE_32I_PEDANTIC:
        return CUDA_R_32I;
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC:
        return type_is_complex(result) ? CUDA_C_64F : CUDA_R_64F;
    default:
        return type_is_complex(result) ? CUDA_C_32F : CUDA_R_32F;
    }
}

static cublasStatus_t mixed_gemm(Caller caller, cudaDataType a, cudaDataType b, cublasComputeType_t compute,
                                 const Product *p)
{
    /* Of the scalars, A and B, and C. */
    static const cudaDataType combinations[][3] = {
        {CUDA_R_16F, CUDA_R_16F, CUDA_R_16F},   {CUDA_R_32I, CUDA_R_8I, CUDA_R_32I},
        {CUDA_R_32F, CUDA_R_16BF, CUDA_R_16BF}, {CUDA_R_32F, CUDA_R_16F, CUDA_R_16F},
        {CUDA_R_32F, CUDA_R_8I, CUDA_R_32F},    {CUDA_R_32F, CUDA_R_16BF, CUDA_R_32F},
        {CUDA_R_32F, CUDA_R_16F, CUDA_R_32F},   {CUDA_R_32F, CUDA_R_32F, CUDA_R_32F},
        {CUDA_C_32F, CUDA_C_32F, CUDA_C_32F},   {CUDA_R_64F, CUDA_R_64F, CUDA_R_64F},
        {CUDA_C_64F, CUDA_C_64F, CUDA_C_64F},
    };
    if (a == CUDA_C_8I)
        cubuild_refuse_call("cuBLAS's products of CUDA_C_8I");
    cudaDataType scalars = scalars_for(compute, caller.type);
    bool is_aligned = scalars != CUDA_R_32I || (p->a.step % 4 == 0 && p->b.step % 4 == 0);
    for (size_t i = 0; a == b && is_aligned && i < COUNT_OF(combinations); i++)
        if (combinations[i][0] == scalars && combinations[i][1] == a && combinations[i][2] == caller.type)
            return gemm(caller, a, scalars, p);
    return caller.handle ? CUBLAS_STATUS_NOT_SUPPORTED : CUBLAS_STATUS_NOT_INITIALIZED;
}

#define SHAPE cublasHandle_t handle, cublasOperation_t operation_a, cublasOperation_t operation_b, int m, int n, int k
#define STRIDED_PRODUCT(stride_a, stride_b, stride_c)                                                                  \
    (&(Product){                                                                                                       \
        operation_a, operation_b, m, n, k, alpha, beta, {a, lda, stride_a}, {b, ldb, stride_b}, {c, ldc, stride_c}})
#define PRODUCT STRIDED_PRODUCT(0, 0, 0)
#define ANY_ALGORITHM __attribute__((unused)) cublasGemmAlgo_t algorithm

#define SINGLE_GEMM(name, T, type)                                                                                     \
    EXPORTED cublasStatus_t name(SHAPE, const T *alpha, const T *a, int lda, const T *b, int ldb, const T *beta, T *c, \
                                 int ldc)                                                                              \
    {                                                                                                                  \
        return gemm(CALLER(type), type, type, PRODUCT);                                                                \
    }
#define BATCHED_GEMMS(P, T, type)                                                                                      \
    EXPORTED cublasStatus_t cublas##P##gemmBatched(SHAPE, const T *alpha, const T *const a[], int lda,                 \
                                                   const T *const b[], int ldb, const T *beta, T *const c[], int ldc,  \
                                                   int batch_size)                                                     \
    {                                                                                                                  \
        return gemm(BATCH_CALLER(type, LISTED), type, type, PRODUCT);                                                  \
    }                                                                                                                  \
    EXPORTED cublasStatus_t cublas##P##gemmStridedBatched(                                                             \
        SHAPE, const T *alpha, const T *a, int lda, long long stride_a, const T *b, int ldb, long long stride_b,       \
        const T *beta, T *c, int ldc, long long stride_c, int batch_size)                                              \
    {                                                                                                                  \
        return gemm(BATCH_CALLER(type, STRIDED), type, type, STRIDED_PRODUCT(stride_a, stride_b, stride_c));           \
    }
#define FOR_ALL(P, T, type, Real) SINGLE_GEMM(cublas##P##gemm_v2, T, type) BATCHED_GEMMS(P, T, type)
#define FOR_COMPLEX(P, T, type, Real) SINGLE_GEMM(cublas##P##gemm3m, T, type)

EACH_TYPE(FOR_ALL)
EACH_COMPLEX_TYPE(FOR_COMPLEX)
/* The header declares these only for C++. */
SINGLE_GEMM(cublasHgemm, uint16_t, CUDA_R_16F)
BATCHED_GEMMS(H, uint16_t, CUDA_R_16F)

cublasStatus_t cublasSgemmEx(SHAPE, const float *alpha, const void *a, cudaDataType type_a, int lda, const void *b,
                             cudaDataType type_b, int ldb, const float *beta, void *c, cudaDataType type_c, int ldc)
{
    return mixed_gemm(CALLER(type_c), type_a, type_b, CUBLAS_COMPUTE_32F, PRODUCT);
}

cublasStatus_t cublasGemmEx(SHAPE, const void *alpha, const void *a, cudaDataType type_a, int lda, const void *b,
                            cudaDataType type_b, int ldb, const void *beta, void *c, cudaDataType type_c, int ldc,
                            cublasComputeType_t compute, ANY_ALGORITHM)
{
    return mixed_gemm(CALLER(type_c), type_a, type_b, compute, PRODUCT);
}

cublasStatus_t cublasGemmBatchedEx(SHAPE, const void *alpha, const void *const a[], cudaDataType type_a, int lda,
                                   const void *const b[], cudaDataType type_b, int ldb, const void *beta,
                                   void *const c[], cudaDataType type_c, int ldc, int batch_size,
                                   cublasComputeType_t compute, ANY_ALGORITHM)
{
    return mixed_gemm(BATCH_CALLER(type_c, LISTED), type_a, type_b, compute, PRODUCT);
}

cublasStatus_t cublasGemmStridedBatchedEx(SHAPE, const void *alpha, const void *a, cudaDataType type_a, int lda,
                                          long long stride_a, const void *b, cudaDataType type_b, int ldb,
                                          long long stride_b, const void *beta, void *c, cudaDataType type_c, int ldc,
                                          long long stride_c, int batch_size, cublasComputeType_t compute,
                                          ANY_ALGORITHM)
{
    return mixed_gemm(BATCH_CALLER(type_c, STRIDED), type_a, type_b, compute,
                      STRIDED_PRODUCT(stride_a, stride_b, stride_c));
}
