#include "emulate/vector/chunks.h"

static bool is_real(IrType type)
{
    return type == IR_F32 || type == IR_F64;
}

const char *chunk_type(IrType type, int half)
{
    const char *kind = is_real(type) ? "f" : ir_type_is_signed(type) ? "s" : "u";
    return intern_printf("v%s%d", kind, half == WHOLE_CHUNK ? 32 : 64);
}

const char *chunk_name(const LaneValue *value, int half)
{
    return intern_printf("%c%u", half == UPPER_HALF ? 'h' : 'c', value->index);
}

static const char *splat(Emitter *emitter, const char *scalar, IrType type)
{
    guint bits = ir_type_size(type) == 8 ? 64 : 32;
    if (is_real(type))
        scalar = emit_format(emitter, "AS_U%u(%s)", bits, scalar);
    return emit_format(emitter, "EMU_SPLAT%u(%s%s)", bits, type == IR_PRED ? "-(u32)" : "", scalar);
}

const char *chunk_of_value(Emitter *emitter, const LaneValue *value, int half)
{
    LaneShape shape = value->shape;
    if (shape.is_varying)
        return chunk_name(value, half);
    if (shape_is_uniform(shape))
        return splat(emitter, scalar_name(value), value->type);
    if (!value_is_wide(value))
        return emit_format(emitter, "(%s+(EMU_LANES+(u32)K)*%uu)", scalar_name(value), (guint32)shape.stride);
    const char *bits = emit_format(emitter, "EMU_AFFINE_HALF(%s,%" G_GUINT64_FORMAT "ul,K,%d)", scalar_name(value),
                                   (guint64)shape.stride, half);
    if (!shape.jump)
        return bits;
    return emit_format(emitter, "(%s+(EMU_WIDEN_PREDICATE(EMU_PREDICATE_OF(%s>>K),%d)&%" G_GUINT64_FORMAT "ul))", bits,
                       wrapped_name(value), half, (guint64)shape.jump);
}

/* The upper bits of a lane that holds 8 or 16 are not kept clean. */
static const char *extended(Emitter *emitter, const char *bits, IrType type)
{
    guint unused = 32 - 8 * MIN(ir_type_size(type), 4);
    if (unused == 0 || type == IR_PRED)
        return bits;
    if (ir_type_is_signed(type))
        return emit_format(emitter, "(vu32)((vs32)(%s<<%u)>>%u)", bits, unused, unused);
    return emit_format(emitter, "(%s&%uu)", bits, G_MAXUINT32 >> unused);
}

static const char *widened(Emitter *emitter, const char *bits, IrType type, int half)
{
    const char *kind = type == IR_PRED ? "PREDICATE" : ir_type_is_signed(type) ? "SIGNED" : "UNSIGNED";
    if (type == IR_F32)
        emit_refuse(emitter);
    return emit_format(emitter, "EMU_WIDEN_%s(%s,%d)", kind, bits, half);
}

static const char *narrowed(Emitter *emitter, const char *lower, const char *upper)
{
    return emit_format(emitter, "EMU_PICK(%s,%s,EVENS)", lower, upper);
}

/* A vu64 for a type of 64 bits, and else a vu32. */
static const char *bits_of(Emitter *emitter, const IrOperand *operand, IrType type, int half)
{
    const LaneValue *value = operand_value(writer_of(emitter)->kernel, operand);
    bool is_scalar = operand->kind == IR_INTEGER || operand->kind == IR_SINGLE || operand->kind == IR_DOUBLE ||
                     (operand->kind == IR_SYMBOL && !operand_local_variable(operand));
    if (value ? shape_is_uniform(value->shape) : is_scalar)
        return splat(emitter, emit_read(emitter, operand, type), type);
    bool is_wide = ir_type_size(type) == 8;
    if (!value || operand->selector || (operand->is_negated && type != IR_PRED) || (is_wide && half == WHOLE_CHUNK) ||
        ir_type_size(type) > ir_type_size(value->type)) {
        emit_refuse(emitter);
        return "";
    }
    if (value_is_wide(value) && !is_wide)
        return narrowed(emitter, chunk_of_value(emitter, value, LOWER_HALF),
                        chunk_of_value(emitter, value, UPPER_HALF));
    const char *bits = chunk_of_value(emitter, value, is_wide ? half : WHOLE_CHUNK);
    return operand->is_negated ? emit_format(emitter, "(~%s)", bits) : bits;
}

const char *chunk_read(Emitter *emitter, const IrOperand *operand, IrType type, int half)
{
    const char *bits = extended(emitter, bits_of(emitter, operand, type, half), type);
    if (half != WHOLE_CHUNK && ir_type_size(type) < 8)
        bits = widened(emitter, bits, type, half);
    return is_real(type) || ir_type_is_signed(type) ? emit_format(emitter, "((%s)%s)", chunk_type(type, half), bits)
                                                    : bits;
}

void chunk_write(Emitter *emitter, const IrOperand *operand, IrType type, const char *lower, const char *upper)
{
    if (operand->kind == IR_SINK)
        return;
    const LaneValue *value = operand->kind == IR_REGISTER ? writer_value(writer_of(emitter), operand->reg) : NULL;
    if (!value || operand->selector || ir_type_size(type) > ir_type_size(value->type)) {
        emit_refuse(emitter);
        return;
    }
    if (ir_type_size(type) == 8) {
        emit_code(emitter, "c%u=(vu64)(%s);h%u=(vu64)(%s);", value->index, lower, value->index, upper);
        return;
    }
    const char *bits = upper ? narrowed(emitter, lower, upper) : emit_format(emitter, "((vu32)(%s))", lower);
    if (ir_type_size(type) < ir_type_size(value->type))
        bits = extended(emitter, bits, type);
    if (value_is_wide(value))
        emit_code(emitter, "{vu32 narrow=%s;c%u=%s;h%u=%s;}", bits, value->index,
                  widened(emitter, "narrow", type, LOWER_HALF), value->index,
                  widened(emitter, "narrow", type, UPPER_HALF));
    else
        emit_code(emitter, "c%u=%s;", value->index, bits);
}
