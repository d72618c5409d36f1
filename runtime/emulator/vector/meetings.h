/* Brings together the gangs that share a warp. That is rare: most warps are one gang, with all its lanes in step. */
#pragma once
#include "device/deadlock.h"
#include "vector/gang_list.h"

/* Each makes ready the gangs that need wait no longer, and returns whether there were any. */
bool emu_release_meetings(EmuBlock *block, EmuGangList *list);
bool emu_release_sites(EmuBlock *block, EmuGangList *list);

/* For a gang at a barrier or a meeting. */
EmuWait emu_wait_of(EmuBlock *block, const EmuGang *gang, u32 lane);
