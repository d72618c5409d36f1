#include "emulate/ptx/scopes.h"

#include <string.h>

enum { MAX_DIGITS = 9 };

/* Registers are made on first use, since a few characters can declare billions. */
typedef struct {
    guint64 count; /* 0 for a single name */
    IrType type;
    guint elements;
} RegisterDeclaration;

typedef struct {
    GHashTable *meanings;  /* name -> IrOperand */
    GHashTable *registers; /* name -> RegisterDeclaration */
    GHashTable *ranges;    /* prefix -> RegisterDeclaration */
    GHashTable *labels;    /* name -> position */
    GPtrArray *used_labels;
} PtxScope;

static void scope_free(void *data)
{
    PtxScope *scope = data;
    g_hash_table_unref(scope->meanings);
    g_hash_table_unref(scope->registers);
    g_hash_table_unref(scope->ranges);
    g_hash_table_unref(scope->labels);
    g_ptr_array_unref(scope->used_labels);
    g_free(scope);
}

static PtxScope *innermost(const PtxReader *reader)
{
    return reader->scopes->pdata[reader->scopes->len - 1];
}

void reader_init(PtxReader *reader, IrModule *module, const char *text, gsize size)
{
    *reader = (PtxReader){.module = module,
                          .scopes = g_ptr_array_new_with_free_func(scope_free),
                          .words = g_hash_table_new(g_str_hash, g_str_equal)};
    tokens_start(&reader->tokens, text, size);
    scope_open(reader);
}

void reader_clear(PtxReader *reader)
{
    g_ptr_array_unref(reader->scopes);
    g_hash_table_unref(reader->words);
    g_free(reader->tokens.error);
}

const char *reader_keep(PtxReader *reader, const char *text)
{
    char *kept = g_hash_table_lookup(reader->words, text);
    if (!kept) {
        gsize size = strlen(text) + 1;
        kept = memcpy(ir_allocate(reader->module, size), text, size);
        g_hash_table_add(reader->words, kept);
    }
    return kept;
}

const char *reader_take(PtxReader *reader, PtxTokenKind kind)
{
    PtxTokens *tokens = &reader->tokens;
    if (tokens->kind != kind) {
        tokens_fail_expecting(tokens, kind == PTX_WORD ? "a name" : "a directive");
        return "";
    }
    g_autofree char *text = g_strndup(tokens->start, tokens->length);
    tokens_advance(tokens);
    return reader_keep(reader, text + (kind == PTX_DIRECTIVE));
}

void scope_open(PtxReader *reader)
{
    PtxScope scope = {
        .meanings = g_hash_table_new(g_str_hash, g_str_equal),
        .registers = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
        .ranges = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
        .labels = g_hash_table_new(g_str_hash, g_str_equal),
        .used_labels = g_ptr_array_new(),
    };
    g_ptr_array_add(reader->scopes, heap_copy(scope));
    tokens_enter(&reader->tokens);
}

void scope_close(PtxReader *reader)
{
    PtxScope *scope = g_ptr_array_steal_index(reader->scopes, reader->scopes->len - 1);
    FOR_EACH (IrLabel, label, scope->used_labels) {
        void *position;
        if (g_hash_table_lookup_extended(scope->labels, label->name, NULL, &position)) {
            label->position = GPOINTER_TO_UINT(position);
        } else if (reader->scopes->len > 1) {
            g_ptr_array_add(innermost(reader)->used_labels, label);
        } else {
            tokens_fail(&reader->tokens, "%s is not declared", label->name);
        }
    }
    scope_free(scope);
    tokens_leave(&reader->tokens);
}

static const IrOperand *bind_in(PtxReader *reader, PtxScope *scope, const char *name, IrOperand meaning)
{
    IrOperand *kept = ir_allocate(reader->module, sizeof *kept);
    *kept = meaning;
    g_hash_table_insert(scope->meanings, (void *)name, kept);
    return kept;
}

void scope_bind(PtxReader *reader, const char *name, IrOperand meaning)
{
    bind_in(reader, innermost(reader), name, meaning);
}

void scope_declare_registers(PtxReader *reader, const char *name, guint64 count, IrType type, guint elements)
{
    PtxScope *scope = innermost(reader);
    RegisterDeclaration declaration = {count, type, elements};
    g_hash_table_insert(count ? scope->ranges : scope->registers, (void *)name, heap_copy(declaration));
}

static const RegisterDeclaration *declaration_of(const PtxScope *scope, const char *name)
{
    const RegisterDeclaration *found = g_hash_table_lookup(scope->registers, name);
    if (found || g_hash_table_size(scope->ranges) == 0)
        return found;
    gsize length = strlen(name);
    for (gsize digits = 1; digits <= MAX_DIGITS && digits < length && g_ascii_isdigit(name[length - digits]);
         digits++) {
        const char *number = name + length - digits;
        g_autofree char *prefix = g_strndup(name, length - digits);
        found = g_hash_table_lookup(scope->ranges, prefix);
        if (found && (*number != '0' || digits == 1) && g_ascii_strtoull(number, NULL, 10) < found->count)
            return found;
    }
    return NULL;
}

static IrOperand new_register(PtxReader *reader, const char *name, IrType type)
{
    IrRegister *reg = ir_allocate(reader->module, sizeof *reg);
    *reg = (IrRegister){name, type, reader->function->registers->len};
    g_ptr_array_add(reader->function->registers, reg);
    return (IrOperand){IR_REGISTER, .reg = reg};
}

static IrOperand new_registers(PtxReader *reader, const char *name, const RegisterDeclaration *declaration)
{
    if (declaration->elements == 1)
        return new_register(reader, name, declaration->type);
    IrOperand vector = {IR_VECTOR, .count = declaration->elements};
    vector.items = ir_allocate(reader->module, vector.count * sizeof *vector.items);
    for (guint i = 0; i < vector.count; i++)
        vector.items[i] = new_register(reader, name, declaration->type);
    return vector;
}

const IrOperand *scope_find(PtxReader *reader, const char *name)
{
    for (guint depth = reader->scopes->len; depth-- > 0;) {
        PtxScope *scope = reader->scopes->pdata[depth];
        const IrOperand *meaning = g_hash_table_lookup(scope->meanings, name);
        if (meaning)
            return meaning;
        const RegisterDeclaration *declaration = declaration_of(scope, name);
        if (declaration)
            return bind_in(reader, scope, name, new_registers(reader, name, declaration));
    }
    return NULL;
}

void scope_define_label(PtxReader *reader, const char *name)
{
    void *position = GUINT_TO_POINTER(reader->function->instructions->len);
    g_hash_table_insert(innermost(reader)->labels, (void *)name, position);
    if (reader->module->is_debug)
        g_hash_table_insert(reader->module->labels, (void *)name, position);
}

IrLabel *scope_use_label(PtxReader *reader, const char *name)
{
    IrLabel *label = ir_allocate(reader->module, sizeof *label);
    label->name = name;
    g_ptr_array_add(innermost(reader)->used_labels, label);
    return label;
}
