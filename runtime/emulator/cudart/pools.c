#include "cudart/pools.h"

#include "cudart/allocation.h"
#include "cudart/graph_memory.h"
#include "cudart/stream.h"

#include <stdlib.h>

typedef struct CUmemPoolHandle_st {
    Usage usage;
    uint64_t release_threshold, max_size;
    bool forbids_reuse[cudaMemPoolReuseAllowInternalDependencies + 1];
} Pool;

static Pool default_pool, *current_pool = &default_pool;
static List created_pools;
static Table pool_of_allocation;

static bool is_pool(const Pool *pool)
{
    return pool == &default_pool || list_has(&created_pools, pool);
}

static void free_if_unused(Pool *pool)
{
    if (!is_pool(pool) && pool->usage.current == 0)
        free(pool);
}

void pool_forget(const void *pointer)
{
    Pool *pool = table_get(&pool_of_allocation, pointer);
    EmuAllocation allocation;
    if (!pool || !emu_find_allocation((uint64_t)pointer, &allocation))
        return;
    table_set(&pool_of_allocation, pointer, NULL);
    pool->usage.current -= allocation.size;
    free_if_unused(pool);
}

void pools_reset(void)
{
    table_clear(&pool_of_allocation);
    default_pool = (Pool){0};
    FOR_EACH (Pool, pool, created_pools)
        pool->usage.current = 0;
}

static cudaError_t allocate_in_stream(void **pointer, Pool *pool, cudaStream_t handle, EmuAllocation request)
{
    Stream *stream;
    TRY(stream_find_for_work(handle, &stream));
    REQUIRE(pointer && is_pool(pool), cudaErrorInvalidValue);
    request.kind = EMU_DEVICE_MEMORY;
    if (stream->capture && request.size > 0) {
        OWNED Operation *operation = NULL;
        TRY(graph_allocation_new(request, pointer, &operation));
        stream_add(stream, operation);
        return cudaSuccess;
    }
    REQUIRE(!pool->max_size || request.size <= pool->max_size - pool->usage.current, cudaErrorMemoryAllocation);
    /* The room may be held by memory that the stream is yet to free. */
    if (request.size <= emu_memory_total() && request.size + emu_memory_used() > emu_memory_total())
        TRY(stream_run(stream, NULL));
    TRY(allocation_new(pointer, request));
    if (*pointer) {
        table_set(&pool_of_allocation, *pointer, pool);
        usage_add(&pool->usage, request.size);
    }
    return cudaSuccess;
}

cudaError_t cudaMallocAsync(void **pointer, size_t size, cudaStream_t stream)
{
    API_CALL;
    return allocate_in_stream(pointer, current_pool, stream, (EmuAllocation){.size = size, ALLOCATED_HERE});
}

cudaError_t cudaMallocFromPoolAsync(void **pointer, size_t size, cudaMemPool_t pool, cudaStream_t stream)
{
    API_CALL;
    return allocate_in_stream(pointer, pool, stream, (EmuAllocation){.size = size, ALLOCATED_HERE});
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device)
{
    API_CALL;
    REQUIRE(pool, cudaErrorInvalidValue);
    REQUIRE(device == 0, cudaErrorInvalidDevice);
    *pool = &default_pool;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *pool, int device)
{
    API_CALL;
    REQUIRE(pool, cudaErrorInvalidValue);
    REQUIRE(device == 0, cudaErrorInvalidDevice);
    *pool = current_pool;
    return cudaSuccess;
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool)
{
    API_CALL;
    REQUIRE(device == 0, cudaErrorInvalidDevice);
    REQUIRE(is_pool(pool), cudaErrorInvalidValue);
    current_pool = pool;
    return cudaSuccess;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const struct cudaMemPoolProps *properties)
{
    API_CALL;
    REQUIRE(pool && properties, cudaErrorInvalidValue);
    TRY(allocation_check_pool_properties(properties));
    *pool = NEW(Pool);
#if CUDART_VERSION >= 12020
    (*pool)->max_size = properties->maxSize;
#endif
    list_add(&created_pools, *pool);
    return cudaSuccess;
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool)
{
    API_CALL;
    REQUIRE(list_remove(&created_pools, pool), cudaErrorInvalidValue);
    if (current_pool == pool)
        current_pool = &default_pool;
    free_if_unused(pool);
    return cudaSuccess;
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, __attribute__((unused)) size_t bytes_to_keep)
{
    API_CALL;
    REQUIRE(is_pool(pool), cudaErrorInvalidValue);
    return cudaSuccess;
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value)
{
    API_CALL;
    REQUIRE(is_pool(pool) && value, cudaErrorInvalidValue);
    switch (attribute) {
    case cudaMemPoolReuseFollowEventDependencies:
    case cudaMemPoolReuseAllowOpportunistic:
    case cudaMemPoolReuseAllowInternalDependencies:
        *(int *)value = !pool->forbids_reuse[attribute];
        return cudaSuccess;
    case cudaMemPoolAttrReleaseThreshold:
        *(uint64_t *)value = pool->release_threshold;
        return cudaSuccess;
    case cudaMemPoolAttrReservedMemCurrent:
    case cudaMemPoolAttrUsedMemCurrent:
        *(uint64_t *)value = pool->usage.current;
        return cudaSuccess;
    case cudaMemPoolAttrReservedMemHigh:
    case cudaMemPoolAttrUsedMemHigh:
        *(uint64_t *)value = pool->usage.highest;
        return cudaSuccess;
    default:
        return failure(cudaErrorInvalidValue);
    }
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value)
{
    API_CALL;
    REQUIRE(is_pool(pool) && value, cudaErrorInvalidValue);
    switch (attribute) {
    case cudaMemPoolReuseFollowEventDependencies:
    case cudaMemPoolReuseAllowOpportunistic:
    case cudaMemPoolReuseAllowInternalDependencies:
        pool->forbids_reuse[attribute] = !*(int *)value;
        return cudaSuccess;
    case cudaMemPoolAttrReleaseThreshold:
        pool->release_threshold = *(uint64_t *)value;
        return cudaSuccess;
    case cudaMemPoolAttrReservedMemHigh:
    case cudaMemPoolAttrUsedMemHigh:
        REQUIRE(*(uint64_t *)value == 0, cudaErrorInvalidValue);
        pool->usage.highest = pool->usage.current;
        return cudaSuccess;
    default:
        return failure(cudaErrorInvalidValue);
    }
}

cudaError_t cudaMemPoolGetAccess(enum cudaMemAccessFlags *flags, cudaMemPool_t pool, struct cudaMemLocation *location)
{
    API_CALL;
    REQUIRE(flags && is_pool(pool) && location, cudaErrorInvalidValue);
    bool is_device = location->type == cudaMemLocationTypeDevice;
    REQUIRE(!is_device || location->id == 0, cudaErrorInvalidDevice);
    *flags = is_device ? cudaMemAccessFlagsProtReadWrite : cudaMemAccessFlagsProtNone;
    return cudaSuccess;
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const struct cudaMemAccessDesc *accesses, size_t count)
{
    API_CALL;
    REQUIRE(is_pool(pool) && (accesses || count == 0), cudaErrorInvalidValue);
    for (size_t i = 0; i < count; i++) {
        REQUIRE(accesses[i].location.type == cudaMemLocationTypeDevice, cudaErrorInvalidValue);
        REQUIRE(accesses[i].location.id == 0 && accesses[i].flags == cudaMemAccessFlagsProtReadWrite,
                cudaErrorInvalidDevice);
    }
    return cudaSuccess;
}
