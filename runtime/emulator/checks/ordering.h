/* Which of a block's accesses happen before which. Time is a count of the block's synchronisations, and an access is
 * ordered before a thread if its time is below what that thread knows of the other.
 *
 * Between warps, this is kept for whole warps, and all of a block's flags and locks count as one. That can order two
 * accesses that race, but never fails to order two that do not. */
#pragma once
#include "abi.h"

enum { ORDERED_WARPS = EMU_MAX_BLOCK_THREADS / EMU_WARP_SIZE };

typedef struct {
    uint64_t now;
    uint64_t all_know; /* the time of the last barrier of the whole block */
    uint64_t warps_know[ORDERED_WARPS][ORDERED_WARPS];
    uint64_t lanes_know[EMU_MAX_BLOCK_THREADS][EMU_WARP_SIZE]; /* of their own warp */
    uint64_t last_access[ORDERED_WARPS];
    uint64_t released[ORDERED_WARPS], last_release;
} Ordering;

static inline bool is_ordered(const Ordering *order, uint32_t earlier, uint64_t time, uint32_t later)
{
    uint32_t earlier_warp = earlier / EMU_WARP_SIZE, later_warp = later / EMU_WARP_SIZE;
    return time < order->all_know || earlier == later || time < order->warps_know[later_warp][earlier_warp] ||
           (earlier_warp == later_warp && time < order->lanes_know[later][earlier % EMU_WARP_SIZE]);
}

void emu_order_block(Ordering *order);
/* The arguments are masks. */
void emu_order_warps(Ordering *order, uint32_t warps);
void emu_order_lanes(Ordering *order, uint32_t warp, uint32_t lanes);

void emu_order_release(Ordering *order, uint32_t warp);
void emu_order_acquire(Ordering *order, uint32_t warp);
