#include "emulate/ptx/constants.h"

#include <errno.h>
#include <string.h>

typedef struct {
    IrOperandKind kind;
    bool is_unsigned;
    union {
        guint64 bits;
        double real;
    };
} PtxConstant;

typedef union {
    guint32 bits;
    float real;
} SingleBits;

static PtxConstant integer(guint64 bits, bool is_unsigned)
{
    return (PtxConstant){IR_INTEGER, is_unsigned, .bits = bits};
}

static PtxConstant real(double value)
{
    return (PtxConstant){IR_DOUBLE, .real = value};
}

static double as_double(PtxConstant value)
{
    if (value.kind == IR_SINGLE)
        return (SingleBits){.bits = value.bits}.real;
    if (value.kind == IR_DOUBLE)
        return value.real;
    return value.is_unsigned ? (double)value.bits : (double)(gint64)value.bits;
}

static PtxConstant parse_number(PtxTokens *tokens)
{
    g_autofree char *text = g_strndup(tokens->start, tokens->length);
    char prefix = text[0] == '0' ? g_ascii_tolower(text[1]) : '\0', *end = text;
    PtxConstant value = integer(0, false);
    errno = 0;
    if (prefix == 'f' || prefix == 'd') {
        value = (PtxConstant){prefix == 'f' ? IR_SINGLE : IR_DOUBLE, .bits = g_ascii_strtoull(text + 2, &end, 16)};
    } else if (prefix != 'x' && strpbrk(text, ".eE")) {
        value = real(g_ascii_strtod(text, &end));
    } else if (tokens->kind == PTX_NUMBER) {
        value.bits = prefix == 'b' ? g_ascii_strtoull(text + 2, &end, 2) : g_ascii_strtoull(text, &end, 0);
        value.is_unsigned = *end == 'U' || value.bits > G_MAXINT64;
        end += *end == 'U';
    }
    if (tokens->kind != PTX_NUMBER || *end || (errno && value.kind == IR_INTEGER))
        tokens_fail_expecting(tokens, "a number");
    tokens_advance(tokens);
    return value;
}

static PtxConstant negated(PtxConstant value)
{
    if (value.kind == IR_INTEGER)
        value.bits = -value.bits;
    else
        value.bits ^= value.kind == IR_SINGLE ? 1ULL << 31 : 1ULL << 63;
    return value;
}

static PtxConstant parse_conditional(PtxTokens *tokens);
static PtxConstant parse_unary(PtxTokens *tokens);

static PtxConstant parse_parenthesized(PtxTokens *tokens)
{
    bool is_unsigned = tokens_accept(tokens, ".u64");
    if (is_unsigned || tokens_accept(tokens, ".s64")) {
        tokens_expect(tokens, ")");
        return integer(parse_unary(tokens).bits, is_unsigned);
    }
    PtxConstant value = parse_conditional(tokens);
    tokens_expect(tokens, ")");
    return value;
}

static PtxConstant parse_unary(PtxTokens *tokens)
{
    PtxConstant value;
    tokens_enter(tokens);
    if (tokens_accept(tokens, "-"))
        value = negated(parse_unary(tokens));
    else if (tokens_accept(tokens, "+"))
        value = parse_unary(tokens);
    else if (tokens_accept(tokens, "!"))
        value = integer(!parse_unary(tokens).bits, false);
    else if (tokens_accept(tokens, "~"))
        value = integer(~parse_unary(tokens).bits, true);
    else if (tokens_accept(tokens, "("))
        value = parse_parenthesized(tokens);
    else if (tokens_accept(tokens, "WARP_SZ"))
        value = integer(32, false);
    else
        value = parse_number(tokens);
    tokens_leave(tokens);
    return value;
}

/* clang-format off */
typedef enum {
    PTX_TIMES, PTX_DIVIDED, PTX_MODULO, PTX_PLUS, PTX_MINUS, PTX_SHIFT_LEFT, PTX_SHIFT_RIGHT, PTX_BELOW, PTX_ABOVE,
    PTX_AT_MOST, PTX_AT_LEAST, PTX_EQUAL, PTX_UNEQUAL, PTX_BIT_AND, PTX_BIT_XOR, PTX_BIT_OR, PTX_BOTH, PTX_EITHER,
    PTX_NO_OPERATOR
} PtxOperator;

static const struct {
    const char *text;
    int precedence;
} operators[] = {
    {"*", 10}, {"/", 10}, {"%", 10}, {"+", 9}, {"-", 9}, {"<<", 8}, {">>", 8}, {"<", 7}, {">", 7},
    {"<=", 7}, {">=", 7}, {"==", 6}, {"!=", 6}, {"&", 5}, {"^", 4}, {"|", 3}, {"&&", 2}, {"||", 1},
    {"", 0},
};
/* clang-format on */

static PtxOperator operator_at(const PtxTokens *tokens)
{
    PtxOperator found = 0;
    while (found < PTX_NO_OPERATOR && !tokens_at(tokens, operators[found].text))
        found++;
    return found;
}

static PtxConstant compared(PtxOperator relation, bool is_below, bool is_equal, bool is_above)
{
    const bool holds[] = {is_below, is_above, is_below || is_equal, is_above || is_equal, is_equal, !is_equal};
    return integer(holds[relation - PTX_BELOW], false);
}

static PtxConstant combine_reals(PtxTokens *tokens, PtxOperator operation, double a, double b)
{
    switch (operation) {
    case PTX_TIMES:
        return real(a * b);
    case PTX_DIVIDED:
        return real(a / b);
    case PTX_PLUS:
        return real(a + b);
    case PTX_MINUS:
        return real(a - b);
    case PTX_BELOW ... PTX_UNEQUAL:
        return compared(operation, (a < b), a == b, (a > b));
    default:
        tokens_fail(tokens, "%s needs integers", operators[operation].text);
        return real(0);
    }
}

static PtxConstant combine(PtxTokens *tokens, PtxOperator operation, PtxConstant left, PtxConstant right)
{
    if (left.kind != IR_INTEGER || right.kind != IR_INTEGER)
        return combine_reals(tokens, operation, as_double(left), as_double(right));
    guint64 a = left.bits, b = right.bits;
    bool is_unsigned = left.is_unsigned || right.is_unsigned, is_below = is_unsigned ? a < b : (gint64)a < (gint64)b;
    if ((operation == PTX_DIVIDED || operation == PTX_MODULO) && b == 0) {
        tokens_fail(tokens, "a constant is divided by zero");
        return left;
    }
    switch (operation) {
    case PTX_TIMES:
        return integer(a * b, is_unsigned);
    case PTX_DIVIDED:
        if (is_unsigned)
            return integer(a / b, true);
        return integer((gint64)b == -1 ? -a : (guint64)((gint64)a / (gint64)b), false);
    case PTX_MODULO:
        return integer(a % b, false);
    case PTX_PLUS:
        return integer(a + b, is_unsigned);
    case PTX_MINUS:
        return integer(a - b, is_unsigned);
    case PTX_SHIFT_LEFT:
        return integer(a << (b & 63), left.is_unsigned);
    case PTX_SHIFT_RIGHT:
        return integer(left.is_unsigned ? a >> (b & 63) : (guint64)((gint64)a >> (b & 63)), left.is_unsigned);
    case PTX_BIT_AND:
        return integer(a & b, true);
    case PTX_BIT_XOR:
        return integer(a ^ b, true);
    case PTX_BIT_OR:
        return integer(a | b, true);
    case PTX_BOTH:
        return integer(a && b, false);
    case PTX_EITHER:
        return integer(a || b, false);
    default:
        return compared(operation, is_below, a == b, !is_below && a != b);
    }
}

static PtxConstant parse_binary(PtxTokens *tokens, int weaker_precedence)
{
    PtxConstant value = parse_unary(tokens);
    for (PtxOperator operation; operators[operation = operator_at(tokens)].precedence > weaker_precedence;) {
        tokens_advance(tokens);
        value = combine(tokens, operation, value, parse_binary(tokens, operators[operation].precedence));
    }
    return value;
}

static PtxConstant parse_conditional(PtxTokens *tokens)
{
    PtxConstant condition = parse_binary(tokens, 0);
    if (!tokens_accept(tokens, "?"))
        return condition;
    tokens_enter(tokens);
    PtxConstant if_true = parse_conditional(tokens);
    tokens_expect(tokens, ":");
    PtxConstant if_false = parse_conditional(tokens);
    tokens_leave(tokens);
    return condition.bits ? if_true : if_false;
}

IrOperand parse_constant(PtxTokens *tokens)
{
    PtxConstant value = parse_conditional(tokens);
    return (IrOperand){value.kind, .bits = value.bits};
}

static guint64 integer_of(PtxTokens *tokens, PtxConstant value)
{
    if (value.kind != IR_INTEGER)
        tokens_fail(tokens, "expected an integer, but found a floating-point number");
    return value.bits;
}

guint64 parse_integer(PtxTokens *tokens)
{
    return integer_of(tokens, parse_conditional(tokens));
}

guint64 parse_count(PtxTokens *tokens)
{
    return integer_of(tokens, parse_number(tokens));
}

gint64 parse_offset(PtxTokens *tokens)
{
    return tokens_accept(tokens, "+") || tokens_at(tokens, "-") ? (gint64)parse_integer(tokens) : 0;
}

bool constant_bits(const IrOperand *constant, IrType type, guint64 *bits)
{
    PtxConstant value = {constant->kind, .bits = constant->bits};
    bool is_integer = value.kind == IR_INTEGER;
    bool wants_single = type == IR_F32 || (type == IR_B32 && !is_integer);
    bool wants_double = type == IR_F64 || (type == IR_B64 && !is_integer);
    if (wants_single && value.kind != IR_SINGLE)
        *bits = (SingleBits){.real = (float)as_double(value)}.bits;
    else if (wants_double && value.kind != IR_DOUBLE)
        *bits = real(as_double(value)).bits;
    else
        *bits = type == IR_PRED ? value.bits != 0 : value.bits;
    return is_integer || wants_single || wants_double;
}
