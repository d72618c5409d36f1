#include "cudart/managed.h"

#include "cudart/pointers.h"
#include "cudart/stream.h"
#include "device/memory.h"

#include <stdlib.h>

enum { PAGE_SIZE = 4096 };

/* Each field is zero until it is set. A location is a cudaMemLocationType. */
typedef enum { READ_MOSTLY, PREFERRED_LOCATION, DEVICE_ACCESSES, HOST_ACCESSES, PREFETCH_LOCATION, FIELD_COUNT } Field;

typedef struct {
    uint8_t fields[FIELD_COUNT];
} Page;

typedef struct {
    Page *first, *end;
} Pages;

/* For each allocation that has had advice, an array of its pages. */
static Table advised;

void managed_forget(const void *allocation)
{
    free(table_get(&advised, allocation));
    table_set(&advised, allocation, NULL);
}

void managed_reset(void)
{
    List all = table_values(&advised);
    FOR_EACH (Page, pages, all)
        free(pages);
    list_clear(&all);
    table_clear(&advised);
}

static cudaError_t find_managed(const void *pointer, size_t size, EmuAllocation *allocation)
{
    Memory memory;
    TRY(memory_find(pointer, size, &memory));
    REQUIRE(memory.type == cudaMemoryTypeManaged && emu_find_allocation((uint64_t)pointer, allocation),
            cudaErrorInvalidValue);
    return cudaSuccess;
}

static cudaError_t find_pages(const void *pointer, size_t size, Pages *pages)
{
    EmuAllocation allocation;
    REQUIRE(size > 0, cudaErrorInvalidValue);
    TRY(find_managed(pointer, size, &allocation));
    Page *all = table_get(&advised, (void *)allocation.address);
    if (!all) {
        all = allocate((allocation.size / PAGE_SIZE + 1) * sizeof *all);
        table_set(&advised, (void *)allocation.address, all);
    }
    uint64_t offset = (uint64_t)pointer - allocation.address;
    *pages = (Pages){all + offset / PAGE_SIZE, all + (offset + size - 1) / PAGE_SIZE + 1};
    return cudaSuccess;
}

static cudaError_t set_field(Pages pages, Field field, unsigned value)
{
    for (Page *page = pages.first; page < pages.end; page++)
        page->fields[field] = (uint8_t)value;
    return cudaSuccess;
}

/* Zero unless all the pages agree. */
static int common_field(Pages pages, Field field)
{
    for (const Page *page = pages.first; page < pages.end; page++)
        if (page->fields[field] != pages.first->fields[field])
            return 0;
    return pages.first->fields[field];
}

static cudaError_t check_location(struct cudaMemLocation location, cudaError_t wrong_device)
{
    REQUIRE((int)location.type >= cudaMemLocationTypeDevice && (int)location.type <= cudaMemLocationTypeHostNumaCurrent,
            cudaErrorInvalidValue);
    REQUIRE(location.type != cudaMemLocationTypeDevice || location.id == 0, wrong_device);
    return cudaSuccess;
}

cudaError_t V2(cudaMemAdvise)(const void *pointer, size_t size, enum cudaMemoryAdvise advice,
                              struct cudaMemLocation location)
{
    API_CALL;
    Pages pages;
    TRY(find_pages(pointer, size, &pages));
    switch (advice) {
    case cudaMemAdviseSetReadMostly:
    case cudaMemAdviseUnsetReadMostly:
        return set_field(pages, READ_MOSTLY, advice == cudaMemAdviseSetReadMostly);
    case cudaMemAdviseSetPreferredLocation:
        TRY(check_location(location, cudaErrorInvalidValue));
        return set_field(pages, PREFERRED_LOCATION, location.type);
    case cudaMemAdviseUnsetPreferredLocation:
        return set_field(pages, PREFERRED_LOCATION, 0);
    case cudaMemAdviseSetAccessedBy:
    case cudaMemAdviseUnsetAccessedBy:
        TRY(check_location(location, cudaErrorInvalidValue));
        return set_field(pages, location.type == cudaMemLocationTypeDevice ? DEVICE_ACCESSES : HOST_ACCESSES,
                         advice == cudaMemAdviseSetAccessedBy);
    }
    return failure(cudaErrorInvalidValue);
}

cudaError_t V2(cudaMemPrefetchAsync)(const void *pointer, size_t size, struct cudaMemLocation location, unsigned flags,
                                     cudaStream_t handle)
{
    API_CALL;
    Stream *stream;
    Pages pages;
    TRY(stream_find_for_work(handle, &stream));
    REQUIRE(flags == 0, cudaErrorInvalidValue);
    TRY(check_location(location, cudaErrorInvalidDevice));
    TRY(find_pages(pointer, size, &pages));
    if (stream->capture)
        return capture_spoil(stream->capture, cudaErrorStreamCaptureUnsupported);
    return set_field(pages, PREFETCH_LOCATION, location.type);
}

static int device_at(int location_type)
{
    return !location_type ? cudaInvalidDeviceId : location_type == cudaMemLocationTypeDevice ? 0 : cudaCpuDeviceId;
}

static void list_accessors(Pages pages, int *devices, size_t room)
{
    size_t count = 0;
    if (common_field(pages, DEVICE_ACCESSES))
        devices[count++] = 0;
    if (common_field(pages, HOST_ACCESSES) && count < room)
        devices[count++] = cudaCpuDeviceId;
    while (count < room)
        devices[count++] = cudaInvalidDeviceId;
}

cudaError_t cudaMemRangeGetAttribute(void *data, size_t data_size, enum cudaMemRangeAttribute attribute,
                                     const void *pointer, size_t size)
{
    API_CALL;
    Pages pages;
    int *answer = data;
    TRY(find_pages(pointer, size, &pages));
    REQUIRE(data && data_size > 0 && data_size % sizeof(int) == 0, cudaErrorInvalidValue);
    REQUIRE(data_size == sizeof(int) || attribute == cudaMemRangeAttributeAccessedBy, cudaErrorInvalidValue);
    switch (attribute) {
    case cudaMemRangeAttributeReadMostly:
        *answer = common_field(pages, READ_MOSTLY);
        return cudaSuccess;
    case cudaMemRangeAttributeAccessedBy:
        list_accessors(pages, answer, data_size / sizeof(int));
        return cudaSuccess;
#if CUDART_VERSION >= 12020
    case cudaMemRangeAttributePreferredLocationType:
        *answer = common_field(pages, PREFERRED_LOCATION);
        return cudaSuccess;
    case cudaMemRangeAttributeLastPrefetchLocationType:
        *answer = common_field(pages, PREFETCH_LOCATION);
        return cudaSuccess;
    case cudaMemRangeAttributePreferredLocationId:
    case cudaMemRangeAttributeLastPrefetchLocationId:
        *answer = 0;
        return cudaSuccess;
#endif
    case cudaMemRangeAttributePreferredLocation:
        *answer = device_at(common_field(pages, PREFERRED_LOCATION));
        return cudaSuccess;
    case cudaMemRangeAttributeLastPrefetchLocation:
        *answer = device_at(common_field(pages, PREFETCH_LOCATION));
        return cudaSuccess;
    }
    return failure(cudaErrorInvalidValue);
}

cudaError_t cudaMemRangeGetAttributes(void **data, size_t *data_sizes, enum cudaMemRangeAttribute *attributes,
                                      size_t count, const void *pointer, size_t size)
{
    REQUIRE(data && data_sizes && attributes && count > 0, cudaErrorInvalidValue);
    for (size_t i = 0; i < count; i++)
        TRY(cudaMemRangeGetAttribute(data[i], data_sizes[i], attributes[i], pointer, size));
    return cudaSuccess;
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t handle, void *pointer, size_t size, unsigned flags)
{
    API_CALL;
    Stream *stream;
    EmuAllocation allocation;
    TRY(stream_find_for_work(handle, &stream));
    if (stream->capture)
        return capture_spoil(stream->capture, cudaErrorStreamCaptureUnsupported);
    TRY(find_managed(pointer, size, &allocation));
    REQUIRE(allocation.address == (uint64_t)pointer && (size == 0 || size == allocation.size), cudaErrorInvalidValue);
    REQUIRE(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost ||
                (flags == cudaMemAttachSingle && !stream_is_legacy(stream)),
            cudaErrorInvalidValue);
    return cudaSuccess;
}
