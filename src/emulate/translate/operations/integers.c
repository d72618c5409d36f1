/* Integer arithmetic. Translated code is compiled with -fwrapv, so signed overflow wraps as it does on a GPU. */
#include "emulate/translate/operations/rules.h"
#include "emulate/translate/operations/words.h"

static const char *extended(Emitter *emitter, const char *value, IrType type)
{
    const char *sign = ir_type_is_signed(type) ? "s" : "u";
    return emit_format(emitter, "(%s%u)%s", sign, 2 * width_of(type), value);
}

/* Writes a + b, or a - b. A GPU subtracts by adding ~b and a carry, so its flag then means that nothing was borrowed.
 */
static void write_sum(Emitter *emitter, IrType type, const char *a, const char *b, bool subtracts)
{
    bool reads_carry = g_str_has_suffix(emitter->instruction->opcode, "c"), writes_carry = emit_take(emitter, "cc");
    char sign = subtracts ? '-' : '+';
    if (type == IR_S32 && emit_take(emitter, "sat")) {
        emit_result(emitter, type, "%s",
                    saturated(emitter, emit_format(emitter, "(s64)%s %c %s", a, sign, b), 32, true));
        return;
    }
    if (!reads_carry && !writes_carry) {
        emit_result(emitter, type, "%s %c %s", a, sign, b);
        return;
    }
    guint width = width_of(type);
    const char *carry = reads_carry ? emit_carry(emitter) : subtracts ? "1" : "0";
    emit_code(emitter, "u%u sum = (u%u)(u%u)%s + (u%u)%s%s + %s;", 2 * width, 2 * width, width, a, width,
              subtracts ? "~" : "", b, carry);
    if (writes_carry)
        emit_code(emitter, "%s = sum >> %u;", emit_carry(emitter), width);
    emit_result(emitter, type, "sum");
}

static void emit_add(Emitter *emitter)
{
    IrType type = take_integer_type(emitter);
    bool subtracts = g_str_has_prefix(emitter->instruction->opcode, "sub");
    write_sum(emitter, type, emit_source(emitter, 1, type), emit_source(emitter, 2, type), subtracts);
}

/* The part of the product that the modifiers ask for. With .wide, `type` becomes twice as wide. */
static const char *product(Emitter *emitter, IrType *type)
{
    const char *a = emit_source(emitter, 1, *type), *b = emit_source(emitter, 2, *type);
    guint width = width_of(*type), upper_part = width;
    if (g_str_has_suffix(emitter->instruction->opcode, "24")) {
        a = emit_format(emitter, "(%s << 8 >> 8)", a);
        b = emit_format(emitter, "(%s << 8 >> 8)", b);
        upper_part = 16;
    }
    if (emit_take(emitter, "lo"))
        return emit_format(emitter, "(%s * %s)", a, b);

    a = width == 64 && ir_type_is_signed(*type) ? emit_format(emitter, "(__int128)%s", a) : extended(emitter, a, *type);
    if (emit_take(emitter, "hi"))
        return emit_format(emitter, "(%s)(%s * %s >> %u)", emit_c_type(*type), a, b, upper_part);
    if (!emit_take(emitter, "wide") || width == 64)
        emit_refuse(emitter);
    *type = integer_type(ir_type_is_signed(*type), 2 * width);
    return emit_format(emitter, "(%s * %s)", a, b);
}

static void emit_mul(Emitter *emitter)
{
    IrType type = take_integer_type(emitter);
    const char *value = product(emitter, &type);
    emit_result(emitter, type, "%s", value);
}

static void emit_mad(Emitter *emitter)
{
    IrType type = take_integer_type(emitter);
    const char *value = product(emitter, &type);
    write_sum(emitter, type, value, emit_source(emitter, 3, type), false);
}

/* The host would trap where a GPU gives a result: on a divisor of zero, and on the least number divided by -1. */
static void emit_div(Emitter *emitter)
{
    IrType type = take_integer_type(emitter);
    const char *a = emit_source(emitter, 1, type), *b = emit_source(emitter, 2, type);
    bool is_remainder = ir_is(emitter->instruction, "rem");
    const char *value = emit_format(emitter, "%s %c %s", a, is_remainder ? '%' : '/', b);
    if (ir_type_is_signed(type))
        value = emit_format(emitter, "%s == -1 ? 0 - %s : %s", b, is_remainder ? "0" : a, value);
    emit_result(emitter, type, "%s == 0 ? (%s)-1 : %s", b, emit_c_type(type), value);
}

static const char *bound(Emitter *emitter, const char *a, const char *b, bool relu)
{
    const char *value =
        emit_format(emitter, "(%s %c %s ? %s : %s)", a, ir_is(emitter->instruction, "min") ? '<' : '>', b, a, b);
    return relu ? emit_format(emitter, "(%s < 0 ? 0 : %s)", value, value) : value;
}

static void emit_bound(Emitter *emitter)
{
    IrType type = take_integer_type(emitter);
    const char *a = emit_source(emitter, 1, type), *b = emit_source(emitter, 2, type);
    emit_result(emitter, type, "%s", bound(emitter, a, b, emit_take(emitter, "relu")));
}

/* add, min and max of .s16x2 and .u16x2. */
static void emit_pairs(Emitter *emitter)
{
    IrType type = emit_take_type(emitter);
    if (type != IR_S16X2 && type != IR_U16X2) {
        emit_refuse(emitter);
        return;
    }
    bool adds = ir_is(emitter->instruction, "add"), relu = !adds && emit_take(emitter, "relu");
    const char *halves[2];
    for (guint i = 0; i < 2; i++) {
        const char *a = field_of(emitter, emit_source(emitter, 1, IR_U32), 16 * i, 16, type == IR_S16X2);
        const char *b = field_of(emitter, emit_source(emitter, 2, IR_U32), 16 * i, 16, type == IR_S16X2);
        halves[i] = adds ? emit_format(emitter, "%s + %s", a, b) : bound(emitter, a, b, relu);
    }
    emit_result(emitter, IR_U32, "%s", packed(emitter, halves, 2, 16));
}

static void emit_neg(Emitter *emitter)
{
    IrType type = take_integer_type(emitter);
    emit_result(emitter, type, "0 - %s", emit_source(emitter, 1, type));
}

static void emit_abs(Emitter *emitter)
{
    IrType type = take_integer_type(emitter);
    const char *a = emit_source(emitter, 1, type);
    emit_result(emitter, type, "%s < 0 ? 0 - %s : %s", a, a, a);
}

static void emit_sad(Emitter *emitter)
{
    IrType type = take_integer_type(emitter);
    const char *a = emit_source(emitter, 1, type), *b = emit_source(emitter, 2, type);
    emit_result(emitter, type, "(%s < %s ? %s - %s : %s - %s) + %s", a, b, b, a, a, b, emit_source(emitter, 3, type));
}

/* dp4a multiplies bytes by bytes. dp2a multiplies halves by the lower or the upper two bytes. */
static void emit_dot_product(Emitter *emitter)
{
    bool a_is_signed = ir_type_is_signed(take_integer_type(emitter));
    bool b_is_signed = ir_type_is_signed(take_integer_type(emitter));
    guint count = ir_is(emitter->instruction, "dp4a") ? 4 : 2, bits = 32 / count;
    guint first = count == 2 && g_strcmp0(emit_take_any(emitter, "lo", "hi"), "hi") == 0 ? 16 : 0;

    const char *sum = emit_source(emitter, 3, IR_U32);
    for (guint i = 0; i < count; i++)
        sum = emit_format(emitter, "%s + %s * %s", sum,
                          field_of(emitter, emit_source(emitter, 1, IR_U32), bits * i, bits, a_is_signed),
                          field_of(emitter, emit_source(emitter, 2, IR_U32), first + 8 * i, 8, b_is_signed));
    emit_result(emitter, IR_U32, "%s", sum);
}

const InstructionRule integer_rules[] = {
    {"add", emit_add},          {"addc", emit_add},
    {"sub", emit_add},          {"subc", emit_add},
    {"mul", emit_mul},          {"mul24", emit_mul},
    {"mad", emit_mad},          {"madc", emit_mad},
    {"mad24", emit_mad},        {"div", emit_div},
    {"rem", emit_div},          {"min", emit_bound},
    {"max", emit_bound},        {"add", emit_pairs},
    {"min", emit_pairs},        {"max", emit_pairs},
    {"neg", emit_neg},          {"abs", emit_abs},
    {"sad", emit_sad},          {"dp4a", emit_dot_product},
    {"dp2a", emit_dot_product}, {NULL},
};
