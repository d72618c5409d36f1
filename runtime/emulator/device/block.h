/* One resident block, and the order in which its threads run.
 *
 * The lanes of a warp run in ascending order, each until it waits or exits, and a warp runs until none of its lanes
 * can. A thread gets a stack of its own only if the one before it is still waiting on the last. */
#pragma once
#include "abi.h"
#include "device/fiber.h"

enum { MAX_WARPS = EMU_MAX_BLOCK_THREADS / EMU_WARP_SIZE, BARRIER_COUNT = 16 };
/* A large block's stacks do not fit in the cache, so each is fetched this many threads early. */
enum { LOOKAHEAD = 3 };

#define FOR_EACH_BIT(bit, mask)                                                                                        \
    for (uint32_t bit##s_left = (mask), bit; bit##s_left && (bit = __builtin_ctz(bit##s_left), true);                  \
         bit##s_left &= bit##s_left - 1)

typedef struct Warp Warp;

typedef struct {
    EmuThread abi;
    Warp *warp;
    uint32_t lane_bit;
    EmuFiber fiber;         /* NULL until it starts */
    const void *waiting_at; /* A return address in the kernel. */
    char *stack;
    union {
        uint64_t site; /* Deeper calls sort first. */
        EmuCollective *collective;
    };
    uint32_t mask; /* of that collective */
    uint32_t repeats, turns;
    uint64_t last_polled;
} Thread;

/* Each mask has a bit for each lane. */
struct Warp {
    uint32_t alive, ready;
    uint32_t at_collective, at_site;
    uint32_t spinning;       /* Asleep in a loop that polls, until the others have had their turn. */
    uint32_t at_loop, stuck; /* At a site that heads such a loop; and getting nowhere. */
    uint32_t patient;        /* At a site, and has already given the spinning lanes one more try. */
    uint32_t turns;
    uint32_t ayes;          /* Brought a true predicate to a barrier. */
    uint32_t votes, voters; /* Of the last barrier that it passed. */
    Thread *threads;
    void *operands[EMU_WARP_SIZE];
};

typedef struct {
    uint32_t expected_threads; /* zero for all */
    uint32_t warps_arrived;    /* a count */
    uint32_t waiting_warps;    /* a mask */
    uint32_t votes, voters;
    /* Lanes by warp. Those that gather wait for the rest of their own warp, and those that are leaving for no more. */
    uint32_t gathering[MAX_WARPS], leaving[MAX_WARPS], arrived[MAX_WARPS], waiting[MAX_WARPS];
} Barrier;

typedef struct Block {
    EmuBlock abi;
    struct Block *next; /* in a list of its holder's */
    EmuFiber worker;
    EmuFiber whole;  /* of a run_block */
    Thread *running; /* NULL in a run_block */
    bool has_ended;
    bool may_be_working; /* In its last turn, a thread was in a loop that did not look like a pure wait. */
    uint32_t all_warps, alive_warps, ready_warps, open_barriers;

    EmuDim numbered_size; /* The block size that `threads` are set up for. */
    char *shared_window;
    size_t stack_size, stack_reserve;
    char *unused_stack;
    uint32_t free_stack_count;
    char *free_stacks[EMU_MAX_BLOCK_THREADS];

    Warp warps[MAX_WARPS];
    Barrier barriers[BARRIER_COUNT];
    Thread threads[EMU_MAX_BLOCK_THREADS + LOOKAHEAD];
} Block;

/* The block that this thread of the host is in, or NULL. */
extern __thread __attribute__((tls_model("initial-exec"))) Block *emu_running_block;

void emu_block_start(Block *block, EmuDim index);
/* Runs it until it has ended, or all its threads wait. Returns whether any of them can go on later. */
bool emu_block_run(Block *block);
/* Forgets the threads of a block that was abandoned. */
void emu_block_clear(Block *block);
/* Calls the hook block_interrupted, if this thread of the host is in a block. */
void emu_block_note_interruption(void);
/* Goes back to emu_block_run()'s caller for good. */
__attribute__((noreturn)) void emu_block_abandon(Block *block);

/* Runs other threads until this one has been woken. Those of `first` get their turn first. */
void emu_park_before(Thread *thread, Warp *first);

static inline Block *block_of(const Thread *thread)
{
    return (Block *)thread->abi.block;
}

static inline void wake_lanes(Block *block, uint32_t warp, uint32_t lanes)
{
    block->warps[warp].ready |= lanes;
    block->ready_warps |= 1u << warp;
}

/* The usual case. As a branch, it lets the processor run on without waiting for the masks. */
static inline bool is_next_lane_first(const Thread *thread)
{
    uint32_t ready = thread->warp->ready;
    return __builtin_expect(ready && (ready & -ready) == thread->lane_bit << 1, true);
}

static inline Thread *take_next_lane(Thread *thread)
{
    thread->warp->ready &= thread->warp->ready - 1;
    return block_of(thread)->running = thread + 1;
}

/* Runs other threads until this one has been woken. */
EMU_INLINE void emu_park(Thread *thread)
{
    __builtin_prefetch(thread[LOOKAHEAD].fiber);
    __builtin_prefetch((char *)thread[LOOKAHEAD].fiber + 64);
    if (is_next_lane_first(thread) && thread[1].fiber)
        emu_fiber_switch(&thread->fiber, take_next_lane(thread)->fiber);
    else
        emu_park_before(thread, thread->warp);
}
