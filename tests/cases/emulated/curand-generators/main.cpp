// Each generator of cuRAND's host API, through successive calls of every kind. Integers and uniform numbers are hashed
// bit for bit. Normal ones rest on a GPU's approximate sine, so their sums are printed, roughly.
#include <cuda_runtime.h>
#include <curand.h>
#include <cstdio>
#include <cstring>
#include <vector>

enum { MOST = 40000 };
static void *device;
static bool on_host;

template <class T, class Generate> static void call(const char *name, size_t count, bool is_exact, Generate generate)
{
    std::vector<T> values(count);
    int status = generate(on_host ? values.data() : (T *)device, count);
    if (!on_host)
        cudaMemcpy(values.data(), device, count * sizeof(T), cudaMemcpyDeviceToHost);
    unsigned hash = 0;
    double sum = 0;
    for (size_t i = 0; i < count * sizeof(T); i++)
        hash = hash * 31 + ((unsigned char *)values.data())[i];
    for (size_t i = 0; i < count; i++)
        sum += values[i] * (i % 3 + 1.0);
    if (status)
        printf(" %s=error%d", name, status);
    else if (is_exact)
        printf(" %s=%08x", name, hash);
    else
        printf(sizeof(T) == 4 ? " %s=%.0f" : " %s=%.6f", name, sum);
}

static void try_generator(const char *name, curandRngType_t type, int ordering, unsigned long long offset, int dimensions)
{
    curandGenerator_t g;
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    printf("%s order %d offset %llu:", name, ordering, offset);
    printf(" %d", on_host ? curandCreateGeneratorHost(&g, type) : curandCreateGenerator(&g, type));
    printf(" %d", curandSetPseudoRandomGeneratorSeed(g, 0x123456789abcull));
    printf(" %d", ordering ? curandSetGeneratorOrdering(g, (curandOrdering_t)ordering) : 0);
    printf(" %d", offset ? curandSetGeneratorOffset(g, offset) : 0);
    printf(" %d", curandSetQuasiRandomGeneratorDimensions(g, dimensions));
    curandSetStream(g, stream);
    for (size_t count : {MOST - 4, 18, 4101, 12288}) {
        printf("\n  %zu", count);
        call<float>("uniform", count, true, [&](float *p, size_t n) { return curandGenerateUniform(g, p, n); });
        call<unsigned>("bits", count, true, [&](unsigned *p, size_t n) { return curandGenerate(g, p, n); });
        call<unsigned long long>("long", count, true, [&](unsigned long long *p, size_t n) { return curandGenerateLongLong(g, p, n); });
        call<double>("double", count, true, [&](double *p, size_t n) { return curandGenerateUniformDouble(g, p, n); });
        call<float>("normal", count, false, [&](float *p, size_t n) { return curandGenerateNormal(g, p, n, 1, 2); });
        if (type != CURAND_RNG_PSEUDO_MTGP32)
            call<double>("normal-double", count, false, [&](double *p, size_t n) { return curandGenerateNormalDouble(g, p, n, 1, 2); });
        call<float>("log", count, false, [&](float *p, size_t n) { return curandGenerateLogNormal(g, p, n, 0, 0.5); });
        call<double>("log-double", count, false, [&](double *p, size_t n) { return curandGenerateLogNormalDouble(g, p, n, 0, 0.5); });
    }
    printf("\n ");
    for (double lambda : {0.5, 30.0, 3000.0, 500000.0})
        call<unsigned>("poisson", 600, true, [&](unsigned *p, size_t n) { return curandGeneratePoisson(g, p, n, lambda); });
    if (type != CURAND_RNG_PSEUDO_MTGP32)
        curandSetPseudoRandomGeneratorSeed(g, 7);
    call<float>("reseeded", 600, true, [&](float *p, size_t n) { return curandGenerateUniform(g, p, n); });
    printf(" %d\n", curandDestroyGenerator(g));
    cudaStreamDestroy(stream);
}

// The first argument chooses the generators, of which the later ones take seconds to seed. With a second, they are the host's.
int main(int argc, char **argv)
{
    const char *group = argc > 1 ? argv[1] : "quick";
    on_host = argc > 2;
    setvbuf(stdout, nullptr, _IOLBF, 0);
    cudaMalloc(&device, MOST * sizeof(double));
    if (!strcmp(group, "mt19937")) {
        try_generator("mt19937", CURAND_RNG_PSEUDO_MT19937, 0, 0, 1);
        return 0;
    }
    if (!strcmp(group, "mrg32k3a")) {
        try_generator("mrg32k3a", CURAND_RNG_PSEUDO_MRG32K3A, 0, 0, 1);
        try_generator("mrg32k3a", CURAND_RNG_PSEUDO_MRG32K3A, CURAND_ORDERING_PSEUDO_LEGACY, 5003, 1);
        return 0;
    }
    for (unsigned long long offset : {0ull, 5003ull}) {
        try_generator("default", CURAND_RNG_PSEUDO_DEFAULT, 0, offset, 1);
        try_generator("xorwow", CURAND_RNG_PSEUDO_XORWOW, CURAND_ORDERING_PSEUDO_SEEDED, offset, 1);
        try_generator("philox", CURAND_RNG_PSEUDO_PHILOX4_32_10, 0, offset, 1);
        try_generator("philox", CURAND_RNG_PSEUDO_PHILOX4_32_10, CURAND_ORDERING_PSEUDO_LEGACY, offset, 1);
        try_generator("sobol32", CURAND_RNG_QUASI_SOBOL32, 0, offset, 3);
        try_generator("scrambled32", CURAND_RNG_QUASI_SCRAMBLED_SOBOL32, 0, offset, 1);
        try_generator("sobol64", CURAND_RNG_QUASI_SOBOL64, 0, offset, 2);
        try_generator("scrambled64", CURAND_RNG_QUASI_SCRAMBLED_SOBOL64, 0, offset, 3);
    }
    try_generator("mtgp32", CURAND_RNG_PSEUDO_MTGP32, 0, 0, 1);
    try_generator("mtgp32", CURAND_RNG_PSEUDO_MTGP32, CURAND_ORDERING_PSEUDO_LEGACY, 0, 1);
    curandGenerator_t g;
    printf("no such type %d, no generator %d\n", curandCreateGenerator(&g, (curandRngType_t)5), curandGenerate(nullptr, nullptr, 1));
}
