#include "checks/replay.h"
#include "checks/races.h"
#include "device/block.h"

/* From the warp's entry `next` to the thread's next meeting. Returns where that is, or `count`. */
static uint32_t replay_thread(const EmuThread *thread, AccessLog *log, uint32_t next, uint32_t count)
{
    for (; next < count; next++) {
        const EmuLogEntry *entry = &log->abi->entries[log->chosen[next]];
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
    uint32_t ready, count = choose_warp(log, warp, &ready), next[EMU_WARP_SIZE] = {0};
    while (ready) {
        uint32_t lane = __builtin_ctz(ready);
        ready &= ready - 1;
        EmuThread thread = {block, .rank = warp * EMU_WARP_SIZE + lane};
        uint32_t stop = next[lane] = replay_thread(&thread, log, next[lane], count);
        uint32_t members = stop < count ? log->abi->entries[log->chosen[stop]].mask : 0;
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
