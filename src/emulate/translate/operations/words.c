#include "emulate/translate/operations/words.h"

const char *take_spelling(Emitter *emitter, const Spelling *table)
{
    for (; table->word; table++)
        if (emit_take(emitter, table->word))
            return table->code;
    return NULL;
}

const char *need_spelling(Emitter *emitter, const Spelling *table)
{
    const char *code = take_spelling(emitter, table);
    if (code)
        return code;
    emit_refuse(emitter);
    return table->code;
}

const char *opcode_spelling(const Emitter *emitter, const Spelling *table)
{
    while (!ir_is(emitter->instruction, table->word))
        table++;
    return table->code;
}

IrType take_integer_type(Emitter *emitter)
{
    IrType type = emit_take_type(emitter);
    if (ir_type_is_integer(type) && type != IR_B128)
        return type;
    emit_refuse(emitter);
    return IR_B32;
}

IrType integer_type(bool is_signed, guint bits)
{
    return (is_signed ? IR_S8 : IR_U8) + g_bit_nth_msf(MIN(bits, 64) / 8, -1);
}

guint width_of(IrType type)
{
    return 8 * ir_type_size(type);
}

const char *field_of(Emitter *emitter, const char *word, guint start, guint bits, bool is_signed)
{
    const char *shifted = start ? emit_format(emitter, "(%s >> %u)", word, start) : word;
    return emit_format(emitter, "(%s)%s", emit_c_type(integer_type(is_signed, bits)), shifted);
}

const char *saturated(Emitter *emitter, const char *value, guint bits, bool is_signed)
{
    long long limit = 1LL << (bits - is_signed);
    emit_include(emitter, "instructions/integer.h");
    return emit_format(emitter, "emu_clamp(%s, %lld, %lld)", value, is_signed ? -limit : 0, limit - 1);
}

const char *packed(Emitter *emitter, const char *const *values, guint count, guint bits)
{
    if (count == 1)
        return values[0];
    g_autoptr(GString) word = g_string_new(NULL);
    for (guint i = 0; i < count; i++)
        g_string_append_printf(word, "%s((u32)(%s) & %#x) << %u", i ? " | " : "", values[i], (1U << bits) - 1,
                               i * bits);
    return emit_format(emitter, "(%s)", word->str);
}
