#include "emulate/ptx/parser.h"

#include "base/error.h"
#include "emulate/ptx/constants.h"
#include "emulate/ptx/operands.h"
#include "emulate/ptx/variables.h"

typedef struct {
    PtxReader reader;
    GHashTable *files;    /* index -> name */
    GPtrArray *locations; /* all of them, since .file may come last */
    GHashTable *latest;   /* the last IrLocation that was read for each file, line and column */
    const IrLocation *location;
} PtxParser;

static guint location_hash(const void *key)
{
    const IrLocation *location = key;
    return (location->file_index * 8191 + location->line) * 251 + location->column;
}

static gboolean location_equal(const void *left, const void *right)
{
    const IrLocation *a = left, *b = right;
    return a->file_index == b->file_index && a->line == b->line && a->column == b->column;
}

static IrLocation *parse_place(PtxParser *parser)
{
    IrLocation *location = ir_allocate(parser->reader.module, sizeof *location);
    location->file_index = parse_count(&parser->reader.tokens);
    location->line = parse_count(&parser->reader.tokens);
    location->column = parse_count(&parser->reader.tokens);
    g_ptr_array_add(parser->locations, location);
    return location;
}

/* inlined_at names only one level. The levels above it were given by an earlier .loc for that place. */
static void parse_loc(PtxParser *parser)
{
    PtxTokens *tokens = &parser->reader.tokens;
    IrLocation *location = parse_place(parser);
    while (tokens_accept(tokens, ",")) {
        if (tokens_accept(tokens, "inlined_at")) {
            const IrLocation *call = parse_place(parser), *earlier = g_hash_table_lookup(parser->latest, call);
            location->inlined_at = earlier ? earlier : call;
        } else {
            tokens_expect(tokens, "function_name");
            tokens_advance(tokens);
            parse_offset(tokens);
        }
    }
    g_hash_table_add(parser->latest, location);
    parser->location = location;
}

static void parse_file(PtxParser *parser)
{
    PtxTokens *tokens = &parser->reader.tokens;
    guint index = parse_count(tokens);
    if (tokens->kind != PTX_STRING || tokens->length < 2 || tokens->start[tokens->length - 2] == '\\') {
        tokens_fail_expecting(tokens, "a file's name");
        return;
    }
    g_autofree char *escaped = g_strndup(tokens->start + 1, tokens->length - 2);
    g_autofree char *name = g_strcompress(escaped);
    g_hash_table_insert(parser->files, GUINT_TO_POINTER(index), (void *)reader_keep(&parser->reader, name));
    tokens_advance(tokens);
    while (tokens_accept(tokens, ","))
        parse_count(tokens);
}

static PtxLinkage parse_linkage(PtxTokens *tokens)
{
    static const char *const words[] = {
        [PTX_VISIBLE] = ".visible", [PTX_WEAK] = ".weak", [PTX_COMMON] = ".common", [PTX_EXTERN] = ".extern"};
    for (PtxLinkage linkage = PTX_VISIBLE; linkage <= PTX_EXTERN; linkage++)
        if (tokens_accept(tokens, words[linkage]))
            return linkage;
    return PTX_LOCAL;
}

static void add_instruction(PtxParser *parser, IrInstruction *instruction)
{
    instruction->location = parser->location;
    instruction->position = parser->reader.function->instructions->len;
    g_ptr_array_add(parser->reader.function->instructions, instruction);
}

static void parse_label(PtxReader *reader)
{
    PtxTokens *tokens = &reader->tokens;
    const char *name = reader_take(reader, PTX_WORD);
    tokens_expect(tokens, ":");
    if (tokens_accept(tokens, ".branchtargets")) {
        scope_bind(reader, name, parse_branch_targets(reader));
    } else if (tokens_accept(tokens, ".callprototype") || tokens_accept(tokens, ".calltargets")) {
        tokens_skip_past(tokens, ";");
        scope_bind(reader, name, (IrOperand){IR_PROTOTYPE});
    } else {
        scope_define_label(reader, name);
    }
}

static bool at_label(const PtxTokens *tokens)
{
    PtxTokens next = tokens_peek(tokens);
    return tokens->kind == PTX_WORD && tokens_at(&next, ":");
}

static void parse_directive(PtxParser *parser);

static void parse_block(PtxParser *parser)
{
    PtxReader *reader = &parser->reader;
    PtxTokens *tokens = &reader->tokens;
    scope_open(reader);
    while (tokens->kind != PTX_END && !tokens_at(tokens, "}")) {
        if (tokens_accept(tokens, "{"))
            parse_block(parser);
        else if (tokens->kind == PTX_DIRECTIVE)
            parse_directive(parser);
        else if (at_label(tokens))
            parse_label(reader);
        else if (!tokens_accept(tokens, ";"))
            add_instruction(parser, parse_instruction(reader));
    }
    scope_close(reader);
    tokens_expect(tokens, "}");
}

static void mark_targets(const IrFunction *function, const IrOperand *operands, guint count)
{
    for (const IrOperand *operand = operands; operand < operands + count; operand++) {
        if (operand->kind == IR_LABEL)
            ((IrInstruction *)function->instructions->pdata[operand->label->position])->is_target = true;
        else if (operand->kind == IR_LIST)
            mark_targets(function, operand->items, operand->count);
    }
}

/* Control may run off the end, and a label may stand there. */
static void end_body(PtxParser *parser, IrFunction *function)
{
    IrInstruction *ret = ir_allocate(function->module, sizeof *ret);
    *ret = (IrInstruction){.opcode = "ret", .ptx_line = parser->reader.tokens.line};
    add_instruction(parser, ret);
    FOR_EACH (IrInstruction, instruction, function->instructions)
        if (instruction->operand_count)
            mark_targets(function, instruction->operands, instruction->operand_count);
    const IrInstruction *last = ret->position ? function->instructions->pdata[ret->position - 1] : NULL;
    if (last && ir_is(last, "ret") && !last->guard && !ret->is_target)
        g_ptr_array_set_size(function->instructions, (int)ret->position);
}

static void parse_dimensions(PtxTokens *tokens, guint dimensions[3])
{
    dimensions[0] = parse_count(tokens);
    for (guint i = 1; i < 3; i++)
        dimensions[i] = tokens_accept(tokens, ",") ? parse_count(tokens) : 1;
}

static void parse_tuning(PtxTokens *tokens, IrFunction *function)
{
    while (tokens->kind == PTX_DIRECTIVE) {
        if (tokens_accept(tokens, ".maxntid")) {
            parse_dimensions(tokens, function->max_threads);
        } else if (tokens_accept(tokens, ".reqntid")) {
            parse_dimensions(tokens, function->required_threads);
        } else if (tokens_accept(tokens, ".reqnctapercluster")) {
            parse_dimensions(tokens, function->required_cluster_size);
            function->needs_cluster = true;
        } else if (tokens_accept(tokens, ".explicitcluster") || tokens_accept(tokens, ".blocksareclusters")) {
            function->needs_cluster = true;
        } else if (tokens_accept(tokens, ".pragma")) {
            tokens_skip_past(tokens, ";");
        } else if (!tokens_accept(tokens, ".noreturn")) {
            /* The rest have a number, and are advice to ptxas. */
            PtxTokens next = tokens_peek(tokens);
            if (next.kind != PTX_NUMBER || tokens_at(tokens, ".loc") || tokens_at(tokens, ".file"))
                return;
            tokens_advance(tokens);
            parse_count(tokens);
        }
    }
}

static void place_parameters(IrFunction *kernel)
{
    FOR_EACH (IrVariable, parameter, kernel->parameters) {
        guint64 mask = MAX(parameter->alignment, 1) - 1;
        parameter->offset = (kernel->parameter_size + mask) & ~mask;
        kernel->parameter_size = parameter->offset + parameter->size;
    }
}

static IrFunction *function_named(PtxReader *reader, const char *name)
{
    const IrOperand *meaning = scope_find(reader, name);
    if (meaning && meaning->kind == IR_SYMBOL && meaning->symbol.function)
        return meaning->symbol.function;
    IrFunction *function = ir_function_new(reader->module, name);
    scope_bind(reader, name, (IrOperand){IR_SYMBOL, .symbol.function = function});
    return function;
}

/* A function's results stand before its name, and only what follows its parameters tells whether it is defined. */
static IrFunction *look_ahead(PtxReader *reader, bool *has_body)
{
    PtxTokens *tokens = &reader->tokens, start = *tokens;
    if (tokens_accept(tokens, "("))
        tokens_skip_past(tokens, ")");
    IrFunction *function = function_named(reader, reader_take(reader, PTX_WORD));
    if (tokens_accept(tokens, "("))
        tokens_skip_past(tokens, ")");
    parse_tuning(tokens, function);
    *has_body = tokens_at(tokens, "{");
    if (*has_body && (function->has_body || reader->function))
        tokens_fail(tokens, "%s cannot be defined here", function->name);
    if (*has_body && !tokens->error)
        *tokens = start;
    return function;
}

static void parse_function(PtxParser *parser, PtxLinkage linkage, bool is_kernel)
{
    PtxReader *reader = &parser->reader;
    PtxTokens *tokens = &reader->tokens;
    if (tokens_accept(tokens, ".attribute") && tokens_accept(tokens, "("))
        tokens_skip_past(tokens, ")");
    bool has_body;
    IrFunction *function = look_ahead(reader, &has_body);
    if (function->has_body || tokens->error)
        return;
    function->linkage = linkage;
    function->is_kernel = is_kernel;
    function->has_body = has_body;
    if (!has_body)
        return;

    reader->function = function;
    parser->location = NULL;
    scope_open(reader);
    if (tokens_at(tokens, "("))
        parse_parameters(reader, IR_RESULT, function->results);
    tokens_advance(tokens);
    if (tokens_at(tokens, "("))
        parse_parameters(reader, IR_PARAMETER, function->parameters);
    if (is_kernel)
        place_parameters(function);
    parse_tuning(tokens, function);
    tokens_expect(tokens, "{");
    parse_block(parser);
    scope_close(reader);
    end_body(parser, function);
    reader->function = NULL;
}

static void parse_alias(PtxReader *reader)
{
    IrFunction *alias = function_named(reader, reader_take(reader, PTX_WORD));
    tokens_expect(&reader->tokens, ",");
    alias->alias_of = function_named(reader, reader_take(reader, PTX_WORD));
}

/* A number, or the name of a label, a variable or a section, to which numbers and labels may be added. */
static void parse_datum(PtxReader *reader, IrSection *section, guint size)
{
    PtxTokens *tokens = &reader->tokens;
    guint64 value = 0;
    if (tokens->kind == PTX_WORD || tokens->kind == PTX_DIRECTIVE) {
        g_hash_table_insert(section->names, GUINT_TO_POINTER(section->bytes->len),
                            (void *)reader_take(reader, tokens->kind));
        if (tokens_accept(tokens, "-"))
            tokens_advance(tokens);
        value = parse_offset(tokens);
    } else {
        value = parse_integer(tokens);
    }
    value = GUINT64_TO_LE(value);
    g_byte_array_append(section->bytes, (const guint8 *)&value, MIN(size, sizeof value));
}

static void parse_section(PtxReader *reader)
{
    PtxTokens *tokens = &reader->tokens;
    IrSection *section = ir_section(reader->module, reader_take(reader, PTX_DIRECTIVE));
    tokens_expect(tokens, "{");
    while (reader->module->is_debug && tokens->kind != PTX_END && !tokens_at(tokens, "}")) {
        if (tokens->kind != PTX_DIRECTIVE) {
            tokens_advance(tokens);
            continue;
        }
        guint size = ir_type_size(ir_type_named(reader_take(reader, PTX_DIRECTIVE)));
        do
            parse_datum(reader, section, size);
        while (tokens_accept(tokens, ","));
    }
    tokens_skip_past(tokens, "}");
}

static void parse_target(PtxReader *reader)
{
    IrModule *module = reader->module;
    do {
        const char *word = reader_take(reader, PTX_WORD);
        module->is_debug |= g_str_equal(word, "debug");
        if (g_str_has_prefix(word, "sm_")) {
            char *end;
            module->sm = (int)g_ascii_strtoull(word + 3, &end, 10);
            module->suffix = *end;
        }
    } while (tokens_accept(&reader->tokens, ","));
}

static void parse_version(PtxReader *reader)
{
    tokens_expect(&reader->tokens, ".version");
    g_autofree char *number = g_strndup(reader->tokens.start, reader->tokens.length);
    char *end;
    reader->module->major = (int)g_ascii_strtoull(number, &end, 10);
    if (*end == '.')
        reader->module->minor = (int)g_ascii_strtoull(end + 1, NULL, 10);
    else
        tokens_fail_expecting(&reader->tokens, "a version");
    tokens_advance(&reader->tokens);
}

static void parse_declaration(PtxParser *parser)
{
    PtxTokens *tokens = &parser->reader.tokens;
    PtxLinkage linkage = parse_linkage(tokens);
    bool is_kernel = tokens_accept(tokens, ".entry");
    if (is_kernel || tokens_accept(tokens, ".func"))
        parse_function(parser, linkage, is_kernel);
    else
        parse_variables(&parser->reader, linkage);
}

static void parse_directive(PtxParser *parser)
{
    PtxTokens *tokens = &parser->reader.tokens;
    if (tokens_accept(tokens, ".loc")) {
        parse_loc(parser);
    } else if (tokens_accept(tokens, ".file")) {
        parse_file(parser);
    } else if (tokens_accept(tokens, ".pragma")) {
        tokens_skip_past(tokens, ";");
    } else if (tokens_accept(tokens, ".target")) {
        parse_target(&parser->reader);
    } else if (tokens_accept(tokens, ".address_size")) {
        tokens_expect(tokens, "64");
    } else if (tokens_accept(tokens, ".alias")) {
        parse_alias(&parser->reader);
    } else if (tokens_accept(tokens, ".section")) {
        parse_section(&parser->reader);
    } else {
        parse_declaration(parser);
    }
}

IrModule *ir_parse(const char *text, gsize size, GError **error)
{
    g_autoptr(IrModule) module = ir_module_new();
    g_autoptr(GHashTable) files = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) latest = g_hash_table_new(location_hash, location_equal);
    g_autoptr(GPtrArray) locations = g_ptr_array_new();
    PtxParser parser = {.files = files, .locations = locations, .latest = latest};
    PtxTokens *tokens = &parser.reader.tokens;
    reader_init(&parser.reader, module, size ? text : "", size);

    parse_version(&parser.reader);
    while (tokens->kind != PTX_END)
        if (!tokens_accept(tokens, ";"))
            parse_directive(&parser);
    FOR_EACH (IrLocation, location, locations)
        location->file = g_hash_table_lookup(files, GUINT_TO_POINTER(location->file_index));

    g_autofree char *problem = g_steal_pointer(&tokens->error);
    reader_clear(&parser.reader);
    return problem ? fail_null(error, "%s", problem) : g_steal_pointer(&module);
}
