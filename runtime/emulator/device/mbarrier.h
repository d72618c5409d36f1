/* A barrier in shared memory. One thread of the host runs a whole block, so nothing here needs to be atomic. */
#pragma once
#include "abi.h"

typedef union {
    uint64_t bits;
    struct {
        uint64_t expected : 20, pending : 20;
        uint64_t bytes : 23; /* Those of asynchronous copies that are still to come. It may wrap below zero. */
        uint64_t phase : 1;
    };
} EmuMbarrier;

EMU_INLINE EmuMbarrier emu_mbarrier_state(uint64_t bits)
{
    return (EmuMbarrier){bits};
}

void emu_mbarrier_init(EmuMbarrier *barrier, uint32_t count);
/* Expects `bytes` more, then arrives `count` times. Returns the state from before. */
uint64_t emu_mbarrier_arrive(EmuMbarrier *barrier, uint32_t count, int32_t bytes, bool drops);
bool emu_mbarrier_has_completed(const EmuMbarrier *barrier, uint32_t phase);
