/* What code that was translated for --sanitize calls. Every check includes that of bounds and alignment. */
#pragma once
#include "abi.h"

typedef enum { EMU_MEMCHECK = 1, EMU_RACECHECK, EMU_INITCHECK, EMU_SYNCCHECK } EmuCheck;

/* Before the first allocation. If anything is reported, the program's exit status will be 1. */
void emu_start_check(EmuCheck check);

enum {
    EMU_READS = 1,
    EMU_WRITES = 2,
    EMU_STRONG = 4,   /* Atomic or volatile: two such accesses do not race. */
    EMU_RELEASES = 8, /* It publishes what came before it, with no fence. */
    EMU_IN_STEP = 16, /* A volatile read of data, not of a flag. It counts on its warp moving in step. */
};

/* One instruction: an access, a call or a barrier. */
typedef struct {
    const char *file; /* NULL without line information */
    uint32_t line, column;
    const char *header; /* "file:line" of the library's code that was inlined here, or NULL */
    const char *call;   /* "file:line" of the call in another file that this line was inlined into, or NULL */
    bool is_in_library; /* Then the call that led here says more. */
    uint8_t size, kind;
    uint8_t slot;          /* in EmuChecked.known */
    uint8_t element_size;  /* of a vector */
    uint8_t used_elements; /* A bit for each that is computed with, and not only stored again. */
} EmuSite;

#define EMU_SITE(...)                                                                                                  \
    ({                                                                                                                 \
        static const EmuSite site_ = {__VA_ARGS__};                                                                    \
        &site_;                                                                                                        \
    })

/* A kernel's list ends with its dynamic shared memory, which has no name. */
typedef struct {
    const char *name;
    uint32_t offset, size;
} EmuSharedVariable;

/* Generic addresses that may be accessed. */
typedef struct {
    uint64_t start, end;
    uint64_t to_written; /* For initcheck: from an address to the byte that says whether it was written. Or zero. */
} EmuSpan;

/* Local memory that is in scope. */
typedef struct EmuRegion {
    const struct EmuRegion *outer;
    uint64_t start, size;
} EmuRegion;

typedef struct {
    const EmuRegion *regions;
    const EmuSite *caller;  /* The user's innermost call that is in progress. */
    const EmuSite *barrier; /* The __syncthreads() at which it waits. */
    bool has_fenced;
} EmuCheckedThread;

/* EmuBlock.checks */
typedef struct {
    EmuSpan known[256]; /* Where each instruction's last access went. */
    const EmuSharedVariable *shared_variables;
    EmuCheckedThread threads[EMU_MAX_BLOCK_THREADS];
} EmuChecked;

EMU_INLINE EmuCheckedThread *emu_checked_thread(const EmuThread *thread)
{
    return &((EmuChecked *)thread->block->checks)->threads[thread->rank];
}

EMU_INLINE void emu_check_kernel(const EmuThread *thread, const EmuSharedVariable *shared_variables)
{
    ((EmuChecked *)thread->block->checks)->shared_variables = shared_variables;
    *emu_checked_thread(thread) = (EmuCheckedThread){0};
}

/* A function that adds regions, or makes calls, starts with EMU_CHECK_FRAME. */

typedef struct {
    EmuCheckedThread *thread;
    const EmuRegion *regions;
    const EmuSite *caller;
} EmuCheckedFrame;

EMU_INLINE void emu_leave_frame(const EmuCheckedFrame *frame)
{
    frame->thread->regions = frame->regions;
    frame->thread->caller = frame->caller;
}

#define EMU_CHECK_FRAME(thread)                                                                                        \
    EmuCheckedThread *checked_thread = emu_checked_thread(thread);                                                     \
    __attribute__((cleanup(emu_leave_frame)))                                                                          \
    EmuCheckedFrame checked_frame = {checked_thread, checked_thread->regions, checked_thread->caller}

EMU_INLINE void emu_add_region(EmuCheckedThread *thread, EmuRegion *region, uint64_t start, uint64_t size)
{
    *region = (EmuRegion){thread->regions, start, size};
    thread->regions = region;
}

/* Gives the span that holds the access, or reports it and ends the kernel. */
const EmuSpan *emu_check_bounds(const EmuThread *thread, const EmuSite *site, uint64_t address);
void emu_check_race(const EmuThread *thread, const EmuSite *site, uint64_t address);
/* For an access of which some byte has not been written. */
void emu_check_unwritten(const EmuThread *thread, const EmuSite *site, uint64_t address, uint8_t *written);

EMU_INLINE bool emu_is_written(const uint8_t *written, uint32_t size)
{
    if (size < 4)
        return written[0] & written[size - 1];
    if (size == 4)
        return *(const int32_t *)written == -1;
    /* One, two or four of them. */
    const int64_t *words = (const int64_t *)written;
    return (words[0] & words[size / 8 - 1] & words[size / 32] & words[size / 32 * 2]) == -1;
}

/* The host's pointer for an access. All but `thread`, `checked` and `address` are constants, so little of this is left.
 * `also` is what is checked besides the bounds, and `frame` is the function's own local memory. */
EMU_INLINE void *emu_checked(const EmuThread *thread, const EmuChecked *checked, const EmuSite *site, uint64_t address,
                             EmuCheck also, const char *frame, uint64_t frame_size)
{
    bool is_aligned = !(address & (site->size - 1));
    if (frame_size >= site->size && address - emu_address(frame) <= frame_size - site->size && is_aligned)
        return emu_bytes(address);
    const EmuSpan *span = &checked->known[site->slot];
    if (__builtin_expect(address < span->start || address > span->end - site->size || !is_aligned, false))
        span = emu_check_bounds(thread, site, address);
    if (also == EMU_RACECHECK)
        emu_check_race(thread, site, address);
    uint8_t *written = (uint8_t *)(address + span->to_written);
    if (also == EMU_INITCHECK && span->to_written && __builtin_expect(!emu_is_written(written, site->size), false))
        emu_check_unwritten(thread, site, address, written);
    return emu_bytes(address);
}

/* For the vector form. `rank` is lane 0's, and the arguments after `mask` are those of vector/transfers.h. */
void emu_check_strided(EmuThread *thread, const EmuSite *site, uint32_t rank, uint32_t mask, const char *bytes,
                       int64_t stride, uint32_t wrapped, int64_t jump);
void emu_check_generic(EmuThread *thread, const EmuSite *site, uint32_t rank, uint32_t mask, const uint64_t *addresses,
                       uint64_t offset);
void emu_check_shared(EmuThread *thread, const EmuSite *site, uint32_t rank, uint32_t mask, const uint32_t *addresses,
                      uint32_t offset, char *shared, uint32_t words);
