/* cp.async. A copy is made as late as a GPU may make it, so a program that forgets to wait reads the old bytes. */
#pragma once
#include "abi.h"
#include "scalars.h"

/* The first `source_size` bytes come from the source, and the rest are zeros. */
void emu_start_copy(EmuThread *thread, void *destination, u32 size, const void *source, u32 source_size);
/* Makes a group of the copies that are in none yet. */
void emu_commit_copies(EmuThread *thread);
/* Makes the copies of all groups but the latest `pending`. */
void emu_wait_for_copies(EmuThread *thread, u32 pending);
/* Makes all copies, whether they are in a group or not. */
void emu_finish_copies(EmuThread *thread);
