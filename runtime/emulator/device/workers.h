/* The pool of threads that join in running grids: one for each usable core but the launching thread's. */
#pragma once
#include "abi.h"

typedef struct EmuJob EmuJob;
struct EmuJob {
    /* Does what is left of the job, with any others that are at it. `processor` is below emu_processor_count(). */
    void (*work)(EmuJob *job, uint32_t processor);
    uint64_t most_workers;

    /* The pool's own. */
    EmuJob *next;
    uint32_t joined;
    _Atomic uint32_t working;
};

/* Works on the job, lets idle workers join, and returns once they have all left. */
void emu_share_job(EmuJob *job);
