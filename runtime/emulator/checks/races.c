#include "checks/races.h"
#include "checks/bounds.h"
#include "checks/ordering.h"
#include "checks/state.h"
#include "device/address_space.h"
#include "device/block.h"
#include <string.h>

enum { WORD = 4, MAX_ACCESS = 32 };

typedef struct {
    const EmuSite *site;
    uint64_t rank : 10, kind : 5, size : 6, time : 43;
} Access;

/* Accesses that do not race with each other can be many. Two are enough for a thread to find one that is not its own,
 * and mostly one of another warp. */
typedef struct {
    uint64_t split_at; /* A word's bytes have histories of their own from this time until the next barrier. */
    Access write, reads[2];
    Access strong_writes[2], strong_reads[2];
} History;

/* A write that met another. Whether it changes anything shows only once it is made. */
typedef struct {
    const EmuThread *thread; /* NULL if there is none */
    Access earlier, later;
    uint32_t offset;
    uint32_t contested; /* a bit for each byte */
    char before[MAX_ACCESS];
} Overwrite;

typedef struct Races {
    Ordering order;
    Overwrite overwrite;
    uint64_t last_unusual_access; /* a strong one, or one of less than a word */
    const char *contents;         /* of shared memory, as of the access that is being checked */
    char replayed[EMU_SHARED_BYTES];
    History words[EMU_SHARED_BYTES / WORD], bytes[EMU_SHARED_BYTES];
} Races;

static void report(const EmuThread *thread, Access earlier, Access later, uint32_t offset)
{
    if (!emu_report_is_new(earlier.site, later.site))
        return;
    const EmuBlock *block = thread->block;
    Words first = emu_words_for_access(block, earlier.rank, earlier.kind, earlier.size, earlier.site);
    Words second = emu_words_for_access(block, later.rank, later.kind, later.size, later.site);
    Words where = emu_words_for_address(thread, emu_address(block->shared) + offset);
    bool is_one_warp = earlier.rank / EMU_WARP_SIZE == later.rank / EMU_WARP_SIZE;
    emu_report(block, "race in shared memory",
               "  %s\n  %s\n  the address is %s\n  no __syncthreads()%s comes between them\n", first.text, second.text,
               where.text, is_one_warp ? " or __syncwarp()" : "");
}

static void judge_overwrite(Overwrite *overwrite)
{
    const char *bytes = checked_block(overwrite->thread->block)->races->contents + overwrite->offset;
    FOR_EACH_BIT (byte, overwrite->contested) {
        if (bytes[byte] != overwrite->before[byte]) {
            report(overwrite->thread, overwrite->earlier, overwrite->later, overwrite->offset + byte / WORD * WORD);
            break;
        }
    }
    overwrite->thread = NULL;
}

static void note_overwrite(const EmuThread *thread, Access earlier, Access later, uint32_t offset, uint32_t size)
{
    Races *races = checked_block(thread->block)->races;
    Overwrite *overwrite = &races->overwrite;
    uint32_t start = offset / later.size * later.size;
    if (!overwrite->thread) {
        *overwrite = (Overwrite){thread, earlier, later, start};
        memcpy(overwrite->before, races->contents + start, later.size);
    }
    overwrite->contested |= ((1u << size) - 1) << (offset - start);
}

static inline bool is_concurrent(const Ordering *order, Access earlier, Access later)
{
    return !is_ordered(order, earlier.rank, earlier.time, later.rank);
}

static inline void remember(const Ordering *order, Access pair[2], Access access)
{
    uint32_t warp = access.rank / EMU_WARP_SIZE;
    bool would_lose_other_warp =
        pair[0].rank / EMU_WARP_SIZE == warp && pair[1].rank / EMU_WARP_SIZE != warp && pair[1].time >= order->all_know;
    if (pair[0].rank != access.rank && !would_lose_other_warp)
        pair[1] = pair[0];
    pair[0] = access;
}

static inline void compare(const EmuThread *thread, const Ordering *order, const Access *earlier, int count,
                           Access later, uint32_t offset, uint32_t size)
{
    for (int i = 0; i < count; i++) {
        if (!is_concurrent(order, earlier[i], later))
            continue;
        if ((earlier[i].kind | later.kind) & EMU_READS)
            report(thread, earlier[i], later, offset);
        else
            note_overwrite(thread, earlier[i], later, offset, size);
    }
}

/* Lanes that pass data through volatile memory need __syncwarp() as much as any. */
static void compare_within_warp(const EmuThread *thread, const Ordering *order, const Access earlier[2], Access later,
                                uint32_t offset)
{
    for (int i = 0; i < 2; i++) {
        Access read = later.kind & EMU_WRITES ? earlier[i] : later,
               write = later.kind & EMU_WRITES ? later : earlier[i];
        if (read.kind & EMU_IN_STEP && !(write.kind & EMU_READS) &&
            read.rank / EMU_WARP_SIZE == write.rank / EMU_WARP_SIZE && is_concurrent(order, earlier[i], later))
            report(thread, earlier[i], later, offset);
    }
}

/* `history` is that of `size` bytes at `offset`. */
EMU_INLINE void add_access(const EmuThread *thread, Races *races, History *history, Access access, uint32_t offset,
                           uint32_t size)
{
    const Ordering *order = &races->order;
    bool writes = access.kind & EMU_WRITES;
    compare(thread, order, &history->write, 1, access, offset, size);
    if (writes)
        compare(thread, order, history->reads, 2, access, offset, size);
    if (access.kind & EMU_STRONG) {
        races->last_unusual_access = order->now;
        compare_within_warp(thread, order, writes ? history->strong_reads : history->strong_writes, access, offset);
        remember(order, writes ? history->strong_writes : history->strong_reads, access);
        return;
    }
    if (races->last_unusual_access >= order->all_know) {
        compare(thread, order, history->strong_writes, 2, access, offset, size);
        if (writes)
            compare(thread, order, history->strong_reads, 2, access, offset, size);
    }
    if (writes)
        history->write = access;
    else
        remember(order, history->reads, access);
}

__attribute__((noinline)) static void add_to_bytes(const EmuThread *thread, Races *races, Access access,
                                                   uint32_t offset, uint32_t size)
{
    History *word = &races->words[offset / WORD];
    if (word->split_at < races->order.all_know) {
        word->split_at = races->last_unusual_access = races->order.now;
        for (uint32_t byte = 0; byte < WORD; byte++)
            races->bytes[offset / WORD * WORD + byte] = *word;
    }
    for (uint32_t byte = offset; byte < offset + size; byte++)
        add_access(thread, races, &races->bytes[byte], access, byte, 1);
}

static inline void add_to_shared(const EmuThread *thread, Races *races, const EmuSite *site, uint32_t offset)
{
    Ordering *order = &races->order;
    Access access = {emu_blamed_site(thread, site), thread->rank, site->kind, site->size, order->now};
    order->last_access[thread->rank / EMU_WARP_SIZE] = order->now;
    if (site->size < WORD) {
        add_to_bytes(thread, races, access, offset, site->size);
        return;
    }
    for (uint32_t end = offset + site->size; offset < end; offset += WORD) {
        History *word = &races->words[offset / WORD];
        if (word->split_at < order->all_know)
            add_access(thread, races, word, access, offset, WORD);
        else
            add_to_bytes(thread, races, access, offset, WORD);
    }
}

__attribute__((noinline)) static void check_race(const EmuThread *thread, Races *races, const EmuSite *site,
                                                 uint64_t address)
{
    uint32_t warp = thread->rank / EMU_WARP_SIZE;
    if (races->overwrite.thread)
        judge_overwrite(&races->overwrite);
    if (site->kind & EMU_STRONG)
        emu_order_acquire(&races->order, warp);
    if (emu_is_shared(thread->block, address))
        add_to_shared(thread, races, site, address - emu_address(thread->block->shared));
    if (site->kind & EMU_STRONG && site->kind & EMU_WRITES &&
        (site->kind & EMU_RELEASES || emu_checked_thread(thread)->has_fenced))
        emu_order_release(&races->order, warp);
}

/* Most accesses read one word that nothing has written since the last barrier. */
void emu_check_race(const EmuThread *thread, const EmuSite *site, uint64_t address)
{
    Races *races = checked_block(thread->block)->races;
    Ordering *order = &races->order;
    uint64_t offset = address - emu_address(thread->block->shared);
    if (site->kind == EMU_READS && site->size == WORD && !site->is_in_library && offset < EMU_SHARED_BYTES) {
        History *word = &races->words[offset / WORD];
        if (word->write.time < order->all_know && races->last_unusual_access < order->all_know) {
            order->last_access[thread->rank / EMU_WARP_SIZE] = order->now;
            remember(order, word->reads, (Access){site, thread->rank, EMU_READS, WORD, order->now});
            return;
        }
    }
    check_race(thread, races, site, address);
}

void emu_races_replay(const EmuThread *thread, const EmuSite *site, uint32_t offset, const char *value)
{
    emu_check_race(thread, site, emu_address(thread->block->shared) + offset);
    if (!value)
        return;
    Races *races = checked_block(thread->block)->races;
    memcpy(races->replayed + offset, value, site->size);
    if (races->overwrite.thread)
        judge_overwrite(&races->overwrite);
}

/* Time goes on from block to block, so the histories need no clearing. */
void emu_races_start_block(const EmuBlock *block)
{
    CheckedBlock *checked = checked_block(block);
    if (!checked->races)
        checked->races = emu_map_private(sizeof(Races));
    checked->races->overwrite.thread = NULL;
    checked->races->contents = block->grid.kernel->run_block ? checked->races->replayed : block->shared;
    emu_order_block(&checked->races->order);
}

void emu_races_end_block(EmuBlock *block)
{
    Races *races = checked_block(block)->races;
    if (races->overwrite.thread)
        judge_overwrite(&races->overwrite);
}

void emu_races_pass_barrier(EmuBlock *block, uint32_t barrier, const uint32_t lanes[EMU_WARP_SIZE])
{
    (void)barrier;
    uint32_t warps = 0;
    for (uint32_t warp = 0; warp < ORDERED_WARPS; warp++)
        warps |= (uint32_t)(lanes[warp] != 0) << warp;
    Ordering *order = &checked_block(block)->races->order;
    if (((const Block *)block)->alive_warps & ~warps)
        emu_order_warps(order, warps);
    else
        emu_order_block(order);
}

/* Only __syncwarp() promises to order memory, but on a GPU every collective does. */
void emu_races_pass_collective(EmuBlock *block, uint32_t warp, uint32_t mask, uint32_t lanes)
{
    (void)lanes;
    Ordering *order = &checked_block(block)->races->order;
    if (mask == UINT32_MAX)
        emu_order_warps(order, 1u << warp);
    else
        emu_order_lanes(order, warp, mask);
}
