/* What the debugging sections of -G say about a function's variables. */
#pragma once
#include "emulate/ptx/ir.h"

/* clang-format off */
enum {
    DWARF_ARRAY = 0x01, DWARF_CLASS = 0x02, DWARF_ENUMERATION = 0x04, DWARF_PARAMETER = 0x05, DWARF_BLOCK = 0x0b,
    DWARF_MEMBER = 0x0d, DWARF_POINTER = 0x0f, DWARF_REFERENCE = 0x10, DWARF_STRUCTURE = 0x13, DWARF_TYPEDEF = 0x16,
    DWARF_UNION = 0x17, DWARF_INHERITANCE = 0x1c, DWARF_BASE_TYPE = 0x24, DWARF_CONST = 0x26, DWARF_FUNCTION = 0x2e,
    DWARF_VARIABLE = 0x34, DWARF_VOLATILE = 0x35, DWARF_RESTRICT = 0x37, DWARF_RVALUE_REFERENCE = 0x42,
};
enum { DWARF_BOOLEAN = 2, DWARF_FLOAT = 4, DWARF_SIGNED = 5, DWARF_SIGNED_CHAR = 6 };
/* clang-format on */

/* Where a variable is, for the instructions from `first` to before `end`. */
typedef struct {
    const char *name; /* of a register or of a PTX variable */
    bool is_register;
    guint64 offset;
    guint first, end;
} DwarfPlace;

typedef struct DwarfEntry DwarfEntry;
struct DwarfEntry {
    guint tag, number;
    const char *name;
    const DwarfEntry *type;
    guint64 size, encoding;
    guint64 count;   /* of an array's dimension, which is a child of it */
    guint64 offset;  /* of a member */
    bool has_offset; /* false for a static member and for a bit field */
    GArray *places;  /* of DwarfPlace; NULL unless all are understood */
    GPtrArray *children;
};

typedef struct Dwarf Dwarf;
/* Never fails: what it cannot read is left out. */
Dwarf *dwarf_read(const IrModule *module);
void dwarf_free(Dwarf *dwarf);
/* NULL if there is none. */
const DwarfEntry *dwarf_function(const Dwarf *dwarf, const char *symbol);
