/* Advice on managed memory. There is only one memory, so nothing ever moves: advice is checked, and kept for programs
 * that ask for it again. */
#pragma once
#include "cudart/releases.h"

void managed_forget(const void *allocation);
void managed_reset(void);
