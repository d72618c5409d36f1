/* From a module's PTX to objects for this processor. Translating and each compile are actions of their own. */
#pragma once
#include "emulate/modules.h"
#include "emulate/workshop.h"

/* Borrowed. */
Piece *translation_start(Workshop *workshop, const DeviceModule *module);
/* Adds an object of this C text to the piece. With `flags` that are NULL it is compiled as translated code is. */
void translation_compile(Piece *piece, const char *text, const GPtrArray *flags);
