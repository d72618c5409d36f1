#include "emulate/vector/masks.h"

static const char *mask_source(Emitter *emitter, guint index)
{
    const IrOperand *operand = emit_operand(emitter, index);
    const LaneValue *value = operand_value(writer_of(emitter)->kernel, operand);
    if (!value)
        return emit_format(emitter, "(-(u32)%s)", emit_read(emitter, operand, IR_PRED));
    return emit_format(emitter, "%s%s", operand->is_negated ? "~" : "", mask_name(value));
}

static const char *logic(Emitter *emitter)
{
    const IrInstruction *instruction = emitter->instruction;
    if (ir_is(instruction, "mov") || ir_is(instruction, "not"))
        return emit_format(emitter, "%s%s", ir_is(instruction, "not") ? "~" : "", mask_source(emitter, 1));
    const char *sign = ir_is(instruction, "and") ? "&" : ir_is(instruction, "or") ? "|" : "^";
    if (*sign == '^' && !ir_is(instruction, "xor"))
        emit_refuse(emitter);
    return emit_format(emitter, "%s%s%s", mask_source(emitter, 1), sign, mask_source(emitter, 2));
}

static bool has_stride(Emitter *emitter, guint index, gint64 stride)
{
    const IrOperand *operand = emit_operand(emitter, index);
    const LaneValue *value = operand_value(writer_of(emitter)->kernel, operand);
    if (!value)
        return operand->kind == IR_INTEGER && stride == 0;
    return !value->shape.is_varying && value->shape.stride == stride;
}

static const char *comparison(Emitter *emitter, IrType type)
{
    /* Whether each holds where the index is below the bound, at it, and above it. */
    static const struct {
        const char *word;
        bool below, equal, above;
    } relations[] = {{"eq", 0, 1, 0}, {"ne", 1, 0, 1}, {"lt", 1, 0, 0},
                     {"le", 1, 1, 0}, {"gt", 0, 0, 1}, {"ge", 0, 1, 1}};
    bool is_swapped = has_stride(emitter, 2, 1);
    guint index = is_swapped ? 2 : 1, bound = is_swapped ? 1 : 2;
    if (!ir_is(emitter->instruction, "setp") || !ir_type_is_integer(type) || ir_type_size(type) != 4 ||
        !has_stride(emitter, index, 1) || !has_stride(emitter, bound, 0))
        return NULL;

    const char *bias = ir_type_is_signed(type) ? "^0x80000000u" : "";
    const char *arguments = emit_format(emitter, "(%s%s,%s%s)", emit_source(emitter, index, IR_U32), bias,
                                        emit_source(emitter, bound, IR_U32), bias);
    for (guint i = 0; i < G_N_ELEMENTS(relations); i++) {
        if (!emit_take(emitter, relations[i].word))
            continue;
        bool below = is_swapped ? relations[i].above : relations[i].below;
        bool above = is_swapped ? relations[i].below : relations[i].above;
        return emit_format(emitter, "%s(%s|%s)", above ? "~" : "",
                           below != above ? emit_format(emitter, "emu_lanes_below%s", arguments) : "0",
                           relations[i].equal != above ? emit_format(emitter, "emu_lanes_equal%s", arguments) : "0");
    }
    return NULL;
}

void emit_mask_operation(Emitter *emitter)
{
    const GangWriter *writer = writer_of(emitter);
    IrType type = emit_take_type(emitter);
    const char *mask = type == IR_PRED ? logic(emitter) : comparison(emitter, type);
    const LaneValue *result = operand_value(writer->kernel, emit_operand(emitter, 0));
    if (!mask || !result)
        emit_refuse(emitter);
    else
        emit_code(emitter, "%s", mask_assignment(result, mask, writer->step->is_masked));
}
