#include "device/warp.h"
#include "device/deadlock.h"
#include "device/hooks.h"
#include "device/waits.h"

/* The lanes need not be at the same instruction, only at the same kind with the same mask. */
static void complete_if_all_here(Block *block, Warp *warp, const Thread *thread)
{
    uint32_t lanes = thread->mask & warp->alive;
    if (lanes & ~warp->at_collective)
        return;
    FOR_EACH_BIT (lane, lanes)
        if (warp->threads[lane].mask != thread->mask || warp->threads[lane].collective != thread->collective)
            return;
    if (emu_hooks.collective_completed)
        emu_hooks.collective_completed(&block->abi, warp - block->warps, thread->mask, lanes);
    thread->collective(warp->operands, lanes);
    warp->at_collective &= ~lanes;
    warp->ready |= lanes;
}

void emu_settle_collectives(Block *block, Warp *warp)
{
    FOR_EACH_BIT (lane, warp->at_collective)
        if (warp->at_collective >> lane & 1)
            complete_if_all_here(block, warp, &warp->threads[lane]);
}

EMU_INLINE void join(EmuThread *abi, uint32_t mask, EmuCollective *collective, void *operands)
{
    Thread *thread = (Thread *)abi;
    Warp *warp = thread->warp;
    thread->waiting_at = __builtin_return_address(0);
    thread->mask = mask;
    thread->collective = collective;
    if (!(mask & thread->lane_bit))
        emu_stop_for_mask(abi, mask, thread->waiting_at);
    warp->operands[abi->rank % EMU_WARP_SIZE] = operands;
    warp->at_collective |= thread->lane_bit;
    if (!(mask & warp->alive & ~warp->at_collective))
        complete_if_all_here(block_of(thread), warp, thread);
    emu_park(thread);
}

void emu_collective(EmuThread *thread, uint32_t mask, EmuCollective *collective, void *operands)
{
    join(thread, mask, collective, operands);
}

static void do_nothing(void *const operands[], uint32_t lanes)
{
    (void)operands, (void)lanes;
}

void emu_sync_warp(EmuThread *thread, uint32_t mask)
{
    join(thread, mask, do_nothing, NULL);
}

typedef struct {
    uint32_t value, source, result;
} Shuffle;

static void shuffle(void *const operands[], uint32_t lanes)
{
    FOR_EACH_BIT (lane, lanes) {
        Shuffle *own = operands[lane];
        own->result = lanes >> own->source & 1 ? ((Shuffle *)operands[own->source])->value : 0;
    }
}

uint32_t emu_shuffle(EmuThread *thread, uint32_t mask, uint32_t value, int32_t source)
{
    Shuffle own = {.value = value, .source = source < 0 ? thread->rank % EMU_WARP_SIZE : (uint32_t)source};
    join(thread, mask, shuffle, &own);
    return own.result;
}

typedef struct {
    uint64_t value;
    EmuVote result;
} Ballot;

static uint32_t lanes_with(void *const operands[], uint32_t lanes, uint64_t value)
{
    uint32_t found = 0;
    FOR_EACH_BIT (lane, lanes)
        found |= (uint32_t)(((Ballot *)operands[lane])->value == value) << lane;
    return found;
}

static void vote(void *const operands[], uint32_t lanes)
{
    EmuVote result = {lanes_with(operands, lanes, true), lanes};
    FOR_EACH_BIT (lane, lanes)
        ((Ballot *)operands[lane])->result = result;
}

EmuVote emu_vote(EmuThread *thread, uint32_t mask, bool predicate)
{
    Ballot own = {.value = predicate};
    join(thread, mask, vote, &own);
    return own.result;
}

static void match(void *const operands[], uint32_t lanes)
{
    for (uint32_t left = lanes; left;) {
        uint32_t peers = lanes_with(operands, left, ((Ballot *)operands[__builtin_ctz(left)])->value);
        FOR_EACH_BIT (lane, peers)
            ((Ballot *)operands[lane])->result = (EmuVote){peers, lanes};
        left &= ~peers;
    }
}

EmuVote emu_match(EmuThread *thread, uint32_t mask, uint64_t value)
{
    Ballot own = {.value = value};
    join(thread, mask, match, &own);
    return own.result;
}

typedef struct {
    EmuRedux operation;
    uint32_t value;
} Reduction;

static void reduce(void *const operands[], uint32_t lanes)
{
    Reduction total = *(Reduction *)operands[__builtin_ctz(lanes)];
    FOR_EACH_BIT (lane, lanes & (lanes - 1))
        total.value = emu_redux_step(total.operation, total.value, ((Reduction *)operands[lane])->value);
    FOR_EACH_BIT (lane, lanes)
        *(Reduction *)operands[lane] = total;
}

uint32_t emu_redux(EmuThread *thread, uint32_t mask, EmuRedux operation, uint32_t value)
{
    Reduction own = {operation, value};
    join(thread, mask, reduce, &own);
    return own.value;
}
