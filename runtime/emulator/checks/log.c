#include "checks/log.h"
#include "checks/races.h"
#include "checks/replay.h"
#include "checks/screen.h"
#include "checks/state.h"
#include "device/block.h"
#include <string.h>

enum { MAX_ENTRY_DATA = EMU_WARP_SIZE * (sizeof(uint32_t) + MAX_LANE_BYTES) };

/* NULL in the thread form. */
static AccessLog *log_of(const EmuBlock *block)
{
    return block->grid.kernel->run_block ? checked_block(block)->log : NULL;
}

static void clear(AccessLog *log, bool is_continued)
{
    log->abi->count = log->data_size = 0;
    log->has_writes = false;
    log->lacks_values = NULL;
    log->is_continued = is_continued;
}

static void fetch_values(const EmuBlock *block, AccessLog *log)
{
    const EmuLogEntry *write = log->lacks_values;
    if (write)
        memcpy(details_of(log, write)->values, block->shared + write->first, write->site->size);
    log->lacks_values = NULL;
}

/* Unless a barrier follows, later accesses may race with these, so races.c must see them. */
static void judge(EmuBlock *block, AccessLog *log, bool is_continued)
{
    if (!log || (!log->abi->count && is_continued))
        return;
    fetch_values(block, log);
    if (is_continued || log->is_continued || emu_log_may_have_race(block, log))
        emu_replay_log(block, log);
    clear(log, is_continued);
}

static inline const EmuLogEntry *add_entry(EmuBlock *block, AccessLog *log, EmuLogEntry entry)
{
    EmuLog *abi = log->abi;
    fetch_values(block, log);
    if (abi->count == EMU_LOG_ENTRIES || log->data_size > sizeof log->data - MAX_ENTRY_DATA)
        judge(block, log, true);
    abi->entries[abi->count] = entry;
    return &abi->entries[abi->count++];
}

/* `size` is a multiple of four. */
static void *add_data(AccessLog *log, size_t size)
{
    log->data_size += size;
    return log->data + log->data_size - size;
}

/* A gang's buffer has a multiple of 32 bytes. Told the whole size, the compiler would use a slow string instruction. */
static void add_values(AccessLog *log, const EmuLogEntry *write, const char *values)
{
    uint32_t stride = write->site->size < 4 ? 4 : write->site->size;
    uint32_t size = emu_round_up((EMU_WARP_SIZE - __builtin_clz(write->mask)) * stride, MAX_LANE_BYTES);
    LogDetails *details = details_of(log, write);
    char *copy = details->values = add_data(log, size);
    details->value_stride = stride;
    for (uint32_t i = 0; i < size; i += MAX_LANE_BYTES)
        memcpy(copy + i, values + i, MAX_LANE_BYTES);
    log->has_writes = true;
}

void emu_log_uniform(const EmuThread *thread, const EmuSite *site, uint64_t address)
{
    EmuBlock *block = thread->block;
    AccessLog *log = log_of(block);
    const EmuLogEntry *entry =
        add_entry(block, log,
                  (EmuLogEntry){site, thread->rank, false, thread->active_lanes, address - emu_address(block->shared)});
    if (site->kind & EMU_WRITES) {
        *details_of(log, entry) = (LogDetails){.values = add_data(log, MAX_LANE_BYTES)};
        log->lacks_values = entry;
        log->has_writes = true;
    }
}

static void add_scattered(EmuBlock *block, const EmuSite *site, uint32_t rank, uint32_t mask, const void *values,
                          const uint32_t offsets[EMU_WARP_SIZE])
{
    if (!mask)
        return;
    AccessLog *log = log_of(block);
    const EmuLogEntry *entry = add_entry(block, log, (EmuLogEntry){site, rank, true, mask});
    size_t size = EMU_WARP_SIZE * sizeof *offsets;
    details_of(log, entry)->offsets = memcpy(add_data(log, size), offsets, size);
    if (values)
        add_values(log, entry, values);
}

/* Of any addresses, those in shared memory. */
static void log_lanes(EmuBlock *block, const EmuSite *site, uint32_t rank, uint32_t mask, const void *values,
                      const uint64_t *addresses, uint64_t offset)
{
    uint32_t offsets[EMU_WARP_SIZE], in_shared = 0;
    FOR_EACH_BIT (lane, mask) {
        offsets[lane] = addresses[lane] + offset - emu_address(block->shared);
        in_shared |= (uint32_t)emu_is_shared(block, addresses[lane] + offset) << lane;
    }
    add_scattered(block, site, rank, in_shared, values, offsets);
}

void emu_log_any_strided(EmuThread *thread, const EmuSite *site, uint32_t rank, uint32_t mask, const void *values,
                         const char *bytes, int64_t stride, uint32_t wrapped, int64_t jump)
{
    emu_check_strided(thread, site, rank, mask, bytes, stride, wrapped, jump);
    EmuBlock *block = thread->block;
    uint64_t first = emu_address(bytes);
    EmuSpan lanes = emu_span_of_lanes(site, mask, first, stride);
    if (!(wrapped & mask) && emu_is_shared(block, lanes.start) && emu_is_shared(block, lanes.end)) {
        AccessLog *log = log_of(block);
        const EmuLogEntry *entry =
            add_entry(block, log, (EmuLogEntry){site, rank, false, mask, bytes - block->shared, stride});
        if (values)
            add_values(log, entry, values);
        return;
    }
    uint64_t addresses[EMU_WARP_SIZE];
    FOR_EACH_BIT (lane, mask)
        addresses[lane] = first + lane * stride + (wrapped >> lane & 1 ? jump : 0);
    log_lanes(block, site, rank, mask, values, addresses, 0);
}

void emu_log_generic(EmuThread *thread, const EmuSite *site, uint32_t rank, uint32_t mask, const void *values,
                     const uint64_t *addresses, uint64_t offset)
{
    emu_check_generic(thread, site, rank, mask, addresses, offset);
    log_lanes(thread->block, site, rank, mask, values, addresses, offset);
}

void emu_log_shared(EmuThread *thread, const EmuSite *site, uint32_t rank, uint32_t mask, const void *values,
                    const uint32_t *addresses, uint32_t offset, char *shared, uint32_t words)
{
    uint32_t offsets[EMU_WARP_SIZE], low = UINT32_MAX, high = 0, bits = 0;
    FOR_EACH_BIT (lane, mask) {
        uint32_t own = offsets[lane] = addresses[lane * words] + offset;
        low = own < low ? own : low;
        high = own > high ? own : high;
        bits |= own;
    }
    EmuSpan lanes = {emu_address(shared) + low, emu_address(shared) + high + site->size};
    if (!emu_span_holds_lanes(&checked_block(thread->block)->abi.known[site->slot], site, lanes, bits))
        emu_check_shared(thread, site, rank, mask, addresses, offset, shared, words);
    add_scattered(thread->block, site, rank, mask, values, offsets);
}

void emu_log_start_block(const EmuBlock *block)
{
    CheckedBlock *checked = checked_block(block);
    if (!checked->log)
        checked->log = emu_map_private(sizeof(AccessLog));
    checked->log->abi = &checked->abi.log;
    clear(checked->log, false);
    emu_races_start_block(block);
}

void emu_log_end_block(EmuBlock *block)
{
    judge(block, log_of(block), false);
    emu_races_end_block(block);
}

void emu_log_interrupt_block(EmuBlock *block)
{
    judge(block, log_of(block), true);
}

void emu_log_pass_barrier(EmuBlock *block, uint32_t barrier, const uint32_t lanes[EMU_WARP_SIZE])
{
    judge(block, log_of(block), false);
    emu_races_pass_barrier(block, barrier, lanes);
}

void emu_log_pass_collective(EmuBlock *block, uint32_t warp, uint32_t mask, uint32_t lanes)
{
    if (log_of(block))
        add_entry(block, log_of(block), (EmuLogEntry){NULL, warp * EMU_WARP_SIZE, false, mask});
    else
        emu_races_pass_collective(block, warp, mask, lanes);
}
