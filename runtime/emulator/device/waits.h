/* How each kind of wait ends, when that is not the doing of the last thread to arrive. None of these runs a thread. */
#pragma once
#include "device/block.h"

/* After a lane of the warp has exited. */
void emu_settle_barriers(Block *block, uint32_t warp);
void emu_settle_collectives(Block *block, Warp *warp);
/* When no lane of the warp is ready. Wakes those that are next, if any can go on. */
void emu_leave_site(Warp *warp);
