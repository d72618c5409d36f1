/* Which line of the source an instruction counts as, and how that is written in C. */
#pragma once
#include "emulate/ptx/ir.h"

/* Whether the file belongs to the toolkit or the system. */
bool is_library_header(const char *path);
/* The innermost of the places that it was inlined from which is the user's, or else the outermost. NULL if unknown. */
const IrLocation *user_location(const IrInstruction *instruction);
/* The user's nearest call in another file from which the place was inlined, or NULL. */
const IrLocation *call_from_other_file(const IrLocation *location);

/* Starts a new line of C if the instruction has another line than *current, which may be NULL at first. Code must hold
 * no other newline, so that it keeps its line. */
void append_line_directive(const IrInstruction *instruction, const IrLocation **current, GString *code);
/* With quotes. */
void append_c_string(const void *bytes, gsize size, GString *code);
