#include "emulate/vector/operators.h"

#include "emulate/translate/operations/nans.h"
#include "emulate/vector/chunks.h"

#include <string.h>

typedef enum { INTEGERS = 1, PREDICATES = 2, SINGLES = 4, DOUBLES = 8, REALS = SINGLES | DOUBLES, ANY = 15 } TypeClass;

/* In a formula, $1 to $3 are the sources, and $T is their vector type. `types` gives the result's and each source's:
 * the instruction's own (t), twice as wide (w), a predicate (p), or the own one as the result of a product or
 * quotient of reals (m) or of other arithmetic on them (r). */
typedef struct {
    const char *opcode, *modifier;
    TypeClass classes;
    const char *types, *formula;
} VectorOperator;

static const VectorOperator operators[] = {
    {"mov", NULL, ANY, "tt", "$1"},
    {"selp", NULL, ANY, "tttp", "EMU_SELECT($3,$1,$2)"},
    {"and", NULL, INTEGERS | PREDICATES, "ttt", "$1&$2"},
    {"or", NULL, INTEGERS | PREDICATES, "ttt", "$1|$2"},
    {"xor", NULL, INTEGERS | PREDICATES, "ttt", "$1^$2"},
    {"not", NULL, INTEGERS | PREDICATES, "tt", "~$1"},

    {"add", NULL, INTEGERS, "ttt", "$1+$2"},
    {"sub", NULL, INTEGERS, "ttt", "$1-$2"},
    {"neg", NULL, INTEGERS, "tt", "-$1"},
    {"abs", NULL, INTEGERS, "tt", "EMU_SELECT($1<0,-$1,$1)"},
    {"min", NULL, INTEGERS, "ttt", "EMU_SELECT($1<$2,$1,$2)"},
    {"max", NULL, INTEGERS, "ttt", "EMU_SELECT($1>$2,$1,$2)"},
    {"mul", "lo", INTEGERS, "ttt", "$1*$2"},
    {"mul", "wide", INTEGERS, "wtt", "$1*$2"},
    {"mad", "lo", INTEGERS, "tttt", "$1*$2+$3"},
    {"mad", "wide", INTEGERS, "wttw", "$1*$2+$3"},

    {"add", NULL, REALS, "rtt", "$1+$2"},
    {"sub", NULL, REALS, "rtt", "$1-$2"},
    {"mul", NULL, REALS, "mtt", "$1*$2"},
    {"div", "full", SINGLES, "rtt", "$1/$2"},
    {"div", NULL, REALS, "mtt", "$1/$2"},
    {"fma", NULL, REALS, "mttt", "emu_fma_$T($1,$2,$3)"},
    {"rcp", "approx", SINGLES, "rt", "1/$1"},
    {"rcp", NULL, REALS, "rt", "1/$1"},
    {"sqrt", "approx", SINGLES, "rt", "emu_sqrt_$T($1)"},
    {"sqrt", NULL, REALS, "rt", "emu_sqrt_$T($1)"},
    {"rsqrt", "approx", SINGLES, "rt", "1/emu_sqrt_$T($1)"},
    {"neg", NULL, REALS, "rt", "-$1"},
    {"abs", NULL, SINGLES, "rt", "(vu32)$1&0x7fffffff"},

    {"setp", "eq", INTEGERS | REALS, "ptt", "$1==$2"},
    {"setp", "ne", INTEGERS, "ptt", "$1!=$2"},
    {"setp", "lt", INTEGERS | REALS, "ptt", "$1<$2"},
    {"setp", "le", INTEGERS | REALS, "ptt", "$1<=$2"},
    {"setp", "gt", INTEGERS | REALS, "ptt", "$1>$2"},
    {"setp", "ge", INTEGERS | REALS, "ptt", "$1>=$2"},
    {"setp", "ne", REALS, "ptt", "($1<$2)|($1>$2)"},
    {"setp", "equ", REALS, "ptt", "~(($1<$2)|($1>$2))"},
    {"setp", "neu", REALS, "ptt", "$1!=$2"},
    {"setp", "ltu", REALS, "ptt", "~($1>=$2)"},
    {"setp", "leu", REALS, "ptt", "~($1>$2)"},
    {"setp", "gtu", REALS, "ptt", "~($1<=$2)"},
    {"setp", "geu", REALS, "ptt", "~($1<$2)"},
};

static TypeClass class_of(IrType type)
{
    if (type == IR_F32 || type == IR_F64)
        return type == IR_F32 ? SINGLES : DOUBLES;
    if (type == IR_PRED)
        return PREDICATES;
    return ir_type_is_integer(type) && type != IR_B128 ? INTEGERS : 0;
}

static IrType type_by_letter(char letter, IrType own)
{
    if (letter == 'p')
        return IR_PRED;
    return letter == 'w' ? own + 1 : own;
}

typedef struct {
    const char *formula;
    IrType types[4]; /* of the result and the sources */
    guint source_count;
    bool is_wide, is_product, flushes, is_canonical;
} VectorFormula;

/* Under -ftz most sources come from such an instruction. */
static bool is_flushed_already(const Emitter *emitter, const IrOperand *source)
{
    const LaneValue *value = operand_value(writer_of(emitter)->kernel, source);
    const IrInstruction *definition = value ? value->definition : NULL;
    return definition && ir_has_modifier(definition, "ftz") &&
           g_str_equal(definition->modifiers[definition->modifier_count - 1], "f32") && !ir_is(definition, "cvt") &&
           !ir_is(definition, "slct") && !ir_is(definition, "set") && !ir_is(definition, "atom");
}

/* `doubles` gives twice a product, a quotient or a fused sum. */
static const char *substituted(Emitter *emitter, const VectorFormula *formula, int half, bool doubles)
{
    g_autoptr(GString) text = g_string_new(formula->formula);
    g_string_replace(text, "$T", chunk_type(formula->types[1], half), 0);
    for (guint i = 1; i <= formula->source_count; i++) {
        const IrOperand *operand = emit_operand(emitter, i);
        const char *source = chunk_read(emitter, operand, formula->types[i], half);
        if (formula->flushes && !is_flushed_already(emitter, operand))
            source = emit_format(emitter, "emu_flush_chunk(%s)", source);
        if (doubles && i != 2)
            source = emit_format(emitter, "(2*%s)", source);
        g_string_replace(text, emit_format(emitter, "$%u", i), source, 0);
    }
    return emit_format(emitter, "%s", text->str);
}

static const char *evaluate(Emitter *emitter, const VectorFormula *formula, int half)
{
    const char *result = substituted(emitter, formula, half, false);
    if (formula->flushes && formula->is_product)
        result =
            emit_format(emitter, "emu_flush_rounded_chunk(%s,%s)", result, substituted(emitter, formula, half, true));
    else if (formula->flushes && formula->types[0] == IR_F32)
        result = emit_format(emitter, "emu_flush_chunk((vf32)(%s))", result);
    return formula->is_canonical ? emit_format(emitter, "emu_canonical_chunk((vf32)(%s))", result) : result;
}

static void emit_formula(Emitter *emitter, VectorFormula formula)
{
    for (guint i = 0; i <= formula.source_count; i++)
        formula.is_wide |= ir_type_size(formula.types[i]) == 8;
    const char *lower = evaluate(emitter, &formula, formula.is_wide ? LOWER_HALF : WHOLE_CHUNK);
    const char *upper = formula.is_wide ? evaluate(emitter, &formula, UPPER_HALF) : NULL;
    chunk_write(emitter, emit_operand(emitter, 0), formula.types[0], lower, upper);
}

static void emit_listed(Emitter *emitter, const VectorOperator *row, IrType type)
{
    VectorFormula formula = {row->formula, .source_count = strlen(row->types) - 1};
    for (guint i = 0; row->types[i]; i++)
        formula.types[i] = type_by_letter(row->types[i], type);
    bool is_arithmetic = row->types[0] == 'r' || row->types[0] == 'm';
    formula.is_product = row->types[0] == 'm';
    if (is_arithmetic)
        emit_take(emitter, "rn");
    formula.flushes = type == IR_F32 && emit_take(emitter, "ftz");
    formula.is_canonical = type == IR_F32 && is_arithmetic && nan_bits_are_seen(emitter);
    emit_formula(emitter, formula);
}

/* A shift by the width or more leaves only zeros, or signs. */
static void emit_shift(Emitter *emitter, IrType type)
{
    const char *direction = ir_is(emitter->instruction, "shl") ? "<<" : ">>";
    guint width = 8 * ir_type_size(type);
    guint64 count;
    if (operand_constant(writer_of(emitter)->kernel, emit_operand(emitter, 2), &count) && count < width) {
        emit_formula(emitter,
                     (VectorFormula){emit_format(emitter, "$1%s%u", direction, (guint)count), {type, type}, 1});
        return;
    }
    const char *formula = ir_type_is_signed(type)
                              ? emit_format(emitter, "$1%s($T)(($2|($2>=%u))&%u)", direction, width, width - 1)
                              : emit_format(emitter, "$1%s($2&%u)&($2<%u)", direction, width - 1, width);
    emit_formula(emitter, (VectorFormula){formula, {type, type, IR_U32}, 2});
}

static void emit_conversion(Emitter *emitter, IrType to, IrType from)
{
    if (class_of(to) == INTEGERS && class_of(from) == INTEGERS)
        emit_formula(emitter, (VectorFormula){"$1", {to, from}, 1});
    else if (to == IR_F32 && class_of(from) == INTEGERS && ir_type_size(from) <= 4 && emit_take(emitter, "rn"))
        emit_formula(emitter, (VectorFormula){"__builtin_convertvector($1,vf32)", {to, from}, 1});
    else
        emit_refuse(emitter);
}

/* mov.b64 to or from {low, high}. */
static void emit_packing(Emitter *emitter)
{
    const IrOperand *result = emit_operand(emitter, 0), *source = emit_operand(emitter, 1);
    if (source->count == 2) {
        const char *low = chunk_read(emitter, &source->items[0], IR_B32, WHOLE_CHUNK);
        const char *high = chunk_read(emitter, &source->items[1], IR_B32, WHOLE_CHUNK);
        chunk_write(emitter, result, IR_B64, emit_format(emitter, "EMU_JOIN(%s,%s,0)", low, high),
                    emit_format(emitter, "EMU_JOIN(%s,%s,1)", low, high));
        return;
    }
    const char *lower = chunk_read(emitter, source, IR_B64, LOWER_HALF);
    const char *upper = chunk_read(emitter, source, IR_B64, UPPER_HALF);
    for (guint i = 0; i < 2; i++)
        chunk_write(emitter, &result->items[i], IR_B32,
                    emit_format(emitter, "EMU_PICK(%s,%s,%s)", lower, upper, i ? "ODDS" : "EVENS"), NULL);
}

static bool keeps_address(Emitter *emitter)
{
    emit_take(emitter, "to");
    return emit_take_space(emitter) != IR_SHARED;
}

static const VectorOperator *find_operator(Emitter *emitter, IrType type)
{
    for (const VectorOperator *row = operators; row < operators + G_N_ELEMENTS(operators); row++)
        if (ir_is(emitter->instruction, row->opcode) && row->classes & class_of(type) &&
            (!row->modifier || emit_take(emitter, row->modifier)))
            return row;
    return NULL;
}

void emit_chunk_operator(Emitter *emitter)
{
    const IrInstruction *instruction = emitter->instruction;
    IrType type = emit_take_type(emitter);
    const VectorOperator *row = find_operator(emitter, type);
    if (ir_is(instruction, "mov") && type == IR_B64 &&
        emit_operand(emitter, 0)->count + emit_operand(emitter, 1)->count == 2)
        emit_packing(emitter);
    else if (row)
        emit_listed(emitter, row, type);
    else if ((ir_is(instruction, "shl") || ir_is(instruction, "shr")) && class_of(type) == INTEGERS)
        emit_shift(emitter, type);
    else if (ir_is(instruction, "cvt"))
        emit_conversion(emitter, type, emit_take_type(emitter));
    else if (ir_is(instruction, "cvta") && keeps_address(emitter))
        emit_formula(emitter, (VectorFormula){"$1", {type, type}, 1});
    else
        emit_refuse(emitter);
}
