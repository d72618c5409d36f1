/* What the CUDA and the OpenCL program share: sizes, inputs, the clock and the check of the results. */
#pragma once
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define BLOCK 256
#define TILE 16
#define SOFTENING 0.01f

typedef enum { ADD, STENCIL, PRODUCT, REDUCTION, NBODY } Kind;

typedef struct {
    Kind kind;
    const char *name;
    int n, runs;
    size_t threads[2], block[2];
    size_t inputs, outputs; /* how many floats a and b have, and out */
    float *a, *b, *out;
} Workload;

static void fail(const char *reason)
{
    fprintf(stderr, "%s\n", reason);
    exit(1);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static float *random_floats(size_t count)
{
    float *values = (float *)malloc(count * sizeof(float));
    for (size_t i = 0; i < count; i++)
        values[i] = (float)drand48();
    return values;
}

static Workload workload_from(int argc, char **argv)
{
    static const char *const names[] = {"add", "stencil", "product", "reduction", "nbody"};
    if (argc != 4)
        fail("give a kernel's name, a size and a count of runs");
    int kind = 0;
    while (strcmp(names[kind], argv[1]) != 0)
        if (++kind > NBODY)
            fail("no kernel has that name");
    Workload work = {(Kind)kind, names[kind], atoi(argv[2]), atoi(argv[3])};
    int is_square = kind == STENCIL || kind == PRODUCT;
    work.block[0] = is_square ? TILE : BLOCK;
    work.block[1] = is_square ? TILE : 1;
    if (work.n <= 0 || work.n % work.block[0] != 0)
        fail("the size must be a multiple of the block's width");
    work.threads[0] = work.n;
    work.threads[1] = is_square ? work.n : 1;
    work.inputs = work.threads[0] * work.threads[1] * (kind == NBODY ? 4 : 1);
    work.outputs = kind == REDUCTION ? work.inputs / BLOCK : work.inputs;
    work.a = random_floats(work.inputs);
    work.b = random_floats(work.inputs);
    work.out = (float *)calloc(work.outputs, sizeof(float));
    return work;
}

static double expected(const Workload *work, size_t i)
{
    const float *a = work->a, *b = work->b;
    size_t n = work->n, x = i % n, y = i / n;
    double sum = 0;
    switch (work->kind) {
    case ADD:
        return (double)a[i] + b[i];
    case STENCIL:
        if (x == 0 || x == n - 1 || y == 0 || y == n - 1)
            return 0;
        return 0.2 * ((double)a[i] + a[i - 1] + a[i + 1] + a[i - n] + a[i + n]);
    case PRODUCT:
        for (size_t k = 0; k < n; k++)
            sum += (double)a[y * n + k] * b[k * n + x];
        return sum;
    case REDUCTION:
        for (size_t k = 0; k < BLOCK; k++)
            sum += a[i * BLOCK + k];
        return sum;
    case NBODY:
        for (const float *self = a + i / 4 * 4, *other = a; i % 4 < 3 && other < a + 4 * n; other += 4) {
            double to[3] = {other[0] - self[0], other[1] - self[1], other[2] - self[2]};
            sum += to[i % 4] * other[3] * pow(to[0] * to[0] + to[1] * to[1] + to[2] * to[2] + SOFTENING, -1.5);
        }
        return sum;
    }
    return NAN;
}

/* Where each result is a long sum, every 61st is checked. */
static void workload_check(const Workload *work)
{
    size_t step = work->kind == PRODUCT || work->kind == NBODY ? 61 : 1;
    /* The pulls on a body largely cancel, so their rounding is relative to their count. */
    double floor = work->kind == NBODY ? work->n : 1;
    for (size_t i = 0; i < work->outputs; i += step) {
        double right = expected(work, i);
        if (!(fabs(work->out[i] - right) <= 1e-4 * fmax(fabs(right), floor))) {
            fprintf(stderr, "%s: result %zu is %g, and should be %g\n", work->name, i, work->out[i], right);
            exit(1);
        }
    }
}
