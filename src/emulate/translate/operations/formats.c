#include "emulate/translate/operations/formats.h"

#include "emulate/translate/operations/nans.h"
#include "emulate/translate/operations/words.h"

static const RealFormat formats[] = {
    {IR_F32, 1, 32, "EMU_F32"},
    {IR_F64, 1, 64},
    {IR_F16, 1, 16, "EMU_F16", "emu_widen_f16"},
    {IR_F16X2, 2, 16, "EMU_F16", "emu_widen_f16"},
    {IR_BF16, 1, 16, "EMU_BF16", "emu_widen_bf16"},
    {IR_BF16X2, 2, 16, "EMU_BF16", "emu_widen_bf16"},
    {IR_E4M3X2, 2, 8, "EMU_E4M3", "emu_widen_e4m3"},
    {IR_E5M2X2, 2, 8, "EMU_E5M2", "emu_widen_e5m2"},
    {IR_TF32, 1, 32, "EMU_TF32", "AS_F32"},
};

const RealFormat *real_format(IrType type)
{
    for (guint i = 0; i < G_N_ELEMENTS(formats); i++)
        if (formats[i].type == type)
            return &formats[i];
    return NULL;
}

RealMode take_real_mode(Emitter *emitter)
{
    const RealFormat *format = real_format(emit_take_type(emitter));
    if (!format) {
        emit_refuse(emitter);
        return (RealMode){formats};
    }
    emit_include(emitter, "instructions/real.h");
    return (RealMode){format, .flushes = emit_take(emitter, "ftz")};
}

void take_real_rounding(Emitter *emitter, RealMode *mode)
{
    static const Spelling roundings[] = {{"rz", "EMU_RZ"}, {"rm", "EMU_RM"}, {"rp", "EMU_RP"}, {NULL}};
    mode->rounding = emit_take(emitter, "rn") ? NULL : take_spelling(emitter, roundings);
    mode->saturates = emit_take(emitter, "sat");
    mode->relu = emit_take(emitter, "relu");
    mode->is_finite = emit_take(emitter, "satfinite");
    if (mode->rounding)
        emit_include(emitter, "instructions/rounding.h");
}

static const char *call(Emitter *emitter, const char *function, const char *argument)
{
    return emit_format(emitter, "%s(%s)", function, argument);
}

/* A source as it is stored, after .ftz. */
static const char *flushed(Emitter *emitter, const RealMode *mode, const char *stored)
{
    IrType type = mode->format->type;
    if (!mode->flushes || type == IR_F64)
        return stored;
    if (type == IR_F32)
        return call(emitter, "emu_flush", stored);
    return call(emitter, type == IR_F16 || type == IR_F16X2 ? "emu_flush_f16" : "emu_flush_bf16", stored);
}

const char *real_element(Emitter *emitter, const RealMode *mode, const char *value, guint index)
{
    const RealFormat *format = mode->format;
    if (!format->widening)
        return flushed(emitter, mode, value);
    emit_include(emitter, "instructions/rounding.h");
    if (format->count > 1)
        value = field_of(emitter, value, index * format->bits, format->bits, false);
    return call(emitter, format->widening, flushed(emitter, mode, value));
}

const char *real_source(Emitter *emitter, const RealMode *mode, guint operand, guint index)
{
    return real_element(emitter, mode, emit_source(emitter, operand, mode->format->type), index);
}

/* The bits of a value that is not rounded yet. */
static const char *narrowed(Emitter *emitter, const RealMode *mode, const char *value)
{
    emit_include(emitter, "instructions/rounding.h");
    const char *how = emit_format(emitter, "%s, %s", mode->format->name, mode->rounding ? mode->rounding : "EMU_RN");
    if (mode->flushes)
        value = emit_format(emitter, "emu_flush_unrounded(%s, %s)", value, how);
    if (mode->is_from_f64)
        return emit_format(emitter, "emu_narrow_f64(%s, %s)", value, how);
    return emit_format(emitter, "emu_narrow(%s, %s, %d)", value, how, mode->is_finite);
}

static const char *encoded_element(Emitter *emitter, const RealMode *mode, const char *value)
{
    const RealFormat *format = mode->format;
    if (mode->relu)
        value = call(emitter, "emu_relu", value);
    if (format->widening) {
        value = narrowed(emitter, mode, mode->saturates ? call(emitter, "emu_saturate_f64", value) : value);
        return format->type == IR_TF32 ? emit_format(emitter, "(%s << 13)", value) : value;
    }
    if (format->type == IR_F32 && (mode->rounding || (mode->is_from_f64 && mode->flushes)))
        value = call(emitter, "AS_F32", narrowed(emitter, mode, value));
    else
        value = flushed(emitter, mode, value);
    return mode->saturates ? emit_format(emitter, "emu_saturate_%s(%s)", real_c_type(mode), value) : value;
}

const char *real_encoded(Emitter *emitter, const RealMode *mode, const char *const *values)
{
    const char *elements[2];
    for (guint i = 0; i < mode->format->count; i++)
        elements[i] = encoded_element(emitter, mode, values[i]);
    return packed(emitter, elements, mode->format->count, mode->format->bits);
}

void real_result(Emitter *emitter, const RealMode *mode, const char *const *values)
{
    const char *value = real_encoded(emitter, mode, values);
    bool may_be_any_nan = mode->format->type == IR_F32 && !mode->rounding && !mode->saturates && !mode->is_from_f64;
    if (may_be_any_nan && nan_bits_are_seen(emitter))
        value = call(emitter, "emu_canonical", value);
    emit_result(emitter, mode->format->type, "%s", value);
}

const char *real_builtin(Emitter *emitter, const RealMode *mode, const char *name)
{
    return emit_format(emitter, "__builtin_%s%s", name, mode->format->type == IR_F64 ? "" : "f");
}

const char *real_c_type(const RealMode *mode)
{
    return mode->format->type == IR_F64 ? "f64" : "f32";
}
