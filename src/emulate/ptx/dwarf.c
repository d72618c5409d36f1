#include "emulate/ptx/dwarf.h"

enum { MAX_DEPTH = 200 };

/* clang-format off */
enum {
    AT_LOCATION = 0x02, AT_NAME = 0x03, AT_BYTE_SIZE = 0x0b, AT_BIT_SIZE = 0x0d, AT_LOW_PC = 0x11, AT_UPPER_BOUND = 0x2f,
    AT_ABSTRACT_ORIGIN = 0x31, AT_COUNT = 0x37, AT_MEMBER_LOCATION = 0x38, AT_ENCODING = 0x3e, AT_SPECIFICATION = 0x47,
    AT_TYPE = 0x49, AT_LINKAGE_NAME = 0x6e, AT_MIPS_LINKAGE_NAME = 0x2007,
};
enum {
    FORM_ADDRESS = 0x01, FORM_BLOCK2 = 0x03, FORM_BLOCK4, FORM_DATA2, FORM_DATA4, FORM_DATA8, FORM_STRING, FORM_BLOCK,
    FORM_BLOCK1, FORM_DATA1, FORM_FLAG, FORM_SDATA, FORM_STRP, FORM_UDATA, FORM_REF_ADDR, FORM_REF1, FORM_REF2,
    FORM_REF4, FORM_REF8, FORM_REF_UDATA, FORM_SEC_OFFSET = 0x17, FORM_EXPRLOC, FORM_FLAG_PRESENT,
};
enum { OP_ADDR = 0x03, OP_PLUS_UCONST = 0x23, OP_REGX = 0x90 };
/* clang-format on */

/* Reading past the end gives zeros. */
typedef struct {
    const IrSection *section;
    gsize at, end;
} DwarfCursor;

typedef struct {
    DwarfEntry entry;
    const char *symbol;
    guint64 type_offset, origin_offset;
    bool has_code;
} DwarfRecord;

struct Dwarf {
    const IrModule *module;
    GPtrArray *records;
    GHashTable *by_offset, *functions;
    GStringChunk *names;
};

static DwarfCursor cursor_in(const Dwarf *dwarf, const char *name, guint64 offset)
{
    const IrSection *section = g_hash_table_lookup(dwarf->module->sections, name);
    gsize end = section ? section->bytes->len : 0;
    return (DwarfCursor){section, MIN(offset, end), end};
}

static bool at_end(const DwarfCursor *cursor)
{
    return cursor->at >= cursor->end;
}

static guint64 read_fixed(DwarfCursor *cursor, guint size)
{
    guint64 value = 0;
    for (guint i = 0; i < size && !at_end(cursor); i++)
        value |= (guint64)cursor->section->bytes->data[cursor->at++] << 8 * i;
    return value;
}

static guint64 read_leb128(DwarfCursor *cursor)
{
    guint64 value = 0, byte = 0x80;
    for (guint shift = 0; byte & 0x80; shift += 7) {
        byte = read_fixed(cursor, 1);
        value |= shift < 64 ? (byte & 0x7f) << shift : 0;
    }
    return value;
}

/* The name that stands for an address, or NULL. */
static const char *read_address(DwarfCursor *cursor)
{
    const char *name =
        at_end(cursor) ? NULL : g_hash_table_lookup(cursor->section->names, GSIZE_TO_POINTER(cursor->at));
    read_fixed(cursor, 8);
    return name;
}

static DwarfCursor read_block(DwarfCursor *cursor, guint64 size)
{
    DwarfCursor block = {cursor->section, cursor->at, cursor->at + MIN(size, cursor->end - cursor->at)};
    cursor->at = block.end;
    return block;
}

static const char *read_string(Dwarf *dwarf, DwarfCursor *cursor)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (char c; (c = (char)read_fixed(cursor, 1));)
        g_string_append_c(text, c);
    return g_string_chunk_insert_const(dwarf->names, text->str);
}

/* A register's number is the characters of its name. */
static const char *read_register(Dwarf *dwarf, DwarfCursor *cursor)
{
    char name[sizeof(guint64) + 1] = {0}, *start = name + sizeof(guint64);
    for (guint64 number = read_leb128(cursor); number; number >>= 8)
        *--start = (char)number;
    return g_string_chunk_insert_const(dwarf->names, start);
}

static bool add_place(Dwarf *dwarf, DwarfCursor expression, DwarfPlace place, GArray *places)
{
    guint operation = read_fixed(&expression, 1);
    place.is_register = operation == OP_REGX;
    if (place.is_register)
        place.name = read_register(dwarf, &expression);
    else if (operation == OP_ADDR)
        place.name = read_address(&expression);
    if (!at_end(&expression)) {
        if (place.is_register || read_fixed(&expression, 1) != OP_PLUS_UCONST)
            return false;
        place.offset = read_leb128(&expression);
    }
    g_array_append_val(places, place);
    return place.name && at_end(&expression);
}

static bool add_listed_places(Dwarf *dwarf, guint64 offset, GArray *places)
{
    DwarfCursor list = cursor_in(dwarf, "debug_loc", offset);
    for (const char *first; (first = read_address(&list));) {
        const char *end = read_address(&list);
        void *from, *to;
        if (!end || !g_hash_table_lookup_extended(dwarf->module->labels, first, NULL, &from) ||
            !g_hash_table_lookup_extended(dwarf->module->labels, end, NULL, &to))
            return false;
        DwarfPlace place = {.first = GPOINTER_TO_UINT(from), .end = GPOINTER_TO_UINT(to)};
        if (!add_place(dwarf, read_block(&list, read_fixed(&list, 2)), place, places))
            return false;
    }
    return places->len > 0;
}

typedef struct {
    guint64 number;
    const char *text;
    DwarfCursor block; /* has no section unless the value is one */
} DwarfValue;

static DwarfValue read_value(Dwarf *dwarf, DwarfCursor *cursor, guint64 form)
{
    static const guint8 sizes[] = {[FORM_ADDRESS] = 8, [FORM_DATA1] = 1,    [FORM_DATA2] = 2,  [FORM_DATA4] = 4,
                                   [FORM_DATA8] = 8,   [FORM_REF1] = 1,     [FORM_REF2] = 2,   [FORM_REF4] = 4,
                                   [FORM_REF8] = 8,    [FORM_REF_ADDR] = 8, [FORM_BLOCK1] = 1, [FORM_BLOCK2] = 2,
                                   [FORM_BLOCK4] = 4,  [FORM_FLAG] = 1,     [FORM_STRP] = 4,   [FORM_SEC_OFFSET] = 4};
    DwarfValue value = {0};
    if (form == FORM_STRING)
        value.text = read_string(dwarf, cursor);
    else if (form < G_N_ELEMENTS(sizes) && sizes[form])
        value.number = read_fixed(cursor, sizes[form]);
    else if (form == FORM_BLOCK || form == FORM_EXPRLOC || form == FORM_SDATA || form == FORM_UDATA ||
             form == FORM_REF_UDATA)
        value.number = read_leb128(cursor);
    else if (form != FORM_FLAG_PRESENT)
        cursor->at = cursor->end;
    if (form == FORM_BLOCK1 || form == FORM_BLOCK2 || form == FORM_BLOCK4 || form == FORM_BLOCK || form == FORM_EXPRLOC)
        value.block = read_block(cursor, value.number);
    return value;
}

static void set_places(Dwarf *dwarf, DwarfEntry *entry, DwarfValue value)
{
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(DwarfPlace));
    bool is_understood = value.block.section ? add_place(dwarf, value.block, (DwarfPlace){.end = G_MAXUINT}, places)
                                             : add_listed_places(dwarf, value.number, places);
    if (is_understood && !entry->places)
        entry->places = g_steal_pointer(&places);
}

static void set_attribute(Dwarf *dwarf, DwarfRecord *record, guint64 attribute, DwarfValue value)
{
    DwarfEntry *entry = &record->entry;
    switch (attribute) {
    case AT_NAME:
        entry->name = value.text;
        break;
    case AT_LINKAGE_NAME:
    case AT_MIPS_LINKAGE_NAME:
        record->symbol = value.text;
        break;
    case AT_TYPE:
        record->type_offset = value.number;
        break;
    case AT_ABSTRACT_ORIGIN:
    case AT_SPECIFICATION:
        record->origin_offset = value.number;
        break;
    case AT_LOW_PC:
        record->has_code = true;
        break;
    case AT_BYTE_SIZE:
        entry->size = value.number;
        break;
    case AT_ENCODING:
        entry->encoding = value.number;
        break;
    case AT_COUNT:
    case AT_UPPER_BOUND:
        entry->count = value.number + (attribute == AT_UPPER_BOUND);
        break;
    case AT_MEMBER_LOCATION:
        entry->has_offset = !value.block.section || read_fixed(&value.block, 1) == OP_PLUS_UCONST;
        entry->offset = value.block.section ? read_leb128(&value.block) : value.number;
        break;
    case AT_BIT_SIZE:
        entry->count = value.number;
        break;
    case AT_LOCATION:
        set_places(dwarf, entry, value);
        break;
    default:
        break;
    }
}

/* Its number -> the offset of what follows that. */
static GHashTable *read_abbreviations(const Dwarf *dwarf)
{
    GHashTable *offsets = g_hash_table_new(NULL, NULL);
    DwarfCursor cursor = cursor_in(dwarf, "debug_abbrev", 0);
    for (guint64 number; (number = read_leb128(&cursor));) {
        g_hash_table_insert(offsets, GSIZE_TO_POINTER(number), GSIZE_TO_POINTER(cursor.at));
        read_leb128(&cursor);
        read_fixed(&cursor, 1);
        for (guint64 attribute = 1; attribute; read_leb128(&cursor))
            attribute = read_leb128(&cursor);
    }
    return offsets;
}

static void read_entries(Dwarf *dwarf, DwarfCursor *cursor, GHashTable *abbreviations, GPtrArray *siblings, guint depth)
{
    while (depth < MAX_DEPTH) {
        gsize offset = cursor->at;
        gsize form_offset = GPOINTER_TO_SIZE(g_hash_table_lookup(abbreviations, GSIZE_TO_POINTER(read_leb128(cursor))));
        if (!form_offset)
            return;
        DwarfCursor form = cursor_in(dwarf, "debug_abbrev", form_offset);
        DwarfRecord *record = g_new0(DwarfRecord, 1);
        record->entry = (DwarfEntry){read_leb128(&form), dwarf->records->len, .children = g_ptr_array_new()};
        g_ptr_array_add(dwarf->records, record);
        g_ptr_array_add(siblings, record);
        g_hash_table_insert(dwarf->by_offset, GSIZE_TO_POINTER(offset), record);
        bool has_children = read_fixed(&form, 1);
        for (guint64 attribute; (attribute = read_leb128(&form));)
            set_attribute(dwarf, record, attribute, read_value(dwarf, cursor, read_leb128(&form)));
        if (has_children)
            read_entries(dwarf, cursor, abbreviations, record->entry.children, depth + 1);
    }
    cursor->at = cursor->end;
}

/* A method's name is in its class, and a copy of an inline function has the names of the original. */
static void resolve(Dwarf *dwarf, DwarfRecord *record)
{
    const DwarfRecord *origin = record;
    for (guint depth = 0; origin && depth < 3; depth++) {
        record->entry.name = record->entry.name ?: origin->entry.name;
        record->symbol = record->symbol ?: origin->symbol;
        record->type_offset = record->type_offset ?: origin->type_offset;
        origin = g_hash_table_lookup(dwarf->by_offset, GSIZE_TO_POINTER(origin->origin_offset));
    }
    record->entry.type = g_hash_table_lookup(dwarf->by_offset, GSIZE_TO_POINTER(record->type_offset));
    record->entry.has_offset &= !record->entry.count;
    const char *symbol = record->symbol ?: record->entry.name;
    if (record->entry.tag == DWARF_FUNCTION && record->has_code && symbol)
        g_hash_table_insert(dwarf->functions, (void *)symbol, record);
}

static void record_free(void *data)
{
    DwarfEntry *entry = data;
    g_clear_pointer(&entry->places, g_array_unref);
    g_ptr_array_unref(entry->children);
    g_free(entry);
}

Dwarf *dwarf_read(const IrModule *module)
{
    /* The unit's length, its version, the offset of its abbreviations, and the size of an address. */
    enum { HEADER_BYTES = 4 + 2 + 4 + 1 };
    Dwarf *dwarf = heap_copy((Dwarf){module, g_ptr_array_new_with_free_func(record_free), g_hash_table_new(NULL, NULL),
                                     g_hash_table_new(g_str_hash, g_str_equal), g_string_chunk_new(4096)});
    g_autoptr(GHashTable) abbreviations = read_abbreviations(dwarf);
    g_autoptr(GPtrArray) units = g_ptr_array_new();
    DwarfCursor cursor = cursor_in(dwarf, "debug_info", HEADER_BYTES);
    read_entries(dwarf, &cursor, abbreviations, units, 0);
    FOR_EACH (DwarfRecord, record, dwarf->records)
        resolve(dwarf, record);
    return dwarf;
}

void dwarf_free(Dwarf *dwarf)
{
    g_ptr_array_unref(dwarf->records);
    g_hash_table_unref(dwarf->by_offset);
    g_hash_table_unref(dwarf->functions);
    g_string_chunk_free(dwarf->names);
    g_free(dwarf);
}

const DwarfEntry *dwarf_function(const Dwarf *dwarf, const char *symbol)
{
    return g_hash_table_lookup(dwarf->functions, symbol);
}
