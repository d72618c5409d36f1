/* The slow way to judge a log, for one that may have a race. */
#pragma once
#include "checks/log.h"

/* Shows races.c the accesses in the order of the thread form, so that it gives the same reports. */
void emu_replay_log(EmuBlock *block, AccessLog *log);
