/* A warp's shuffles, votes, matches and reductions. The inline functions are pure. */
#pragma once
#include "abi.h"

typedef enum { EMU_SHUFFLE_UP, EMU_SHUFFLE_DOWN, EMU_SHUFFLE_BFLY, EMU_SHUFFLE_IDX } EmuShuffleMode;

/* The lane that shfl reads, or -1 if that is out of range, and it reads its own. */
EMU_INLINE int32_t emu_shuffle_source(EmuShuffleMode mode, uint32_t lane, uint32_t b, uint32_t c)
{
    uint32_t segment = c >> 8 & 31;
    int32_t first = lane & segment, bound = first | (c & 31 & ~segment);
    b &= 31;
    if (mode == EMU_SHUFFLE_UP)
        return (int32_t)(lane - b) >= bound ? (int32_t)(lane - b) : -1;
    int32_t source = mode == EMU_SHUFFLE_DOWN ? lane + b : mode == EMU_SHUFFLE_BFLY ? lane ^ b : first | (b & ~segment);
    return source <= bound ? source : -1;
}

typedef enum {
    EMU_REDUX_ADD,
    EMU_REDUX_AND,
    EMU_REDUX_OR,
    EMU_REDUX_XOR,
    EMU_REDUX_MIN_U32,
    EMU_REDUX_MAX_U32,
    EMU_REDUX_MIN_S32,
    EMU_REDUX_MAX_S32,
} EmuRedux;

EMU_INLINE uint32_t emu_redux_step(EmuRedux operation, uint32_t a, uint32_t b)
{
    switch (operation) {
    case EMU_REDUX_ADD:
        return a + b;
    case EMU_REDUX_AND:
        return a & b;
    case EMU_REDUX_OR:
        return a | b;
    case EMU_REDUX_XOR:
        return a ^ b;
    case EMU_REDUX_MIN_U32:
        return a < b ? a : b;
    case EMU_REDUX_MAX_U32:
        return a > b ? a : b;
    case EMU_REDUX_MIN_S32:
        return (int32_t)a < (int32_t)b ? a : b;
    default:
        return (int32_t)a > (int32_t)b ? a : b;
    }
}

typedef struct {
    uint32_t ayes;  /* The lanes whose predicate is true, or whose value is the same as this one's. */
    uint32_t lanes; /* All that took part. */
} EmuVote;

void emu_sync_warp(EmuThread *thread, uint32_t mask);
/* `source` is from emu_shuffle_source(). A lane that takes no part reads as zero. */
uint32_t emu_shuffle(EmuThread *thread, uint32_t mask, uint32_t value, int32_t source);
EmuVote emu_vote(EmuThread *thread, uint32_t mask, bool predicate);
EmuVote emu_match(EmuThread *thread, uint32_t mask, uint64_t value);
uint32_t emu_redux(EmuThread *thread, uint32_t mask, EmuRedux operation, uint32_t value);
