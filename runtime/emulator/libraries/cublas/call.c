#include "libraries/cublas/call.h"

#include "cudart/host_work.h"
#include "device/fault.h"
#include "device/memory.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static Argument *add(Call *call, bool is_legal)
{
    if (!is_legal && !call->illegal)
        call->illegal = call->count + 1;
    return &call->arguments[call->count++];
}

void add_integer(Call *call, int value, bool is_legal)
{
    memcpy(&add(call, is_legal)->value, &value, sizeof value);
}

void add_size(Call *call, int size)
{
    add_integer(call, size, size >= 0);
}

static void add_letter(Call *call, const char *letters, unsigned choice)
{
    bool is_legal = choice < strlen(letters);
    memcpy(&add(call, is_legal)->value, &letters[is_legal ? choice : 0], 1);
}

void add_operation(Call *call, cublasOperation_t operation)
{
    add_letter(call, "NTC", operation);
}

void add_fill(Call *call, cublasFillMode_t fill)
{
    add_letter(call, "LU", fill);
}

void add_diagonal(Call *call, cublasDiagType_t diagonal)
{
    add_letter(call, "NU", diagonal);
}

void add_side(Call *call, cublasSideMode_t side)
{
    add_letter(call, "LR", side);
}

static bool has_scalars_on_device(const Call *call)
{
    return call->caller.handle && call->caller.handle->pointer_mode == CUBLAS_POINTER_MODE_DEVICE;
}

void add_scalar(Call *call, const void *scalar, cudaDataType type)
{
    Argument *argument = add(call, scalar);
    *argument =
        (Argument){has_scalars_on_device(call) ? ON_DEVICE : BY_VALUE, .pointer = scalar, type, type_size(type)};
    if (scalar && argument->place == BY_VALUE)
        memcpy(&argument->value, scalar, argument->size);
}

void add_factor(Call *call, const void *scalar, cudaDataType type)
{
    add_scalar(call, scalar, type);
    call->arguments[call->count - 1].is_factor = true;
}

void add_result(Call *call, void *result, cudaDataType type)
{
    *add(call, result) = (Argument){has_scalars_on_device(call) ? ON_DEVICE : ON_HOST, .pointer = result, type,
                                    type_size(type), .access = WRITTEN};
}

void add_elements(Call *call, Array array, cudaDataType type, size_t count, Access access)
{
    size_t size = type_size(type);
    Argument *argument = add(call, true);
    *argument =
        (Argument){ON_DEVICE, .pointer = array.data, type, count * size, array.stride * (long long)size, access};
    if (call->caller.batching == LISTED)
        argument->place = IN_LIST;
    else if (call->caller.handle && call->caller.handle->is_xt && !emu_is_device_address((uint64_t)array.data))
        argument->place = ON_HOST;
}

void add_vector(Call *call, Array vector, int length, Access access)
{
    size_t count = length > 0 ? 1 + (size_t)(length - 1) * llabs(vector.step) : 0;
    add_elements(call, vector, call->caller.type, count, access);
    add_integer(call, vector.step, vector.step != 0);
}

void add_any_vector(Call *call, Array vector, int length, Access access)
{
    int illegal = call->illegal;
    add_vector(call, vector, length, access);
    call->illegal = illegal;
}

void add_matrix(Call *call, Array matrix, cudaDataType type, int rows, int columns, Access access)
{
    add_elements(call, matrix, type, rows > 0 && columns > 0 ? (size_t)(columns - 1) * matrix.step + rows : 0, access);
    add_integer(call, matrix.step, matrix.step >= rows && matrix.step >= 1);
}

void *blas_routine(const char *prefix, cudaDataType type, const char *name)
{
    char symbol[32];
    snprintf(symbol, sizeof symbol, "%s%c%s_", prefix, type_letter(type), name);
    void *routine = dlsym(RTLD_NEXT, symbol);
    if (!routine)
        emu_stop("the BLAS library that emulates cuBLAS has no %s", symbol);
    return routine;
}

/* Fortran takes every argument by its address, and after them the length of each letter. It ignores any more. */
void blas_call(void *routine, void *const *at, int count)
{
    uintptr_t w[MOST_ARGUMENTS];
    for (int i = 0; i < MOST_ARGUMENTS; i++)
        w[i] = i < count ? (uintptr_t)at[i] : 1;
    typedef uintptr_t W;
    ((void (*)(W, W, W, W, W, W, W, W, W, W, W, W, W, W, W, W))routine)(
        w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12], w[13], w[14], w[15]);
}

void *scratch_new(const Call *call, size_t size)
{
    void *bytes = calloc(size + 1, 1);
    if (!bytes)
        emu_stop("there is no memory left for %s", call->caller.site.name);
    return bytes;
}

static void *find_argument(const Call *call, const Argument *argument, int member)
{
    const char *pointer = argument->pointer;
    if (argument->place == BY_VALUE)
        return (void *)&argument->value;
    if (argument->place == ON_HOST || !argument->size)
        return (void *)pointer;
    if (argument->place == IN_LIST)
        pointer =
            *(char **)emu_library_bytes(call->caller.site, pointer + member * sizeof pointer, sizeof pointer, false);
    return emu_library_bytes(call->caller.site, pointer + member * argument->stride, argument->size,
                             argument->access == WRITTEN);
}

static void run(const void *record)
{
    const Call *call = record;
    for (int member = 0; member < call->caller.batch_size; member++) {
        void *at[MOST_ARGUMENTS] = {0};
        bool is_unread = false;
        for (int i = 0; i < call->count; i++) {
            const Argument *argument = &call->arguments[i];
            if (!is_unread || argument->is_factor || argument->place == BY_VALUE || argument->access == WRITTEN)
                at[i] = find_argument(call, argument, member);
            if (argument->is_factor)
                is_unread = element_load(argument->type, at[i], 0) == 0;
        }
        call->compute(call, at);
    }
}

/* As cuBLAS words it for the routines that BLAS has too. */
static void report_illegal(const Call *call)
{
    char name[32] = "";
    const char *letters = call->caller.site.name + strlen("cublas");
    for (size_t i = 0; i < sizeof name - 1 && letters[i] && letters[i] != '_'; i++)
        name[i] = (char)toupper(letters[i]);
    printf(" ** On entry to %-6s parameter number %d had an illegal value\n", name, call->illegal);
}

cublasStatus_t submit(Call *call, Compute *compute)
{
    if (!call->caller.handle)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    if (call->illegal)
        report_illegal(call);
    if (call->illegal || call->caller.batch_size < 0)
        return CUBLAS_STATUS_INVALID_VALUE;
    if (call->is_empty)
        return CUBLAS_STATUS_SUCCESS;
    call->compute = compute;
    bool waits = call->caller.handle->is_xt;
    for (int i = 0; i < call->count; i++)
        waits |= call->arguments[i].place == ON_HOST;
    cudaStream_t stream = call->caller.handle->stream;
    if (cubuild_queue_host_work(stream, run, call, sizeof *call) || (waits && cudaStreamSynchronize(stream)))
        return CUBLAS_STATUS_EXECUTION_FAILED;
    return CUBLAS_STATUS_SUCCESS;
}

static void compute_by_blas(const Call *call, void *const *at)
{
    blas_call(call->routine, at, call->count);
}

cublasStatus_t submit_to_blas(Call *call, const char *name)
{
    call->routine = blas_routine("", call->caller.type, name);
    return submit(call, compute_by_blas);
}
