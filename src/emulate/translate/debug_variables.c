#include "emulate/translate/debug_variables.h"

#include "emulate/translate/debug_types.h"
#include "emulate/translate/source_lines.h"

#include <string.h>

/* The translated code reaches it through the pointer shownN. */
typedef struct {
    const char *name, *type;
    guint number;
    bool is_in_registers;
    bool is_in_scope; /* where the walk through the function's blocks is */
    guint namesakes;
} ShownVariable;

struct DebugVariables {
    Emitter *emitter;
    GHashTable *shown;     /* name -> ShownVariable */
    GHashTable *registers; /* name -> IrRegister */
    GHashTable *memory;    /* name -> IrVariable */
    GHashTable *writes;    /* IrRegister -> GArray of the positions that write it */
    GHashTable *updates;   /* position -> GString */
    GHashTable *types;
    GPtrArray *renamed;
    GString *declarations;
};

static void free_string(void *string)
{
    g_string_free(string, true);
}

static void note_write(DebugVariables *variables, const IrOperand *result, guint position)
{
    if (result->kind != IR_REGISTER)
        return;
    if (!g_hash_table_contains(variables->writes, result->reg))
        g_hash_table_insert(variables->writes, result->reg, g_array_new(false, false, sizeof position));
    g_array_append_val(g_hash_table_lookup(variables->writes, result->reg), position);
}

static void index_function(DebugVariables *variables, const Routine *routine)
{
    const IrFunction *function = routine->function;
    /* Backwards, so that inline assembly does not hide the function's own. */
    for (guint i = function->registers->len; i-- > 0;) {
        IrRegister *reg = function->registers->pdata[i];
        g_hash_table_insert(variables->registers, (void *)reg->name, reg);
    }
    const GPtrArray *const lists[] = {function->parameters, function->variables, routine->shared_variables};
    for (guint i = 0; i < G_N_ELEMENTS(lists); i++)
        FOR_EACH (IrVariable, variable, lists[i])
            g_hash_table_insert(variables->memory, (void *)variable->name, variable);
    FOR_EACH (IrInstruction, instruction, function->instructions) {
        const IrOperand *result = instruction->operand_count ? instruction->operands : NULL;
        for (guint i = 0; result && result->kind != IR_ADDRESS && i < MAX(result->count, 1); i++)
            note_write(variables, result->count ? &result->items[i] : result, instruction->position);
    }
}

static void add_update(DebugVariables *variables, guint position, const char *statement)
{
    if (!g_hash_table_contains(variables->updates, GUINT_TO_POINTER(position)))
        g_hash_table_insert(variables->updates, GUINT_TO_POINTER(position), g_string_new(NULL));
    g_string_append(g_hash_table_lookup(variables->updates, GUINT_TO_POINTER(position)), statement);
}

static bool is_translators_name(const char *name)
{
    return g_str_equal(name, "t") || (strchr("rvg", name[0]) && name[1] && !name[1 + strspn(name + 1, G_CSET_DIGITS)]);
}

/* Loops that follow each other can share their `i`. Any other namesake gets a number. */
static ShownVariable *declare(DebugVariables *variables, const char *name, const char *type, bool is_in_registers)
{
    ShownVariable *earlier = g_hash_table_lookup(variables->shown, name);
    if (earlier && !earlier->is_in_scope && earlier->type == type && earlier->is_in_registers && is_in_registers)
        return earlier;
    if (earlier)
        return declare(variables, intern_printf("%s_%u", name, ++earlier->namesakes + 1), type, is_in_registers);

    ShownVariable *shown = heap_copy((ShownVariable){name, type, g_hash_table_size(variables->shown), is_in_registers});
    g_hash_table_insert(variables->shown, (void *)name, shown);
    g_string_append_printf(variables->declarations, "%1$s %2$s={0};void*const shown%3$u=&%2$s;", type, name,
                           shown->number);
    if (is_translators_name(name))
        g_ptr_array_add(variables->renamed, (void *)name);
    return shown;
}

/* A pointer is shown as the host's, so that it can be followed. */
static const char *copy_statement(Emitter *emitter, const ShownVariable *shown, const DwarfEntry *type,
                                  const char *bytes, guint64 size)
{
    if (type_is_pointer(type) && size == 8)
        return emit_format(emitter, "*(char**)shown%1$u=*(u64*)(%2$s)?emu_bytes(*(u64*)(%2$s)):0;", shown->number,
                           bytes);
    return emit_format(emitter, "__builtin_memcpy(shown%u,%s,%" G_GUINT64_FORMAT ");", shown->number, bytes, size);
}

static void follow_register(DebugVariables *variables, const ShownVariable *shown, const DwarfEntry *type,
                            const DwarfPlace *place)
{
    const IrRegister *reg = g_hash_table_lookup(variables->registers, place->name);
    if (!reg)
        return;
    const char *copy =
        copy_statement(variables->emitter, shown, type, emit_format(variables->emitter, "&r%u", reg->index),
                       MIN(type_size(type), ir_type_size(reg->type)));
    add_update(variables, place->first, copy);
    const GArray *writes = g_hash_table_lookup(variables->writes, reg);
    if (writes)
        FOR_EACH_VALUE (guint, position, writes)
            if (*position >= place->first && *position + 1 < place->end)
                add_update(variables, *position + 1, copy);
}

/* NULL if the function's code cannot name it. */
static const char *bytes_of(DebugVariables *variables, IrVariable *variable, guint64 offset)
{
    Emitter *emitter = variables->emitter;
    const char *address = variable ? emitter->form->symbol_address(emitter, (IrSymbol){.variable = variable}) : NULL;
    if (!address)
        return NULL;
    return emit_format(
        emitter, variable->space == IR_SHARED ? "shared+%s+%" G_GUINT64_FORMAT : "emu_bytes(%s)+%" G_GUINT64_FORMAT,
        address, offset);
}

static const char *c_type(DebugVariables *variables, const DwarfEntry *type)
{
    return intern_take(type_in_c(type, variables->types, variables->declarations));
}

/* A parameter that stays where it was passed never changes. An array is shown as C would pass it. */
static ShownVariable *show_memory(DebugVariables *variables, const char *name, const DwarfEntry *type,
                                  const DwarfPlace *place)
{
    IrVariable *variable = g_hash_table_lookup(variables->memory, place->name);
    const char *bytes = bytes_of(variables, variable, place->offset);
    if (!bytes)
        return NULL;
    if (variable->space == IR_PARAM && !variable->is_address_taken && type_size(type) &&
        type_size(type) <= variable->size) {
        ShownVariable *copy = declare(variables, name, c_type(variables, type), false);
        add_update(variables, 0, copy_statement(variables->emitter, copy, type, bytes, type_size(type)));
        return copy;
    }
    const char *target = type_is_pointer(type) ? "void*" : c_type(variables, type);
    if (type->tag == DWARF_ARRAY)
        target = type_size(type) ? intern_printf("__typeof__(**(%s*)0)", target) : c_type(variables, type->type);
    ShownVariable *pointer = declare(variables, name, intern_printf("%s*", target), false);
    add_update(variables, 0, emit_format(variables->emitter, "*(char**)shown%u=%s;", pointer->number, bytes));
    return pointer;
}

static ShownVariable *show(DebugVariables *variables, const DwarfEntry *entry)
{
    const char *name = safe_identifier(entry->name);
    const DwarfEntry *type = type_stripped(entry->type);
    if (!name || !type || !entry->places)
        return NULL;
    FOR_EACH_VALUE (DwarfPlace, place, entry->places)
        if (!place->is_register)
            return entry->places->len == 1 ? show_memory(variables, name, type, place) : NULL;
    if (!type_size(type))
        return NULL;
    ShownVariable *shown = declare(variables, name, c_type(variables, type), true);
    FOR_EACH_VALUE (DwarfPlace, place, entry->places)
        follow_register(variables, shown, type, place);
    return shown;
}

static void show_scope(DebugVariables *variables, const DwarfEntry *scope)
{
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    FOR_EACH (DwarfEntry, child, scope->children) {
        ShownVariable *shown =
            child->tag == DWARF_VARIABLE || child->tag == DWARF_PARAMETER ? show(variables, child) : NULL;
        if (shown) {
            shown->is_in_scope = true;
            g_ptr_array_add(own, shown);
        }
    }
    FOR_EACH (DwarfEntry, child, scope->children)
        if (child->tag == DWARF_BLOCK)
            show_scope(variables, child);
    FOR_EACH (ShownVariable, shown, own)
        shown->is_in_scope = false;
}

DebugVariables *debug_variables_new(Emitter *emitter)
{
    DebugVariables *variables = heap_copy((DebugVariables){
        .emitter = emitter,
        .shown = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .registers = g_hash_table_new(g_str_hash, g_str_equal),
        .memory = g_hash_table_new(g_str_hash, g_str_equal),
        .writes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .updates = g_hash_table_new_full(NULL, NULL, NULL, free_string),
        .types = g_hash_table_new(NULL, NULL),
        .renamed = g_ptr_array_new(),
        .declarations = g_string_new(NULL),
    });
    const ThreadContext *context = emitter->context;
    const IrFunction *function = emitter->function;
    const Dwarf *dwarf = g_hash_table_lookup(context->program->debugging, function->module);
    const DwarfEntry *entry = dwarf ? dwarf_function(dwarf, function->name) : NULL;
    const IrLocation *location = user_location(function->instructions->pdata[0]);
    if (entry && location && !is_library_header(location->file)) {
        index_function(variables, context->routine);
        show_scope(variables, entry);
    }
    return variables;
}

void debug_variables_free(DebugVariables *variables)
{
    g_hash_table_unref(variables->shown);
    g_hash_table_unref(variables->registers);
    g_hash_table_unref(variables->memory);
    g_hash_table_unref(variables->writes);
    g_hash_table_unref(variables->updates);
    g_hash_table_unref(variables->types);
    g_ptr_array_unref(variables->renamed);
    g_string_free(variables->declarations, true);
    g_free(variables);
}

void debug_variables_rename(const DebugVariables *variables, bool renames, GString *code)
{
    FOR_EACH (const char, name, variables->renamed)
        g_string_append_printf(code, renames ? "\n#define %1$s emu_own_%1$s\n" : "\n#undef %1$s\n", name);
}

void debug_variables_declare(const DebugVariables *variables, GString *code)
{
    g_string_append(code, variables->declarations->str);
}

void debug_variables_update(const DebugVariables *variables, guint position, GString *code)
{
    const GString *update = g_hash_table_lookup(variables->updates, GUINT_TO_POINTER(position));
    if (update)
        g_string_append(code, update->str);
}
