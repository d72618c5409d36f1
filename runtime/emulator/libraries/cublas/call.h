/* One call of cuBLAS, as a list of arguments in the order of the Fortran routine that does the same. Adding an argument
 * checks it, and submitting the call queues it on the handle's stream. */
#pragma once
#include "libraries/cublas/elements.h"
#include "libraries/memory.h"

#pragma GCC visibility push(default)
#include <cublas_v2.h>
#pragma GCC visibility pop

struct cublasContext {
    cudaStream_t stream;
    cublasPointerMode_t pointer_mode;
    cublasAtomicsMode_t atomics_mode;
    cublasMath_t math_mode;
    int processors;
    bool is_xt; /* cuBLASXt's calls take the host's memory too, and wait */
};

/* Which of the API's functions was called. */
typedef struct {
    cublasHandle_t handle;
    CallSite site;
    cudaDataType type;
    enum { SINGLE, STRIDED, LISTED } batching; /* LISTED: each array is a list of pointers, in device memory */
    int batch_size;
} Caller;

#define CALLER(type) ((Caller){handle, THIS_CALL, type, SINGLE, 1})
#define BATCH_CALLER(type, batching) ((Caller){handle, THIS_CALL, type, batching, batch_size})

/* A vector with its increment, or a matrix with its leading dimension. The stride is that of a batch, in elements. */
typedef struct {
    const void *data;
    int step;
    long long stride;
} Array;

typedef enum { READ, WRITTEN } Access;

typedef struct {
    enum { BY_VALUE, ON_HOST, ON_DEVICE, IN_LIST } place;
    Number value;
    const void *pointer;
    cudaDataType type;
    size_t size; /* bytes, as is the stride */
    long long stride;
    Access access;
    bool is_factor; /* while it is zero, the arrays after it are not read */
} Argument;

enum { MOST_ARGUMENTS = 16 };

typedef struct Call Call;
/* Does the work for one member of a batch. `at` points to each argument, in memory that the host can use. */
typedef void Compute(const Call *call, void *const *at);

struct Call {
    Caller caller;
    Argument arguments[MOST_ARGUMENTS];
    int count;
    int illegal; /* the number of the first argument that is, from one */
    bool is_empty;
    Compute *compute;
    void *routine; /* of BLAS, for `compute` */
};

#define INT_AT(index) (*(const int *)at[index])
#define LETTER_AT(index) (*(const char *)at[index])

void add_integer(Call *call, int value, bool is_legal);
void add_size(Call *call, int size);
void add_operation(Call *call, cublasOperation_t operation);
void add_fill(Call *call, cublasFillMode_t fill);
void add_diagonal(Call *call, cublasDiagType_t diagonal);
void add_side(Call *call, cublasSideMode_t side);
/* These two are in the host's or the device's memory, by the handle's pointer mode. A call waits for a result on the
 * host. */
void add_scalar(Call *call, const void *scalar, cudaDataType type);
void add_result(Call *call, void *result, cudaDataType type);
/* A scalar that the arrays after it are multiplied by. */
void add_factor(Call *call, const void *scalar, cudaDataType type);
/* An array alone, of so many elements. */
void add_elements(Call *call, Array array, cudaDataType type, size_t count, Access access);
/* These two add the step as well. */
void add_vector(Call *call, Array vector, int length, Access access);
void add_matrix(Call *call, Array matrix, cudaDataType type, int rows, int columns, Access access);
/* As add_vector(), but an increment of zero is legal. */
void add_any_vector(Call *call, Array vector, int length, Access access);

/* The BLAS routine whose name is the type's letter, if it has one, between these two. */
void *blas_routine(const char *prefix, cudaDataType type, const char *name);
/* Calls a subroutine of BLAS with the first `count` of `at`. */
void blas_call(void *routine, void *const *at, int count);
/* Zeroed memory, to be freed. Without any it stops the program. */
void *scratch_new(const Call *call, size_t size);

cublasStatus_t submit(Call *call, Compute *compute);
/* For a call that is just that subroutine, for the caller's type. */
cublasStatus_t submit_to_blas(Call *call, const char *name);
