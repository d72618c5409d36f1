/* racecheck: two accesses to shared memory race if nothing orders them, one writes, and not both are atomic or
 * volatile. Two writes of the same value are let pass, and volatile data within one warp is not. */
#pragma once
#include "checks/checks.h"

void emu_races_start_block(const EmuBlock *block);
void emu_races_end_block(EmuBlock *block);
void emu_races_pass_barrier(EmuBlock *block, uint32_t barrier, const uint32_t lanes[EMU_WARP_SIZE]);
void emu_races_pass_collective(EmuBlock *block, uint32_t warp, uint32_t mask, uint32_t lanes);
/* For an access that the vector form has logged. `value` is what a write left, and NULL for a read. */
void emu_races_replay(const EmuThread *thread, const EmuSite *site, uint32_t offset, const char *value);
