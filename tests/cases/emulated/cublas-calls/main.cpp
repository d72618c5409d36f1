// Each family of cuBLAS's calls in each type, on small integers, so that the order of a sum does not matter. After a
// call it prints the status and a hash of all the memory.
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <cmath>
#include <cstdio>
#include <fcntl.h>
#include <unistd.h>
#include <vector>

enum { M = 5, N = 4, K = 3, LD = 8, SIZE = LD * LD, BATCH = 2, ARRAY = BATCH * SIZE, ALL = 3 * ARRAY + 8 };
static const cublasOperation_t PLAIN = CUBLAS_OP_N, TRANSPOSED = CUBLAS_OP_T, CONJUGATED = CUBLAS_OP_C;
static const cublasFillMode_t UPPER = CUBLAS_FILL_MODE_UPPER, LOWER = CUBLAS_FILL_MODE_LOWER;
static const cublasSideMode_t LEFT = CUBLAS_SIDE_LEFT, RIGHT = CUBLAS_SIDE_RIGHT;
static const cublasDiagType_t UNIT = CUBLAS_DIAG_UNIT, NON_UNIT = CUBLAS_DIAG_NON_UNIT;
static cublasHandle_t h;

template <class T, class Real> struct Data {
    enum { PARTS = sizeof(T) / sizeof(Real) };
    T *a, *b, *c, *scalars, **lists, alpha, beta, zero, value;
    Real real_alpha = 2, real_beta = -1, real_value;
    int *integers, index;
    Data()
    {
        cudaMalloc(&a, ALL * sizeof(T));
        b = a + ARRAY, c = b + ARRAY, scalars = c + ARRAY;
        cudaMalloc(&integers, 32 * sizeof(int));
        cudaMalloc(&lists, 6 * sizeof(T *));
        T *members[] = {a + SIZE, a, b, b + SIZE, c + SIZE, c};
        cudaMemcpy(lists, members, sizeof members, cudaMemcpyHostToDevice);
        for (int i = 0; i < PARTS; i++)
            ((Real *)&alpha)[i] = 2 - i, ((Real *)&beta)[i] = 2 * i - 1, ((Real *)&zero)[i] = 0;
    }
    void reset()
    {
        std::vector<Real> parts(ALL * PARTS);
        unsigned state = 1;
        for (Real &part : parts)
            part = (Real)(float)((int)((state = state * 1103515245 + 12345) >> 16) % 7 - 3);
        cudaMemcpy(a, parts.data(), ALL * sizeof(T), cudaMemcpyHostToDevice);
        cudaMemset(integers, 0, 32 * sizeof(int));
        value = zero, real_value = 0, index = 0;
    }
    // Pivots are then never close, and the matrix is far from singular.
    void make_regular()
    {
        for (int i = 0; i < BATCH * N; i++) {
            T large = zero;
            *(Real *)&large = 40 + i;
            cudaMemcpy(a + i / N * SIZE + i % N * LD + (i + 1) % N, &large, sizeof large, cudaMemcpyHostToDevice);
        }
    }
    void show(const char *name, int status)
    {
        std::vector<Real> parts(ALL * PARTS);
        int copies[32];
        cudaMemcpy(parts.data(), a, ALL * sizeof(T), cudaMemcpyDeviceToHost);
        cudaMemcpy(copies, integers, sizeof copies, cudaMemcpyDeviceToHost);
        parts.insert(parts.end(), (Real *)&value, (Real *)(&value + 1));
        parts.push_back(real_value);
        unsigned hash = index;
        for (Real part : parts)
            hash = hash * 31 + (unsigned)std::lround((float)part * 61.0 + 0.123);
        for (int copy : copies)
            hash = hash * 31 + copy;
        printf("%s %d %08x\n", name, status, hash);
    }
};

#define AND(name, ...) d.show(#name, cublas##name(h, __VA_ARGS__))
#define TRY(name, ...) (d.reset(), AND(name, __VA_ARGS__))
// For the calls whose complaints on stdout follow no rule.
#define QUIETLY(name, ...) (d.reset(), d.show(#name, quietly([&] { return cublas##name(h, __VA_ARGS__); })))

template <class Call> static int quietly(Call call)
{
    int saved = dup(1), nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, 1);
    int status = call();
    fflush(stdout);
    dup2(saved, 1);
    close(saved), close(nowhere);
    return status;
}

#define ALL_TYPES(P, NORM, INDEX, ROT) \
    TRY(P##scal, M, &d.alpha, d.a, 2); \
    TRY(P##scal, M, &d.alpha, d.a, -1); \
    TRY(P##axpy, M, &d.alpha, d.a, -2, d.b, 3); \
    TRY(P##axpy, -1, &d.alpha, d.a, 1, d.b, 1); \
    TRY(P##copy, M, d.a, 0, d.b, -1); \
    TRY(P##swap, M, d.a, 2, d.b, 1); \
    TRY(NORM##nrm2, 20, d.a, 2, &d.real_value); \
    TRY(NORM##asum, 20, d.a, 2, &d.real_value); \
    TRY(NORM##asum, 20, d.a + 40, -1, &d.real_value); \
    TRY(INDEX##amax, 20, d.b, 3, &d.index); \
    TRY(INDEX##amin, 20, d.b, 3, &d.index); \
    TRY(INDEX##amax, 0, d.b, 1, &d.index); \
    TRY(ROT##rot, M, d.a, 1, d.b, 2, &d.real_alpha, &d.real_beta); \
    TRY(P##gemv, PLAIN, M, N, &d.alpha, d.a, LD, d.b, -1, &d.beta, d.c, 2); \
    TRY(P##gemv, CONJUGATED, M, N, &d.alpha, d.a, LD, d.b, 1, &d.zero, d.c, 1); \
    TRY(P##gbmv, TRANSPOSED, M, N, 2, 1, &d.alpha, d.a, LD, d.b, 1, &d.beta, d.c, 1); \
    TRY(P##gemvBatched, PLAIN, M, N, &d.alpha, d.lists, LD, d.lists + 2, 1, &d.beta, d.lists + 4, 1, BATCH); \
    TRY(P##gemvStridedBatched, TRANSPOSED, M, N, &d.alpha, d.a, LD, SIZE, d.b, 1, 0, &d.beta, d.c, 1, LD, BATCH); \
    TRY(P##trmv, UPPER, CONJUGATED, NON_UNIT, M, d.a, LD, d.b, 1); \
    TRY(P##tbmv, LOWER, PLAIN, NON_UNIT, M, 2, d.a, LD, d.b, 2); \
    TRY(P##tpmv, UPPER, PLAIN, UNIT, M, d.a, d.b, 1); \
    TRY(P##trsv, LOWER, PLAIN, UNIT, M, d.a, LD, d.b, 1); \
    TRY(P##tbsv, UPPER, TRANSPOSED, UNIT, M, 1, d.a, LD, d.b, 1); \
    TRY(P##tpsv, LOWER, CONJUGATED, UNIT, M, d.a, d.b, -1); \
    TRY(P##gemm, PLAIN, CONJUGATED, M, N, K, &d.alpha, d.a, LD, d.b, LD, &d.beta, d.c, LD); \
    TRY(P##gemm, TRANSPOSED, PLAIN, M, N, 0, &d.alpha, d.a, LD, d.b, LD, &d.beta, d.c, LD); \
    TRY(P##gemmBatched, PLAIN, PLAIN, M, N, K, &d.alpha, d.lists, LD, d.lists + 2, LD, &d.beta, d.lists + 4, LD, BATCH); \
    TRY(P##gemmStridedBatched, TRANSPOSED, PLAIN, M, N, K, &d.alpha, d.a, LD, SIZE, d.b, LD, 0, &d.zero, d.c, LD, SIZE, BATCH); \
    TRY(P##symm, RIGHT, UPPER, M, N, &d.alpha, d.a, LD, d.b, LD, &d.beta, d.c, LD); \
    TRY(P##syrk, LOWER, TRANSPOSED, M, K, &d.alpha, d.a, LD, &d.beta, d.c, LD); \
    TRY(P##syr2k, UPPER, PLAIN, M, K, &d.alpha, d.a, LD, d.b, LD, &d.beta, d.c, LD); \
    TRY(P##trmm, LEFT, UPPER, CONJUGATED, NON_UNIT, M, N, &d.alpha, d.a, LD, d.b, LD, d.c, M); \
    TRY(P##trmm, RIGHT, LOWER, PLAIN, UNIT, M, N, &d.alpha, d.a, LD, d.b, LD, d.b, LD); \
    TRY(P##trsm, RIGHT, LOWER, PLAIN, UNIT, M, N, &d.alpha, d.a, LD, d.b, LD); \
    TRY(P##trsmBatched, LEFT, UPPER, TRANSPOSED, UNIT, N, K, &d.alpha, d.lists, LD, d.lists + 2, LD, BATCH); \
    TRY(P##geam, CONJUGATED, PLAIN, M, N, &d.alpha, d.a, LD, &d.beta, d.c, LD, d.c, LD); \
    TRY(P##geam, TRANSPOSED, PLAIN, M, N, &d.alpha, d.a, LD, &d.zero, nullptr, LD, d.c, LD); \
    TRY(P##dgmm, LEFT, M, N, d.a, LD, d.b, 2, d.c, LD); \
    TRY(P##dgmm, RIGHT, M, N, d.a, LD, d.b, -2, d.c, LD); \
    d.reset(); \
    d.make_regular(); \
    AND(P##getrfBatched, N, d.lists, LD, d.integers, d.integers + 16, BATCH); \
    AND(P##getrsBatched, PLAIN, N, K, d.lists, LD, d.integers, d.lists + 2, LD, &d.index, BATCH); \
    AND(P##getrsBatched, CONJUGATED, N, K, d.lists, LD, d.integers, d.lists + 4, LD, &d.index, BATCH); \
    AND(P##getriBatched, N, d.lists, LD, d.integers, d.lists + 4, LD, d.integers + 20, BATCH)

#define SYMMETRIC(P, full, banded, packed) \
    TRY(P##full##mv, UPPER, M, &d.alpha, d.a, LD, d.b, 1, &d.beta, d.c, 1); \
    TRY(P##banded##mv, LOWER, M, 2, &d.alpha, d.a, LD, d.b, 1, &d.beta, d.c, 1); \
    TRY(P##packed##mv, UPPER, M, &d.alpha, d.a, d.b, 1, &d.beta, d.c, 1); \
    TRY(P##full##r, LOWER, M, &d.real_alpha, d.b, 1, d.a, LD); \
    TRY(P##packed##r, UPPER, M, &d.real_alpha, d.b, 2, d.a); \
    TRY(P##full##r2, UPPER, M, &d.alpha, d.b, 1, d.c, 1, d.a, LD); \
    TRY(P##packed##r2, LOWER, M, &d.alpha, d.b, 1, d.c, 1, d.a)

#define REAL_TYPES(P) \
    SYMMETRIC(P, sy, sb, sp); \
    TRY(P##dot, M, d.a, -1, d.b, 2, &d.value); \
    TRY(P##ger, M, N, &d.alpha, d.b, 1, d.c, 2, d.a, LD)

#define COMPLEX_TYPES(P, SCALE) \
    SYMMETRIC(P, he, hb, hp); \
    TRY(SCALE##scal, M, &d.real_alpha, d.a, 1); \
    TRY(P##dotu, M, d.a, 1, d.b, 2, &d.value); \
    TRY(P##dotc, M, d.a, 1, d.b, 2, &d.value); \
    TRY(P##geru, M, N, &d.alpha, d.b, 1, d.c, 2, d.a, LD); \
    TRY(P##gerc, M, N, &d.alpha, d.b, 1, d.c, 2, d.a, LD); \
    TRY(P##gemm3m, PLAIN, PLAIN, M, N, K, &d.alpha, d.a, LD, d.b, LD, &d.beta, d.c, LD); \
    TRY(P##hemm, LEFT, LOWER, M, N, &d.alpha, d.a, LD, d.b, LD, &d.beta, d.c, LD); \
    TRY(P##herk, UPPER, CONJUGATED, M, K, &d.real_alpha, d.a, LD, &d.real_beta, d.c, LD); \
    TRY(P##her2k, LOWER, PLAIN, M, K, &d.alpha, d.a, LD, d.b, LD, &d.real_beta, d.c, LD)

static void try_mixed_types()
{
    Data<__half, __half> d;
    float two = 2, minus = -1;
    TRY(Hgemm, PLAIN, TRANSPOSED, M, N, K, &d.alpha, d.a, LD, d.b, LD, &d.beta, d.c, LD);
    TRY(HgemmBatched, PLAIN, PLAIN, M, N, K, &d.alpha, d.lists, LD, d.lists + 2, LD, &d.zero, d.lists + 4, LD, BATCH);
    TRY(HgemmStridedBatched, TRANSPOSED, PLAIN, M, N, K, &d.alpha, d.a, LD, SIZE, d.b, LD, SIZE, &d.beta, d.c, LD, SIZE, BATCH);
    TRY(SgemmEx, PLAIN, PLAIN, M, N, K, &two, d.a, CUDA_R_16F, LD, d.b, CUDA_R_16F, LD, &minus, d.c, CUDA_R_16F, LD);
    TRY(GemmBatchedEx, PLAIN, PLAIN, M, N, K, &d.alpha, (void **)d.lists, CUDA_R_16F, LD, (void **)d.lists + 2, CUDA_R_16F, LD,
        &d.beta, (void **)d.lists + 4, CUDA_R_16F, LD, BATCH, CUBLAS_COMPUTE_16F, CUBLAS_GEMM_DEFAULT);
}

template <class In, class Out, class Scalar>
static void try_gemm_ex(cudaDataType in, cudaDataType out, cublasComputeType_t compute, int lda = LD)
{
    Data<In, In> inputs;
    Data<Out, Out> d;
    Scalar alpha = 2, beta = -1;
    inputs.reset();
    printf("%d %d %d: ", in, out, compute);
    TRY(GemmEx, TRANSPOSED, PLAIN, N, N, N, &alpha, inputs.a, in, lda, inputs.b, in, LD, &beta, d.c, out, LD, compute, CUBLAS_GEMM_DEFAULT);
    TRY(GemmStridedBatchedEx, TRANSPOSED, PLAIN, N, N, N, &alpha, inputs.a, in, lda, SIZE, inputs.b, in, LD, SIZE, &beta, d.c, out, LD,
        SIZE, BATCH, compute, CUBLAS_GEMM_DEFAULT_TENSOR_OP);
}

static void try_streams_and_scalars()
{
    Data<float, float> d;
    cudaStream_t stream, seen;
    cudaStreamCreate(&stream);
    cublasSetStream(h, stream);
    cublasGetStream(h, &seen);
    printf("same stream %d\n", seen == stream);
    cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE);
    TRY(Isamax, M, d.a, 1, d.integers);
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    d.reset();
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    cublasSdot(h, M, d.a, 1, d.b, 1, d.scalars);
    cublasSaxpy(h, M, d.scalars, d.a, 1, d.b, 1);
    d.show("captured", cudaStreamEndCapture(stream, &graph));
    cudaGraphInstantiateWithFlags(&runnable, graph, 0);
    for (int i = 0; i < 2; i++)
        d.show("launched", cudaGraphLaunch(runnable, stream));
    cublasSetPointerMode(h, CUBLAS_POINTER_MODE_HOST);
    float a = 3, b = -4, c, s, host[12] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
    int status = cublasSrotg(h, &a, &b, &c, &s);
    printf("Srotg %d %.3f %.3f %.3f %.3f\n", status, a, b, c, s);
    d.show("SetVector", cublasSetVector(4, sizeof *host, host, 3, d.a, 2));
    d.show("SetMatrixAsync", cublasSetMatrixAsync(2, 3, sizeof *host, host, 4, d.b, LD, stream));
    status = cublasGetMatrix(3, 2, sizeof *host, d.b, LD, host, 6) + cublasGetVector(2, sizeof *host, d.a, 2, host + 10, 1);
    printf("got %d", status);
    for (float value : host)
        printf(" %g", value);
    printf("\n");
    cublasSetStream(h, nullptr);
}

static void try_mistakes()
{
    Data<float, float> d;
    float host[4];
    TRY(Sgemm, (cublasOperation_t)7, PLAIN, M, N, K, &d.alpha, d.a, LD, d.b, LD, &d.beta, d.c, LD);
    TRY(Sgemm, PLAIN, PLAIN, M, -1, K, &d.alpha, d.a, LD, d.b, LD, &d.beta, d.c, LD);
    TRY(Sgemm, PLAIN, PLAIN, M, N, K, &d.alpha, d.a, M - 1, d.b, LD, &d.beta, d.c, 1);
    TRY(Sgemm, PLAIN, TRANSPOSED, M, N, K, &d.alpha, d.a, LD, d.b, K, &d.beta, d.c, LD);
    TRY(Sgemm, PLAIN, PLAIN, 0, N, K, &d.alpha, d.a, 0, d.b, LD, &d.beta, d.c, LD);
    TRY(Sgemm, PLAIN, PLAIN, 0, N, K, &d.alpha, nullptr, 1, d.b, LD, &d.beta, nullptr, 1);
    TRY(Sgemm, PLAIN, PLAIN, M, N, K, &d.zero, nullptr, LD, nullptr, LD, &d.beta, d.c, LD);
    QUIETLY(SgemmStridedBatched, PLAIN, PLAIN, M, N, K, &d.alpha, d.a, LD, 0, d.b, 1, 0, &d.beta, d.c, LD, SIZE, BATCH);
    QUIETLY(SgemmBatched, PLAIN, PLAIN, M, N, K, &d.alpha, d.lists, 1, d.lists, LD, &d.beta, d.lists + 4, LD, BATCH);
    QUIETLY(SgemmBatched, PLAIN, PLAIN, M, N, K, &d.alpha, d.lists, LD, d.lists, LD, &d.beta, d.lists + 4, LD, -1);
    QUIETLY(GemmEx, PLAIN, PLAIN, M, N, K, &d.alpha, d.a, CUDA_R_32F, LD, d.b, CUDA_R_32F, LD, &d.beta, d.c, CUDA_R_32F, 1,
        CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    QUIETLY(Sgemv, PLAIN, M, N, &d.alpha, d.a, LD, d.b, 0, &d.beta, d.c, 1);
    QUIETLY(Sgemv, TRANSPOSED, M, N, &d.alpha, d.a, N, d.b, 1, &d.beta, d.c, 1);
    QUIETLY(Sgbmv, PLAIN, M, N, 1, 1, &d.alpha, d.a, LD, d.b, 0, &d.beta, d.c, 1);
    QUIETLY(Ssymv, UPPER, M, &d.alpha, d.a, LD, d.b, 0, &d.beta, d.c, 1);
    QUIETLY(Strsv, UPPER, PLAIN, UNIT, M, d.a, LD, d.b, 0);
    QUIETLY(Sger, M, N, &d.alpha, d.b, 0, d.c, 1, d.a, LD);
    QUIETLY(Ssyr, UPPER, M, &d.alpha, d.b, 0, d.a, LD);
    TRY(Sger, M, N, &d.alpha, d.b, 1, d.c, 1, d.a, 2);
    TRY(Strsm, LEFT, (cublasFillMode_t)5, PLAIN, UNIT, M, N, &d.alpha, d.a, LD, d.b, LD);
    TRY(Ssyrk, LOWER, PLAIN, M, K, &d.alpha, d.a, K, &d.beta, d.c, LD);
    TRY(Sgeam, TRANSPOSED, PLAIN, M, N, &d.alpha, d.c, LD, &d.beta, d.b, LD, d.c, LD);
    TRY(Sgeam, PLAIN, PLAIN, M, N, &d.alpha, d.a, 1, &d.beta, d.b, LD, d.c, LD);
    TRY(Sdgmm, LEFT, M, N, d.a, 1, d.b, 1, d.c, LD);
    QUIETLY(SgetrfBatched, N, d.lists, 1, d.integers, d.integers + 16, BATCH);
    QUIETLY(SgetrsBatched, PLAIN, N, K, d.lists, 1, d.integers, d.lists + 2, LD, &d.index, BATCH);
    printf("info %d\n", d.index);
    d.reset();
    cudaMemset(d.a, 0, SIZE * sizeof(float));
    AND(SgetrfBatched, N, d.lists + 1, LD, d.integers, d.integers + 16, 1);
    printf("no handle %d\n", cublasSscal(nullptr, M, &d.alpha, d.a, 1));
    printf("pointer mode %d\n", cublasSetPointerMode(h, (cublasPointerMode_t)2));
    printf("copies %d", cublasSetVector(2, 4, host, 0, d.a, 1));
    printf(" %d", cublasSetVector(-1, 4, host, 1, d.a, 1));
    printf(" %d", cublasSetMatrix(-1, 2, 4, host, 2, d.a, 2));
    printf(" %d", cublasGetMatrix(2, 2, 0, d.a, 2, host, 2));
    printf(" %d\n", cublasGetMatrix(2, 2, 4, d.a, 1, host, 2));
    for (int status = 0; status < 17; status++)
        printf("%s: %s\n", cublasGetStatusName((cublasStatus_t)status), cublasGetStatusString((cublasStatus_t)status));
    QUIETLY(Sgemm, PLAIN, PLAIN, M, N, K, nullptr, d.a, LD, d.b, LD, &d.beta, d.c, LD);
}

int main()
{
    setvbuf(stdout, nullptr, _IOLBF, 0);
    if (cublasCreate(&h))
        return 1;
    { Data<float, float> d; ALL_TYPES(S, S, Is, S); REAL_TYPES(S); }
    { Data<double, double> d; ALL_TYPES(D, D, Id, D); REAL_TYPES(D); }
    { Data<cuComplex, float> d; ALL_TYPES(C, Sc, Ic, Cs); COMPLEX_TYPES(C, Cs); }
    { Data<cuDoubleComplex, double> d; ALL_TYPES(Z, Dz, Iz, Zd); COMPLEX_TYPES(Z, Zd); }
    try_mixed_types();
    try_gemm_ex<__half, float, float>(CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F);
    try_gemm_ex<__nv_bfloat16, __nv_bfloat16, float>(CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_32F);
    try_gemm_ex<float, float, float>(CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32);
    try_gemm_ex<double, double, double>(CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F);
    try_gemm_ex<signed char, float, float>(CUDA_R_8I, CUDA_R_32F, CUBLAS_COMPUTE_32F);
    try_gemm_ex<signed char, int, int>(CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I);
    try_gemm_ex<signed char, int, int>(CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I, 5);
    try_gemm_ex<float, __half, float>(CUDA_R_32F, CUDA_R_16F, CUBLAS_COMPUTE_32F);
    try_streams_and_scalars();
    try_mistakes();
    return cublasDestroy(h);
}
