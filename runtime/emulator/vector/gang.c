/* Runs a block's gangs in turn, each until it stops. */
#include "device/fault.h"
#include "device/hooks.h"
#include "vector/meetings.h"

#include <string.h>

enum {
    FRAME_ALIGNMENT = 64,
    /* A loop that polls may be doing useful work, and giving way to other blocks may cost a time slice. */
    ROUNDS_BEFORE_YIELDING = 16,
};

typedef struct {
    EmuGangList list;
    EmuBlock *block;
    u32 states; /* a bit for each state that a gang has been left in, in this round */
    u32 polling_rounds;
} GangScheduler;

static u32 bit(EmuGangState state)
{
    return 1U << state;
}

/* The lanes that wait further on become a gang of their own, which can run while this one cannot. */
__attribute__((noinline)) static void free_waiting_lanes(EmuGangList *list, EmuGang *gang)
{
    EmuGang *copy = emu_gang_split(list, gang, gang->lanes & ~gang->active);
    memset(gang + 1, 0, list->kernel->waiting_masks * sizeof(u32));
    const u32 *waiting = (u32 *)(copy + 1);
    copy->resume = 1;
    while (!waiting[copy->resume - 1])
        copy->resume++;
    copy->state = EMU_GANG_READY;
}

EMU_INLINE void run_gang(GangScheduler *scheduler, EmuGang *gang)
{
    EmuGangState state = scheduler->list.kernel->run(scheduler->block, gang);
    gang->state = state;
    scheduler->states |= bit(state);
    bool needs_others =
        bit(state) & (bit(EMU_GANG_AT_BARRIER) | bit(EMU_GANG_AT_MEETING) | bit(EMU_GANG_STUCK) | bit(EMU_GANG_FAILED));
    if (EMU_UNLIKELY(needs_others && gang->lanes != gang->active)) {
        free_waiting_lanes(&scheduler->list, gang);
        scheduler->states |= bit(EMU_GANG_READY);
    }
}

/* Runs the threads from `index` on, as far as they can share a gang, and returns their count. One that ends at once, as
 * all do in a kernel that never waits, leaves its frame to the next. */
EMU_INLINE u32 start_gang(GangScheduler *scheduler, EmuDim index, u32 rank)
{
    EmuGangList *list = &scheduler->list;
    const EmuGrid *grid = &scheduler->block->grid;
    bool needs_warps = list->kernel->needs_warps;
    u32 first = needs_warps ? rank % EMU_WARP_SIZE : 0, place = index.x % EMU_WARP_SIZE;
    u32 count = EMU_WARP_SIZE - (first > place ? first : place), left = grid->block_size.x - index.x;
    count = left < count ? left : count;

    u32 position = list->count++;
    EmuGang *gang = emu_gang_at(list, position);
    gang->index = (EmuDim){index.x - first, index.y, index.z};
    gang->rank = rank - first;
    gang->lanes = gang->active = ~0U >> (EMU_WARP_SIZE - count) << first;
    gang->others = needs_warps ? emu_first_lanes(grid->block_threads - gang->rank) & ~gang->lanes : 0;
    gang->resume = gang->polls = gang->polling_lanes = 0;
    run_gang(scheduler, gang);
    if (gang->state == EMU_GANG_ENDED)
        list->count = position;
    return count;
}

static void start_gangs(GangScheduler *scheduler)
{
    EmuDim size = scheduler->block->grid.block_size;
    u32 rank = 0;
    for (u32 z = 0; z < size.z; z++)
        for (u32 y = 0; y < size.y; y++, rank += size.x)
            for (u32 x = 0; x < size.x;)
                x += start_gang(scheduler, (EmuDim){x, y, z}, rank + x);
}

static void count_votes(const EmuGangList *list)
{
    u32 ayes = 0, noes = 0;
    EMU_FOR_GANGS (gang, list) {
        u32 lanes = gang->state == EMU_GANG_ENDED ? 0 : gang->lanes;
        ayes += __builtin_popcount(gang->ayes & lanes);
        noes += __builtin_popcount(~gang->ayes & lanes);
    }
    EMU_FOR_GANGS (gang, list) {
        gang->ayes = ayes;
        gang->noes = noes;
    }
}

static void tell_of_barrier(const GangScheduler *scheduler)
{
    /* A gang may reach into the next warp. */
    u32 lanes[EMU_WARP_SIZE + 1] = {0};
    EMU_FOR_GANGS (gang, &scheduler->list) {
        u64 shifted = gang->state == EMU_GANG_ENDED ? 0 : (u64)gang->lanes << gang->rank % EMU_WARP_SIZE;
        lanes[gang->rank / EMU_WARP_SIZE] |= (u32)shifted;
        lanes[gang->rank / EMU_WARP_SIZE + 1] |= shifted >> EMU_WARP_SIZE;
    }
    emu_hooks.barrier_completed(scheduler->block, 0, lanes);
}

__attribute__((noreturn, cold)) static void stop_for_deadlock(const GangScheduler *scheduler)
{
    /* Threads that wait for one whose assertion failed are no news. */
    if (scheduler->states & bit(EMU_GANG_FAILED))
        emu_fault(EMU_ASSERTION_FAILED);
    static EmuWait waits[EMU_MAX_BLOCK_THREADS];
    emu_claim_stop();
    u32 count = 0;
    for (u32 rank = 0; rank < scheduler->block->grid.block_threads; rank++) {
        EMU_FOR_GANGS (gang, &scheduler->list) {
            u32 lane = rank - gang->rank;
            if (gang->state != EMU_GANG_ENDED && lane < EMU_WARP_SIZE && gang->lanes >> lane & 1)
                waits[count++] = emu_wait_of(scheduler->block, gang, lane);
        }
    }
    emu_stop_for_waits(scheduler->block, waits, count);
}

static bool any_may_be_working(const EmuGangList *list)
{
    EMU_FOR_GANGS (gang, list)
        if (gang->state == EMU_GANG_POLLING || (gang->state == EMU_GANG_STUCK && gang->loop_has_state))
            return true;
    return false;
}

/* Decides who goes on: returns a bit for each state that does. */
static u32 release(GangScheduler *scheduler)
{
    EmuGangList *list = &scheduler->list;
    u32 states = scheduler->states & ~bit(EMU_GANG_ENDED), polling = bit(EMU_GANG_POLLING) | bit(EMU_GANG_STUCK);
    if (states == bit(EMU_GANG_AT_BARRIER)) {
        if (list->kernel->counts_votes)
            count_votes(list);
        if (emu_hooks.barrier_completed)
            tell_of_barrier(scheduler);
        return states;
    }
    bool has_ready = states & bit(EMU_GANG_READY);
    if (states & bit(EMU_GANG_AT_MEETING))
        has_ready |= emu_release_meetings(scheduler->block, list);
    if (states & bit(EMU_GANG_AT_SITE))
        has_ready |= emu_release_sites(scheduler->block, list);
    if (!has_ready && !(states & polling))
        stop_for_deadlock(scheduler);
    if (states & polling && ++scheduler->polling_rounds % (ROUNDS_BEFORE_YIELDING * (has_ready ? 16 : 1)) == 0)
        emu_block_yield(scheduler->block, has_ready || any_may_be_working(list));
    return bit(EMU_GANG_READY) | polling;
}

void emu_run_gangs(EmuBlock *block, const EmuGangKernel *kernel)
{
    size_t local_bytes = (size_t)kernel->local_bytes * block->grid.block_threads;
    GangScheduler scheduler = {{kernel, block->scratch + ((local_bytes + FRAME_ALIGNMENT - 1) & -FRAME_ALIGNMENT)},
                               block};
    start_gangs(&scheduler);
    while (scheduler.states & ~bit(EMU_GANG_ENDED)) {
        u32 going = release(&scheduler);
        scheduler.states = 0;
        EMU_FOR_GANGS (gang, &scheduler.list) {
            if (bit(gang->state) & going)
                run_gang(&scheduler, gang);
            else
                scheduler.states |= bit(gang->state);
        }
    }
}
