/* Logic, shifts and bit fields. */
#include "emulate/translate/operations/rules.h"
#include "emulate/translate/operations/words.h"

static IrType take_logic_type(Emitter *emitter)
{
    return emit_take(emitter, "pred") ? IR_PRED : take_integer_type(emitter);
}

/* For an instruction that calls a function of integer.h. */
static IrType take_type_for_call(Emitter *emitter)
{
    emit_include(emitter, "instructions/integer.h");
    return take_integer_type(emitter);
}

/* A count of bits, under .clamp or .wrap. */
static const char *limited_count(Emitter *emitter, guint index, bool clamps)
{
    const char *count = emit_source(emitter, index, IR_U32);
    return clamps ? emit_format(emitter, "(%s < 32 ? %s : 32)", count, count)
                  : emit_format(emitter, "(%s & 31)", count);
}

static bool take_clamp(Emitter *emitter)
{
    return g_strcmp0(emit_take_any(emitter, "clamp", "wrap"), "clamp") == 0;
}

static void emit_logic(Emitter *emitter)
{
    static const Spelling operators[] = {{"and", "&"}, {"or", "|"}, {"xor", "^"}, {NULL}};
    IrType type = take_logic_type(emitter);
    emit_result(emitter, type, "%s %s %s", emit_source(emitter, 1, type), opcode_spelling(emitter, operators),
                emit_source(emitter, 2, type));
}

static void emit_not(Emitter *emitter)
{
    IrType type = take_logic_type(emitter);
    bool is_logical = type == IR_PRED || ir_is(emitter->instruction, "cnot");
    emit_result(emitter, type, "%c%s", is_logical ? '!' : '~', emit_source(emitter, 1, type));
}

static void emit_lop3(Emitter *emitter)
{
    static const Spelling combinations[] = {{"and", "&"}, {"or", "|"}, {NULL}};
    IrType type = take_type_for_call(emitter);
    const char *combination = take_spelling(emitter, combinations);
    const IrOperand *results = emit_operand(emitter, 0);
    emit_code(emitter, "u32 bits = emu_lop3(%s, %s, %s, %s);", emit_source(emitter, 1, type),
              emit_source(emitter, 2, type), emit_source(emitter, 3, type), emit_source(emitter, 4, type));
    if (combination)
        emit_write(emitter, emit_item(emitter, results, 1), IR_PRED, "(bits != 0) %s %s", combination,
                   emit_source(emitter, 5, IR_PRED));
    emit_write(emitter, emit_item(emitter, results, 0), type, "bits");
}

/* A shift by the width or more leaves only zeros, or signs. */
static void emit_shift(Emitter *emitter)
{
    IrType type = take_integer_type(emitter);
    const char *a = emit_source(emitter, 1, type), *count = emit_source(emitter, 2, IR_U32);
    const char *direction = ir_is(emitter->instruction, "shl") ? "<<" : ">>";
    const IrOperand *constant = emit_operand(emitter, 2);
    guint width = width_of(type);
    if (constant->kind == IR_INTEGER && constant->bits < width)
        emit_result(emitter, type, "%s %s %s", a, direction, count);
    else if (ir_type_is_signed(type))
        emit_result(emitter, type, "%s %s (%s < %u ? %s : %u)", a, direction, count, width, count, width - 1);
    else
        emit_result(emitter, type, "%s < %u ? %s %s %s : 0", count, width, a, direction, count);
}

static void emit_funnel_shift(Emitter *emitter)
{
    static const Spelling directions[] = {{"l", "<<"}, {"r", ">>"}, {NULL}};
    IrType type = take_integer_type(emitter);
    const char *direction = need_spelling(emitter, directions);
    emit_result(emitter, type, "((u64)%s << 32 | %s) %s %s%s", emit_source(emitter, 2, type),
                emit_source(emitter, 1, type), direction, limited_count(emitter, 3, take_clamp(emitter)),
                *direction == '<' ? " >> 32" : "");
}

static void emit_popc(Emitter *emitter)
{
    emit_result(emitter, IR_U32, "__builtin_popcountll(%s)", emit_source(emitter, 1, take_integer_type(emitter)));
}

static void emit_clz(Emitter *emitter)
{
    IrType type = take_type_for_call(emitter);
    emit_result(emitter, IR_U32, "emu_clz(%s, %u)", emit_source(emitter, 1, type), width_of(type));
}

static void emit_brev(Emitter *emitter)
{
    IrType type = take_type_for_call(emitter);
    emit_result(emitter, type, "emu_brev(%s, %u)", emit_source(emitter, 1, type), width_of(type));
}

static void emit_bfind(Emitter *emitter)
{
    IrType type = take_type_for_call(emitter);
    const char *a = emit_source(emitter, 1, type);
    if (ir_type_is_signed(type))
        a = emit_format(emitter, "%s < 0 ? ~%s : %s", a, a, a);
    emit_result(emitter, IR_U32, "emu_bfind(%s, %u, %d)", a, width_of(type), emit_take(emitter, "shiftamt"));
}

static void emit_fns(Emitter *emitter)
{
    IrType type = take_type_for_call(emitter);
    emit_result(emitter, type, "emu_fns(%s, %s, %s)", emit_source(emitter, 1, type), emit_source(emitter, 2, IR_U32),
                emit_source(emitter, 3, IR_S32));
}

/* The start and the length of a field, as two arguments. Only the 32-bit forms ignore their upper bytes. */
static const char *field_bounds(Emitter *emitter, guint index, IrType type)
{
    IrType bound = width_of(type) == 32 ? IR_U8 : IR_U32;
    return emit_format(emitter, "%s, %s", emit_source(emitter, index, bound), emit_source(emitter, index + 1, bound));
}

static void emit_bfe(Emitter *emitter)
{
    IrType type = take_type_for_call(emitter);
    emit_result(emitter, type, "emu_bfe_%s(%s, %s)", ir_type_is_signed(type) ? "signed" : "unsigned",
                emit_source(emitter, 1, type), field_bounds(emitter, 2, type));
}

static void emit_bfi(Emitter *emitter)
{
    IrType type = take_type_for_call(emitter);
    emit_result(emitter, type, "emu_bfi(%s, %s, %s)", emit_source(emitter, 1, type), emit_source(emitter, 2, type),
                field_bounds(emitter, 3, type));
}

static void emit_szext(Emitter *emitter)
{
    IrType type = take_type_for_call(emitter);
    emit_result(emitter, type, "emu_bfe_%s(%s, 0, %s)", ir_type_is_signed(type) ? "signed" : "unsigned",
                emit_source(emitter, 1, type), limited_count(emitter, 2, take_clamp(emitter)));
}

static void emit_bmsk(Emitter *emitter)
{
    IrType type = take_type_for_call(emitter);
    bool clamps = take_clamp(emitter);
    emit_result(emitter, type, "emu_mask(%s) << %s", limited_count(emitter, 2, clamps),
                limited_count(emitter, 1, clamps));
}

static void emit_prmt(Emitter *emitter)
{
    /* A mode is four sets of selectors, of which the operand picks one. */
    static const Spelling modes[] = {
        {"f4e", "0x6543543243213210"},
        {"b4e", "0x0123701267015670"},
        {"rc8", "0x3333222211110000"},
        {"ecl", "0x3333322232113210"},
        {"ecr", "0x3210221011100000"},
        {"rc16", "0x3232101032321010"},
        {NULL},
    };
    IrType type = take_type_for_call(emitter);
    const char *mode = take_spelling(emitter, modes), *selectors = emit_source(emitter, 3, type);
    if (mode)
        selectors = emit_format(emitter, "%s >> (%s & 3) * 16", mode, selectors);
    emit_result(emitter, type, "emu_prmt(%s, %s, %s)", emit_source(emitter, 1, type), emit_source(emitter, 2, type),
                selectors);
}

const InstructionRule bit_rules[] = {
    {"and", emit_logic}, {"or", emit_logic},    {"xor", emit_logic},   {"not", emit_not},          {"cnot", emit_not},
    {"lop3", emit_lop3}, {"shl", emit_shift},   {"shr", emit_shift},   {"shf", emit_funnel_shift}, {"popc", emit_popc},
    {"clz", emit_clz},   {"brev", emit_brev},   {"bfind", emit_bfind}, {"fns", emit_fns},          {"bfe", emit_bfe},
    {"bfi", emit_bfi},   {"szext", emit_szext}, {"bmsk", emit_bmsk},   {"prmt", emit_prmt},        {NULL},
};
