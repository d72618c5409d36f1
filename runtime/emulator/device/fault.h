/* The sticky error, and messages that end the program. */
#pragma once
#include "../abi.h"

EmuFault emu_sticky_fault(void);
/* Keeps the first one, and returns whether this is it. Running grids end soon after. */
bool emu_set_sticky_fault(EmuFault fault);
void emu_clear_sticky_fault(void);

/* Prints "cubuild: error: " and the message, flushes the program's streams, and exits with status 1. */
__attribute__((noreturn, format(printf, 1, 2))) void emu_stop(const char *format, ...);
