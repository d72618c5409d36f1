// Runs the cases that standard input asks for, and writes their results to standard output. program.py is the other
// side.
#include <stdio.h>
#include <stdlib.h>

typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;

enum { BLOCK = 128, WORDS_OF_SCRATCH = 8, MOST_WORDS = 1 << 20 };

typedef void Kernel(u32 form, const u64 *in, u64 *out, u64 *scratch);

struct Request {
    u32 kernel, form, threads, inputs, results;
};

// The operands of all threads lie side by side, one operand after the other.
#define THREAD (blockIdx.x * BLOCK + threadIdx.x)
#define AT(operand) ((operand)*gridDim.x * BLOCK + THREAD)

static void check(cudaError_t error)
{
    if (error == cudaSuccess)
        return;
    fprintf(stderr, "%s\n", cudaGetErrorString(error));
    exit(1);
}

static int serve(Kernel *const kernels[])
{
    static u64 words[MOST_WORDS];
    u64 *in, *out, *scratch;
    check(cudaMalloc(&in, sizeof words));
    check(cudaMalloc(&out, sizeof words));
    check(cudaMalloc(&scratch, sizeof words));

    Request request;
    while (fread(&request, sizeof request, 1, stdin) == 1) {
        size_t column = request.threads * sizeof(u64);
        if (fread(words, column, request.inputs, stdin) != request.inputs)
            return 1;
        check(cudaMemcpy(in, words, column * request.inputs, cudaMemcpyHostToDevice));
        kernels[request.kernel]<<<request.threads / BLOCK, BLOCK>>>(request.form, in, out, scratch);
        check(cudaGetLastError());
        check(cudaMemcpy(words, out, column * request.results, cudaMemcpyDeviceToHost));
        fwrite(words, column, request.results, stdout);
    }
    return 0;
}
