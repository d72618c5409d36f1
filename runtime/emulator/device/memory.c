/* Addresses are handed out in ascending order, and come round again only when an arena is used up. So a freed pointer
 * stays recognisable. Small allocations share a granule; a large one has its own, and a hole after them. */
#include "device/memory.h"
#include "device/address_space.h"
#include "device/hooks.h"
#include "device/registration.h"
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <unistd.h>

enum { ALIGNMENT = 512, REMEMBERED_FREES = 256 };

typedef struct {
    EmuRange range; /* First, since the table is searched by range. */
    EmuAllocation allocation;
} Entry;

typedef struct {
    uint64_t next_granule;
    EmuRange open_granule; /* What is left of the one that small allocations come from. */
} Cursor;

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static void *table;
static Cursor cursors[EMU_MIRRORED_ARENA + 1];
static _Atomic uint64_t used_bytes;
static EmuAllocation recent_frees[REMEMBERED_FREES];
static uint64_t free_count;

/* Ranges that overlap are equal. */
static int compare_ranges(const void *first, const void *second)
{
    const EmuRange *a = first, *b = second;
    return a->end <= b->start ? -1 : a->start >= b->end;
}

static Entry *entry_in(EmuRange range)
{
    Entry **found = tfind(&range, &table, compare_ranges);
    return found ? *found : NULL;
}

/* The whole units that `range` touches, less those at its ends that hold an allocation. */
static EmuRange unshared_units(EmuRange range, uint64_t unit)
{
    EmuRange units = emu_widen(range, unit);
    if (entry_in((EmuRange){units.start, units.start + unit}))
        units.start += unit;
    if (units.start < units.end && entry_in((EmuRange){units.end - unit, units.end}))
        units.end -= unit;
    return units;
}

static bool is_for_host_too(EmuMemoryKind kind)
{
    return kind == EMU_PINNED_MEMORY || kind == EMU_MANAGED_MEMORY;
}

static EmuArena arena_for(EmuMemoryKind kind)
{
    return is_for_host_too(kind) ? EMU_MIRRORED_ARENA : EMU_DEVICE_ARENA;
}

static bool takes_device_memory(EmuMemoryKind kind)
{
    return kind != EMU_PINNED_MEMORY && kind != EMU_REGISTERED_MEMORY;
}

static uint64_t map_granules(EmuArena which, uint64_t size)
{
    EmuRange arena = emu_arena(which);
    Cursor *cursor = &cursors[which];
    for (int laps = 0; laps < 3;) {
        /* With a hole before them. */
        EmuRange wanted = {cursor->next_granule, cursor->next_granule + EMU_GRANULE + emu_round_up(size, EMU_GRANULE)};
        const Entry *obstacle = entry_in(wanted);
        if (wanted.start < arena.start || wanted.end > arena.end) {
            cursor->next_granule = arena.start;
            laps++;
        } else if (obstacle) {
            cursor->next_granule = emu_round_up(obstacle->range.end, EMU_GRANULE);
        } else if (cursor->open_granule.end &&
                   !compare_ranges(&wanted, &(EmuRange){cursor->open_granule.end - 1, cursor->open_granule.end})) {
            cursor->next_granule = cursor->open_granule.end;
        } else {
            cursor->next_granule = wanted.end;
            wanted.start += EMU_GRANULE;
            return emu_map_pages(wanted) ? wanted.start : 0;
        }
    }
    return 0;
}

static uint64_t place_small(EmuArena arena, uint64_t size)
{
    EmuRange *open = &cursors[arena].open_granule;
    /* The gap lets the checks tell one allocation's end from the next one's start. */
    uint64_t room = emu_round_up(size, ALIGNMENT) + ALIGNMENT;
    if (open->end - open->start < room) {
        uint64_t fresh = map_granules(arena, EMU_GRANULE);
        if (!fresh)
            return 0;
        EmuRange last = {open->end - EMU_GRANULE, open->end};
        if (open->end && !entry_in(last))
            emu_unmap_pages(last);
        *open = (EmuRange){fresh, fresh + EMU_GRANULE};
    }
    open->start += room;
    return open->start - room;
}

static uint64_t add_entry(EmuAllocation allocation)
{
    Entry *entry = malloc(sizeof *entry);
    if (!entry)
        return 0;
    if (emu_hooks.allocated)
        allocation.checks = emu_hooks.allocated(&allocation);
    *entry = (Entry){{allocation.address, allocation.address + (allocation.size ? allocation.size : 1)}, allocation};
    tsearch(entry, &table, compare_ranges);
    if (takes_device_memory(allocation.kind))
        used_bytes += allocation.size;
    return allocation.address;
}

uint64_t emu_allocate(EmuAllocation request)
{
    EmuArena arena = arena_for(request.kind);
    bool is_small = request.size < EMU_GRANULE / 2 && request.alignment <= ALIGNMENT;
    uint64_t room = emu_memory_total() - (takes_device_memory(request.kind) ? used_bytes : 0);
    if (request.size > room || room > emu_memory_total())
        return 0;
    pthread_rwlock_wrlock(&lock);
    request.address = is_small ? place_small(arena, request.size) : map_granules(arena, request.size);
    request.host = is_for_host_too(request.kind) ? (char *)request.address : NULL;
    uint64_t address = request.address ? add_entry(request) : 0;
    pthread_rwlock_unlock(&lock);
    return address;
}

/* The host's pages that no other registration needs. The allocation itself is not in the table. */
static EmuRange own_host_pages(const EmuAllocation *allocation)
{
    EmuRange pages =
        unshared_units((EmuRange){allocation->address, allocation->address + allocation->size}, getpagesize());
    uint64_t shift = allocation->address - (uint64_t)allocation->host;
    return (EmuRange){pages.start - shift, pages.end - shift};
}

static void unshare_end_pages(const void *node, VISIT visit, int depth)
{
    (void)depth;
    const EmuAllocation *allocation = &(*(Entry *const *)node)->allocation;
    if (allocation->kind != EMU_REGISTERED_MEMORY || (visit != postorder && visit != leaf))
        return;
    uint64_t first = (uint64_t)allocation->host, last = first + allocation->size - 1;
    emu_unshare_pages(emu_widen((EmuRange){first, first + 1}, getpagesize()));
    emu_unshare_pages(emu_widen((EmuRange){last, last + 1}, getpagesize()));
}

/* Those pages hold other things too, which a child must not change for its parent. */
static void detach_child(void)
{
    twalk(table, unshare_end_pages);
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, detach_child);
}

uint64_t emu_register_host(EmuAllocation request)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    request.kind = EMU_REGISTERED_MEMORY;
    request.address = emu_registered_address((uint64_t)request.host);
    pthread_rwlock_wrlock(&lock);
    EmuRange pages = own_host_pages(&request);
    uint64_t address = pages.start == pages.end || emu_share_pages(pages) ? add_entry(request) : 0;
    pthread_rwlock_unlock(&lock);
    return address;
}

static void give_back_pages(const Entry *entry)
{
    if (entry->allocation.kind == EMU_REGISTERED_MEMORY) {
        EmuRange pages = own_host_pages(&entry->allocation);
        if (pages.start < pages.end)
            emu_unshare_pages(pages);
        return;
    }
    EmuRange granules = unshared_units(entry->range, EMU_GRANULE), pages = unshared_units(entry->range, getpagesize());
    if (granules.start < granules.end && granules.end != cursors[arena_for(entry->allocation.kind)].open_granule.end)
        emu_unmap_pages(granules);
    else if (pages.start < pages.end)
        emu_discard_pages(pages);
}

static void remove_entry(Entry *entry)
{
    if (emu_hooks.released)
        emu_hooks.released(&entry->allocation);
    tdelete(entry, &table, compare_ranges);
    give_back_pages(entry);
    if (takes_device_memory(entry->allocation.kind))
        used_bytes -= entry->allocation.size;
    recent_frees[free_count++ % REMEMBERED_FREES] = entry->allocation;
    free(entry);
}

static Entry *entry_at(uint64_t address)
{
    address = emu_registered_address(address);
    return address == UINT64_MAX ? NULL : entry_in((EmuRange){address, address + 1});
}

bool emu_release(uint64_t address)
{
    pthread_rwlock_wrlock(&lock);
    Entry *entry = entry_at(address);
    bool is_start = entry && (entry->allocation.address == address || (uint64_t)entry->allocation.host == address);
    if (is_start)
        remove_entry(entry);
    pthread_rwlock_unlock(&lock);
    return is_start;
}

static void release_within(EmuRange range)
{
    for (Entry *entry; range.start < range.end && (entry = entry_in(range));) {
        EmuRange taken = entry->range;
        if (!entry->allocation.is_variable)
            remove_entry(entry);
        release_within((EmuRange){range.start, taken.start});
        range.start = taken.end;
    }
}

void emu_release_all(void)
{
    pthread_rwlock_wrlock(&lock);
    release_within((EmuRange){0, UINT64_MAX});
    pthread_rwlock_unlock(&lock);
}

static bool copy_out(EmuRange range, EmuAllocation *found)
{
    pthread_rwlock_rdlock(&lock);
    const Entry *entry = range.start < range.end ? entry_in(range) : NULL;
    if (entry)
        *found = entry->allocation;
    pthread_rwlock_unlock(&lock);
    return entry;
}

bool emu_find_allocation(uint64_t address, EmuAllocation *found)
{
    address = emu_registered_address(address);
    return copy_out((EmuRange){address, address + 1}, found);
}

bool emu_overlaps_registered(const void *host, size_t size)
{
    uint64_t address = emu_registered_address((uint64_t)host);
    EmuAllocation found;
    return copy_out((EmuRange){address, address + size}, &found);
}

bool emu_find_freed_allocation(uint64_t address, EmuAllocation *found)
{
    bool is_found = false;
    pthread_rwlock_rdlock(&lock);
    for (uint64_t age = 1; age <= free_count && age <= REMEMBERED_FREES && !is_found; age++) {
        *found = recent_frees[(free_count - age) % REMEMBERED_FREES];
        is_found = address - found->address < found->size;
    }
    pthread_rwlock_unlock(&lock);
    return is_found;
}

bool emu_find_nearest_allocation(uint64_t address, EmuAllocation *found)
{
    EmuRange arenas = {emu_arena(EMU_DEVICE_ARENA).start, emu_arena(EMU_MIRRORED_ARENA).end};
    /* Running past an end is the more common mistake, so the search looks further back than ahead. */
    for (uint64_t reach = 4; reach < EMU_BIAS / 64; reach += reach / 4) {
        EmuRange around = {address - reach, address + reach / 4};
        if (compare_ranges(&around, &arenas))
            continue;
        if (copy_out(around, found))
            return true;
    }
    return false;
}

uint64_t emu_memory_used(void)
{
    return used_bytes;
}

bool emu_is_constant(uint64_t address)
{
    EmuAllocation found;
    return emu_find_allocation(address, &found) && found.kind == EMU_CONSTANT_MEMORY;
}

bool emu_is_global(const EmuBlock *block, uint64_t address)
{
    return !emu_is_shared(block, address) && !emu_is_local(block, address);
}
