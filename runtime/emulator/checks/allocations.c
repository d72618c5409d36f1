#include "checks/allocations.h"
#include "device/fault.h"
#include "device/hooks.h"
#include <stdlib.h>
#include <string.h>

enum { UNIT = 16 };

static bool is_tracking_writes;
static EmuAllocation heap;

static void *zeros(size_t size)
{
    void *memory = calloc(size + 1, 1);
    if (!memory)
        emu_stop("there is not enough memory for the checks of --sanitize");
    return memory;
}

static bool is_from_malloc(const EmuAllocation *allocation)
{
    return allocation->kind == EMU_HEAP_MEMORY && !strcmp(allocation->name, "malloc");
}

HeapUnit emu_heap_unit(const EmuAllocation *whole, uint64_t address)
{
    return ((const CheckedAllocation *)whole->checks)->units[(address - whole->address) / UNIT];
}

static void note_malloc(const EmuAllocation *block)
{
    const CheckedAllocation *checked = heap.checks;
    uint64_t offset = block->address - heap.address;
    for (uint64_t at = offset; at < offset + block->size; at += UNIT)
        checked->units[at / UNIT] = (HeapUnit){block->address, block->size, false};
    if (checked->written)
        memset(checked->written + offset, 0, block->size);
}

static void note_free(const EmuAllocation *block)
{
    const CheckedAllocation *checked = heap.checks;
    uint64_t offset = block->address - heap.address;
    for (uint64_t at = offset; at < offset + block->size; at += UNIT)
        checked->units[at / UNIT].is_freed = true;
}

/* The host writes other kinds of memory unseen, and variables start with a value. */
static void *allocated(const EmuAllocation *allocation)
{
    if (is_from_malloc(allocation)) {
        note_malloc(allocation);
        return NULL;
    }
    CheckedAllocation *checked = zeros(sizeof *checked);
    if (is_tracking_writes && (allocation->kind == EMU_DEVICE_MEMORY || allocation->kind == EMU_HEAP_MEMORY))
        checked->written = zeros(allocation->size);
    if (allocation->kind == EMU_HEAP_MEMORY) {
        checked->units = zeros((allocation->size / UNIT + 1) * sizeof(HeapUnit));
        heap = *allocation;
        heap.checks = checked;
    }
    return checked;
}

static void released(const EmuAllocation *allocation)
{
    CheckedAllocation *checked = allocation->checks;
    if (is_from_malloc(allocation)) {
        note_free(allocation);
    } else if (checked) {
        free(checked->written);
        free(checked->units);
        free(checked);
    }
}

/* NULL if they are not tracked. Cuts *size down to the allocation. */
static uint8_t *written_bytes(const void *bytes, size_t *size)
{
    EmuAllocation found;
    uint64_t address = emu_address(bytes);
    if (!bytes || !emu_find_allocation(address, &found) || !found.checks)
        return NULL;
    uint8_t *written = ((CheckedAllocation *)found.checks)->written;
    if (!written)
        return NULL;
    uint64_t offset = address - found.address;
    if (*size > found.size - offset)
        *size = found.size - offset;
    return written + offset;
}

static void host_wrote(const void *bytes, size_t size, const void *source)
{
    uint8_t *to = written_bytes(bytes, &size);
    const uint8_t *from = to ? written_bytes(source, &size) : NULL;
    if (from)
        memmove(to, from, size);
    else if (to)
        memset(to, -1, size);
}

void emu_watch_allocations(bool tracks_writes)
{
    is_tracking_writes = tracks_writes;
    emu_hooks.allocated = allocated;
    emu_hooks.released = released;
    if (tracks_writes)
        emu_hooks.written = host_wrote;
}
