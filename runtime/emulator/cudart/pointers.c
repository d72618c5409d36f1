#include "cudart/pointers.h"

#include "cudart/allocation.h"
#include "cudart/refusal.h"
#include "cudart/stream.h"

#include <stdio.h>

typedef struct {
    enum cudaMemoryType type;
    EmuAllocation allocation;
    uint64_t offset;
} Place;

static enum cudaMemoryType type_of(const EmuAllocation *allocation)
{
    if (allocation->kind == EMU_PINNED_MEMORY || allocation->kind == EMU_REGISTERED_MEMORY)
        return cudaMemoryTypeHost;
    return allocation->host ? cudaMemoryTypeManaged : cudaMemoryTypeDevice;
}

static Place locate(const void *pointer)
{
    Place place = {.type = cudaMemoryTypeUnregistered};
    if (!emu_find_allocation((uint64_t)pointer, &place.allocation))
        return place;
    place.type = type_of(&place.allocation);
    place.offset = (uint64_t)pointer - place.allocation.address;
    if (place.offset >= place.allocation.size)
        place.offset = (uint64_t)pointer - (uint64_t)place.allocation.host;
    return place;
}

cudaError_t memory_find(const void *pointer, size_t size, Memory *memory)
{
    Place place = locate(pointer);
    bool is_pageable = place.type == cudaMemoryTypeUnregistered;
    if (is_pageable ? !pointer || emu_is_device_address((uint64_t)pointer)
                    : size > place.allocation.size - place.offset) {
        char use[64];
        snprintf(use, sizeof use, "uses %zu bytes", size);
        report_bad_pointer(use, pointer);
        return failure(cudaErrorInvalidValue);
    }
    *memory = (Memory){place.type, is_pageable ? (char *)pointer : emu_bytes(place.allocation.address + place.offset)};
    return cudaSuccess;
}

cudaError_t memory_find_box(const void *pointer, struct cudaExtent extent, size_t pitch, size_t slice_pitch,
                            Memory *memory)
{
    size_t slices, rows, size;
    REQUIRE(!__builtin_mul_overflow(extent.depth - 1, slice_pitch, &slices) &&
                !__builtin_mul_overflow(extent.height - 1, pitch, &rows) &&
                !__builtin_add_overflow(slices, rows, &size) && !__builtin_add_overflow(size, extent.width, &size),
            cudaErrorInvalidValue);
    return memory_find(pointer, size, memory);
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *pointer)
{
    API_CALL;
    REQUIRE(attributes, cudaErrorInvalidValue);
    Place place = locate(pointer);
    *attributes = (struct cudaPointerAttributes){.type = place.type};
    if (place.type == cudaMemoryTypeUnregistered) {
        attributes->device = cudaInvalidDeviceId;
        attributes->hostPointer = (void *)pointer;
    } else {
        attributes->devicePointer = (void *)(place.allocation.address + place.offset);
        attributes->hostPointer = place.allocation.host ? place.allocation.host + place.offset : NULL;
    }
    return cudaSuccess;
}

cudaError_t cudaHostGetDevicePointer(void **device_pointer, void *pointer, unsigned flags)
{
    API_CALL;
    Place place = locate(pointer);
    REQUIRE(device_pointer && flags == 0 && (place.type == cudaMemoryTypeHost || place.type == cudaMemoryTypeManaged),
            cudaErrorInvalidValue);
    *device_pointer = (void *)(place.allocation.address + place.offset);
    return cudaSuccess;
}

cudaError_t cudaHostGetFlags(unsigned *flags, void *pointer)
{
    API_CALL;
    Place place = locate(pointer);
    REQUIRE(flags && place.type == cudaMemoryTypeHost, cudaErrorInvalidValue);
    *flags = place.allocation.flags | cudaHostAllocMapped;
    return cudaSuccess;
}

cudaError_t cudaHostRegister(void *pointer, size_t size, unsigned flags)
{
    API_CALL;
    TRY(captures_check_unsafe_call());
    unsigned known =
        cudaHostRegisterPortable | cudaHostRegisterMapped | cudaHostRegisterIoMemory | cudaHostRegisterReadOnly;
    REQUIRE(pointer && size && !(flags & ~known), cudaErrorInvalidValue);
    Place place = locate(pointer);
    REQUIRE(place.type == cudaMemoryTypeUnregistered || place.allocation.kind == EMU_REGISTERED_MEMORY,
            cudaErrorInvalidValue);
    REQUIRE(!emu_overlaps_registered(pointer, size), cudaErrorHostMemoryAlreadyRegistered);
    EmuAllocation request = {
        .size = size, .kind = EMU_REGISTERED_MEMORY, .flags = flags, .host = pointer, ALLOCATED_HERE};
    REQUIRE(emu_register_host(request), cudaErrorInvalidValue);
    return cudaSuccess;
}

static cudaError_t release_when_idle(uint64_t address)
{
    TRY(captures_check_unsafe_call());
    TRY(device_synchronize());
    REQUIRE(emu_release(address), cudaErrorInvalidValue);
    return cudaSuccess;
}

cudaError_t cudaHostUnregister(void *pointer)
{
    API_CALL;
    Place place = locate(pointer);
    REQUIRE(place.type != cudaMemoryTypeUnregistered, cudaErrorHostMemoryNotRegistered);
    REQUIRE(place.allocation.kind == EMU_REGISTERED_MEMORY && place.offset == 0, cudaErrorInvalidValue);
    return release_when_idle(place.allocation.address);
}

cudaError_t cudaFreeHost(void *pointer)
{
    API_CALL;
    if (!pointer)
        return cudaSuccess;
    Place place = locate(pointer);
    EXPECT(place.type == cudaMemoryTypeHost && place.allocation.kind == EMU_PINNED_MEMORY && place.offset == 0,
           cudaErrorInvalidValue, "it frees memory that is not from cudaMallocHost(), or that is freed already");
    return release_when_idle(place.allocation.address);
}
