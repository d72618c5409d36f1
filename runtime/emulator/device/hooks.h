/* What the device tells the checks. */
#pragma once
#include "device/memory.h"

/* Any may be NULL. The calls for one block come from one thread of the host. */
typedef struct {
    void (*grid_ended)(const EmuGrid *grid);
    void (*block_started)(EmuBlock *block);
    void (*block_ended)(EmuBlock *block);
    /* It is about to fault, to stop the program or to wait for another block, so it may never end. */
    void (*block_interrupted)(EmuBlock *block);
    /* lanes[warp] are those that arrived, whether or not they waited. */
    void (*barrier_completed)(EmuBlock *block, uint32_t barrier, const uint32_t lanes[EMU_WARP_SIZE]);
    /* For every collective. `lanes` are those of `mask` that had not exited. */
    void (*collective_completed)(EmuBlock *block, uint32_t warp, uint32_t mask, uint32_t lanes);
    /* These two are called for each block of the heap too, with the kind EMU_HEAP_MEMORY and the name "malloc". */
    void *(*allocated)(const EmuAllocation *allocation);
    void (*released)(const EmuAllocation *allocation);
    /* The host has written device memory: a copy of `source`, unless that is NULL. Both point to the bytes. */
    void (*written)(const void *bytes, size_t size, const void *source);
    /* A call of the runtime API has returned the error of this name, for a mistake of the program's. */
    void (*call_failed)(const char *line, const char *error, const char *reason);
    /* Host code has used a device pointer, which has been reported. The program cannot go on. */
    void (*host_faulted)(void);
} EmuHooks;

/* The checks fill this in before the first allocation. */
extern EmuHooks emu_hooks;

static inline void emu_note_written(const void *bytes, size_t size, const void *source)
{
    if (emu_hooks.written)
        emu_hooks.written(bytes, size, source);
}
