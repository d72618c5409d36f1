/* The bookkeeping lies outside the heap, where no kernel can damage it: for each unit, one bit says that it is taken,
 * and another that a block starts there. */
#include "device/heap.h"
#include "device/address_space.h"
#include "device/fault.h"
#include "device/hooks.h"
#include <pthread.h>
#include <sys/mman.h>

enum { UNIT = 16, DEFAULT_LIMIT = 8 << 20 };

static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static struct {
    size_t limit;
    uint64_t address, unit_count;
    uint64_t *taken, *starts;
    uint64_t cursor;
    uint64_t least_refused; /* In units, since the last free; or zero. It spares a full heap the search. */
} heap = {.limit = DEFAULT_LIMIT};

static size_t bitmap_bytes(void)
{
    return (heap.unit_count / 64 + 1) * sizeof(uint64_t);
}

static bool open_heap(void)
{
    heap.address =
        emu_allocate((EmuAllocation){.size = heap.limit, .kind = EMU_HEAP_MEMORY, .name = "the device's heap"});
    if (!heap.address)
        return false;
    heap.unit_count = heap.limit / UNIT;
    heap.taken = emu_map_private(bitmap_bytes());
    heap.starts = emu_map_private(bitmap_bytes());
    return true;
}

/* The first unit of [from, to) whose bit is `value`, or `to`. */
static uint64_t find_bit(const uint64_t *bits, bool value, uint64_t from, uint64_t to)
{
    for (; from < to; from = (from | 63) + 1) {
        uint64_t word = (value ? bits[from / 64] : ~bits[from / 64]) >> from % 64;
        if (word)
            return from + __builtin_ctzll(word) < to ? from + __builtin_ctzll(word) : to;
    }
    return to;
}

static void flip_bits(uint64_t *bits, uint64_t from, uint64_t to)
{
    for (; from < to; from = (from | 63) + 1)
        bits[from / 64] ^= (to - from < 64 ? ((uint64_t)1 << (to - from)) - 1 : UINT64_MAX) << from % 64;
}

/* The first of `count` free units at or after `from`, or heap.unit_count. */
static uint64_t find_room(uint64_t from, uint64_t count, uint64_t alignment)
{
    for (;;) {
        from = find_bit(heap.taken, false, from, heap.unit_count);
        from = (emu_round_up(heap.address + from * UNIT, alignment) - heap.address) / UNIT;
        if (from + count > heap.unit_count)
            return heap.unit_count;
        uint64_t obstacle = find_bit(heap.taken, true, from, from + count);
        if (obstacle == from + count)
            return from;
        from = obstacle;
    }
}

static uint64_t take_units(uint64_t count, uint64_t alignment)
{
    if (heap.least_refused && count >= heap.least_refused)
        return 0;
    uint64_t first = find_room(heap.cursor, count, alignment);
    if (first == heap.unit_count)
        first = find_room(0, count, alignment);
    if (first == heap.unit_count) {
        if (alignment == UNIT)
            heap.least_refused = count;
        return 0;
    }
    flip_bits(heap.taken, first, first + count);
    flip_bits(heap.starts, first, first + 1);
    heap.cursor = first + count;
    return heap.address + first * UNIT;
}

static uint64_t allocate(uint64_t size, uint64_t alignment, const void *caller)
{
    /* The checks need a gap, to tell the end of one block from the start of the next. */
    uint64_t address = 0, gap = emu_hooks.allocated ? 1 : 0;
    pthread_mutex_lock(&lock);
    if (size <= heap.limit && alignment <= heap.limit && (heap.address || open_heap()))
        address = take_units(emu_round_up(size ? size : 1, UNIT) / UNIT + gap, alignment > UNIT ? alignment : UNIT);
    if (address && emu_hooks.allocated)
        emu_hooks.allocated(&(EmuAllocation){
            .address = address, .size = size, .kind = EMU_HEAP_MEMORY, .name = "malloc", .caller = caller});
    pthread_mutex_unlock(&lock);
    return address;
}

uint64_t emu_malloc(uint64_t size)
{
    return allocate(size, UNIT, __builtin_return_address(0));
}

uint64_t emu_aligned_malloc(uint64_t size, uint64_t alignment)
{
    return alignment & (alignment - 1) ? 0 : allocate(size, alignment, __builtin_return_address(0));
}

static void give_back_units(uint64_t first)
{
    uint64_t end = first + 1;
    while (end < heap.unit_count && (heap.taken[end / 64] & ~heap.starts[end / 64]) >> end % 64 & 1)
        end++;
    flip_bits(heap.taken, first, end);
    flip_bits(heap.starts, first, first + 1);
    heap.least_refused = 0;
    if (emu_hooks.released)
        emu_hooks.released(&(EmuAllocation){.address = heap.address + first * UNIT,
                                            .size = (end - first) * UNIT,
                                            .kind = EMU_HEAP_MEMORY,
                                            .name = "malloc"});
    /* Reusing it at once keeps few pages in use, but hides it from the checks. */
    else if (end == heap.cursor)
        heap.cursor = first;
}

void emu_free(uint64_t address)
{
    if (!address)
        return;
    pthread_mutex_lock(&lock);
    uint64_t unit = (address - heap.address) / UNIT;
    bool is_block = address % UNIT == 0 && unit < heap.unit_count && heap.starts[unit / 64] >> unit % 64 & 1;
    if (is_block)
        give_back_units(unit);
    pthread_mutex_unlock(&lock);
    if (!is_block)
        emu_fault_at(EMU_LAUNCH_FAILURE, __builtin_return_address(0),
                     "free() of %#lx, which is freed already or is not from a kernel's malloc()", address);
}

size_t emu_heap_limit(void)
{
    return heap.limit;
}

bool emu_set_heap_limit(size_t bytes)
{
    pthread_mutex_lock(&lock);
    bool is_unused = !heap.address;
    if (is_unused)
        heap.limit = bytes;
    pthread_mutex_unlock(&lock);
    return is_unused;
}

void emu_reset_heap(void)
{
    pthread_mutex_lock(&lock);
    if (heap.address) {
        emu_release(heap.address);
        munmap(heap.taken, bitmap_bytes());
        munmap(heap.starts, bitmap_bytes());
    }
    heap = (__typeof__(heap)){.limit = DEFAULT_LIMIT};
    pthread_mutex_unlock(&lock);
}
