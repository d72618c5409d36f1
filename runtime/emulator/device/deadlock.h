/* Ends the program where a GPU would hang, or do who knows what, and says where each thread waits. */
#pragma once
#include "device/block.h"

/* Every living thread of the block waits at a barrier or a collective. */
__attribute__((noreturn)) void emu_stop_for_deadlock(const Block *block);
/* The thread has come to a collective whose mask leaves it out. */
__attribute__((noreturn, cold)) void emu_stop_for_mask(const Thread *thread);
