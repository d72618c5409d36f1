#include "emulate/translate/debug_types.h"

#include <string.h>

enum { MAX_DEPTH = 16, MAX_SIZE = 1 << 24 };

typedef struct {
    GHashTable *defined;
    GString *definitions;
    guint depth;
} TypeWriter;

const DwarfEntry *type_stripped(const DwarfEntry *type)
{
    for (guint depth = 0; type && depth < 4 * MAX_DEPTH; depth++, type = type->type)
        if (type->tag != DWARF_TYPEDEF && type->tag != DWARF_CONST && type->tag != DWARF_VOLATILE &&
            type->tag != DWARF_RESTRICT)
            return type;
    return NULL;
}

bool type_is_pointer(const DwarfEntry *stripped)
{
    return stripped->tag == DWARF_POINTER || stripped->tag == DWARF_REFERENCE ||
           stripped->tag == DWARF_RVALUE_REFERENCE;
}

guint64 type_size(const DwarfEntry *type)
{
    guint64 count = 1;
    type = type_stripped(type);
    for (guint depth = 0; type && type->tag == DWARF_ARRAY; type = type_stripped(type->type)) {
        FOR_EACH (DwarfEntry, dimension, type->children)
            count = MIN(count * MIN(dimension->count, MAX_SIZE), MAX_SIZE);
        if (++depth == MAX_DEPTH)
            return 0;
    }
    guint64 size = !type ? 0 : count * (type_is_pointer(type) ? 8 : MIN(type->size, MAX_SIZE));
    return size < MAX_SIZE ? size : 0;
}

const char *safe_identifier(const char *name)
{
    static const char *const taken =
        "^(_[A-Z_].*|emu_.*|Emu.*|EMU_.*|[usf](8|16|32|64|128)|u?int\\d+_t|size_t|shown\\d+|alloca_(start|top|end)|"
        "checked(_thread|_frame)?|shared(_variables)?|"
        "parameters|operands|carry|(thread|block)Idx|(block|grid)Dim|HIDDEN|restrict|typeof|.*__\\d+)$";
    static GRegex *pattern;
    if (!pattern)
        pattern = g_regex_new(taken, 0, 0, NULL);
    if (!name || !*name || g_ascii_isdigit(*name) || name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")])
        return NULL;
    return intern_printf("%s%s", name, g_regex_match(pattern, name, 0, NULL) ? "_" : "");
}

/* NULL unless C has it. */
static const char *scalar_name(const DwarfEntry *type)
{
    static const char *const integers[2][17] = {
        {[1] = "unsigned char", [2] = "unsigned short", [4] = "unsigned", [8] = "unsigned long", [16] = "u128"},
        {[1] = "signed char", [2] = "short", [4] = "int", [8] = "long", [16] = "__int128"}};
    if ((type->tag != DWARF_BASE_TYPE && type->tag != DWARF_ENUMERATION) || type->size > 16)
        return NULL;
    if (type->encoding == DWARF_BOOLEAN && type->size == 1)
        return "bool";
    if (type->encoding == DWARF_FLOAT && (type->size == 4 || type->size == 8))
        return type->size == 4 ? "float" : "double";
    bool is_signed =
        type->encoding == DWARF_SIGNED || type->encoding == DWARF_SIGNED_CHAR || type->tag == DWARF_ENUMERATION;
    return integers[is_signed][type->size];
}

static char *name_type(TypeWriter *writer, const DwarfEntry *type);

/* A member's pointer is a device address, which the debugger cannot follow. */
static char *name_part(TypeWriter *writer, const DwarfEntry *type)
{
    const DwarfEntry *stripped = type_stripped(type);
    return stripped && type_is_pointer(stripped) ? g_strdup("void*") : name_type(writer, type);
}

static char *array_text(TypeWriter *writer, const DwarfEntry *array)
{
    g_autofree char *element = name_part(writer, array->type);
    GString *text = g_string_new(element);
    FOR_EACH (DwarfEntry, dimension, array->children)
        g_string_append_printf(text, "[%" G_GUINT64_FORMAT "]", dimension->count);
    return g_string_free(text, false);
}

/* Members that overlap are left out, unless they are a union's. */
static char *record_text(TypeWriter *writer, const DwarfEntry *record)
{
    bool is_union = record->tag == DWARF_UNION;
    GString *text = g_string_new(is_union ? "union" : "struct");
    g_string_append(text, " __attribute__((packed)){");
    guint64 end = 0;
    FOR_EACH (DwarfEntry, member, record->children) {
        guint64 size = type_size(member->type);
        if ((member->tag != DWARF_MEMBER && member->tag != DWARF_INHERITANCE) || !member->has_offset || !size ||
            member->offset > record->size || size > record->size - member->offset ||
            (!is_union && member->offset < end))
            continue;
        if (!is_union && member->offset > end)
            g_string_append_printf(text, "char _Gap%u[%" G_GUINT64_FORMAT "];", member->number, member->offset - end);
        g_autofree char *type = name_part(writer, member->type);
        const char *name = safe_identifier(member->name) ?: intern_printf("_Part%u", member->number);
        g_string_append_printf(text, "%s %s;", type, name);
        end = MAX(end, member->offset + size);
    }
    if (end < record->size)
        g_string_append_printf(text, "char _Gap[%" G_GUINT64_FORMAT "];", record->size - (is_union ? 0 : end));
    g_string_append_c(text, '}');
    return g_string_free(text, false);
}

static char *type_text(TypeWriter *writer, const DwarfEntry *type)
{
    if (writer->depth < MAX_DEPTH && type->tag == DWARF_ARRAY)
        return array_text(writer, type);
    if (writer->depth < MAX_DEPTH &&
        (type->tag == DWARF_STRUCTURE || type->tag == DWARF_CLASS || type->tag == DWARF_UNION))
        return record_text(writer, type);
    return g_strdup_printf("char[%" G_GUINT64_FORMAT "]", type_size(type));
}

static char *name_type(TypeWriter *writer, const DwarfEntry *type)
{
    type = type_stripped(type);
    if (!type_size(type))
        return g_strdup("void");
    if (scalar_name(type))
        return g_strdup(scalar_name(type));
    if (type_is_pointer(type)) {
        g_autofree char *target = name_part(writer, type->type);
        return g_strconcat(target, "*", NULL);
    }
    if (g_hash_table_add(writer->defined, (void *)type)) {
        writer->depth++;
        g_autofree char *text = type_text(writer, type);
        writer->depth--;
        g_string_append_printf(writer->definitions, "typedef __typeof__(%s) EmuType%u;", text, type->number);
    }
    return g_strdup_printf("EmuType%u", type->number);
}

char *type_in_c(const DwarfEntry *type, GHashTable *defined, GString *definitions)
{
    return name_type(&(TypeWriter){defined, definitions}, type);
}
