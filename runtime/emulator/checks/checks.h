/* What code that was translated for --sanitize calls. Every check includes that of bounds and alignment. */
#pragma once
#include "abi.h"

/* The last is only for emu_checked(), and is racecheck in the vector form. */
typedef enum { EMU_MEMCHECK = 1, EMU_RACECHECK, EMU_INITCHECK, EMU_SYNCCHECK, EMU_LOGGED_RACECHECK } EmuCheck;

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

/* For racecheck in the vector form: a gang's access to shared memory, or a meeting of lanes. See checks/log.h. */
typedef struct {
    const EmuSite *site;   /* NULL for a meeting */
    uint16_t rank;         /* of lane 0 */
    uint16_t is_scattered; /* Else lane i has the shared address first + i * stride. */
    uint32_t mask, first, stride;
} EmuLogEntry;

enum { EMU_LOG_ENTRIES = 1 << 15 };

typedef struct {
    uint64_t count;
    EmuLogEntry entries[EMU_LOG_ENTRIES];
} EmuLog;

/* EmuBlock.checks */
typedef struct {
    EmuSpan known[256]; /* Where each instruction's last access went. */
    const EmuSharedVariable *shared_variables;
    EmuCheckedThread threads[EMU_MAX_BLOCK_THREADS];
    EmuLog log;
} EmuChecked;

EMU_INLINE EmuCheckedThread *emu_checked_thread(const EmuThread *thread)
{
    return &((EmuChecked *)thread->block->checks)->threads[thread->rank];
}

EMU_INLINE void emu_check_kernel(const EmuThread *thread, const EmuSharedVariable *shared_variables)
{
    ((EmuChecked *)thread->block->checks)->shared_variables = shared_variables;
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
/* Before an access to shared memory by the thread's `active_lanes`, of which it is lane 0. */
void emu_log_uniform(const EmuThread *thread, const EmuSite *site, uint64_t address);
/* For an access of which some byte has not been written. */
void emu_check_unwritten(const EmuThread *thread, const EmuSite *site, uint64_t address, uint8_t *written);

/* Most of what is logged is reads, which need no call. False if the access needs one. */
EMU_INLINE bool emu_log_read(const EmuBlock *block, const EmuSite *site, uint32_t rank, uint32_t mask, uint64_t first,
                             uint32_t stride)
{
    EmuLog *log = &((EmuChecked *)block->checks)->log;
    if (site->kind & EMU_WRITES || __builtin_expect(log->count == EMU_LOG_ENTRIES, false))
        return false;
    log->entries[log->count++] = (EmuLogEntry){site, rank, false, mask, first - emu_address(block->shared), stride};
    return true;
}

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
    if (also == EMU_LOGGED_RACECHECK && emu_is_shared(thread->block, address) &&
        !emu_log_read(thread->block, site, thread->rank, thread->active_lanes, address, 0))
        emu_log_uniform(thread, site, address);
    uint8_t *written = (uint8_t *)(address + span->to_written);
    if (also == EMU_INITCHECK && span->to_written && __builtin_expect(!emu_is_written(written, site->size), false))
        emu_check_unwritten(thread, site, address, written);
    return emu_bytes(address);
}

/* From the lowest address of a gang's lanes to the end of the highest. Lane i is at first + i * stride. */
EMU_INLINE EmuSpan emu_span_of_lanes(const EmuSite *site, uint32_t mask, uint64_t first, int64_t stride)
{
    uint64_t one = first + __builtin_ctz(mask) * stride, other = first + (31 - __builtin_clz(mask)) * stride;
    return (EmuSpan){stride < 0 ? other : one, (stride < 0 ? one : other) + site->size};
}

/* And whether they are all aligned. */
EMU_INLINE bool emu_span_holds_lanes(const EmuSpan *span, const EmuSite *site, EmuSpan lanes, int64_t stride)
{
    return lanes.start >= span->start && lanes.end <= span->end && lanes.start < lanes.end &&
           !((lanes.start | stride) & (site->size - 1));
}

/* For the vector form. `rank` is lane 0's, and the arguments after `mask` are those of vector/transfers.h. */
void emu_check_strided(EmuThread *thread, const EmuSite *site, uint32_t rank, uint32_t mask, const char *bytes,
                       int64_t stride, uint32_t wrapped, int64_t jump);
void emu_check_generic(EmuThread *thread, const EmuSite *site, uint32_t rank, uint32_t mask, const uint64_t *addresses,
                       uint64_t offset);
void emu_check_shared(EmuThread *thread, const EmuSite *site, uint32_t rank, uint32_t mask, const uint32_t *addresses,
                      uint32_t offset, char *shared, uint32_t words);
/* The same with racecheck. `values` is the buffer of a store that is about to be made, and NULL for a load. */
void emu_log_any_strided(EmuThread *thread, const EmuSite *site, uint32_t rank, uint32_t mask, const void *values,
                         const char *bytes, int64_t stride, uint32_t wrapped, int64_t jump);
void emu_log_generic(EmuThread *thread, const EmuSite *site, uint32_t rank, uint32_t mask, const void *values,
                     const uint64_t *addresses, uint64_t offset);
void emu_log_shared(EmuThread *thread, const EmuSite *site, uint32_t rank, uint32_t mask, const void *values,
                    const uint32_t *addresses, uint32_t offset, char *shared, uint32_t words);

EMU_INLINE void emu_log_strided(EmuThread *thread, const EmuSite *site, uint32_t rank, uint32_t mask,
                                const void *values, const char *bytes, int64_t stride, uint32_t wrapped, int64_t jump)
{
    const EmuBlock *block = thread->block;
    if (!mask)
        return;
    EmuSpan lanes = emu_span_of_lanes(site, mask, emu_address(bytes), stride);
    bool is_done =
        !values && !wrapped &&
        emu_span_holds_lanes(&((const EmuChecked *)block->checks)->known[site->slot], site, lanes, stride) &&
        (!emu_is_shared(block, lanes.start) || emu_log_read(block, site, rank, mask, emu_address(bytes), stride));
    if (!__builtin_expect(is_done, true))
        emu_log_any_strided(thread, site, rank, mask, values, bytes, stride, wrapped, jump);
}

/* For synccheck. */
void emu_lanes_reach_barrier(const EmuBlock *block, const EmuSite *site, uint32_t rank, uint32_t mask);
