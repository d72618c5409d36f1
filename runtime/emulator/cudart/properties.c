#include "cudart/properties.h"

#include "device/memory.h"
#include "device/registration.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { KIB = 1024, DEFAULT_ARCHITECTURE = 80 };

/* As on a small card, so that a cooperative launch of a fixed size does not fail for want of cores. */
enum { FEWEST_MULTIPROCESSORS = 16 };

/* What one multiprocessor holds. */
typedef struct {
    unsigned architecture;
    int threads, blocks, shared_kib, block_shared_kib;
} Limits;

/* An architecture with no row has the limits of the one before it. */
static const Limits limit_table[] = {
    {50, 2048, 32, 64, 48},    {52, 2048, 32, 96, 48},    {53, 2048, 32, 64, 48},    {61, 2048, 32, 96, 48},
    {62, 2048, 32, 64, 48},    {70, 2048, 32, 96, 96},    {75, 1024, 16, 64, 64},    {80, 2048, 32, 164, 163},
    {86, 1536, 16, 100, 99},   {87, 1536, 16, 164, 163},  {88, 1536, 16, 100, 99},   {89, 1536, 24, 100, 99},
    {90, 2048, 32, 228, 227},  {101, 1536, 24, 228, 227}, {103, 2048, 32, 228, 227}, {107, 1024, 16, 228, 227},
    {110, 1536, 24, 228, 227}, {120, 1536, 24, 100, 99},
};

static unsigned newest_architecture, described_architecture;
static struct cudaDeviceProp properties;
static int attributes[cudaDevAttrMax];

#define SET(field, attribute, value) (properties.field = attributes[cudaDevAttr##attribute] = (value))

/* CUDA 13 has these as attributes only. */
#if CUDART_VERSION >= 13000
#define SET_OLD(field, attribute, value) (attributes[cudaDevAttr##attribute] = (value))
#else
#define SET_OLD SET
#endif

static void describe_limits(unsigned architecture)
{
    const Limits *limits = &limit_table[COUNT_OF(limit_table) - 1];
    while (limits > limit_table && limits->architecture > architecture)
        limits--;
    uint32_t cores = emu_processor_count();
    SET(maxThreadsPerBlock, MaxThreadsPerBlock, EMU_MAX_BLOCK_THREADS);
    SET(maxThreadsDim[0], MaxBlockDimX, 1024);
    SET(maxThreadsDim[1], MaxBlockDimY, 1024);
    SET(maxThreadsDim[2], MaxBlockDimZ, 64);
    SET(maxGridSize[0], MaxGridDimX, INT_MAX);
    SET(maxGridSize[1], MaxGridDimY, 65535);
    SET(maxGridSize[2], MaxGridDimZ, 65535);
    SET(warpSize, WarpSize, EMU_WARP_SIZE);
    SET(multiProcessorCount, MultiProcessorCount, cores > FEWEST_MULTIPROCESSORS ? cores : FEWEST_MULTIPROCESSORS);
    SET(maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor, limits->threads);
    SET(maxBlocksPerMultiProcessor, MaxBlocksPerMultiprocessor, limits->blocks);
    SET(regsPerBlock, MaxRegistersPerBlock, architecture == 53 || architecture == 62 ? 32768 : 65536);
    SET(regsPerMultiprocessor, MaxRegistersPerMultiprocessor, 65536);
    SET(sharedMemPerBlock, MaxSharedMemoryPerBlock, 48 * KIB);
    SET(sharedMemPerBlockOptin, MaxSharedMemoryPerBlockOptin, limits->block_shared_kib * KIB);
    SET(sharedMemPerMultiprocessor, MaxSharedMemoryPerMultiprocessor, limits->shared_kib * KIB);
    SET(reservedSharedMemPerBlock, ReservedSharedMemoryPerBlock, architecture >= 80 ? KIB : 0);
    SET(totalConstMem, TotalConstantMemory, 64 * KIB);
    SET(memPitch, MaxPitch, INT_MAX);
    SET(memoryBusWidth, GlobalMemoryBusWidth, 128);
    SET(l2CacheSize, L2CacheSize, 4 * KIB * KIB);
    SET(persistingL2CacheMaxSize, MaxPersistingL2CacheSize, architecture >= 80 ? 3 * KIB * KIB : 0);
    SET(accessPolicyMaxWindowSize, MaxAccessPolicyWindowSize, architecture >= 80 ? 128 * KIB * KIB : 0);
    SET_OLD(clockRate, ClockRate, 1000000);
    SET_OLD(memoryClockRate, MemoryClockRate, 1000000);
    SET_OLD(singleToDoublePrecisionPerfRatio, SingleToDoublePrecisionPerfRatio, 2);
}

/* What is not emulated stays zero, so that programs which ask first do without it. */
static void describe_features(unsigned architecture)
{
    SET(canMapHostMemory, CanMapHostMemory, 1);
    SET(concurrentKernels, ConcurrentKernels, 1);
    SET(asyncEngineCount, AsyncEngineCount, 2);
    SET(unifiedAddressing, UnifiedAddressing, 1);
    SET(streamPrioritiesSupported, StreamPrioritiesSupported, 1);
    SET(globalL1CacheSupported, GlobalL1CacheSupported, 1);
    SET(localL1CacheSupported, LocalL1CacheSupported, 1);
    SET(managedMemory, ManagedMemory, 1);
    SET(concurrentManagedAccess, ConcurrentManagedAccess, 1);
    SET(computePreemptionSupported, ComputePreemptionSupported, 1);
    SET(cooperativeLaunch, CooperativeLaunch, architecture >= 60);
    uint64_t heap = (uint64_t)sbrk(0);
    SET(canUseHostPointerForRegisteredMem, CanUseHostPointerForRegisteredMem, emu_registered_address(heap) == heap);
    SET(hostRegisterSupported, HostRegisterSupported, 1);
    SET(hostRegisterReadOnlySupported, HostRegisterReadOnlySupported, 1);
    SET(memoryPoolsSupported, MemoryPoolsSupported, 1);
    SET_OLD(deviceOverlap, GpuOverlap, 1);
    attributes[cudaDevAttrMemSyncDomainCount] = 1;
}

static void describe_textures(void)
{
    SET(textureAlignment, TextureAlignment, 512);
    SET(texturePitchAlignment, TexturePitchAlignment, 32);
    SET(surfaceAlignment, SurfaceAlignment, 512);
    SET(maxTexture1D, MaxTexture1DWidth, 131072);
    SET(maxTexture1DMipmap, MaxTexture1DMipmappedWidth, 32768);
    SET(maxTextureCubemap, MaxTextureCubemapWidth, 32768);
    SET(maxSurface1D, MaxSurface1DWidth, 32768);
    SET(maxSurfaceCubemap, MaxSurfaceCubemapWidth, 32768);
    SET(maxTexture2D[0], MaxTexture2DWidth, 131072);
    SET(maxTexture2D[1], MaxTexture2DHeight, 65536);
    SET(maxTexture2DMipmap[0], MaxTexture2DMipmappedWidth, 32768);
    SET(maxTexture2DMipmap[1], MaxTexture2DMipmappedHeight, 32768);
    SET(maxTexture2DLinear[0], MaxTexture2DLinearWidth, 131072);
    SET(maxTexture2DLinear[1], MaxTexture2DLinearHeight, 65000);
    SET(maxTexture2DLinear[2], MaxTexture2DLinearPitch, 2097120);
    SET(maxTexture2DGather[0], MaxTexture2DGatherWidth, 32768);
    SET(maxTexture2DGather[1], MaxTexture2DGatherHeight, 32768);
    SET(maxTexture3D[0], MaxTexture3DWidth, 16384);
    SET(maxTexture3D[1], MaxTexture3DHeight, 16384);
    SET(maxTexture3D[2], MaxTexture3DDepth, 16384);
    SET(maxTexture3DAlt[0], MaxTexture3DWidthAlt, 8192);
    SET(maxTexture3DAlt[1], MaxTexture3DHeightAlt, 8192);
    SET(maxTexture3DAlt[2], MaxTexture3DDepthAlt, 32768);
    SET(maxTexture1DLayered[0], MaxTexture1DLayeredWidth, 32768);
    SET(maxTexture1DLayered[1], MaxTexture1DLayeredLayers, 2048);
    SET(maxTexture2DLayered[0], MaxTexture2DLayeredWidth, 32768);
    SET(maxTexture2DLayered[1], MaxTexture2DLayeredHeight, 32768);
    SET(maxTexture2DLayered[2], MaxTexture2DLayeredLayers, 2048);
    SET(maxTextureCubemapLayered[0], MaxTextureCubemapLayeredWidth, 32768);
    SET(maxTextureCubemapLayered[1], MaxTextureCubemapLayeredLayers, 2046);
    SET(maxSurface2D[0], MaxSurface2DWidth, 131072);
    SET(maxSurface2D[1], MaxSurface2DHeight, 65536);
    SET(maxSurface3D[0], MaxSurface3DWidth, 16384);
    SET(maxSurface3D[1], MaxSurface3DHeight, 16384);
    SET(maxSurface3D[2], MaxSurface3DDepth, 16384);
    SET(maxSurface1DLayered[0], MaxSurface1DLayeredWidth, 32768);
    SET(maxSurface1DLayered[1], MaxSurface1DLayeredLayers, 2048);
    SET(maxSurface2DLayered[0], MaxSurface2DLayeredWidth, 32768);
    SET(maxSurface2DLayered[1], MaxSurface2DLayeredHeight, 32768);
    SET(maxSurface2DLayered[2], MaxSurface2DLayeredLayers, 2048);
    SET(maxSurfaceCubemapLayered[0], MaxSurfaceCubemapLayeredWidth, 32768);
    SET(maxSurfaceCubemapLayered[1], MaxSurfaceCubemapLayeredLayers, 2046);
    SET_OLD(maxTexture1DLinear, MaxTexture1DLinearWidth, 1 << 28);
}

void properties_admit_architecture(unsigned architecture)
{
    if (architecture > newest_architecture)
        newest_architecture = architecture;
}

const struct cudaDeviceProp *device_properties(void)
{
    unsigned architecture = newest_architecture ? newest_architecture : DEFAULT_ARCHITECTURE;
    if (architecture == described_architecture)
        return &properties;
    described_architecture = architecture;
    snprintf(properties.name, sizeof properties.name, "cubuild emulated sm_%u", architecture);
    memcpy(properties.uuid.bytes, "cubuild-emulated", sizeof properties.uuid.bytes);
    properties.totalGlobalMem = emu_memory_total();
    SET(major, ComputeCapabilityMajor, architecture / 10);
    SET(minor, ComputeCapabilityMinor, architecture % 10);
    describe_limits(architecture);
    describe_features(architecture);
    describe_textures();
    return &properties;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *result, int device)
{
    API_LOCK;
    REQUIRE(result, cudaErrorInvalidValue);
    REQUIRE(device == 0, cudaErrorInvalidDevice);
    *result = *device_properties();
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device)
{
    API_LOCK;
    REQUIRE(value, cudaErrorInvalidValue);
    REQUIRE(device == 0, cudaErrorInvalidDevice);
    REQUIRE(attribute > 0 && attribute < cudaDevAttrMax, cudaErrorInvalidValue);
    device_properties();
    *value = attributes[attribute];
    return cudaSuccess;
}

cudaError_t cudaDeviceGetPCIBusId(char *text, int size, int device)
{
    REQUIRE(text && size > 0, cudaErrorInvalidValue);
    REQUIRE(device == 0, cudaErrorInvalidDevice);
    REQUIRE(snprintf(text, size, "0000:00:00.0") < size, cudaErrorInvalidValue);
    return cudaSuccess;
}

cudaError_t cudaDeviceGetByPCIBusId(int *device, const char *text)
{
    REQUIRE(device && text, cudaErrorInvalidValue);
    REQUIRE(text[strspn(text, "0:.")] == '\0', cudaErrorInvalidDevice);
    *device = 0;
    return cudaSuccess;
}
