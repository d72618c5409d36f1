/* What the checks keep for each block and each allocation. */
#pragma once
#include "checks/checks.h"
#include "device/memory.h"

/* What malloc() last made of 16 bytes of the device's heap. */
typedef struct {
    uint64_t address;
    uint64_t size : 63, is_freed : 1;
} HeapUnit;

/* EmuAllocation.checks */
typedef struct {
    uint8_t *written; /* For initcheck: 0xff for each byte that has been. */
    HeapUnit *units;  /* Only for the heap. */
} CheckedAllocation;

enum { RECENT_ALLOCATIONS = 16 };

typedef struct {
    EmuChecked abi;
    uint64_t grid;    /* What is known holds for this one. */
    EmuSpan fleeting; /* The last span that may not be remembered. */
    /* These spare the table of allocations, whose lock all workers share. */
    EmuAllocation recent[RECENT_ALLOCATIONS];
    uint32_t recent_count;
    struct Races *races;
    struct AccessLog *log;
} CheckedBlock;

static inline CheckedBlock *checked_block(const EmuBlock *block)
{
    return block->checks;
}
