/* The vector form: a kernel whose threads run side by side in the lanes of the host's vectors, with no fibers. */
#pragma once
#include "emulate/translate/functions.h"

/* False, with nothing written, if the kernel needs the thread form. The functions that it calls must be translated. */
bool translate_vector_form(const DeviceProgram *program, TranslatedRoutine *translated);
