#include "checks/screen.h"
#include "device/block.h"
#include <string.h>

/* Whose accesses count as one's. The value is the shift from a rank to its party's number. */
typedef enum { EACH_THREAD = 0, EACH_WARP = 5 } Party;

/* In AccessLog.writers, any other party is its number plus one. */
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

/* Whether another party has written any of the bytes. A write becomes their writer. */
EMU_INLINE bool meets_other_writer(AccessLog *log, const EmuLogEntry *entry, Party party, bool writes)
{
    uint32_t size = entry->site->size;
    bool is_atomic = entry->site->kind & EMU_STRONG, meets = false;
    FOR_EACH_BIT (lane, entry->mask) {
        uint16_t *bytes = log->writers + logged_offset(log, entry, lane),
                 own = is_atomic ? ANY_ATOMIC : ((entry->rank + lane) >> party) + 1;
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

/* Whether, in the chosen entries from `first` to before `end`, one party touches a byte that another writes. */
static bool is_any_shared(AccessLog *log, uint32_t first, uint32_t end, Party party)
{
    Extent written = {EMU_SHARED_BYTES, 0};
    bool is_shared = false;
    for (uint32_t i = first; i < end && !is_shared; i++) {
        const EmuLogEntry *entry = &log->abi->entries[log->chosen[i]];
        if (entry->site && entry->site->kind & EMU_WRITES) {
            Extent extent = extent_of(log, entry);
            written = joined(written, extent);
            is_shared =
                !(party == EACH_THREAD && claim_row(log, entry, extent)) && meets_other_writer(log, entry, party, true);
        }
    }
    if (!written.end)
        return false;
    for (uint32_t i = first; i < end && !is_shared; i++) {
        const EmuLogEntry *entry = &log->abi->entries[log->chosen[i]];
        if (entry->site && !(entry->site->kind & EMU_WRITES)) {
            Extent read = extent_of(log, entry);
            is_shared =
                read.start < written.end && written.start < read.end && meets_other_writer(log, entry, party, false);
        }
    }
    memset(log->writers + written.start, 0, (written.end - written.start) * sizeof *log->writers);
    return is_shared;
}

static bool is_shared_between_meetings(AccessLog *log, uint32_t warp)
{
    uint32_t lanes, count = choose_warp(log, warp, &lanes), first = 0;
    for (uint32_t i = 0; i < count; i++) {
        const EmuLogEntry *entry = &log->abi->entries[log->chosen[i]];
        if (entry->site || entry->mask != UINT32_MAX)
            continue;
        if (is_any_shared(log, first, i, EACH_THREAD))
            return true;
        first = i + 1;
    }
    return is_any_shared(log, first, count, EACH_THREAD);
}

bool emu_log_may_have_race(const EmuBlock *block, AccessLog *log)
{
    if (!log->has_writes)
        return false;
    uint32_t count = log->abi->count;
    for (uint32_t i = 0; i < count; i++)
        log->chosen[i] = i;
    if (!is_any_shared(log, 0, count, EACH_THREAD))
        return false;
    if (is_any_shared(log, 0, count, EACH_WARP))
        return true;
    for (uint32_t warp = 0; warp * EMU_WARP_SIZE < block->grid.block_threads; warp++)
        if (is_shared_between_meetings(log, warp))
            return true;
    return false;
}
