/* atom, red and fences. Every order is taken as the strongest. A block runs on one host thread, so what is only for
 * the block needs no atomic operation of the host. */
#include "emulate/translate/operations/formats.h"
#include "emulate/translate/operations/rules.h"
#include "emulate/translate/operations/words.h"

#define ORDER "__ATOMIC_SEQ_CST"

typedef struct {
    const char *word;
    const char *formula; /* of the new integer, from `old`, `value` and for cas `other` */
    const char *builtin; /* that the host has for it, if any */
} AtomicOperation;

static const AtomicOperation operations[] = {
    {"add", "old + value", "__atomic_fetch_add"}, {"and", "old & value", "__atomic_fetch_and"},
    {"or", "old | value", "__atomic_fetch_or"},   {"xor", "old ^ value", "__atomic_fetch_xor"},
    {"exch", "value", "__atomic_exchange_n"},     {"cas", "old == value ? other : old"},
    {"min", "old < value ? old : value"},         {"max", "old > value ? old : value"},
    {"inc", "old >= value ? 0 : old + 1"},        {"dec", "old == 0 || old > value ? value : old - 1"},
};

static const AtomicOperation *take_operation(Emitter *emitter)
{
    for (guint i = 0; i < G_N_ELEMENTS(operations); i++)
        if (emit_take(emitter, operations[i].word))
            return &operations[i];
    emit_refuse(emitter);
    return operations;
}

/* The new bits of a floating-point value. */
static const char *real_formula(Emitter *emitter, const AtomicOperation *operation, const RealFormat *format,
                                IrSpace space)
{
    bool adds = g_str_equal(operation->word, "add");
    if (!adds && !(format->widening && operation->word[0] == 'm'))
        emit_refuse(emitter);
    emit_include(emitter, "instructions/real.h");
    if (format->type == IR_F64)
        return "AS_U64(AS_F64(old) + AS_F64(value))";
    if (format->type == IR_F32) {
        const char *flushes = space == IR_SHARED ? "false" : "true";
        if (space == IR_GENERIC)
            flushes = emit_format(emitter, "!emu_is_shared(%s->block, emu_address(at))", emit_thread(emitter));
        emit_include(emitter, "instructions/atomics.h");
        return emit_format(emitter, "emu_atomic_sum(old, value, %s)", flushes);
    }

    RealMode mode = {format};
    const char *values[2];
    for (guint i = 0; i < format->count; i++) {
        const char *a = real_element(emitter, &mode, "old", i), *b = real_element(emitter, &mode, "value", i);
        values[i] = adds ? emit_format(emitter, "%s + %s", a, b)
                         : emit_format(emitter, "emu_%s_f32(%s, %s)", operation->word, a, b);
    }
    return real_encoded(emitter, &mode, values);
}

/* Statements that change `*at`, and leave in `old` what it held. */
static const char *update(Emitter *emitter, const AtomicOperation *operation, IrType type, IrSpace space)
{
    const RealFormat *format = real_format(type);
    const char *formula = format ? real_formula(emitter, operation, format, space) : operation->formula;
    if (space == IR_SHARED)
        return emit_format(emitter, "old = *at; *at = %s;", formula);
    if (type == IR_B128) {
        emit_include(emitter, "instructions/atomics.h");
        return emit_format(emitter, "old = *at; while (!emu_replace_b128(at, &old, %s)) {}", formula);
    }
    if (operation->builtin && !format)
        return emit_format(emitter, "old = %s(at, value, " ORDER ");", operation->builtin);
    if (g_str_equal(operation->word, "cas"))
        return "old = value; __atomic_compare_exchange_n(at, &old, other, false, " ORDER ", " ORDER ");";
    return emit_format(emitter,
                       "old = __atomic_load_n(at, " ORDER "); "
                       "while (!__atomic_compare_exchange_n(at, &old, %s, true, " ORDER ", " ORDER ")) {}",
                       formula);
}

/* Each element of a vector is atomic by itself. */
static void emit_atomic(Emitter *emitter)
{
    bool has_result = ir_is(emitter->instruction, "atom");
    guint address = has_result ? 1 : 0;
    emit_take_any(emitter, "relaxed", "acquire", "release", "acq_rel");
    emit_take(emitter, "noftz");
    emit_take_hints(emitter);
    IrSpace space = emit_take_space(emitter);
    const AtomicOperation *operation = take_operation(emitter);
    guint count = emit_take_vector(emitter);
    IrType type = emit_take_type(emitter), stored = real_format(type) ? ir_bits_type(ir_type_size(type)) : type;
    if (!ir_type_is_integer(stored) && stored != IR_B128)
        emit_refuse(emitter);

    const char *c_type = emit_c_type(stored), *statements = update(emitter, operation, type, space);
    const IrOperand *values = emit_operand(emitter, address + 1);
    emit_code(emitter, "%s *at = %s, old, value;", c_type,
              emit_pointer(emitter, emit_operand(emitter, address), space, count * ir_type_size(type), ACCESS_ATOMIC));
    if (g_str_equal(operation->word, "cas"))
        emit_code(emitter, "%s other = %s;", c_type, emit_source(emitter, address + 2, stored));
    if (count == 1) {
        emit_code(emitter, "value = %s; %s", emit_read(emitter, values, stored), statements);
        if (has_result)
            emit_result(emitter, stored, "old");
    } else {
        for (guint i = 0; i < count; i++)
            emit_code(emitter, "value = %s; %s %s found%u = old; at++;",
                      emit_read(emitter, emit_item(emitter, values, i), stored), statements, c_type, i);
        for (guint i = 0; has_result && i < count; i++)
            emit_write(emitter, emit_item(emitter, emit_operand(emitter, 0), i), stored, "found%u", i);
    }
}

static void emit_fence(Emitter *emitter)
{
    emit_take_any(emitter, "sc", "acq_rel", "acquire", "release");
    const char *scope = emit_take_any(emitter, "cta", "cluster", "gl", "gpu", "sys");
    /* All proxies are one here. */
    if (emit_take(emitter, "proxy")) {
        emit_take_any(emitter, "alias", "async");
        emit_take_space(emitter);
    }
    emit_take(emitter, "mbarrier_init");
    emit_code(emitter, "__atomic_%s_fence(" ORDER ");", g_strcmp0(scope, "cta") == 0 ? "signal" : "thread");
    emitter->effects |= EFFECT_MEMORY;
}

const InstructionRule atomic_rules[] = {
    {"atom", emit_atomic}, {"red", emit_atomic}, {"fence", emit_fence}, {"membar", emit_fence}, {NULL},
};
