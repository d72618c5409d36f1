#include "checks/ordering.h"
#include "device/block.h"
#include <string.h>

enum { CLOCK_SIZE = 32 };

static void learn(uint64_t *clock, const uint64_t *other)
{
    for (int i = 0; i < CLOCK_SIZE; i++)
        clock[i] = clock[i] > other[i] ? clock[i] : other[i];
}

/* Each member comes to know all that any knew, and all that they have done. */
static void meet(Ordering *order, uint64_t clocks[][CLOCK_SIZE], uint32_t members)
{
    if (!(members & (members - 1))) {
        clocks[__builtin_ctz(members)][__builtin_ctz(members)] = ++order->now;
        return;
    }
    uint64_t joined[CLOCK_SIZE] = {0};
    order->now++;
    FOR_EACH_BIT (member, members) {
        learn(joined, clocks[member]);
        joined[member] = order->now;
    }
    FOR_EACH_BIT (member, members)
        memcpy(clocks[member], joined, sizeof joined);
}

void emu_order_block(Ordering *order)
{
    order->all_know = ++order->now;
}

void emu_order_warps(Ordering *order, uint32_t warps)
{
    meet(order, order->warps_know, warps);
}

void emu_order_lanes(Ordering *order, uint32_t warp, uint32_t lanes)
{
    uint64_t last = order->last_access[warp];
    if (last >= order->all_know && last >= order->warps_know[warp][warp])
        meet(order, &order->lanes_know[warp * EMU_WARP_SIZE], lanes);
}

void emu_order_release(Ordering *order, uint32_t warp)
{
    learn(order->released, order->warps_know[warp]);
    order->released[warp] = order->last_release = ++order->now;
}

void emu_order_acquire(Ordering *order, uint32_t warp)
{
    if (order->last_release > order->all_know)
        learn(order->warps_know[warp], order->released);
}
