/* The source's types again in C, as far as a debugger needs them to print a value. */
#pragma once
#include "emulate/ptx/dwarf.h"

/* Without typedefs and qualifiers. NULL for void. */
const DwarfEntry *type_stripped(const DwarfEntry *type);
/* References too. */
bool type_is_pointer(const DwarfEntry *stripped);
guint64 type_size(const DwarfEntry *type);
/* The name of a C type of the same layout, to be freed. It may append definitions, and notes them in the set `defined`.
 */
char *type_in_c(const DwarfEntry *type, GHashTable *defined, GString *definitions);
/* The name, or one like it that means nothing else in translated code. NULL if it is no identifier. Interned. */
const char *safe_identifier(const char *name);
