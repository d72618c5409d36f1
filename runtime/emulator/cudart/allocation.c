#include "cudart/allocation.h"

#include "cudart/capture.h"

enum { PITCH_ALIGNMENT = 512 };

cudaError_t allocation_new(void **pointer, EmuAllocation request)
{
    REQUIRE(pointer, cudaErrorInvalidValue);
    *pointer = request.size ? (void *)emu_allocate(request) : NULL;
    REQUIRE(*pointer || request.size == 0, cudaErrorMemoryAllocation);
    return cudaSuccess;
}

cudaError_t allocation_check_pool_properties(const struct cudaMemPoolProps *properties)
{
    REQUIRE(properties->allocType != cudaMemAllocationTypeInvalid &&
                properties->location.type != cudaMemLocationTypeInvalid,
            cudaErrorInvalidValue);
    if (properties->allocType != cudaMemAllocationTypePinned || properties->location.type != cudaMemLocationTypeDevice)
        cubuild_refuse_call("pools of the host's memory or of managed memory");
    if (properties->handleTypes != cudaMemHandleTypeNone)
        cubuild_refuse_call("pools that are shared between processes");
    REQUIRE(properties->location.id == 0, cudaErrorInvalidValue);
    return cudaSuccess;
}

void usage_add(Usage *usage, uint64_t bytes)
{
    usage->current += bytes;
    if (usage->current > usage->highest)
        usage->highest = usage->current;
}

static cudaError_t allocate_now(void **pointer, EmuAllocation request)
{
    API_CALL;
    TRY(captures_check_unsafe_call());
    return allocation_new(pointer, request);
}

cudaError_t cudaMalloc(void **pointer, size_t size)
{
    return allocate_now(pointer, (EmuAllocation){.size = size, .kind = EMU_DEVICE_MEMORY, ALLOCATED_HERE});
}

cudaError_t cudaMallocManaged(void **pointer, size_t size, unsigned flags)
{
    REQUIRE(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost, cudaErrorInvalidValue);
    return allocate_now(pointer, (EmuAllocation){.size = size, .kind = EMU_MANAGED_MEMORY, ALLOCATED_HERE});
}

cudaError_t cudaMallocHost(void **pointer, size_t size)
{
    return allocate_now(pointer, (EmuAllocation){.size = size, .kind = EMU_PINNED_MEMORY, ALLOCATED_HERE});
}

cudaError_t cudaHostAlloc(void **pointer, size_t size, unsigned flags)
{
    REQUIRE(!(flags & ~(cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined)),
            cudaErrorInvalidValue);
    return allocate_now(pointer,
                        (EmuAllocation){.size = size, .kind = EMU_PINNED_MEMORY, .flags = flags, ALLOCATED_HERE});
}

static cudaError_t allocate_pitched(void **pointer, size_t *pitch, struct cudaExtent extent, EmuAllocation request)
{
    REQUIRE(pitch, cudaErrorInvalidValue);
    size_t row = (extent.width + PITCH_ALIGNMENT - 1) / PITCH_ALIGNMENT * PITCH_ALIGNMENT;
    REQUIRE(row >= extent.width && !__builtin_mul_overflow(row, extent.height, &request.size) &&
                !__builtin_mul_overflow(request.size, extent.depth, &request.size),
            cudaErrorInvalidValue);
    request.kind = EMU_DEVICE_MEMORY;
    TRY(allocate_now(pointer, request));
    *pitch = *pointer ? row : 0;
    return cudaSuccess;
}

cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height)
{
    return allocate_pitched(pointer, pitch, (struct cudaExtent){width, height, 1}, (EmuAllocation){ALLOCATED_HERE});
}

cudaError_t cudaMalloc3D(struct cudaPitchedPtr *box, struct cudaExtent extent)
{
    REQUIRE(box, cudaErrorInvalidValue);
    box->xsize = extent.width;
    box->ysize = extent.height;
    return allocate_pitched(&box->ptr, &box->pitch, extent, (EmuAllocation){ALLOCATED_HERE});
}

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes)
{
    API_CALL;
    uint64_t total = emu_memory_total(), used = emu_memory_used();
    if (free_bytes)
        *free_bytes = total > used ? total - used : 0;
    if (total_bytes)
        *total_bytes = total;
    return cudaSuccess;
}
