/* Ends the program where a GPU would hang, or do who knows what, and says where each thread waits. */
#pragma once
#include "device/block.h"

/* Every living thread of the block waits at a barrier or a collective. */
__attribute__((noreturn)) void emu_stop_for_deadlock(const Block *block);

typedef struct {
    EmuDim thread;
    int barrier;               /* -1 for a collective */
    uint32_t expected_threads; /* at the barrier; zero for all */
    uint32_t mask;             /* of the collective */
    const void *caller;        /* a return address in the kernel */
} EmuWait;

/* The same, given each living thread's wait. */
__attribute__((noreturn)) void emu_stop_for_waits(const EmuBlock *block, const EmuWait *waits, uint32_t count);
/* The thread has come to a collective whose mask leaves it out. */
__attribute__((noreturn, cold)) void emu_stop_for_mask(const EmuThread *thread, uint32_t mask, const void *caller);
/* No block has ended for long, and there is no room for more. That proves nothing, so the program goes on. */
void emu_warn_of_stall(const EmuGrid *grid, uint64_t blocks_left);
