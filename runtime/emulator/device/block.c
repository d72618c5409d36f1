#include "device/block.h"
#include "device/hooks.h"
#include "device/waits.h"
#include <stdlib.h>
#include <string.h>

__thread Block *emu_running_block;
EmuHooks emu_hooks;

static char *take_stack(Block *block)
{
    if (block->free_stack_count)
        return block->free_stacks[--block->free_stack_count];
    return block->unused_stack -= block->stack_size;
}

/* A warp is left only when none of its lanes can run. NULL if that holds for them all. */
static inline Thread *next_thread(Block *block, Warp *warp)
{
    while (!warp->ready) {
        if (warp->at_site) {
            emu_leave_site(warp);
            continue;
        }
        block->ready_warps &= ~(1u << (warp - block->warps));
        if (!block->ready_warps)
            return NULL;
        warp = &block->warps[__builtin_ctz(block->ready_warps)];
    }
    Thread *thread = &warp->threads[__builtin_ctz(warp->ready)];
    warp->ready &= warp->ready - 1;
    return block->running = thread;
}

static inline void begin_thread(Thread *thread, char *stack)
{
    thread->stack = stack;
    thread->abi.stack_limit = stack + block_of(thread)->stack_reserve;
    thread->abi.call_depth = 0;
    thread->abi.polled = thread->last_polled = 0;
    thread->repeats = thread->turns = 0;
}

static inline void forget_thread(Thread *thread)
{
    thread->fiber = NULL;
    if (thread->abi.copies) {
        free(thread->abi.copies);
        thread->abi.copies = NULL;
    }
}

/* Returns the thread to run next. */
static inline Thread *end_thread(Thread *thread)
{
    Block *block = block_of(thread);
    Warp *warp = thread->warp;
    forget_thread(thread);
    warp->alive &= ~thread->lane_bit;
    if (!warp->alive)
        block->alive_warps &= ~(1u << (warp - block->warps));
    if (warp->at_collective)
        emu_settle_collectives(block, warp);
    if (block->open_barriers)
        emu_settle_barriers(block, warp - block->warps);
    return is_next_lane_first(thread) ? take_next_lane(thread) : next_thread(block, warp);
}

static void run_threads(void *first);

/* Switches to `next`, or to the worker if it is NULL. */
static inline void switch_to(Block *block, EmuFiber *save, Thread *next)
{
    if (next && !next->fiber) {
        begin_thread(next, take_stack(block));
        next->fiber = emu_fiber_new(next->stack + block->stack_size, run_threads, next);
    }
    emu_fiber_switch(save, next ? next->fiber : block->worker);
}

__attribute__((noreturn)) static void leave_stack(Block *block, char *stack, Thread *next)
{
    EmuFiber ended;
    block->free_stacks[block->free_stack_count++] = stack;
    switch_to(block, &ended, next);
    __builtin_unreachable();
}

/* One stack serves thread after thread, until the next is one that has its own. */
static void run_threads(void *first)
{
    Thread *thread = first;
    Block *block = block_of(thread);
    char *stack = thread->stack;
    for (;;) {
        block->abi.grid.kernel->run_thread(&thread->abi);
        thread = end_thread(thread);
        if (!thread || thread->fiber)
            leave_stack(block, stack, thread);
        begin_thread(thread, stack);
    }
}

void emu_exit_thread(EmuThread *abi)
{
    Thread *thread = (Thread *)abi;
    leave_stack(block_of(thread), thread->stack, end_thread(thread));
}

void emu_park_before(Thread *thread, Warp *first)
{
    Block *block = block_of(thread);
    Thread *next = next_thread(block, first);
    if (next != thread)
        switch_to(block, &thread->fiber, next);
}

static void run_whole_block(void *argument)
{
    Block *block = argument;
    block->abi.grid.kernel->run_block(&block->abi);
    block->has_ended = true;
    emu_block_abandon(block);
}

void emu_block_note_interruption(void)
{
    if (emu_hooks.block_interrupted && emu_running_block)
        emu_hooks.block_interrupted(&emu_running_block->abi);
}

void emu_block_yield(EmuBlock *abi, bool may_be_working)
{
    Block *block = (Block *)abi;
    block->may_be_working = may_be_working;
    emu_block_note_interruption();
    emu_fiber_switch(&block->whole, block->worker);
}

void emu_block_abandon(Block *block)
{
    EmuFiber abandoned;
    block->whole = NULL;
    emu_fiber_switch(&abandoned, block->worker);
    __builtin_unreachable();
}

void emu_block_clear(Block *block)
{
    FOR_EACH_BIT (warp, block->alive_warps)
        FOR_EACH_BIT (lane, block->warps[warp].alive)
            forget_thread(&block->warps[warp].threads[lane]);
    FOR_EACH_BIT (barrier, block->open_barriers)
        memset(&block->barriers[barrier], 0, sizeof(Barrier));
    block->alive_warps = block->ready_warps = block->open_barriers = 0;
}

static void ready_all_threads(Block *block)
{
    uint32_t count = block->abi.grid.block_threads;
    for (uint32_t warp = 0; warp * EMU_WARP_SIZE < count; warp++) {
        uint32_t rest = count - warp * EMU_WARP_SIZE;
        uint32_t lanes = rest < EMU_WARP_SIZE ? (1u << rest) - 1 : ~0u;
        memset(&block->warps[warp], 0, offsetof(Warp, threads));
        block->warps[warp].alive = lanes;
        wake_lanes(block, warp, lanes);
    }
    block->all_warps = block->alive_warps = block->ready_warps;
}

void emu_block_start(Block *block, EmuDim index)
{
    block->abi.index = index;
    block->has_ended = false;
    block->running = NULL;
    block->free_stack_count = 0;
    block->unused_stack = block->abi.stacks + block->abi.stacks_size;
    if (block->abi.grid.kernel->run_block) {
        char *stack = take_stack(block);
        block->abi.stack_limit = stack + block->stack_reserve;
        block->whole = emu_fiber_new(stack + block->stack_size, run_whole_block, block);
    } else {
        ready_all_threads(block);
    }
    if (emu_hooks.block_started)
        emu_hooks.block_started(&block->abi);
}

static bool wake_spinning_lanes(Block *block)
{
    FOR_EACH_BIT (index, block->alive_warps) {
        Warp *warp = &block->warps[index];
        if (warp->spinning)
            wake_lanes(block, index, warp->spinning);
        warp->spinning = 0;
    }
    return block->ready_warps;
}

bool emu_block_run(Block *block)
{
    bool can_go_on;
    emu_running_block = block;
    block->may_be_working = false;
    if (block->abi.grid.kernel->run_block) {
        emu_fiber_switch(&block->worker, block->whole);
        can_go_on = block->whole;
    } else {
        switch_to(block, &block->worker, next_thread(block, &block->warps[__builtin_ctz(block->ready_warps)]));
        block->has_ended = !block->alive_warps;
        can_go_on = wake_spinning_lanes(block);
    }
    emu_running_block = NULL;
    if (block->has_ended && emu_hooks.block_ended)
        emu_hooks.block_ended(&block->abi);
    return can_go_on;
}
