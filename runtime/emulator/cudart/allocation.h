/* Allocating memory. */
#pragma once
#include "cudart/api.h"
#include "device/memory.h"

/* What a report of a fault says of an allocation's origin. Only for use in an entry point. */
#define ALLOCATED_HERE .name = __func__, .caller = __builtin_return_address(0)

/* A request for no bytes gives NULL. */
cudaError_t allocation_new(void **pointer, EmuAllocation request);
/* Pools and graphs allocate only the device's own memory. */
cudaError_t allocation_check_pool_properties(const struct cudaMemPoolProps *properties);

typedef struct {
    uint64_t current, highest;
} Usage;

void usage_add(Usage *usage, uint64_t bytes);
