/* Vectors with vectors. These take any length and increment: what makes no sense does nothing. */
#include "libraries/cublas/call.h"

static Call start(Caller caller, int n)
{
    Call call = {caller, .is_empty = n <= 0};
    add_integer(&call, n, true);
    return call;
}

static cublasStatus_t scal(Caller caller, const char *name, int n, const void *alpha, cudaDataType scalar, Array x)
{
    Call call = start(caller, x.step > 0 ? n : 0);
    add_scalar(&call, alpha, scalar);
    add_any_vector(&call, x, n, WRITTEN);
    return submit_to_blas(&call, name);
}

static cublasStatus_t axpy(Caller caller, int n, const void *alpha, Array x, Array y)
{
    Call call = start(caller, n);
    add_scalar(&call, alpha, caller.type);
    add_any_vector(&call, x, n, READ);
    add_any_vector(&call, y, n, WRITTEN);
    return submit_to_blas(&call, "axpy");
}

static cublasStatus_t move(Caller caller, const char *name, int n, Array x, Access access, Array y)
{
    Call call = start(caller, n);
    add_any_vector(&call, x, n, access);
    add_any_vector(&call, y, n, WRITTEN);
    return submit_to_blas(&call, name);
}

static cublasStatus_t rot(Caller caller, const char *name, int n, Array x, Array y, const void *c, const void *s)
{
    Call call = start(caller, n);
    add_any_vector(&call, x, n, WRITTEN);
    add_any_vector(&call, y, n, WRITTEN);
    add_scalar(&call, c, type_of_parts(caller.type));
    add_scalar(&call, s, type_of_parts(caller.type));
    return submit_to_blas(&call, name);
}

static cublasStatus_t rotg(Caller caller, void *a, void *b, void *c, void *s)
{
    Call call = {caller};
    add_result(&call, a, caller.type);
    add_result(&call, b, caller.type);
    add_result(&call, c, type_of_parts(caller.type));
    add_result(&call, s, caller.type);
    return submit_to_blas(&call, "rotg");
}

/* A function of BLAS, whose value goes to the call's last argument. */
static void compute_value(const Call *call, void *const *at)
{
    cudaDataType type = call->arguments[call->count - 1].type;
#define VALUE_AS(Type)                                                                                                 \
    ((Type(*)(void *, void *, void *, void *, void *))call->routine)(at[0], at[1], at[2], at[3], at[4])
    Number value = INT_AT(0) <= 0       ? 0
                   : type == CUDA_R_32I ? VALUE_AS(int)
                   : type == CUDA_R_32F ? VALUE_AS(float)
                   : type == CUDA_R_64F ? VALUE_AS(double)
                   : type == CUDA_C_32F ? VALUE_AS(float _Complex)
                                        : VALUE_AS(double _Complex);
    element_store(type, at[call->count - 1], 0, value);
}

static cublasStatus_t dot(Caller caller, const char *name, int n, Array x, Array y, void *result)
{
    Call call = start(caller, n);
    add_any_vector(&call, x, n, READ);
    add_any_vector(&call, y, n, READ);
    add_result(&call, result, caller.type);
    call.is_empty = false;
    call.routine = blas_routine("", caller.type, name);
    return submit(&call, compute_value);
}

static cublasStatus_t reduce(Caller caller, void *routine, Compute *compute, int n, Array x, void *result,
                             cudaDataType type)
{
    n = x.step > 0 ? n : 0;
    Call call = start(caller, n);
    add_any_vector(&call, x, n, READ);
    add_result(&call, result, type);
    call.is_empty = false;
    call.routine = routine;
    return submit(&call, compute);
}

static cublasStatus_t norm(Caller caller, const char *name, int n, Array x, void *result)
{
    const char *prefix = caller.type == CUDA_C_32F ? "s" : caller.type == CUDA_C_64F ? "d" : "";
    return reduce(caller, blas_routine(prefix, caller.type, name), compute_value, n, x, result,
                  type_of_parts(caller.type));
}

/* BLAS has only the largest. */
static void compute_smallest(const Call *call, void *const *at)
{
    int best = 0;
    double least = 0;
    for (int i = 0; i < INT_AT(0); i++) {
        double magnitude = element_magnitude(element_load(call->caller.type, at[1], (size_t)i * INT_AT(2)));
        if (!best || magnitude < least) {
            best = i + 1;
            least = magnitude;
        }
    }
    *(int *)at[3] = best;
}

#define X ((Array){x, incx})
#define Y ((Array){y, incy})

#define FOR_ALL(P, T, type, Real)                                                                                      \
    cublasStatus_t cublas##P##scal_v2(cublasHandle_t handle, int n, const T *alpha, T *x, int incx)                    \
    {                                                                                                                  \
        return scal(CALLER(type), "scal", n, alpha, type, X);                                                          \
    }                                                                                                                  \
    cublasStatus_t cublas##P##axpy_v2(cublasHandle_t handle, int n, const T *alpha, const T *x, int incx, T *y,        \
                                      int incy)                                                                        \
    {                                                                                                                  \
        return axpy(CALLER(type), n, alpha, X, Y);                                                                     \
    }                                                                                                                  \
    cublasStatus_t cublas##P##copy_v2(cublasHandle_t handle, int n, const T *x, int incx, T *y, int incy)              \
    {                                                                                                                  \
        return move(CALLER(type), "copy", n, X, READ, Y);                                                              \
    }                                                                                                                  \
    cublasStatus_t cublas##P##swap_v2(cublasHandle_t handle, int n, T *x, int incx, T *y, int incy)                    \
    {                                                                                                                  \
        return move(CALLER(type), "swap", n, X, WRITTEN, Y);                                                           \
    }                                                                                                                  \
    cublasStatus_t cublas##P##rotg_v2(cublasHandle_t handle, T *a, T *b, Real *c, T *s)                                \
    {                                                                                                                  \
        return rotg(CALLER(type), a, b, c, s);                                                                         \
    }
EACH_TYPE(FOR_ALL)

/* The letters of these names follow no one rule. */
#define IRREGULAR(NORM, INDEX, ROT, rot_name, T, type, Real)                                                           \
    cublasStatus_t cublas##NORM##nrm2_v2(cublasHandle_t handle, int n, const T *x, int incx, Real *result)             \
    {                                                                                                                  \
        return norm(CALLER(type), "nrm2", n, X, result);                                                               \
    }                                                                                                                  \
    cublasStatus_t cublas##NORM##asum_v2(cublasHandle_t handle, int n, const T *x, int incx, Real *result)             \
    {                                                                                                                  \
        return norm(CALLER(type), "asum", n, X, result);                                                               \
    }                                                                                                                  \
    cublasStatus_t cublas##INDEX##amax_v2(cublasHandle_t handle, int n, const T *x, int incx, int *result)             \
    {                                                                                                                  \
        return reduce(CALLER(type), blas_routine("i", type, "amax"), compute_value, n, X, result, CUDA_R_32I);         \
    }                                                                                                                  \
    cublasStatus_t cublas##INDEX##amin_v2(cublasHandle_t handle, int n, const T *x, int incx, int *result)             \
    {                                                                                                                  \
        return reduce(CALLER(type), NULL, compute_smallest, n, X, result, CUDA_R_32I);                                 \
    }                                                                                                                  \
    cublasStatus_t cublas##ROT##rot_v2(cublasHandle_t handle, int n, T *x, int incx, T *y, int incy, const Real *c,    \
                                       const Real *s)                                                                  \
    {                                                                                                                  \
        return rot(CALLER(type), rot_name, n, X, Y, c, s);                                                             \
    }
IRREGULAR(S, Is, S, "rot", float, CUDA_R_32F, float)
IRREGULAR(D, Id, D, "rot", double, CUDA_R_64F, double)
IRREGULAR(Sc, Ic, Cs, "srot", cuComplex, CUDA_C_32F, float)
IRREGULAR(Dz, Iz, Zd, "drot", cuDoubleComplex, CUDA_C_64F, double)

#define DOT(P, name, T, type)                                                                                          \
    cublasStatus_t cublas##P##name##_v2(cublasHandle_t handle, int n, const T *x, int incx, const T *y, int incy,      \
                                        T *result)                                                                     \
    {                                                                                                                  \
        return dot(CALLER(type), #name, n, X, Y, result);                                                              \
    }
#define REAL_DOT(P, T, type, Real) DOT(P, dot, T, type)
#define COMPLEX_DOTS(P, T, type, Real) DOT(P, dotu, T, type) DOT(P, dotc, T, type)
EACH_REAL_TYPE(REAL_DOT)
EACH_COMPLEX_TYPE(COMPLEX_DOTS)

cublasStatus_t cublasCsscal_v2(cublasHandle_t handle, int n, const float *alpha, cuComplex *x, int incx)
{
    return scal(CALLER(CUDA_C_32F), "sscal", n, alpha, CUDA_R_32F, X);
}

cublasStatus_t cublasZdscal_v2(cublasHandle_t handle, int n, const double *alpha, cuDoubleComplex *x, int incx)
{
    return scal(CALLER(CUDA_C_64F), "dscal", n, alpha, CUDA_R_64F, X);
}
