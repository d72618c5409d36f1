/* What sets an extension's link apart from a shared library's: its entry point, the symbols that the interpreter
 * supplies, and a run path that holds wherever a wheel is installed. */
#pragma once
#include "infer/member_search.h"

/* Sees to it that Python can import the members under the target's name. Returns whether that took another member. */
bool extension_add_entry_point(MemberSearch *search);
bool symbol_is_of_interpreter(const char *symbol);
/* Resolves the target's link line. It may add to `flags`, which are those of the inputs. */
LinkLine *extension_link_line(PendingTarget *pending, LibraryIndex *index, const LinkInputs *inputs, GPtrArray *flags);
