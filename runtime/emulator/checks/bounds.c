#include "checks/bounds.h"
#include "checks/allocations.h"
#include "device/block.h"
#include "device/fault.h"
#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { SLACK_BELOW_SHARED = 1 << 20, HEAP_SEARCH_BYTES = 256 };

static const EmuSpan nowhere = {UINT64_MAX, UINT64_MAX / 2};

void emu_bounds_start_block(const EmuBlock *block)
{
    CheckedBlock *checked = checked_block(block);
    if (checked->grid == block->grid.id + 1)
        return;
    checked->grid = block->grid.id + 1;
    checked->recent_count = 0;
    memset(checked->abi.threads, 0, block->grid.block_threads * sizeof(EmuCheckedThread));
    for (size_t i = 0; i < sizeof checked->abi.known / sizeof(EmuSpan); i++)
        checked->abi.known[i] = nowhere;
}

static EmuSpan span_of(uint64_t start, uint64_t size)
{
    return (EmuSpan){start, start + size};
}

static uint64_t distance(EmuSpan span, uint64_t address)
{
    if (address < span.start)
        return span.start - address;
    return address < span.end ? 0 : address - span.end + 1;
}

/* A negative index wraps around in a shared address's 32 bits. */
static uint64_t unwrapped(const EmuBlock *block, uint64_t address)
{
    uint64_t offset = address - emu_address(block->shared);
    return offset >> 32 == 0 && (int32_t)offset < 0 ? address - ((uint64_t)1 << 32) : address;
}

static bool is_meant_for_shared(const EmuBlock *block, uint64_t address)
{
    return emu_is_shared(block, address) || emu_is_shared(block, unwrapped(block, address) + SLACK_BELOW_SHARED);
}

static EmuSpan shared_span(const EmuBlock *block, const EmuSharedVariable *variable)
{
    return span_of(emu_address(block->shared) + variable->offset,
                   variable->name ? variable->size : block->grid.dynamic_shared_bytes);
}

static const EmuSharedVariable *nearest_shared(const EmuBlock *block, uint64_t address)
{
    const EmuSharedVariable *nearest = checked_block(block)->abi.shared_variables;
    for (const EmuSharedVariable *next = nearest; next++->name;) {
        bool exists = next->name || block->grid.dynamic_shared_bytes;
        if (exists && distance(shared_span(block, next), address) < distance(shared_span(block, nearest), address))
            nearest = next;
    }
    return nearest;
}

static EmuSpan nearest_local(const EmuThread *thread, uint64_t address)
{
    EmuSpan nearest = nowhere;
    for (const EmuRegion *region = emu_checked_thread(thread)->regions; region; region = region->outer) {
        EmuSpan span = span_of(region->start, region->size);
        if (distance(span, address) < distance(nearest, address))
            nearest = span;
        if (!distance(span, address))
            break;
    }
    return nearest;
}

static const EmuAllocation *allocation_at(CheckedBlock *checked, uint64_t address)
{
    for (uint32_t i = 0; i < checked->recent_count && i < RECENT_ALLOCATIONS; i++)
        if (address - checked->recent[i].address < checked->recent[i].size)
            return &checked->recent[i];
    EmuAllocation found;
    if (!emu_find_allocation(address, &found))
        return NULL;
    return memcpy(&checked->recent[checked->recent_count++ % RECENT_ALLOCATIONS], &found, sizeof found);
}

typedef struct {
    EmuSpan span;
    bool lasts;       /* for the whole grid, and every thread */
    bool is_variable; /* The compiler knows its size and alignment. */
} Object;

static Object global_object(const EmuBlock *block, uint64_t address)
{
    const EmuAllocation *allocation = allocation_at(checked_block(block), address);
    if (!allocation)
        return (Object){nowhere};
    Object object = {span_of(allocation->address, allocation->size), true, allocation->is_variable};
    const CheckedAllocation *checked = allocation->checks;
    if (checked && checked->units) {
        HeapUnit unit = emu_heap_unit(allocation, address);
        object = (Object){unit.is_freed ? nowhere : span_of(unit.address, unit.size)};
    }
    if (checked && checked->written)
        object.span.to_written = (uint64_t)checked->written - allocation->address;
    return object;
}

static Object object_near(const EmuThread *thread, uint64_t address)
{
    const EmuBlock *block = thread->block;
    if (emu_is_local(block, address))
        return (Object){nearest_local(thread, address), false, true};
    if (emu_is_shared(block, address))
        return (Object){shared_span(block, nearest_shared(block, address)), true, true};
    EmuSpan parameters = span_of(emu_address(block->grid.parameters), block->grid.kernel->parameter_bytes);
    return distance(parameters, address) ? global_object(block, address) : (Object){parameters, true, true};
}

static Words words_for_offset(EmuSpan span, uint64_t address, const char *object)
{
    Words words;
    uint64_t size = span.end - span.start;
    if (address < span.start)
        snprintf(words.text, sizeof words.text, "%lu bytes before the %lu bytes %s", span.start - address, size,
                 object);
    else if (address >= span.end)
        snprintf(words.text, sizeof words.text, "%lu bytes past the end of the %lu bytes %s", address - span.end, size,
                 object);
    else
        snprintf(words.text, sizeof words.text, "at offset %lu of the %lu bytes %s", address - span.start, size,
                 object);
    return words;
}

static Words words_for_shared(const EmuBlock *block, uint64_t address)
{
    /* The first is the system's own, which no user means. */
    const EmuSharedVariable *first = checked_block(block)->abi.shared_variables;
    const EmuSharedVariable *variable = nearest_shared(block, address);
    variable += variable == first && distance(shared_span(block, first), address);
    char object[EMU_TEXT_SIZE / 2] = "of dynamic shared memory that the launch asked for";
    if (variable->name)
        snprintf(object, sizeof object, "of the shared variable %s", variable->name);
    return words_for_offset(shared_span(block, variable), address, object);
}

static Words words_for_local(const EmuThread *thread, uint64_t address)
{
    EmuSpan span = nearest_local(thread, address);
    if (distance(span, address) > thread->block->grid.kernel->frame_bytes)
        return (Words){"in local memory that is another thread's, or that of a function that has returned"};
    return words_for_offset(span, address, "of a function's local variables");
}

static Words words_for_heap(const EmuAllocation *heap, uint64_t address)
{
    for (uint64_t at = address; at >= heap->address && address - at < HEAP_SEARCH_BYTES; at--) {
        HeapUnit unit = emu_heap_unit(heap, at);
        if (unit.address)
            return words_for_offset(span_of(unit.address, unit.size), address,
                                    unit.is_freed ? "from a kernel's malloc, after they were freed"
                                                  : "from a kernel's malloc");
    }
    return (Words){"in the device's heap, but in nothing that malloc gave out"};
}

Words emu_words_for_address(const EmuThread *thread, uint64_t address)
{
    const EmuBlock *block = thread->block;
    if (emu_is_local(block, address))
        return words_for_local(thread, address);
    if (is_meant_for_shared(block, address))
        return words_for_shared(block, unwrapped(block, address));
    const EmuAllocation *allocation = allocation_at(checked_block(block), address);
    if (allocation && allocation->kind == EMU_HEAP_MEMORY)
        return words_for_heap(allocation, address);
    Words words;
    emu_describe_address(address, words.text, sizeof words.text);
    return words;
}

/* As on a GPU, the first such access ends the kernel. The report comes before the host can see that. */
__attribute__((noreturn)) static void fail(const EmuThread *thread, const EmuSite *site, uint64_t address,
                                           EmuFault fault, const char *problem)
{
    static pthread_mutex_t reporting = PTHREAD_MUTEX_INITIALIZER;
    emu_block_note_interruption();
    pthread_mutex_lock(&reporting);
    if (!emu_sticky_fault()) {
        Words access =
            emu_words_for_access(thread->block, thread->rank, site->kind, site->size, emu_blamed_site(thread, site));
        Words where = emu_words_for_address(thread, address);
        emu_report(thread->block, problem, "  %s\n  the address is %s\n", access.text, where.text);
        emu_set_sticky_fault(fault);
    }
    pthread_mutex_unlock(&reporting);
    emu_block_abandon(emu_running_block);
}

const EmuSpan *emu_check_bounds(const EmuThread *thread, const EmuSite *site, uint64_t address)
{
    if (address % site->size)
        fail(thread, site, address, EMU_MISALIGNED_ADDRESS, "misaligned access");
    Object object = object_near(thread, address);
    /* The compiler may round a variable's last elements up to a whole vector. */
    bool may_overhang = object.is_variable && !(site->kind & EMU_WRITES) && site->element_size;
    if (distance(object.span, address) || (object.span.end - address < site->size && !may_overhang))
        fail(thread, site, address, EMU_ILLEGAL_ADDRESS, "invalid access");

    CheckedBlock *checked = checked_block(thread->block);
    EmuSpan *kept = object.lasts ? &checked->abi.known[site->slot] : &checked->fleeting;
    *kept = object.span;
    return kept;
}
