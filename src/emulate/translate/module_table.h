/* The EmuModule: the kernels and variables as the run time sees them. */
#pragma once
#include "emulate/translate/functions.h"

/* `kernels` are TranslatedRoutines. They, and the functions that initialisers name, must have been declared. */
void append_module_table(const DeviceProgram *program, const GPtrArray *kernels, GString *code);
