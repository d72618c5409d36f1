/* The quick way to judge a log. */
#pragma once
#include "checks/log.h"

/* False if threads share what is written only atomically, or within a warp that all meets in between. */
bool emu_log_may_have_race(const EmuBlock *block, AccessLog *log);
