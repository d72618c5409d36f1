/* The one device: choosing it, its settings, and its reset. */
#include "cudart/arrays.h"
#include "cudart/event.h"
#include "cudart/graph_memory.h"
#include "cudart/managed.h"
#include "cudart/pools.h"
#include "cudart/properties.h"
#include "cudart/registry.h"
#include "cudart/textures.h"
#include "device/heap.h"
#include "device/launch.h"
#include "device/module.h"

enum { MAX_STACK_BYTES = 512 << 10, STACK_ALIGNMENT = 16, MAX_FETCH_GRANULARITY = 128 };

/* Those that are only kept, for programs that ask for them again. */
typedef struct {
    unsigned flags;
    enum cudaFuncCache cache;
    size_t limits[cudaLimitPersistingL2CacheSize + 1];
} Preferences;

#define DEFAULT_PREFERENCES                                                                                            \
    {                                                                                                                  \
        .limits = {                                                                                                    \
            [cudaLimitPrintfFifoSize] = 1 << 20,                                                                       \
            [cudaLimitDevRuntimeSyncDepth] = 2,                                                                        \
            [cudaLimitDevRuntimePendingLaunchCount] = 2048,                                                            \
            [cudaLimitMaxL2FetchGranularity] = 64,                                                                     \
        }                                                                                                              \
    }

static Preferences preferences = DEFAULT_PREFERENCES;

static cudaError_t answer(int *place, int value)
{
    REQUIRE(place, cudaErrorInvalidValue);
    *place = value;
    return cudaSuccess;
}

static cudaError_t check_device(int device)
{
    REQUIRE(!api_lost_to_fork(), cudaErrorInitializationError);
    REQUIRE(device == 0, cudaErrorInvalidDevice);
    return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int *version)
{
    return answer(version, CUDART_VERSION);
}

cudaError_t cudaDriverGetVersion(int *version)
{
    return answer(version, CUDART_VERSION);
}

cudaError_t cudaGetDeviceCount(int *count)
{
    return answer(count, 1);
}

cudaError_t cudaGetDevice(int *device)
{
    return answer(device, 0);
}

cudaError_t cudaSetDevice(int device)
{
    return check_device(device);
}

cudaError_t cudaChooseDevice(int *device, const struct cudaDeviceProp *wishes)
{
    REQUIRE(wishes, cudaErrorInvalidValue);
    return answer(device, 0);
}

cudaError_t cudaSetValidDevices(int *devices, int count)
{
    REQUIRE(count == 0 || (count == 1 && devices), cudaErrorInvalidValue);
    return check_device(count ? devices[0] : 0);
}

cudaError_t cudaSetDeviceFlags(unsigned flags)
{
    API_LOCK;
    unsigned schedule = flags & cudaDeviceScheduleMask;
    REQUIRE(!(flags & ~(unsigned)cudaDeviceMask) && !(schedule & (schedule - 1)), cudaErrorInvalidValue);
    preferences.flags = flags;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceFlags(unsigned *flags)
{
    API_LOCK;
    return answer((int *)flags, (int)(preferences.flags | cudaDeviceMapHost));
}

cudaError_t cudaInitDevice(int device, unsigned device_flags, unsigned flags)
{
    TRY(check_device(device));
    return flags & cudaInitDeviceFlagsAreValid ? cudaSetDeviceFlags(device_flags) : cudaSuccess;
}

static cudaError_t check_limit(enum cudaLimit limit)
{
    REQUIRE((unsigned)limit < COUNT_OF(preferences.limits), cudaErrorInvalidValue);
    REQUIRE(limit != cudaLimitDevRuntimeSyncDepth || device_properties()->major < 9, cudaErrorUnsupportedLimit);
    return cudaSuccess;
}

cudaError_t cudaDeviceGetLimit(size_t *value, enum cudaLimit limit)
{
    API_CALL;
    REQUIRE(value, cudaErrorInvalidValue);
    TRY(check_limit(limit));
    *value = limit == cudaLimitStackSize        ? emu_stack_limit()
             : limit == cudaLimitMallocHeapSize ? emu_heap_limit()
                                                : preferences.limits[limit];
    return cudaSuccess;
}

cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value)
{
    API_CALL;
    TRY(check_limit(limit));
    if (limit == cudaLimitStackSize) {
        REQUIRE(value <= MAX_STACK_BYTES, cudaErrorInvalidValue);
        TRY(device_synchronize());
        emu_set_stack_limit((value + STACK_ALIGNMENT - 1) / STACK_ALIGNMENT * STACK_ALIGNMENT);
    } else if (limit == cudaLimitMallocHeapSize) {
        TRY(device_synchronize());
        REQUIRE(emu_set_heap_limit(value), cudaErrorInvalidValue);
    } else {
        REQUIRE(limit != cudaLimitMaxL2FetchGranularity || value <= MAX_FETCH_GRANULARITY, cudaErrorInvalidValue);
        preferences.limits[limit] = value;
    }
    return cudaSuccess;
}

cudaError_t cudaDeviceGetCacheConfig(enum cudaFuncCache *preference)
{
    API_CALL;
    return answer((int *)preference, preferences.cache);
}

cudaError_t cudaDeviceSetCacheConfig(enum cudaFuncCache preference)
{
    API_CALL;
    REQUIRE((unsigned)preference <= cudaFuncCachePreferEqual, cudaErrorInvalidValue);
    preferences.cache = preference;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetSharedMemConfig(enum cudaSharedMemConfig *banks)
{
    return answer((int *)banks, cudaSharedMemBankSizeFourByte);
}

cudaError_t cudaDeviceSetSharedMemConfig(enum cudaSharedMemConfig banks)
{
    REQUIRE((unsigned)banks <= cudaSharedMemBankSizeEightByte, cudaErrorInvalidValue);
    return cudaSuccess;
}

cudaError_t cudaDeviceReset(void)
{
    API_LOCK;
    REQUIRE(!api_lost_to_fork(), cudaErrorInitializationError);
    cudaError_t last_error = cudaPeekAtLastError();
    device_synchronize();
    set_last_error(last_error);
    streams_reset();
    events_reset();
    textures_reset();
    arrays_reset();
    graph_memory_reset();
    pools_reset();
    managed_reset();
    registry_reset();
    emu_reset_device();
    preferences = (Preferences)DEFAULT_PREFERENCES;
    return cudaSuccess;
}

/* A device is not its own peer. */

cudaError_t cudaDeviceCanAccessPeer(int *can_access, int device, int peer)
{
    TRY(check_device(device));
    TRY(check_device(peer));
    return answer(can_access, 0);
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, __attribute__((unused)) unsigned flags)
{
    TRY(check_device(peer));
    return failure(cudaErrorPeerAccessUnsupported);
}

cudaError_t cudaDeviceDisablePeerAccess(int peer)
{
    TRY(check_device(peer));
    return failure(cudaErrorPeerAccessNotEnabled);
}

cudaError_t cudaDeviceGetP2PAttribute(__attribute__((unused)) int *value,
                                      __attribute__((unused)) enum cudaDeviceP2PAttr attribute,
                                      __attribute__((unused)) int device, __attribute__((unused)) int peer)
{
    return failure(cudaErrorInvalidDevice);
}

/* There is no cache to reset, and no profiler is listening. */

cudaError_t cudaCtxResetPersistingL2Cache(void)
{
    return api_check_faults();
}

EXPORTED cudaError_t cudaProfilerStart(void)
{
    return api_check_faults();
}

EXPORTED cudaError_t cudaProfilerStop(void)
{
    return api_check_faults();
}
