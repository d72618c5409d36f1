/* A module's variables, and the state of the device as a whole. */
#pragma once
#include "abi.h"

/* Gives the variables their addresses and initial values. Loading it again does nothing. */
void emu_load_module(EmuModule *module);
void emu_unload_module(EmuModule *module);

/* cudaDeviceReset(), with no grid running: frees all memory but the variables, gives those their initial values, and
 * clears the sticky fault and the limits. */
void emu_reset_device(void);
