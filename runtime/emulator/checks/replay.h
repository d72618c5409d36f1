/* Reads the log of a block in the vector form. */
#pragma once
#include "checks/log.h"

/* Whether a thread touches a byte that another writes, unless both do so atomically. If not, there is no race. */
bool emu_log_has_sharing(AccessLog *log);
/* Shows races.c the accesses in the order of the thread form, so that it gives the same reports. */
void emu_replay_log(EmuBlock *block, AccessLog *log);
