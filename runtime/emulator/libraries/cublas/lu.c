/* Batches of LU factorisations, and what solves and inverts with them. They are LAPACK's, and are made of BLAS here. */
#include "libraries/cublas/call.h"

/* A matrix in memory that the host can use. */
typedef struct {
    cudaDataType type;
    char *data;
    int step;
} Matrix;

static void *element_of(Matrix matrix, int row, int column)
{
    return matrix.data + ((size_t)column * matrix.step + row) * type_size(matrix.type);
}

static Number value_of(Matrix matrix, int row, int column)
{
    return element_load(matrix.type, element_of(matrix, row, column), 0);
}

static void swap_rows(Matrix matrix, int columns, int first, int second)
{
    void *at[] = {&columns, element_of(matrix, first, 0), &matrix.step, element_of(matrix, second, 0), &matrix.step};
    if (first != second)
        blas_call(blas_routine("", matrix.type, "swap"), at, 5);
}

static int pivot_row(Matrix a, int n, int column)
{
    int best = column;
    for (int row = column + 1; row < n; row++)
        if (element_magnitude(value_of(a, row, column)) > element_magnitude(value_of(a, best, column)))
            best = row;
    return best;
}

static void eliminate(Matrix a, int n, int column)
{
    Number pivot = value_of(a, column, column), minus_one;
    for (int row = column + 1; row < n; row++)
        element_store(a.type, element_of(a, row, column), 0, value_of(a, row, column) / pivot);
    element_store(a.type, &minus_one, 0, -1);
    int rest = n - column - 1, next = column + 1;
    void *at[] = {&rest,      &rest,
                  &minus_one, element_of(a, next, column),
                  &(int){1},  element_of(a, column, next),
                  &a.step,    element_of(a, next, next),
                  &a.step};
    blas_call(blas_routine("", a.type, type_is_complex(a.type) ? "geru" : "ger"), at, 9);
}

static void compute_factors(const Call *call, void *const *at)
{
    enum { N, A, LDA, PIVOTS, INFO };
    Matrix a = {call->caller.type, at[A], INT_AT(LDA)};
    int n = INT_AT(N), *pivots = at[PIVOTS], singular = 0;
    for (int column = 0; column < n; column++) {
        if (pivots) {
            pivots[column] = pivot_row(a, n, column) + 1;
            swap_rows(a, n, column, pivots[column] - 1);
        }
        if (value_of(a, column, column) != 0)
            eliminate(a, n, column);
        else if (!singular)
            singular = column + 1;
    }
    if (at[INFO])
        *(int *)at[INFO] = singular;
}

static void solve_triangle(Matrix a, char fill, char operation, int n, int columns, Matrix b)
{
    Number one;
    element_store(a.type, &one, 0, 1);
    void *at[] = {"L",     &fill,  &operation, fill == 'L' ? "U" : "N", &n, &columns, &one, a.data,
                  &a.step, b.data, &b.step};
    blas_call(blas_routine("", a.type, "trsm"), at, 11);
}

static void solve(Matrix a, const int *pivots, char operation, int n, int columns, Matrix b)
{
    bool is_plain = operation == 'N';
    for (int row = 0; pivots && is_plain && row < n; row++)
        swap_rows(b, columns, row, pivots[row] - 1);
    solve_triangle(a, is_plain ? 'L' : 'U', operation, n, columns, b);
    solve_triangle(a, is_plain ? 'U' : 'L', operation, n, columns, b);
    for (int row = n; pivots && !is_plain && row-- > 0;)
        swap_rows(b, columns, row, pivots[row] - 1);
}

static void compute_solution(const Call *call, void *const *at)
{
    enum { OPERATION, N, COLUMNS, A, LDA, PIVOTS, B, LDB };
    cudaDataType type = call->caller.type;
    solve((Matrix){type, at[A], INT_AT(LDA)}, at[PIVOTS], LETTER_AT(OPERATION), INT_AT(N), INT_AT(COLUMNS),
          (Matrix){type, at[B], INT_AT(LDB)});
}

static void compute_inverse(const Call *call, void *const *at)
{
    enum { N, A, LDA, PIVOTS, C, LDC, INFO };
    Matrix a = {call->caller.type, at[A], INT_AT(LDA)}, c = {call->caller.type, at[C], INT_AT(LDC)};
    int n = INT_AT(N), singular = 0;
    for (int column = n; column-- > 0;) {
        singular = value_of(a, column, column) == 0 ? column + 1 : singular;
        for (int row = 0; row < n; row++)
            element_store(c.type, element_of(c, row, column), 0, row == column);
    }
    solve(a, at[PIVOTS], 'N', n, n, c);
    if (at[INFO])
        *(int *)at[INFO] = singular;
}

/* Unlike the matrices, these lie one after another. `integers` may be NULL. */
static void add_integers(Call *call, const int *integers, int each, Access access)
{
    add_elements(call, (Array){integers, .stride = each}, CUDA_R_32I, integers ? each : 0, access);
    call->arguments[call->count - 1].place = ON_DEVICE;
}

static cublasStatus_t getrf(Caller caller, int n, Array a, int *pivots, int *info)
{
    Call call = {caller, .is_empty = !n};
    add_size(&call, n);
    add_matrix(&call, a, caller.type, n, n, WRITTEN);
    add_integers(&call, pivots, n, WRITTEN);
    add_integers(&call, info, 1, WRITTEN);
    return submit(&call, compute_factors);
}

static cublasStatus_t getrs(Caller caller, cublasOperation_t operation, int n, int columns, Array a, const int *pivots,
                            Array b, int *info)
{
    Call call = {caller, .is_empty = !n || !columns};
    add_operation(&call, operation);
    add_size(&call, n);
    add_size(&call, columns);
    add_matrix(&call, a, caller.type, n, n, READ);
    add_integers(&call, pivots, n, READ);
    add_matrix(&call, b, caller.type, n, columns, WRITTEN);
    if (!info)
        return CUBLAS_STATUS_INVALID_VALUE;
    *info = -call.illegal;
    return submit(&call, compute_solution);
}

static cublasStatus_t getri(Caller caller, int n, Array a, const int *pivots, Array c, int *info)
{
    Call call = {caller, .is_empty = !n};
    add_size(&call, n);
    add_matrix(&call, a, caller.type, n, n, READ);
    add_integers(&call, pivots, n, READ);
    add_matrix(&call, c, caller.type, n, n, WRITTEN);
    add_integers(&call, info, 1, WRITTEN);
    return submit(&call, compute_inverse);
}

#define FOR_ALL(P, T, type, Real)                                                                                      \
    cublasStatus_t cublas##P##getrfBatched(cublasHandle_t handle, int n, T *const a[], int lda, int *pivots,           \
                                           int *info, int batch_size)                                                  \
    {                                                                                                                  \
        return getrf(BATCH_CALLER(type, LISTED), n, (Array){a, lda}, pivots, info);                                    \
    }                                                                                                                  \
    cublasStatus_t cublas##P##getrsBatched(cublasHandle_t handle, cublasOperation_t operation, int n, int columns,     \
                                           const T *const a[], int lda, const int *pivots, T *const b[], int ldb,      \
                                           int *info, int batch_size)                                                  \
    {                                                                                                                  \
        return getrs(BATCH_CALLER(type, LISTED), operation, n, columns, (Array){a, lda}, pivots, (Array){b, ldb},      \
                     info);                                                                                            \
    }                                                                                                                  \
    cublasStatus_t cublas##P##getriBatched(cublasHandle_t handle, int n, const T *const a[], int lda,                  \
                                           const int *pivots, T *const c[], int ldc, int *info, int batch_size)        \
    {                                                                                                                  \
        return getri(BATCH_CALLER(type, LISTED), n, (Array){a, lda}, pivots, (Array){c, ldc}, info);                   \
    }
EACH_TYPE(FOR_ALL)
