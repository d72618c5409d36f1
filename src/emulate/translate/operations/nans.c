#include "emulate/translate/operations/nans.h"

static bool treats_nans_alike(const IrInstruction *instruction)
{
    static const char *const opcodes[] = {"fma", "mul",  "add",   "sub", "setp",  "set", "mad", "div",
                                          "rcp", "sqrt", "rsqrt", "ex2", "lg2",   "sin", "cos", "tanh",
                                          "min", "max",  "neg",   "abs", "testp", "cvt", NULL};
    if (instruction->modifier_count == 0 ||
        !g_str_equal(instruction->modifiers[instruction->modifier_count - 1], "f32"))
        return false;
    bool keeps_payload = ir_has_modifier(instruction, "f64") || ir_has_modifier(instruction, "tf32") ||
                         (ir_is(instruction, "cvt") && instruction->modifier_count == 2);
    if (keeps_payload || ir_has_modifier(instruction, "xorsign"))
        return false;
    return g_strv_contains(opcodes, instruction->opcode);
}

static bool copies_register(const IrInstruction *instruction)
{
    return (ir_is(instruction, "mov") || ir_is(instruction, "selp")) && instruction->operand_count > 1 &&
           instruction->operands[0].kind == IR_REGISTER;
}

/* Adds the operand's registers that are not marked yet to `news`. */
static void mark(const IrOperand *operand, bool *seen, GPtrArray *news)
{
    if (operand->kind == IR_REGISTER && !seen[operand->reg->index]) {
        seen[operand->reg->index] = true;
        g_ptr_array_add(news, operand->reg);
    }
    for (guint i = 0; i < operand->count; i++)
        mark(&operand->items[i], seen, news);
}

static void mark_from(const IrInstruction *instruction, guint first, bool *seen, GPtrArray *news)
{
    for (guint i = first; i < instruction->operand_count; i++)
        mark(&instruction->operands[i], seen, news);
}

static bool *find_seen_registers(const IrFunction *function)
{
    bool *seen = g_new0(bool, function->registers->len);
    g_autoptr(GPtrArray) news = g_ptr_array_new();
    g_autofree GSList **copies_into = g_new0(GSList *, function->registers->len);

    FOR_EACH (IrInstruction, instruction, function->instructions) {
        if (copies_register(instruction)) {
            GSList **copies = &copies_into[instruction->operands[0].reg->index];
            *copies = g_slist_prepend(*copies, instruction);
        } else if (!treats_nans_alike(instruction)) {
            mark_from(instruction, ir_is(instruction, "ld") ? 1 : 0, seen, news);
        }
    }
    FOR_EACH (IrVariable, result, function->results)
        if (result->reg)
            mark(&(IrOperand){IR_REGISTER, .reg = result->reg}, seen, news);

    /* What is copied into a register that is seen is seen too. */
    while (news->len > 0) {
        const IrRegister *reg = g_ptr_array_steal_index_fast(news, news->len - 1);
        for (const GSList *copy = copies_into[reg->index]; copy; copy = copy->next)
            mark_from(copy->data, 1, seen, news);
    }
    for (guint i = 0; i < function->registers->len; i++)
        g_slist_free(copies_into[i]);
    return seen;
}

bool nan_bits_are_seen(Emitter *emitter)
{
    const IrOperand *result = emit_operand(emitter, 0);
    if (result->kind != IR_REGISTER)
        return true;
    if (!emitter->bits_are_seen)
        emitter->bits_are_seen = find_seen_registers(emitter->function);
    return emitter->bits_are_seen[result->reg->index];
}
