/* Keeps a warp's lanes in step where a program can tell, without letting one that waits in a loop hold up the rest.
 *
 * Once no lane can run, those at the earliest site go on together. A loop's head counts as later than its body, so
 * lanes meet there on each turn, and earlier than what follows, so those that have left wait for the others. That would
 * hang a lock whose holder has left the loop. Hence lanes that keep reading the same values are put to sleep, and may
 * be overtaken. */
#include "device/waits.h"

enum {
    /* Turns of a loop with the same reads, after which a lane is taken to be waiting. The guess costs nothing but time
     * unless lanes are in step. */
    REPEATS_ALONE = 2,
    REPEATS_IN_STEP = 16,
    /* Turns after which others get to run whatever was read. */
    TIME_SLICE = 4096,
    /* PTX lets a sleep be cut short, and one below this is only a hint to let others run. */
    SHORTEST_SLEEP_NANOSECONDS = 20000,
};

static uint32_t earliest_lanes(const Warp *warp)
{
    uint64_t earliest = UINT64_MAX;
    uint32_t lanes = 0;
    FOR_EACH_BIT (lane, warp->at_site) {
        uint64_t site = warp->threads[lane].site;
        if (site < earliest)
            earliest = site, lanes = 0;
        if (site == earliest)
            lanes |= 1u << lane;
    }
    return lanes;
}

void emu_leave_site(Warp *warp)
{
    uint32_t lanes = earliest_lanes(warp);
    bool is_slice_over = lanes & warp->at_loop && ++warp->turns % TIME_SLICE == 0;
    if (!(lanes & ~warp->stuck) || is_slice_over) {
        block_of(warp->threads)->may_be_working |= (lanes & ~warp->stuck) != 0;
        warp->spinning |= lanes;
    } else if (warp->spinning && !(lanes & warp->patient)) {
        /* What let these lanes out of a loop may have come just too late for the sleepers. */
        warp->patient |= lanes;
        warp->ready = warp->spinning;
        warp->spinning = 0;
        return;
    } else {
        warp->ready = lanes;
    }
    FOR_EACH_BIT (lane, lanes)
        warp->threads[lane].abi.active_lanes = lanes;
    warp->at_site &= ~lanes;
    warp->at_loop &= ~lanes;
    warp->stuck &= ~lanes;
    warp->patient &= ~lanes;
}

void emu_converge(EmuThread *abi, uint32_t site)
{
    Thread *thread = (Thread *)abi;
    Warp *warp = thread->warp;
    thread->site = (uint64_t)~abi->call_depth << 32 | site;
    warp->at_site |= thread->lane_bit;
    emu_park(thread);
}

static void spin(Thread *thread)
{
    Warp *warp = thread->warp;
    warp->spinning |= thread->lane_bit;
    emu_park(thread);
}

void emu_loop(EmuThread *abi, uint32_t site, bool is_long)
{
    Thread *thread = (Thread *)abi;
    bool has_polled = abi->polled;
    block_of(thread)->may_be_working |= is_long;
    if (has_polled) {
        thread->repeats = abi->polled == thread->last_polled ? thread->repeats + 1 : 0;
        thread->last_polled = abi->polled;
        abi->polled = 0;
    }
    if (site) {
        Warp *warp = thread->warp;
        warp->at_loop |= thread->lane_bit;
        if (has_polled && thread->repeats >= REPEATS_IN_STEP)
            warp->stuck |= thread->lane_bit;
        emu_converge(abi, site);
    } else if (has_polled && (thread->repeats >= REPEATS_ALONE || ++thread->turns % TIME_SLICE == 0)) {
        block_of(thread)->may_be_working |= thread->repeats < REPEATS_ALONE;
        spin(thread);
    }
}

void emu_nanosleep(EmuThread *thread, uint32_t nanoseconds)
{
    enum { LONGEST = 1000000 };
    if (nanoseconds < SHORTEST_SLEEP_NANOSECONDS)
        return;
    uint64_t end = emu_clock() + (nanoseconds < LONGEST ? nanoseconds : LONGEST);
    while (emu_clock() < end)
        spin((Thread *)thread);
}
