#include "emulate/ptx/variables.h"

#include "emulate/ptx/constants.h"
#include "emulate/ptx/operands.h"

#include <string.h>

enum { MAX_DIMENSIONS = 16, MAX_ALIGNMENT = 1 << 30, MAX_PADDING = 1 << 20 };
static const guint64 max_size = 1ULL << 48;

/* What the directives before a name say. */
typedef struct {
    IrVariable pattern;
    bool is_register;
    guint elements; /* of a vector type */
} PtxSpecifiers;

/* A vector's elements count as the last dimension. */
typedef struct {
    guint count;
    guint64 strides[MAX_DIMENSIONS + 1]; /* the bytes of one item at each depth */
} PtxShape;

static void parse_attributes(PtxTokens *tokens, IrVariable *variable)
{
    tokens_expect(tokens, "(");
    variable->is_managed |= tokens_at(tokens, ".managed");
    tokens_skip_past(tokens, ")");
}

static PtxSpecifiers parse_specifiers(PtxReader *reader)
{
    PtxTokens *tokens = &reader->tokens;
    PtxSpecifiers specifiers = {.pattern.function = reader->function, .elements = 1};
    IrVariable *pattern = &specifiers.pattern;
    IrVariable pointee = {0}, *described = pattern;
    while (tokens->kind == PTX_DIRECTIVE) {
        const char *word = reader_take(reader, PTX_DIRECTIVE);
        if (ir_type_named(word))
            pattern->type = ir_type_named(word);
        else if (ir_space_named(word))
            described->space = ir_space_named(word);
        else if (g_str_equal(word, "reg"))
            specifiers.is_register = true;
        else if (g_str_equal(word, "align"))
            described->alignment = parse_count(tokens);
        else if (g_str_equal(word, "ptr"))
            described = &pointee;
        else if (g_str_equal(word, "attribute"))
            parse_attributes(tokens, pattern);
        else if (word[0] == 'v' && word[1] && strchr("248", word[1]) && !word[2])
            specifiers.elements = word[1] - '0';
        else
            tokens_fail(tokens, "the directive .%s is unknown", word);
    }
    if (!pattern->type || (specifiers.is_register ? !reader->function : !pattern->space))
        tokens_fail_expecting(tokens, "a declaration");
    if (pattern->alignment > MAX_ALIGNMENT || (pattern->alignment & (pattern->alignment - 1)))
        tokens_fail(tokens, "the alignment %u is impossible", pattern->alignment);
    pattern->size = (guint64)ir_type_size(pattern->type) * specifiers.elements;
    pattern->alignment = MAX(pattern->alignment, pattern->size);
    return specifiers;
}

/* Multiplies the variable's size by its dimensions. */
static PtxShape parse_shape(PtxTokens *tokens, IrVariable *variable, guint elements)
{
    guint64 lengths[MAX_DIMENSIONS + 1];
    PtxShape shape = {0};
    while (shape.count < MAX_DIMENSIONS && tokens_accept(tokens, "[")) {
        lengths[shape.count++] = tokens_at(tokens, "]") ? 0 : parse_integer(tokens);
        tokens_expect(tokens, "]");
    }
    if (elements > 1)
        lengths[shape.count++] = elements;
    variable->size = ir_type_size(variable->type);
    for (guint depth = shape.count; depth-- > 0;) {
        shape.strides[depth] = variable->size;
        if (!g_uint64_checked_mul(&variable->size, variable->size, lengths[depth]) || variable->size > max_size)
            tokens_fail(tokens, "%s is too large", variable->name);
    }
    return shape;
}

static void store_initial(PtxTokens *tokens, IrVariable *variable, guint64 offset, guint64 bits)
{
    guint size = ir_type_size(variable->type), had = variable->initial->len;
    if (offset < had || offset - had > MAX_PADDING || offset + size > G_MAXINT ||
        (variable->size && offset + size > variable->size)) {
        tokens_fail(tokens, "the initialiser does not fit %s", variable->name);
        return;
    }
    g_byte_array_set_size(variable->initial, offset + size);
    memset(variable->initial->data + had, 0, offset + size - had);
    for (guint i = 0; i < MIN(size, sizeof bits); i++)
        variable->initial->data[offset + i] = bits >> 8 * i;
}

/* name, generic(name), and either with an offset. */
static void parse_relocation(PtxReader *reader, IrVariable *variable, guint64 offset, guint shift)
{
    PtxTokens *tokens = &reader->tokens;
    IrRelocation relocation = {offset, MIN(ir_type_size(variable->type), 8), shift};
    const char *name = reader_take(reader, PTX_WORD);
    relocation.is_generic = g_str_equal(name, "generic") && tokens_accept(tokens, "(");
    if (relocation.is_generic) {
        name = reader_take(reader, PTX_WORD);
        tokens_expect(tokens, ")");
    }
    const IrOperand *meaning = scope_find(reader, name);
    if (!meaning || meaning->kind != IR_SYMBOL) {
        tokens_fail(tokens, "%s is not declared", name);
        return;
    }
    relocation.symbol = meaning->symbol;
    relocation.addend = parse_offset(tokens);
    symbol_take_address(relocation.symbol);
    if (!variable->relocations)
        variable->relocations = g_array_new(false, false, sizeof relocation);
    g_array_append_val(variable->relocations, relocation);
}

static guint64 parse_element(PtxReader *reader, IrVariable *variable, guint64 offset, guint shift)
{
    PtxTokens *tokens = &reader->tokens;
    if (tokens->kind == PTX_WORD && !tokens_at(tokens, "WARP_SZ")) {
        parse_relocation(reader, variable, offset, shift);
        return 0;
    }
    IrOperand constant = parse_constant(tokens);
    guint64 bits;
    if (!constant_bits(&constant, variable->type, &bits))
        tokens_fail(tokens, "the initialiser does not fit %s", variable->name);
    if (!bits || !tokens_accept(tokens, "("))
        return bits >> shift;

    /* 0xFF00(value) is one byte of the value. */
    tokens_enter(tokens);
    bits = parse_element(reader, variable, offset, __builtin_ctzll(bits));
    tokens_leave(tokens);
    tokens_expect(tokens, ")");
    return bits;
}

static void parse_initial_value(PtxReader *reader, IrVariable *variable, const PtxShape *shape, guint depth,
                                guint64 offset)
{
    PtxTokens *tokens = &reader->tokens;
    if (depth == shape->count) {
        store_initial(tokens, variable, offset, parse_element(reader, variable, offset, 0));
        return;
    }
    tokens_expect(tokens, "{");
    for (bool has_more = !tokens_at(tokens, "}"); has_more; has_more = tokens_accept(tokens, ",")) {
        parse_initial_value(reader, variable, shape, depth + 1, offset);
        offset += shape->strides[depth];
    }
    tokens_expect(tokens, "}");
}

static void parse_initialiser(PtxReader *reader, IrVariable *variable, const PtxShape *shape)
{
    if (variable->type >= IR_TEXREF) {
        tokens_expect(&reader->tokens, "{");
        tokens_skip_past(&reader->tokens, "}");
        return;
    }
    variable->initial = g_byte_array_new();
    parse_initial_value(reader, variable, shape, 0, 0);
    guint64 stride = MAX(shape->strides[0], 1);
    if (!variable->size)
        variable->size = (variable->initial->len + stride - 1) / stride * stride;
}

/* A module may declare a variable as .extern, and then define it. */
static IrVariable *declare(PtxReader *reader, const IrVariable *pattern)
{
    const IrOperand *earlier = reader->function ? NULL : scope_find(reader, pattern->name);
    IrVariable *variable = earlier && earlier->kind == IR_SYMBOL ? earlier->symbol.variable : NULL;
    if (variable && variable->linkage == PTX_EXTERN && !variable->initial) {
        IrVariable declared = *variable;
        *variable = *pattern;
        variable->module = declared.module;
        variable->index = declared.index;
        variable->is_address_taken = declared.is_address_taken;
        return variable;
    }
    if (variable && pattern->linkage == PTX_EXTERN && !tokens_at(&reader->tokens, "="))
        return variable;
    variable = ir_variable_new(reader->module, pattern);
    scope_bind(reader, variable->name, (IrOperand){IR_SYMBOL, .symbol.variable = variable});
    g_ptr_array_add(reader->function ? reader->function->variables : reader->module->variables, variable);
    return variable;
}

static void parse_variable(PtxReader *reader, const PtxSpecifiers *specifiers)
{
    IrVariable pattern = specifiers->pattern;
    pattern.name = reader_take(reader, PTX_WORD);
    pattern.role = pattern.space == IR_PARAM ? IR_ARGUMENT : IR_ORDINARY;
    PtxShape shape = parse_shape(&reader->tokens, &pattern, specifiers->elements);
    IrVariable *variable = declare(reader, &pattern);
    if (tokens_accept(&reader->tokens, "="))
        parse_initialiser(reader, variable, &shape);
}

static void parse_registers(PtxReader *reader, const PtxSpecifiers *specifiers)
{
    const char *name = reader_take(reader, PTX_WORD);
    guint64 count = 0;
    if (tokens_accept(&reader->tokens, "<")) {
        count = parse_count(&reader->tokens);
        tokens_expect(&reader->tokens, ">");
    }
    scope_declare_registers(reader, name, count, specifiers->pattern.type, specifiers->elements);
}

void parse_variables(PtxReader *reader, PtxLinkage linkage)
{
    PtxSpecifiers specifiers = parse_specifiers(reader);
    specifiers.pattern.linkage = linkage;
    while (!reader->tokens.error) {
        if (specifiers.is_register)
            parse_registers(reader, &specifiers);
        else
            parse_variable(reader, &specifiers);
        if (!tokens_accept(&reader->tokens, ","))
            break;
    }
    tokens_expect(&reader->tokens, ";");
}

static IrVariable *parse_parameter(PtxReader *reader, IrRole role)
{
    PtxSpecifiers specifiers = parse_specifiers(reader);
    IrVariable *parameter = ir_variable_new(reader->module, &specifiers.pattern);
    parameter->name = reader_take(reader, PTX_WORD);
    parameter->space = IR_PARAM;
    parameter->role = role;
    parse_shape(&reader->tokens, parameter, specifiers.elements);
    IrOperand meaning = {IR_SYMBOL, .symbol.variable = parameter};
    if (specifiers.is_register) {
        parameter->reg = ir_allocate(reader->module, sizeof *parameter->reg);
        *parameter->reg = (IrRegister){parameter->name, parameter->type, reader->function->registers->len};
        g_ptr_array_add(reader->function->registers, parameter->reg);
        meaning = (IrOperand){IR_REGISTER, .reg = parameter->reg};
    }
    scope_bind(reader, parameter->name, meaning);
    return parameter;
}

void parse_parameters(PtxReader *reader, IrRole role, GPtrArray *parameters)
{
    PtxTokens *tokens = &reader->tokens;
    tokens_expect(tokens, "(");
    for (bool has_more = !tokens_at(tokens, ")"); has_more; has_more = tokens_accept(tokens, ","))
        g_ptr_array_add(parameters, parse_parameter(reader, role));
    tokens_expect(tokens, ")");
}
