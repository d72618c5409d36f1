/* Running a grid. */
#pragma once
#include "abi.h"

typedef struct {
    const EmuKernel *kernel;
    EmuDim grid_size, block_size;
    uint32_t dynamic_shared_bytes;
    const void *parameters; /* Laid out as kernel->parameters says. */
    bool cooperative;
    void *children; /* For EmuGrid.children */
} EmuLaunch;

/* Runs a launch that is within the device's limits, and returns when it has ended. The
 * calling thread runs blocks itself, and idle workers join it. So grids that different threads run at once all make
 * progress. Returns the sticky fault, and runs nothing if there is one already. */
EmuFault emu_run_grid(const EmuLaunch *launch);

/* cudaLimitStackSize */
enum { EMU_DEFAULT_STACK_LIMIT = 1024 };
size_t emu_stack_limit(void);
void emu_set_stack_limit(size_t bytes);
