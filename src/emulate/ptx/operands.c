#include "emulate/ptx/operands.h"

#include "emulate/ptx/constants.h"

#include <string.h>

enum { MAX_NUMBERED_LABELS = 1 << 12 };

static GArray *operand_array_new(void)
{
    return g_array_new(false, false, sizeof(IrOperand));
}

static IrOperand group_of(PtxReader *reader, IrOperandKind kind, const void *items, guint count)
{
    IrOperand group = {kind, .count = count, .items = ir_allocate(reader->module, count * sizeof(IrOperand))};
    if (count)
        memcpy(group.items, items, count * sizeof(IrOperand));
    return group;
}

void symbol_take_address(IrSymbol symbol)
{
    if (symbol.variable)
        symbol.variable->is_address_taken = true;
    else
        symbol.function->is_address_taken = true;
}

static IrOperand parse_special_register(PtxReader *reader, const char *name)
{
    if (reader->tokens.kind != PTX_DIRECTIVE)
        return (IrOperand){IR_SPECIAL, .name = name};
    g_autofree char *whole = g_strconcat(name, ".", reader_take(reader, PTX_DIRECTIVE), NULL);
    return (IrOperand){IR_SPECIAL, .name = reader_keep(reader, whole)};
}

static IrOperand parse_vector_element(PtxReader *reader, IrOperand vector)
{
    const char *name = reader_take(reader, PTX_DIRECTIVE);
    for (guint i = 0; i < MIN(vector.count, 4); i++)
        if ((name[0] == "xyzw"[i] || name[0] == "rgba"[i]) && !name[1])
            return vector.items[i];
    tokens_fail(&reader->tokens, "the vector has no element .%s", name);
    return vector;
}

static IrOperand parse_name(PtxReader *reader)
{
    PtxTokens *tokens = &reader->tokens;
    const char *name = reader_take(reader, PTX_WORD);
    const IrOperand *meaning = scope_find(reader, name);
    if (!meaning && g_str_equal(name, "_"))
        return (IrOperand){IR_SINK};
    if (!meaning && name[0] == '%')
        return parse_special_register(reader, name);
    if (!meaning)
        return (IrOperand){IR_LABEL, .label = scope_use_label(reader, name)};

    IrOperand operand = *meaning;
    if (operand.kind == IR_VECTOR && tokens->kind == PTX_DIRECTIVE)
        operand = parse_vector_element(reader, operand);
    if (operand.kind == IR_REGISTER && tokens->kind == PTX_DIRECTIVE)
        operand.selector = reader_take(reader, PTX_DIRECTIVE);
    if (operand.kind == IR_SYMBOL && operand.symbol.variable && tokens_accept(tokens, "[")) {
        operand.offset = (gint64)(parse_integer(tokens) * ir_type_size(operand.symbol.variable->type));
        tokens_expect(tokens, "]");
    }
    return operand;
}

static bool at_name(const PtxTokens *tokens)
{
    return tokens->kind == PTX_WORD && !tokens_at(tokens, "WARP_SZ");
}

static bool at_negated_name(const PtxTokens *tokens)
{
    if (!tokens_at(tokens, "!") && !tokens_at(tokens, "-"))
        return false;
    PtxTokens next = tokens_peek(tokens);
    return at_name(&next);
}

static IrOperand parse_scalar(PtxReader *reader)
{
    PtxTokens *tokens = &reader->tokens;
    bool is_negated = at_negated_name(tokens);
    if (is_negated)
        tokens_advance(tokens);
    if (!at_name(tokens))
        return parse_constant(tokens);
    IrOperand operand = parse_name(reader);
    operand.is_negated = is_negated;
    if (operand.kind == IR_SYMBOL) {
        operand.offset = (gint64)((guint64)operand.offset + parse_offset(tokens));
        symbol_take_address(operand.symbol);
    }
    return operand;
}

static IrOperand parse_group(PtxReader *reader, IrOperandKind kind, IrOperand (*parse_item)(PtxReader *),
                             const char *closer)
{
    g_autoptr(GArray) items = operand_array_new();
    if (!tokens_at(&reader->tokens, closer)) {
        do {
            IrOperand item = parse_item(reader);
            g_array_append_val(items, item);
        } while (tokens_accept(&reader->tokens, ","));
    }
    tokens_expect(&reader->tokens, closer);
    return group_of(reader, kind, items->data, items->len);
}

static IrOperand parse_value(PtxReader *reader)
{
    return tokens_accept(&reader->tokens, "{") ? parse_group(reader, IR_VECTOR, parse_scalar, "}")
                                               : parse_scalar(reader);
}

static IrOperand parse_address(PtxReader *reader)
{
    PtxTokens *tokens = &reader->tokens;
    IrOperand items[3] = {at_name(tokens) ? parse_name(reader) : parse_constant(tokens)};
    guint64 offset = (guint64)items[0].offset + parse_offset(tokens);
    items[0].offset = 0;
    guint count = 1;
    while (count < G_N_ELEMENTS(items) && tokens_accept(tokens, ","))
        items[count++] = parse_value(reader);
    tokens_expect(tokens, "]");
    IrOperand address = group_of(reader, IR_ADDRESS, items, count);
    address.offset = (gint64)offset;
    return address;
}

static IrOperand parse_operand(PtxReader *reader)
{
    if (tokens_accept(&reader->tokens, "["))
        return parse_address(reader);
    IrOperand pair[2] = {parse_value(reader)};
    if (!tokens_accept(&reader->tokens, "|"))
        return pair[0];
    pair[1] = parse_scalar(reader);
    return group_of(reader, IR_PAIR, pair, 2);
}

/* To name a function or a parameter in a call is not to take its address. */
static IrOperand parse_argument(PtxReader *reader)
{
    return at_name(&reader->tokens) ? parse_name(reader) : parse_constant(&reader->tokens);
}

static IrOperand parse_call_operand(PtxReader *reader)
{
    return tokens_accept(&reader->tokens, "(") ? parse_group(reader, IR_LIST, parse_argument, ")")
                                               : parse_argument(reader);
}

/* A label may have the name of anything else. */
static IrOperand parse_label(PtxReader *reader)
{
    return (IrOperand){IR_LABEL, .label = scope_use_label(reader, reader_take(reader, PTX_WORD))};
}

static void parse_modifiers(PtxReader *reader, IrInstruction *instruction)
{
    const char *modifiers[IR_MAX_MODIFIERS];
    guint count = 0;
    while (count < IR_MAX_MODIFIERS && reader->tokens.kind == PTX_DIRECTIVE)
        modifiers[count++] = reader_take(reader, PTX_DIRECTIVE);
    gsize size = count * sizeof *modifiers;
    instruction->modifiers = memcpy(ir_allocate(reader->module, size), modifiers, size);
    instruction->modifier_count = count;
}

IrInstruction *parse_instruction(PtxReader *reader)
{
    PtxTokens *tokens = &reader->tokens;
    IrInstruction *instruction = ir_allocate(reader->module, sizeof *instruction);
    instruction->ptx_line = tokens->line;
    if (tokens_accept(tokens, "@")) {
        IrOperand guard = parse_scalar(reader);
        if (guard.kind != IR_REGISTER || guard.reg->type != IR_PRED)
            tokens_fail(tokens, "a guard must be a predicate register");
        instruction->guard = group_of(reader, IR_LIST, &guard, 1).items;
    }
    instruction->opcode = reader_take(reader, PTX_WORD);
    parse_modifiers(reader, instruction);

    IrOperand (*parse_item)(PtxReader *) = parse_operand;
    if (ir_is(instruction, "call"))
        parse_item = parse_call_operand;
    else if (ir_is(instruction, "bra"))
        parse_item = parse_label;
    IrOperand operands = parse_group(reader, IR_LIST, parse_item, ";");
    instruction->operands = operands.items;
    instruction->operand_count = operands.count;
    return instruction;
}

IrOperand parse_branch_targets(PtxReader *reader)
{
    PtxTokens *tokens = &reader->tokens;
    g_autoptr(GArray) labels = operand_array_new();
    do {
        const char *name = reader_take(reader, PTX_WORD);
        bool is_prefix = tokens_accept(tokens, "<");
        guint64 count = is_prefix ? parse_count(tokens) : 1;
        if (is_prefix)
            tokens_expect(tokens, ">");
        if (count > MAX_NUMBERED_LABELS)
            tokens_fail(tokens, "%s stands for too many labels", name);
        for (guint i = 0; i < count && !tokens->error; i++) {
            g_autofree char *whole = is_prefix ? g_strdup_printf("%s%u", name, i) : g_strdup(name);
            IrOperand label = {IR_LABEL, .label = scope_use_label(reader, reader_keep(reader, whole))};
            g_array_append_val(labels, label);
        }
    } while (tokens_accept(tokens, ","));
    tokens_expect(tokens, ";");
    return group_of(reader, IR_LIST, labels->data, labels->len);
}
