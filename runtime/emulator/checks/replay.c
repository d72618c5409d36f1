#include "checks/replay.h"
#include "checks/races.h"
#include "device/block.h"
#include <string.h>

/* In AccessLog.writers, a thread is its rank plus one. */
enum { ANY_ATOMIC = UINT16_MAX };
/* Times a writer, it gives the writers of a word's four bytes. */
#define WHOLE_WORD UINT64_C(0x0001000100010001)

typedef struct {
    uint32_t start, end;
} Extent;

static Extent joined(Extent a, Extent b)
{
    return (Extent){a.start < b.start ? a.start : b.start, a.end > b.end ? a.end : b.end};
}

static Extent extent_of_lane(AccessLog *log, const EmuLogEntry *entry, uint32_t lane)
{
    uint32_t offset = logged_offset(log, entry, lane);
    return (Extent){offset, offset + entry->site->size};
}

static inline Extent extent_of(AccessLog *log, const EmuLogEntry *entry)
{
    Extent extent = extent_of_lane(log, entry, 31 - __builtin_clz(entry->mask));
    FOR_EACH_BIT (lane, entry->is_scattered ? entry->mask : entry->mask & -entry->mask)
        extent = joined(extent, extent_of_lane(log, entry, lane));
    return extent;
}

/* Whether another thread has written any of the bytes. A write becomes their writer. */
EMU_INLINE bool meets_other_writer(AccessLog *log, const EmuLogEntry *entry, bool writes)
{
    uint32_t size = entry->site->size;
    bool is_atomic = entry->site->kind & EMU_STRONG, meets = false;
    FOR_EACH_BIT (lane, entry->mask) {
        uint16_t *bytes = log->writers + logged_offset(log, entry, lane),
                 own = is_atomic ? ANY_ATOMIC : entry->rank + lane + 1;
        for (uint32_t i = 0; i < size % 4; i++) {
            meets |= bytes[i] && bytes[i] != own;
            if (writes)
                bytes[i] = own;
        }
        uint64_t *words = (uint64_t *)bytes, own_word = own * WHOLE_WORD;
        for (uint32_t i = 0; i < size / 4; i++) {
            meets |= words[i] && words[i] != own_word;
            if (writes)
                words[i] = own_word;
        }
    }
    return meets;
}

/* The usual write is by neighbouring lanes, to neighbouring words that have no writer yet. False for any other. */
static inline bool claim_row(AccessLog *log, const EmuLogEntry *entry, Extent extent)
{
    uint32_t lowest = __builtin_ctz(entry->mask), run = entry->mask >> lowest, count = (extent.end - extent.start) / 4;
    if (entry->is_scattered || entry->stride != 4 || entry->site->size != 4 || entry->site->kind & EMU_STRONG ||
        run & (run + 1))
        return false;
    uint64_t *words = (uint64_t *)(log->writers + extent.start), taken = 0,
             own = (entry->rank + lowest + 1) * WHOLE_WORD;
    for (uint32_t i = 0; i < count; i++)
        taken |= words[i];
    for (uint32_t i = 0; i < count && !taken; i++)
        words[i] = own + i * WHOLE_WORD;
    return !taken;
}

bool emu_log_has_sharing(AccessLog *log)
{
    if (!log->has_writes)
        return false;
    const EmuLogEntry *end = log->abi->entries + log->abi->count;
    Extent written = {UINT32_MAX, 0};
    bool is_shared = false;
    for (const EmuLogEntry *entry = log->abi->entries; entry < end && !is_shared; entry++) {
        if (entry->site && entry->site->kind & EMU_WRITES) {
            Extent extent = extent_of(log, entry);
            written = joined(written, extent);
            is_shared = !claim_row(log, entry, extent) && meets_other_writer(log, entry, true);
        }
    }
    for (const EmuLogEntry *entry = log->abi->entries; entry < end && !is_shared; entry++) {
        if (entry->site && !(entry->site->kind & EMU_WRITES)) {
            Extent read = extent_of(log, entry);
            is_shared = read.start < written.end && written.start < read.end && meets_other_writer(log, entry, false);
        }
    }
    memset(log->writers + written.start, 0, (written.end - written.start) * sizeof *log->writers);
    return is_shared;
}

/* A gang need not start where a warp does. */
static uint32_t lanes_in_warp(const EmuLogEntry *entry, uint32_t warp)
{
    int32_t shift = entry->rank - warp * EMU_WARP_SIZE;
    if (shift <= -EMU_WARP_SIZE || shift >= EMU_WARP_SIZE)
        return 0;
    return shift < 0 ? entry->mask >> -shift : entry->mask << shift;
}

/* From the warp's entry `next` to the thread's next meeting. Returns where that is, or `count`. */
static uint32_t replay_thread(const EmuThread *thread, AccessLog *log, uint32_t next, uint32_t count)
{
    for (; next < count; next++) {
        const EmuLogEntry *entry = &log->abi->entries[log->of_warp[next]];
        uint32_t lane = thread->rank - entry->rank;
        if (lane >= EMU_WARP_SIZE || !(entry->mask >> lane & 1))
            continue;
        if (!entry->site)
            break;
        const LogDetails *details = details_of(log, entry);
        emu_races_replay(thread, entry->site, logged_offset(log, entry, lane),
                         entry->site->kind & EMU_WRITES ? details->values + lane * details->value_stride : NULL);
    }
    return next;
}

/* The lowest lane that can run does, until it must wait. */
static void replay_warp(EmuBlock *block, AccessLog *log, uint32_t warp)
{
    uint32_t count = 0, ready = 0, next[EMU_WARP_SIZE] = {0};
    for (uint32_t i = 0; i < log->abi->count; i++) {
        uint32_t lanes = lanes_in_warp(&log->abi->entries[i], warp);
        if (lanes)
            log->of_warp[count++] = i;
        ready |= lanes;
    }
    while (ready) {
        uint32_t lane = __builtin_ctz(ready);
        ready &= ready - 1;
        EmuThread thread = {block, .rank = warp * EMU_WARP_SIZE + lane};
        uint32_t stop = next[lane] = replay_thread(&thread, log, next[lane], count);
        uint32_t members = stop < count ? log->abi->entries[log->of_warp[stop]].mask : 0;
        if (!members || members & ready)
            continue;
        bool are_all_here = true;
        FOR_EACH_BIT (member, members)
            are_all_here &= next[member] == stop;
        if (!are_all_here)
            continue;
        emu_races_pass_collective(block, warp, members, members);
        FOR_EACH_BIT (member, members)
            next[member]++;
        ready |= members;
    }
}

void emu_replay_log(EmuBlock *block, AccessLog *log)
{
    for (uint32_t warp = 0; warp * EMU_WARP_SIZE < block->grid.block_threads; warp++)
        replay_warp(block, log, warp);
}
