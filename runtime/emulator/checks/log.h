/* racecheck in the vector form. What a block does to shared memory is logged until its next barrier. Mostly a quick
 * screen shows that it has no race, and the log is dropped. Else it is replayed to races.c, thread by thread. */
#pragma once
#include "checks/checks.h"
#include "device/address_space.h"

enum { MAX_LANE_BYTES = 32 };

/* What only some entries have. */
typedef struct {
    const uint32_t *offsets; /* if it is scattered */
    char *values;            /* what a write leaves */
    uint32_t value_stride;
} LogDetails;

typedef struct AccessLog {
    EmuLog *abi;
    bool has_writes;
    bool is_continued;               /* Earlier entries since the last barrier have been replayed. */
    const EmuLogEntry *lacks_values; /* a write that was logged before it was made */
    size_t data_size;
    LogDetails details[EMU_LOG_ENTRIES];
    char data[EMU_LOG_ENTRIES * 256]; /* the details' offsets and values */

    uint16_t writers[EMU_SHARED_BYTES]; /* screen.c's, which leaves them all zeros */
    uint32_t chosen[EMU_LOG_ENTRIES];   /* the places of the entries that are being screened or replayed */
} AccessLog;

static inline LogDetails *details_of(AccessLog *log, const EmuLogEntry *entry)
{
    return &log->details[entry - log->abi->entries];
}

static inline uint32_t logged_offset(AccessLog *log, const EmuLogEntry *entry, uint32_t lane)
{
    return entry->is_scattered ? details_of(log, entry)->offsets[lane] : entry->first + lane * entry->stride;
}

/* Fills `chosen` with a warp's entries, and returns their count. `lanes` gets those that they name. */
static inline uint32_t choose_warp(AccessLog *log, uint32_t warp, uint32_t *lanes)
{
    uint32_t count = *lanes = 0;
    for (uint32_t i = 0; i < log->abi->count; i++) {
        /* A gang need not start where a warp does. */
        const EmuLogEntry *entry = &log->abi->entries[i];
        int32_t shift = entry->rank - warp * EMU_WARP_SIZE;
        if (shift > -EMU_WARP_SIZE && shift < EMU_WARP_SIZE) {
            log->chosen[count++] = i;
            *lanes |= shift < 0 ? entry->mask >> -shift : entry->mask << shift;
        }
    }
    return count;
}

/* These stand in for the hooks of races.h, and pass on to them. */
void emu_log_start_block(const EmuBlock *block);
void emu_log_end_block(EmuBlock *block);
void emu_log_interrupt_block(EmuBlock *block);
void emu_log_pass_barrier(EmuBlock *block, uint32_t barrier, const uint32_t lanes[EMU_WARP_SIZE]);
void emu_log_pass_collective(EmuBlock *block, uint32_t warp, uint32_t mask, uint32_t lanes);
