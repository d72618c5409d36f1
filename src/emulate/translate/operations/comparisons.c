/* Comparisons, and the choices that follow from them. */
#include "emulate/translate/operations/formats.h"
#include "emulate/translate/operations/rules.h"
#include "emulate/translate/operations/words.h"

typedef struct {
    const char *word;
    const char *before, *between; /* What stands before "(a", and between that and "b)". */
} Relation;

static const Relation relations[] = {
    {"eq", "", " == "},
    {"ne", "", " != "},
    {"lt", "", " < "},
    {"le", "", " <= "},
    {"gt", "", " > "},
    {"ge", "", " >= "},
    {"lo", "", " < "},
    {"ls", "", " <= "},
    {"hi", "", " > "},
    {"hs", "", " >= "},
    {"neu", "", " != "},
    {"ltu", "!", " >= "},
    {"leu", "!", " > "},
    {"gtu", "!", " <= "},
    {"geu", "!", " < "},
    {"equ", "!__builtin_islessgreater", ", "},
    {"num", "!__builtin_isunordered", ", "},
    {"nan", "__builtin_isunordered", ", "},
};

/* C's != holds for a NaN, as .neu does. */
static const Relation ordered_inequality = {"ne", "__builtin_islessgreater", ", "};

/* What setp and set have in common. */
typedef struct {
    const char *outcomes[2]; /* for each element of the sources */
    guint count;
    const char *combination; /* with a predicate, such as " & p3"; or empty */
} Comparison;

static const Relation *take_relation(Emitter *emitter, bool is_real)
{
    if (is_real && emit_take(emitter, "ne"))
        return &ordered_inequality;
    for (guint i = 0; i < G_N_ELEMENTS(relations); i++)
        if (emit_take(emitter, relations[i].word))
            return &relations[i];
    emit_refuse(emitter);
    return relations;
}

/* An element of a source of any type, as a number. */
static const char *number(Emitter *emitter, guint operand, IrType type, bool flushes, guint element)
{
    RealMode mode = {real_format(type), .flushes = flushes};
    if (!mode.format)
        return emit_source(emitter, operand, type);
    emit_include(emitter, "instructions/real.h");
    return real_source(emitter, &mode, operand, element);
}

static Comparison compare(Emitter *emitter)
{
    static const Spelling combinations[] = {{"and", "&"}, {"or", "|"}, {"xor", "^"}, {NULL}};
    IrType type = emit_take_type(emitter);
    const RealFormat *format = real_format(type);
    if (!format && !ir_type_is_integer(type))
        emit_refuse(emitter);
    const Relation *relation = take_relation(emitter, format);
    bool flushes = emit_take(emitter, "ftz");

    Comparison comparison = {.count = format ? format->count : 1, .combination = ""};
    for (guint i = 0; i < comparison.count; i++)
        comparison.outcomes[i] =
            emit_format(emitter, "%s(%s%s%s)", relation->before, number(emitter, 1, type, flushes, i),
                        relation->between, number(emitter, 2, type, flushes, i));
    const char *combination = take_spelling(emitter, combinations);
    if (combination)
        comparison.combination = emit_format(emitter, " %s %s", combination, emit_source(emitter, 3, IR_PRED));
    return comparison;
}

/* A second predicate gets the outcome for the second element, or else the opposite outcome. */
static void emit_setp(Emitter *emitter)
{
    Comparison comparison = compare(emitter);
    const IrOperand *results = emit_operand(emitter, 0);
    if (results->kind != IR_PAIR) {
        emit_result(emitter, IR_PRED, "%s%s", comparison.outcomes[0], comparison.combination);
        return;
    }
    emit_code(emitter, "bool first = %s%s, second = %s%s%s;", comparison.outcomes[0], comparison.combination,
              comparison.count == 1 ? "!" : "", comparison.outcomes[comparison.count - 1], comparison.combination);
    emit_write(emitter, emit_item(emitter, results, 0), IR_PRED, "first");
    emit_write(emitter, emit_item(emitter, results, 1), IR_PRED, "second");
}

/* The bits that set gives for an outcome that holds: all ones, or 1.0. */
static const char *truth_of(IrType type)
{
    if (type == IR_F16 || type == IR_F16X2)
        return "0x3c00";
    if (type == IR_BF16 || type == IR_BF16X2)
        return "0x3f80";
    return type == IR_F32 ? "0x3f800000" : "-1";
}

static void emit_set(Emitter *emitter)
{
    IrType type = emit_take_type(emitter);
    Comparison comparison = compare(emitter);
    const char *values[2];
    for (guint i = 0; i < comparison.count; i++)
        values[i] =
            emit_format(emitter, "(%s%s) ? %s : 0", comparison.outcomes[i], comparison.combination, truth_of(type));
    emit_result(emitter, ir_bits_type(ir_type_size(type)), "%s", packed(emitter, values, comparison.count, 16));
}

static void write_choice(Emitter *emitter, IrType type, const char *condition)
{
    emit_result(emitter, type, "%s ? %s : %s", condition, emit_source(emitter, 1, type), emit_source(emitter, 2, type));
}

static void emit_selp(Emitter *emitter)
{
    write_choice(emitter, emit_take_type(emitter), emit_source(emitter, 3, IR_PRED));
}

static void emit_slct(Emitter *emitter)
{
    IrType type = emit_take_type(emitter), tested = emit_take_type(emitter);
    write_choice(emitter, type,
                 emit_format(emitter, "%s >= 0", number(emitter, 3, tested, emit_take(emitter, "ftz"), 0)));
}

static void emit_testp(Emitter *emitter)
{
    /* The outcomes for a NaN, an infinity, a normal number, a subnormal one and zero. */
    static const Spelling classes[] = {
        {"finite", "0, 0, 1, 1, 1"},
        {"infinite", "0, 1, 0, 0, 0"},
        {"number", "0, 1, 1, 1, 1"},
        {"notanumber", "1, 0, 0, 0, 0"},
        {"normal", "0, 0, 1, 0, 1"},
        {"subnormal", "0, 0, 0, 1, 0"},
        {NULL},
    };
    RealMode mode = take_real_mode(emitter);
    emit_result(emitter, IR_PRED, "__builtin_fpclassify(%s, %s)", need_spelling(emitter, classes),
                real_source(emitter, &mode, 1, 0));
}

const InstructionRule comparison_rules[] = {
    {"setp", emit_setp}, {"set", emit_set}, {"selp", emit_selp}, {"slct", emit_slct}, {"testp", emit_testp}, {NULL},
};
