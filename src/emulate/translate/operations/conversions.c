/* cvt */
#include "emulate/translate/operations/formats.h"
#include "emulate/translate/operations/rules.h"
#include "emulate/translate/operations/words.h"

static void integer_to_integer(Emitter *emitter, IrType to, IrType from)
{
    const char *value = emit_source(emitter, 1, from);
    if (emit_take(emitter, "sat")) {
        guint to_digits = width_of(to) - ir_type_is_signed(to), from_digits = width_of(from) - ir_type_is_signed(from);
        const char *high =
            emit_format(emitter, "(%s)%#" G_GINT64_MODIFIER "x", emit_c_type(from), G_MAXUINT64 >> (64 - to_digits));
        const char *low = ir_type_is_signed(to) ? emit_format(emitter, "~%s", high) : "0";
        const char *source = value;
        if (to_digits < from_digits)
            value = emit_format(emitter, "%s > %s ? %s : %s", source, high, high, value);
        if (ir_type_is_signed(from) && (to_digits < from_digits || !ir_type_is_signed(to)))
            value = emit_format(emitter, "%s < %s ? %s : %s", source, low, low, value);
    }
    emit_result(emitter, to, "%s", value);
}

/* Applies .rni, .rzi, .rmi or .rpi, if one is left. */
static const char *made_whole(Emitter *emitter, const RealMode *mode, const char *value)
{
    static const Spelling functions[] = {{"rni", "rint"}, {"rzi", "trunc"}, {"rmi", "floor"}, {"rpi", "ceil"}, {NULL}};
    const char *function = take_spelling(emitter, functions);
    return function ? emit_format(emitter, "%s(%s)", real_builtin(emitter, mode, function), value) : value;
}

static void real_to_integer(Emitter *emitter, IrType to, const RealMode *from)
{
    emit_take(emitter, "sat"); /* It always saturates, */
    emit_take(emitter, "rzi"); /* and it truncates what is not whole yet. */
    emit_result(emitter, to, "emu_%s_to_%s(%s)", real_c_type(from), emit_c_type(to),
                made_whole(emitter, from, real_source(emitter, from, 1, 0)));
}

static void integer_to_real(Emitter *emitter, const RealMode *to, IrType from)
{
    const char *value = emit_source(emitter, 1, from);
    IrType type = to->format->type;
    if (!to->rounding && !to->format->widening && !to->saturates) {
        emit_result(emitter, type, "%s", value);
        return;
    }
    if (width_of(from) == 64 && (to->rounding || to->format->widening)) {
        /* Each half of the integer is exact as an f64. */
        value =
            emit_format(emitter, "%s((%s >> 32) * 0x1p32, (u32)%s, %s)", type == IR_F64 ? "emu_add_f64" : "emu_odd_sum",
                        value, value, to->rounding ? to->rounding : "EMU_RN");
        value = emit_format(emitter, "%s + 0.0", value); /* An integer has no negative zero. */
    }
    emit_result(emitter, type, "%s", real_encoded(emitter, to, &value));
}

static void real_to_real(Emitter *emitter, const RealMode *to, const RealMode *from)
{
    /* Two sources fill a pair, and the first goes into its upper half. */
    guint count = to->format->count;
    bool has_two_sources = count > from->format->count;
    const char *values[2] = {"", ""};
    for (guint i = 0; i < count; i++)
        values[i] = has_two_sources ? real_source(emitter, from, 2 - i, 0) : real_source(emitter, from, 1, i);
    if (count == 1)
        values[0] = made_whole(emitter, from, values[0]);
    if (to->format->type == IR_F64 && from->flushes)
        values[0] = emit_format(emitter, "emu_canonical(%s)", values[0]);

    /* With no modifier but the types, these only move bits. */
    IrType type = from->format->type;
    if (to->format->type == IR_F32 && (type == IR_F32 || type == IR_BF16) && emitter->instruction->modifier_count == 2)
        emit_result(emitter, IR_F32, "%s", values[0]);
    else
        real_result(emitter, to, values);
}

static void emit_cvt(Emitter *emitter)
{
    IrType to_type = emit_take_type(emitter), from_type = emit_take_type(emitter);
    RealMode to = {real_format(to_type)}, from = {real_format(from_type)};
    if ((!to.format && !ir_type_is_integer(to_type)) || (!from.format && !ir_type_is_integer(from_type))) {
        emit_refuse(emitter);
        return;
    }
    if (!to.format && !from.format) {
        integer_to_integer(emitter, to_type, from_type);
        return;
    }

    emit_include(emitter, "instructions/real.h");
    bool flushes = emit_take(emitter, "ftz");
    to.flushes = flushes && to_type == IR_F32;
    from.flushes = flushes && from_type == IR_F32 && to_type != IR_F16;
    to.is_from_f64 = from_type == IR_F64;
    if (!to.format) {
        real_to_integer(emitter, to_type, &from);
        return;
    }
    take_real_rounding(emitter, &to);
    if (from.format)
        real_to_real(emitter, &to, &from);
    else
        integer_to_real(emitter, &to, from_type);
}

static void emit_round_to_tf32(Emitter *emitter)
{
    if (!emit_take(emitter, "rna") || !emit_take(emitter, "tf32") || !emit_take(emitter, "f32"))
        emit_refuse(emitter);
    emit_include(emitter, "instructions/rounding.h");
    emit_result(emitter, IR_B32, "emu_round_to_tf32(%s, %d)", emit_source(emitter, 1, IR_B32),
                emit_take(emitter, "satfinite"));
}

/* cvt.pack saturates two integers, and shifts them into a third from below. */
static void emit_pack(Emitter *emitter)
{
    const char *element = emit_take_any(emitter, "u2", "s2", "u4", "s4", "u8", "s8", "u16", "s16");
    if (!element || !emit_take(emitter, "pack") || !emit_take(emitter, "sat") || !emit_take(emitter, "s32")) {
        emit_refuse(emitter);
        return;
    }
    guint bits = g_ascii_strtoull(element + 1, NULL, 10);
    const char *values[2];
    for (guint i = 0; i < 2; i++)
        values[i] = saturated(emitter, emit_source(emitter, 2 - i, IR_S32), bits, *element == 's');
    const char *word = packed(emitter, values, 2, bits);
    if (bits < 16 && emit_take(emitter, "b32"))
        word = emit_format(emitter, "%s << %u | %s", emit_source(emitter, 3, IR_B32), 2 * bits, word);
    emit_result(emitter, IR_B32, "%s", word);
}

const InstructionRule conversion_rules[] = {{"cvt", emit_cvt}, {"cvt", emit_round_to_tf32}, {"cvt", emit_pack}, {NULL}};
