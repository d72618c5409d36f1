/* cuRAND's host API. The real library can make each generator's numbers on the host too, with no GPU, so a generator
 * for the device is one of those that writes to the emulated device's memory. */
#include "cudart/api.h"
#include "device/fault.h"
#include "libraries/memory.h"

#include <curand.h>
#include <dlfcn.h>
#include <stdlib.h>

/* The real library's function of that name. */
#define REAL(name) ((__typeof__(name) *)real_function(#name))

struct curandGenerator_st {
    curandGenerator_t real;
    bool is_for_device, is_mtgp32, has_generated;
    cudaStream_t stream;
};

static void *real_function(const char *name)
{
    void *function = dlsym(RTLD_NEXT, name);
    if (!function)
        emu_stop("the toolkit's libcurand has no %s", name);
    return function;
}

static curandStatus_t create(curandGenerator_t *generator, curandRngType_t type, bool is_for_device)
{
    curandGenerator_t made = calloc(1, sizeof *made);
    if (!made)
        return CURAND_STATUS_ALLOCATION_FAILED;
    made->is_for_device = is_for_device;
    made->is_mtgp32 = type == CURAND_RNG_PSEUDO_MTGP32;
    curandStatus_t status = REAL(curandCreateGeneratorHost)(&made->real, type);
    if (status == CURAND_STATUS_SUCCESS)
        *generator = made;
    else
        free(made);
    return status;
}

curandStatus_t curandCreateGenerator(curandGenerator_t *generator, curandRngType_t type)
{
    return create(generator, type, true);
}

curandStatus_t curandCreateGeneratorHost(curandGenerator_t *generator, curandRngType_t type)
{
    return create(generator, type, false);
}

curandStatus_t curandDestroyGenerator(curandGenerator_t generator)
{
    if (!generator)
        return CURAND_STATUS_NOT_INITIALIZED;
    curandStatus_t status = REAL(curandDestroyGenerator)(generator->real);
    free(generator);
    return status;
}

curandStatus_t curandSetStream(curandGenerator_t generator, cudaStream_t stream)
{
    if (!generator)
        return CURAND_STATUS_NOT_INITIALIZED;
    generator->stream = stream;
    return CURAND_STATUS_SUCCESS;
}

/* For the two things that this generator does differently on the host and on a GPU. */
static void refuse_for_mtgp32(curandGenerator_t generator, const char *what)
{
    if (generator && generator->is_for_device && generator->is_mtgp32)
        cubuild_refuse_call(what);
}

/* The rest of a function that only the real generator has a part in. */
#define PASS_ON(name, ...) return generator ? REAL(name)(generator->real, ##__VA_ARGS__) : CURAND_STATUS_NOT_INITIALIZED

curandStatus_t curandSetPseudoRandomGeneratorSeed(curandGenerator_t generator, unsigned long long seed)
{
    if (generator && generator->has_generated)
        refuse_for_mtgp32(generator, "a new seed for an MTGP32 generator that is in use");
    PASS_ON(curandSetPseudoRandomGeneratorSeed, seed);
}

curandStatus_t curandSetGeneratorOffset(curandGenerator_t generator, unsigned long long offset)
{
    PASS_ON(curandSetGeneratorOffset, offset);
}

curandStatus_t curandSetGeneratorOrdering(curandGenerator_t generator, curandOrdering_t order)
{
    /* Its numbers are those of one model of GPU. */
    if (generator && generator->is_for_device && order == CURAND_ORDERING_PSEUDO_DYNAMIC)
        cubuild_refuse_call("CURAND_ORDERING_PSEUDO_DYNAMIC");
    PASS_ON(curandSetGeneratorOrdering, order);
}

curandStatus_t curandSetQuasiRandomGeneratorDimensions(curandGenerator_t generator, unsigned int count)
{
    PASS_ON(curandSetQuasiRandomGeneratorDimensions, count);
}

curandStatus_t curandGenerateSeeds(curandGenerator_t generator)
{
    PASS_ON(curandGenerateSeeds);
}

/* Waits for the generator's stream, since only making the numbers shows whether the call is valid. */
static curandStatus_t find_output(curandGenerator_t generator, CallSite call, void **output, size_t size)
{
    if (!generator)
        return CURAND_STATUS_NOT_INITIALIZED;
    generator->has_generated = true;
    if (!generator->is_for_device || !size)
        return CURAND_STATUS_SUCCESS;
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    if (cudaStreamIsCapturing(generator->stream, &capture) != cudaSuccess || capture != cudaStreamCaptureStatusNone)
        cubuild_refuse_call("cuRAND's host API in a stream that is being captured");
    if (cudaStreamSynchronize(generator->stream) != cudaSuccess)
        return CURAND_STATUS_PREEXISTING_FAILURE;
    *output = emu_library_bytes(call, *output, size, true);
    return CURAND_STATUS_SUCCESS;
}

#define GENERATE(name, ...)                                                                                            \
    void *bytes = output;                                                                                              \
    curandStatus_t status = find_output(generator, THIS_CALL, &bytes, count * sizeof *output);                         \
    return status ? status : REAL(name)(generator->real, bytes, count, ##__VA_ARGS__)

curandStatus_t curandGenerate(curandGenerator_t generator, unsigned int *output, size_t count)
{
    GENERATE(curandGenerate);
}

curandStatus_t curandGenerateLongLong(curandGenerator_t generator, unsigned long long *output, size_t count)
{
    GENERATE(curandGenerateLongLong);
}

curandStatus_t curandGenerateUniform(curandGenerator_t generator, float *output, size_t count)
{
    GENERATE(curandGenerateUniform);
}

curandStatus_t curandGenerateUniformDouble(curandGenerator_t generator, double *output, size_t count)
{
    GENERATE(curandGenerateUniformDouble);
}

curandStatus_t curandGenerateNormal(curandGenerator_t generator, float *output, size_t count, float mean,
                                    float deviation)
{
    GENERATE(curandGenerateNormal, mean, deviation);
}

curandStatus_t curandGenerateNormalDouble(curandGenerator_t generator, double *output, size_t count, double mean,
                                          double deviation)
{
    refuse_for_mtgp32(generator, "curandGenerateNormalDouble with MTGP32");
    GENERATE(curandGenerateNormalDouble, mean, deviation);
}

curandStatus_t curandGenerateLogNormal(curandGenerator_t generator, float *output, size_t count, float mean,
                                       float deviation)
{
    GENERATE(curandGenerateLogNormal, mean, deviation);
}

curandStatus_t curandGenerateLogNormalDouble(curandGenerator_t generator, double *output, size_t count, double mean,
                                             double deviation)
{
    GENERATE(curandGenerateLogNormalDouble, mean, deviation);
}

curandStatus_t curandGeneratePoisson(curandGenerator_t generator, unsigned int *output, size_t count, double lambda)
{
    GENERATE(curandGeneratePoisson, lambda);
}

curandStatus_t curandGetVersion(int *version)
{
    return REAL(curandGetVersion)(version);
}

curandStatus_t curandGetProperty(libraryPropertyType type, int *value)
{
    return REAL(curandGetProperty)(type, value);
}

curandStatus_t curandGetDirectionVectors32(curandDirectionVectors32_t *vectors[], curandDirectionVectorSet_t set)
{
    return REAL(curandGetDirectionVectors32)(vectors, set);
}

curandStatus_t curandGetDirectionVectors64(curandDirectionVectors64_t *vectors[], curandDirectionVectorSet_t set)
{
    return REAL(curandGetDirectionVectors64)(vectors, set);
}

curandStatus_t curandGetScrambleConstants32(unsigned int **constants)
{
    return REAL(curandGetScrambleConstants32)(constants);
}

curandStatus_t curandGetScrambleConstants64(unsigned long long **constants)
{
    return REAL(curandGetScrambleConstants64)(constants);
}
