/* A block's barriers. As on a GPU they count warps: one arrives when all its living lanes have. */
#include "device/hooks.h"
#include "device/waits.h"
#include <string.h>

static void complete(Block *block, uint32_t index)
{
    Barrier *barrier = &block->barriers[index];
    if (emu_hooks.barrier_completed)
        emu_hooks.barrier_completed(&block->abi, index, barrier->arrived);
    uint32_t still_gathering = 0;
    FOR_EACH_BIT (warp, block->alive_warps) {
        still_gathering |= barrier->gathering[warp];
        if (!barrier->waiting[warp])
            continue;
        wake_lanes(block, warp, barrier->waiting[warp]);
        barrier->waiting[warp] = 0;
        block->warps[warp].votes = barrier->votes;
        block->warps[warp].voters = barrier->voters;
    }
    memset(barrier->arrived, 0, sizeof barrier->arrived);
    barrier->warps_arrived = barrier->waiting_warps = barrier->votes = barrier->voters = 0;
    if (!still_gathering)
        block->open_barriers &= ~(1u << index);
}

static void count_warp(Block *block, Barrier *barrier, uint32_t warp)
{
    uint32_t lanes = barrier->gathering[warp];
    barrier->warps_arrived++;
    barrier->arrived[warp] = lanes;
    barrier->voters += __builtin_popcount(lanes);
    barrier->votes += __builtin_popcount(lanes & block->warps[warp].ayes);
    if (barrier->leaving[warp]) {
        wake_lanes(block, warp, lanes);
    } else {
        barrier->waiting[warp] = lanes;
        barrier->waiting_warps |= 1u << warp;
    }
    block->warps[warp].ayes = barrier->gathering[warp] = barrier->leaving[warp] = 0;
}

/* Returns whether the barrier has completed. */
static bool settle(Block *block, uint32_t index, uint32_t warp)
{
    Barrier *barrier = &block->barriers[index];
    if (barrier->gathering[warp] && barrier->gathering[warp] == block->warps[warp].alive)
        count_warp(block, barrier, warp);

    uint32_t expected = barrier->expected_threads ? barrier->expected_threads / EMU_WARP_SIZE
                                                  : (uint32_t)__builtin_popcount(block->alive_warps);
    bool lacks_only_exited_warps =
        block->alive_warps != block->all_warps && barrier->waiting_warps == block->alive_warps;
    if (!barrier->warps_arrived || (barrier->warps_arrived < expected && !lacks_only_exited_warps))
        return false;
    complete(block, index);
    return true;
}

void emu_settle_barriers(Block *block, uint32_t warp)
{
    FOR_EACH_BIT (index, block->open_barriers)
        settle(block, index, warp);
}

EMU_INLINE void arrive(EmuThread *abi, uint32_t index, uint32_t threads)
{
    Thread *thread = (Thread *)abi;
    Block *block = block_of(thread);
    uint32_t warp = abi->rank / EMU_WARP_SIZE;
    index %= BARRIER_COUNT;
    Barrier *barrier = &block->barriers[index];

    thread->waiting_at = __builtin_return_address(0);
    block->open_barriers |= 1u << index;
    barrier->expected_threads = threads;
    barrier->gathering[warp] |= thread->lane_bit;
    if (barrier->gathering[warp] == thread->warp->alive && settle(block, index, warp))
        emu_park_before(thread, &block->warps[__builtin_ctz(block->ready_warps)]);
    else
        emu_park(thread);
}

void emu_barrier(EmuThread *thread, uint32_t barrier, uint32_t threads)
{
    arrive(thread, barrier, threads);
}

void emu_barrier_arrive(EmuThread *abi, uint32_t barrier, uint32_t threads)
{
    Thread *thread = (Thread *)abi;
    block_of(thread)->barriers[barrier % BARRIER_COUNT].leaving[abi->rank / EMU_WARP_SIZE] |= thread->lane_bit;
    arrive(abi, barrier, threads);
}

uint32_t emu_barrier_reduce(EmuThread *abi, uint32_t barrier, uint32_t threads, EmuBarrierReduction reduction,
                            bool predicate)
{
    Thread *thread = (Thread *)abi;
    Warp *warp = thread->warp;
    if (predicate)
        warp->ayes |= thread->lane_bit;
    arrive(abi, barrier, threads);
    if (reduction == EMU_BARRIER_POPC)
        return warp->votes;
    return reduction == EMU_BARRIER_AND ? warp->votes == warp->voters : warp->votes != 0;
}
