/* Reads PTX, in time that is linear in its size. ptxas has judged the text already, so this refuses only what it cannot
 * make sense of. */
#pragma once
#include "emulate/ptx/ir.h"

/* The text ends at `size` or at a NUL. An error starts with "line N: ". */
IrModule *ir_parse(const char *text, gsize size, GError **error);
