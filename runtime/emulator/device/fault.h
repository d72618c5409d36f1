/* The sticky error, what raises it, and messages that end the program. */
#pragma once
#include "abi.h"

EmuFault emu_sticky_fault(void);
/* Keeps the first one, and returns whether this is it. Running grids end soon after. */
bool emu_set_sticky_fault(EmuFault fault);
void emu_clear_sticky_fault(void);

/* Ends the running kernel. If this is the first fault, reports it with the line that `return_address` belongs to. */
__attribute__((noreturn, format(printf, 3, 4))) void emu_fault_at(EmuFault fault, const void *return_address,
                                                                  const char *format, ...);

/* Prints "cubuild: error: " and the message, flushes the program's streams, and exits with status 1. */
__attribute__((noreturn, format(printf, 1, 2))) void emu_stop(const char *format, ...);
/* For a caller that is about to stop the program. Returns to only one thread of the host. */
void emu_claim_stop(void);
