#include "emulate/vector/affine.h"

/* With a greater stride, a gang's 32-bit values could wrap around twice. */
enum { MAX_WIDENED_STRIDE = 1 << 26 };

/* A shape, and where its wrapped lanes come from. Its arithmetic wraps. */
typedef struct {
    bool is_varying;
    guint64 stride, jump;
    const IrOperand *origin; /* with a jump: the operand that has the wrapped lanes, or that is being widened */
    IrType widened_type;
    gint32 widened_stride;
} Slope;

static const Slope varying = {.is_varying = true};

static bool is_flat(Slope slope)
{
    return !slope.is_varying && !slope.stride && !slope.jump;
}

/* Jumps are multiples of 2^32. */
static Slope cut(Slope slope, IrType type)
{
    if (slope.is_varying || ir_type_size(type) == 8)
        return slope;
    return ir_type_size(type) == 4 ? (Slope){.stride = (gint32)slope.stride} : varying;
}

static Slope slope_of(const VectorKernel *kernel, const IrOperand *operand, IrType type)
{
    const LaneValue *value = operand_value(kernel, operand);
    if (value)
        return cut((Slope){value->shape.is_varying, value->shape.stride, value->shape.jump, operand}, type);
    if (operand_local_variable(operand))
        return (Slope){.stride = kernel->local_bytes};
    if (operand->kind == IR_SPECIAL && (g_str_equal(operand->name, "%tid.x") || g_str_equal(operand->name, "%laneid")))
        return ir_type_size(type) == 4 ? (Slope){.stride = 1} : varying;
    return operand->kind == IR_INTEGER || operand->kind == IR_SYMBOL ? (Slope){0} : varying;
}

static Slope widened(const VectorKernel *kernel, const IrOperand *operand, IrType type)
{
    Slope narrow = slope_of(kernel, operand, type);
    gint32 stride = narrow.stride;
    if (narrow.is_varying || stride == 0)
        return narrow;
    if (operand->kind != IR_REGISTER || stride > MAX_WIDENED_STRIDE || stride < -MAX_WIDENED_STRIDE)
        return varying;
    return (Slope){false, stride, stride > 0 ? -(1ULL << 32) : 1ULL << 32, operand, type, stride};
}

static Slope scaled(Slope slope, guint64 factor)
{
    slope.stride *= factor;
    slope.jump *= factor;
    return slope;
}

static Slope sum(Slope a, Slope b)
{
    if (a.is_varying || b.is_varying || (a.jump && b.jump))
        return varying;
    Slope result = a.jump ? a : b;
    result.stride = a.stride + b.stride;
    return result;
}

static Slope product(const VectorKernel *kernel, const IrOperand *operands, IrType type, bool is_wide)
{
    Slope factors[2];
    for (guint i = 0; i < 2; i++)
        factors[i] = is_wide ? widened(kernel, &operands[i], type) : slope_of(kernel, &operands[i], type);
    for (guint i = 0; i < 2; i++) {
        guint64 constant;
        if (!operand_constant(kernel, &operands[i], &constant))
            continue;
        if (is_wide)
            constant = ir_type_is_signed(type) ? (guint64)(gint32)constant : (guint32)constant;
        return scaled(factors[1 - i], constant);
    }
    return is_flat(factors[0]) && is_flat(factors[1]) ? factors[0] : varying;
}

static Slope multiplication(const VectorKernel *kernel, const IrInstruction *instruction, IrType *type)
{
    bool is_wide = ir_has_modifier(instruction, "wide");
    if (!is_wide && !ir_has_modifier(instruction, "lo"))
        return varying;
    Slope slope = product(kernel, instruction->operands + 1, *type, is_wide);
    *type = is_wide ? IR_B64 : *type;
    return ir_is(instruction, "mad") ? sum(slope, slope_of(kernel, &instruction->operands[3], *type)) : slope;
}

static Slope conversion(const VectorKernel *kernel, const IrInstruction *instruction, IrType *type)
{
    IrType from = *type;
    *type = ir_type_named(instruction->modifiers[0]);
    if (!ir_type_is_integer(*type))
        return varying;
    bool widens = ir_type_size(from) < ir_type_size(*type);
    return widens ? widened(kernel, &instruction->operands[1], from)
                  : slope_of(kernel, &instruction->operands[1], from);
}

/* A shared address has 32 bits, in either direction. Other spaces keep their addresses. */
static Slope address_conversion(const VectorKernel *kernel, const IrInstruction *instruction)
{
    for (guint i = 0; i < instruction->modifier_count; i++)
        if (ir_space_named(instruction->modifiers[i]) == IR_SHARED)
            return ir_has_modifier(instruction, "to") ? varying : widened(kernel, &instruction->operands[1], IR_U32);
    return slope_of(kernel, &instruction->operands[1], IR_U64);
}

/* What defines a register, if that has this opcode. */
static const IrInstruction *defined_by(const VectorKernel *kernel, const IrOperand *operand, const char *opcode)
{
    const LaneValue *value = operand_value(kernel, operand);
    bool is_known = value && value->definition && !value->shape.is_varying && ir_is(value->definition, opcode);
    return is_known && value->definition->operands[0].kind == IR_REGISTER ? value->definition : NULL;
}

/* A gang's threadIdx.x differ only in their lowest five bits. This is for an instruction that keeps all of those bits,
 * or none, as the number of a thread's lane or warp does. */
static Slope part_of_thread_index(const VectorKernel *kernel, const IrInstruction *instruction)
{
    bool shifts = ir_is(instruction, "shr");
    const IrInstruction *move =
        shifts || ir_is(instruction, "and") ? defined_by(kernel, &instruction->operands[1], "mov") : NULL;
    guint64 constant;
    if (!move || move->operands[1].kind != IR_SPECIAL || !g_str_equal(move->operands[1].name, "%tid.x") ||
        !operand_constant(kernel, &instruction->operands[2], &constant))
        return varying;
    if (shifts ? constant >= 5 && constant < 32 : constant % 32 == 0)
        return (Slope){0};
    return !shifts && constant % 32 == 31 ? (Slope){.stride = 1} : varying;
}

/* Compilers write 2 * i + 1 as (i << 1) | 1. */
static bool sets_only_clear_bits(const VectorKernel *kernel, const IrInstruction *instruction)
{
    const IrInstruction *shift = defined_by(kernel, &instruction->operands[1], "shl");
    guint64 count, bits;
    return shift && operand_constant(kernel, &shift->operands[2], &count) && count < 32 &&
           operand_constant(kernel, &instruction->operands[2], &bits) && bits >> count == 0;
}

/* `type` comes as the last modifier, and leaves as that of the result. */
static Slope slope_by_opcode(const VectorKernel *kernel, const IrInstruction *instruction, IrType *type)
{
    if (ir_is(instruction, "cvta"))
        return address_conversion(kernel, instruction);
    if (instruction->modifier_count == 2 && ir_is(instruction, "cvt"))
        return conversion(kernel, instruction, type);
    if (instruction->modifier_count == 2 && (ir_is(instruction, "mul") || ir_is(instruction, "mad")))
        return multiplication(kernel, instruction, type);
    if (instruction->modifier_count != 1)
        return varying;

    const IrOperand *operands = instruction->operands;
    Slope first = slope_of(kernel, &operands[1], *type);
    guint64 count;
    if (ir_is(instruction, "mov"))
        return first;
    if (ir_is(instruction, "neg") || ir_is(instruction, "not"))
        return scaled(first, -1);
    if (ir_is(instruction, "add") || ir_is(instruction, "sub"))
        return sum(first, scaled(slope_of(kernel, &operands[2], *type), ir_is(instruction, "add") ? 1 : -1));
    if (ir_is(instruction, "shl") && operand_constant(kernel, &operands[2], &count) && count < 64)
        return scaled(first, 1ULL << count);
    if (ir_is(instruction, "or") && sets_only_clear_bits(kernel, instruction))
        return first;
    return part_of_thread_index(kernel, instruction);
}

static Slope slope_of_step(const VectorKernel *kernel, const FlowStep *step)
{
    const IrInstruction *instruction = step->instruction;
    if (step->kind != STEP_INSTRUCTION || step->writes->len != 1 || instruction->modifier_count == 0 ||
        instruction->operand_count < 2 || instruction->operands[0].kind != IR_REGISTER)
        return varying;
    IrType type = ir_type_named(instruction->modifiers[instruction->modifier_count - 1]);
    if (!ir_type_is_integer(type) || ir_type_size(type) < 4)
        return varying;
    Slope slope = slope_by_opcode(kernel, instruction, &type);
    const LaneValue *result = step->writes->pdata[0];
    return result->type == ir_bits_type(ir_type_size(type)) ? cut(slope, type) : varying;
}

bool affine_shape(const VectorKernel *kernel, const FlowStep *step, LaneShape *shape)
{
    Slope slope = slope_of_step(kernel, step);
    *shape = (LaneShape){false, slope.stride, slope.jump};
    return !slope.is_varying;
}

const char *affine_wrapped_lanes(const VectorKernel *kernel, const FlowStep *step)
{
    if (!step->shape.jump)
        return "0";
    Slope slope = slope_of_step(kernel, step);
    const LaneValue *origin = operand_value(kernel, slope.origin);
    if (!slope.widened_type)
        return wrapped_name(origin);
    return intern_printf("emu_wrapped_lanes(%s%s,%d)", scalar_name(origin),
                         ir_type_is_signed(slope.widened_type) ? "^0x80000000u" : "", slope.widened_stride);
}

/* Lane 0 may be no thread, and have other upper bits, so this goes by the first running lane. */
void emit_part_of_thread_index(Emitter *emitter)
{
    const IrInstruction *instruction = emitter->instruction;
    Slope slope = part_of_thread_index(writer_of(emitter)->kernel, instruction);
    if (slope.is_varying) {
        emit_refuse(emitter);
        return;
    }
    emit_take_type(emitter);
    emit_code(emitter, "u32 first=__builtin_ctz(M);");
    emit_result(emitter, IR_U32, "(%s+first%s%s)%s", emit_source(emitter, 1, IR_U32),
                ir_is(instruction, "shr") ? ">>" : "&", emit_source(emitter, 2, IR_U32), slope.stride ? "-first" : "");
}
