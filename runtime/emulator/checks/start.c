/* Connects a check to the device. */
#include "checks/allocations.h"
#include "checks/barriers.h"
#include "checks/bounds.h"
#include "checks/log.h"
#include "device/address_space.h"
#include "device/fault.h"
#include "device/hooks.h"

static EmuCheck chosen;

static void block_started(EmuBlock *block)
{
    if (!block->checks)
        block->checks = emu_map_private(sizeof(CheckedBlock));
    emu_bounds_start_block(block);
    if (chosen == EMU_RACECHECK)
        emu_log_start_block(block);
}

static void grid_ended(const EmuGrid *grid)
{
    (void)grid;
    if (emu_sticky_fault())
        emu_report_count_fault();
}

void emu_start_check(EmuCheck check)
{
    if (chosen && check != chosen)
        emu_stop("parts of the program were built for different checks of --sanitize\n  build them all with the same");
    chosen = check;
    emu_report_start(check);
    emu_watch_allocations(check == EMU_INITCHECK);
    emu_hooks.block_started = block_started;
    emu_hooks.grid_ended = grid_ended;
    emu_hooks.host_faulted = emu_report_last_fault;
    emu_hooks.call_failed = emu_report_call;
    if (check == EMU_RACECHECK) {
        emu_hooks.block_ended = emu_log_end_block;
        emu_hooks.block_interrupted = emu_log_interrupt_block;
        emu_hooks.barrier_completed = emu_log_pass_barrier;
        emu_hooks.collective_completed = emu_log_pass_collective;
    }
    if (check == EMU_SYNCCHECK)
        emu_hooks.barrier_completed = emu_check_barrier;
}
