/* Floating-point arithmetic, in every format. */
#include "emulate/translate/operations/formats.h"
#include "emulate/translate/operations/rules.h"
#include "emulate/translate/operations/words.h"

/* The value of one element of the result, from those of the sources. */
typedef const char *Formula(Emitter *emitter, const RealMode *mode, const char *const *x);

static void compute(Emitter *emitter, const RealMode *mode, guint source_count, Formula *formula)
{
    const char *values[2];
    for (guint element = 0; element < mode->format->count; element++) {
        const char *x[3];
        for (guint i = 0; i < source_count; i++)
            x[i] = real_source(emitter, mode, i + 1, element);
        values[element] = formula(emitter, mode, x);
    }
    real_result(emitter, mode, values);
}

static void compute_rounded(Emitter *emitter, guint source_count, Formula *formula)
{
    RealMode mode = take_real_mode(emitter);
    take_real_rounding(emitter, &mode);
    compute(emitter, &mode, source_count, formula);
}

static bool is_directed_f64(const RealMode *mode)
{
    return mode->rounding && mode->format->type == IR_F64;
}

/* To the nearest, f32 serves the 16-bit formats too: it has over twice their bits, so rounding twice does no harm. */
static const char *sum(Emitter *emitter, const RealMode *mode, const char *const *x)
{
    char sign = ir_is(emitter->instruction, "sub") ? '-' : '+';
    if (!mode->rounding)
        return emit_format(emitter, "%s %c %s", x[0], sign, x[1]);
    const char *function = is_directed_f64(mode) ? "emu_add_f64" : "emu_odd_sum";
    return emit_format(emitter, "%s(%s, %c(%s), %s)", function, x[0], sign, x[1], mode->rounding);
}

/* In f64, a product of f32 is exact, and a quotient or a root that is not exact never lands on an f32. */
static const char *product(Emitter *emitter, const RealMode *mode, const char *const *x)
{
    const char *opcode = emitter->instruction->opcode;
    if (is_directed_f64(mode))
        return emit_format(emitter, "emu_%s_f64(%s, %s, %s)", opcode, x[0], x[1], mode->rounding);
    return emit_format(emitter, "%s%s %c %s", mode->rounding ? "(f64)" : "", x[0], *opcode == 'd' ? '/' : '*', x[1]);
}

static const char *reciprocal(Emitter *emitter, const RealMode *mode, const char *const *x)
{
    if (is_directed_f64(mode))
        return emit_format(emitter, "emu_div_f64(1, %s, %s)", x[0], mode->rounding);
    return emit_format(emitter, "%s / %s", mode->rounding ? "1.0" : "1", x[0]);
}

static const char *root(Emitter *emitter, const RealMode *mode, const char *const *x)
{
    if (is_directed_f64(mode))
        return emit_format(emitter, "emu_sqrt_f64(%s, %s)", x[0], mode->rounding);
    return emit_format(emitter, "%s(%s)", mode->rounding ? "__builtin_sqrt" : real_builtin(emitter, mode, "sqrt"),
                       x[0]);
}

static const char *fused(Emitter *emitter, const RealMode *mode, const char *const *x)
{
    if (is_directed_f64(mode))
        return emit_format(emitter, "emu_fma_f64(%s, %s, %s, %s)", x[0], x[1], x[2], mode->rounding);
    if (!mode->rounding && !mode->format->widening)
        return emit_format(emitter, "%s(%s, %s, %s)", real_builtin(emitter, mode, "fma"), x[0], x[1], x[2]);
    return emit_format(emitter, "emu_odd_sum((f64)%s * %s, %s, %s)", x[0], x[1], x[2],
                       mode->rounding ? mode->rounding : "EMU_RN");
}

/* mul, div and fma, whose results can be inexact right below the normal numbers. */
static void compute_product(Emitter *emitter, guint source_count, Formula *formula)
{
    bool is_approximate = emit_take(emitter, "full");
    RealMode mode = take_real_mode(emitter);
    take_real_rounding(emitter, &mode);
    if (mode.format->type != IR_F32 || !mode.flushes || mode.rounding || is_approximate) {
        compute(emitter, &mode, source_count, formula);
        return;
    }
    const char *x[3], *doubled[3];
    for (guint i = 0; i < source_count; i++) {
        x[i] = emit_format(emitter, "source%u", i);
        doubled[i] = i == 1 ? x[i] : emit_format(emitter, "2 * %s", x[i]);
        emit_code(emitter, "f32 %s = %s;", x[i], real_source(emitter, &mode, i + 1, 0));
    }
    const char *value =
        emit_format(emitter, "emu_flush_rounded(%s, %s)", formula(emitter, &mode, x), formula(emitter, &mode, doubled));
    mode.flushes = false;
    real_result(emitter, &mode, &value);
}

static void emit_add(Emitter *emitter)
{
    compute_rounded(emitter, 2, sum);
}

static void emit_mul(Emitter *emitter)
{
    compute_product(emitter, 2, product);
}

static void emit_fma(Emitter *emitter)
{
    compute_product(emitter, 3, fused);
}

static void emit_rcp(Emitter *emitter)
{
    compute_rounded(emitter, 1, reciprocal);
}

static void emit_sqrt(Emitter *emitter)
{
    compute_rounded(emitter, 1, root);
}

static const char *approximation(Emitter *emitter, const RealMode *mode, const char *const *x)
{
    const IrInstruction *instruction = emitter->instruction;
    if (ir_is(instruction, "sqrt"))
        return root(emitter, mode, x);
    bool is_reciprocal = ir_is(instruction, "rcp") || ir_is(instruction, "rsqrt");
    bool is_coarse = mode->format->type == IR_F64 && mode->flushes;
    if (!is_reciprocal || is_coarse)
        emit_include(emitter, "instructions/approximate.h");
    if (ir_is(instruction, "div"))
        return emit_format(emitter, "emu_div_approx(%s, %s)", x[0], x[1]);
    if (!is_reciprocal)
        return emit_format(emitter, "emu_%s_approx(%s)", instruction->opcode, x[0]);

    const char *divisor = is_coarse ? emit_format(emitter, "emu_upper_word(%s)", x[0]) : x[0];
    if (ir_is(instruction, "rsqrt"))
        divisor = root(emitter, mode, &divisor);
    const char *value = reciprocal(emitter, mode, &divisor);
    return is_coarse ? emit_format(emitter, "emu_upper_word(%s)", value) : value;
}

static void emit_approximation(Emitter *emitter)
{
    if (!emit_take(emitter, "approx")) {
        emit_refuse(emitter);
        return;
    }
    RealMode mode = take_real_mode(emitter);
    compute(emitter, &mode, ir_is(emitter->instruction, "div") ? 2 : 1, approximation);
}

static const char *with_other_sign(Emitter *emitter, const RealMode *mode, const char *const *x)
{
    const char *function = ir_is(emitter->instruction, "abs") ? real_builtin(emitter, mode, "fabs") : "-";
    return emit_format(emitter, "%s(%s)", function, x[0]);
}

static void emit_sign(Emitter *emitter)
{
    RealMode mode = take_real_mode(emitter);
    compute(emitter, &mode, 1, with_other_sign);
}

static void emit_copysign(Emitter *emitter)
{
    RealMode mode = take_real_mode(emitter);
    IrType type = mode.format->type;
    if (mode.format->widening || mode.flushes)
        emit_refuse(emitter);
    emit_result(emitter, type, "%s(%s, %s)", real_builtin(emitter, &mode, "copysign"), emit_source(emitter, 2, type),
                emit_source(emitter, 1, type));
}

static const char *bound(Emitter *emitter, const RealMode *mode, const char *const *x)
{
    const IrInstruction *instruction = emitter->instruction;
    const char *function = emit_format(emitter, "emu_%s_%s", instruction->opcode, real_c_type(mode));
    const char *value = emit_format(emitter, "%s(%s, %s)", function, x[0], x[1]);
    if (ir_has_modifier(instruction, "xorsign"))
        value = emit_format(emitter, "emu_xorsign(%s(__builtin_fabsf(%s), __builtin_fabsf(%s)), %s, %s)", function,
                            x[0], x[1], x[0], x[1]);
    if (ir_has_modifier(instruction, "NaN"))
        value = emit_format(emitter, "(__builtin_isunordered(%s, %s) ? EMU_NAN : %s)", x[0], x[1], value);
    return value;
}

static void emit_bound(Emitter *emitter)
{
    RealMode mode = take_real_mode(emitter);
    emit_take(emitter, "NaN");
    if (emit_take(emitter, "xorsign"))
        emit_take(emitter, "abs");
    compute(emitter, &mode, 2, bound);
}

const InstructionRule real_rules[] = {
    {"add", emit_add},
    {"sub", emit_add},
    {"mul", emit_mul},
    {"div", emit_mul},
    {"fma", emit_fma},
    {"mad", emit_fma},
    {"rcp", emit_rcp},
    {"sqrt", emit_sqrt},
    {"div", emit_approximation},
    {"rcp", emit_approximation},
    {"sqrt", emit_approximation},
    {"rsqrt", emit_approximation},
    {"ex2", emit_approximation},
    {"lg2", emit_approximation},
    {"sin", emit_approximation},
    {"cos", emit_approximation},
    {"tanh", emit_approximation},
    {"abs", emit_sign},
    {"neg", emit_sign},
    {"copysign", emit_copysign},
    {"min", emit_bound},
    {"max", emit_bound},
    {NULL},
};
