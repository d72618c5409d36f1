/* The video instructions. They compute on words, halves or bytes, each extended to an s64. */
#include "emulate/translate/operations/rules.h"
#include "emulate/translate/operations/words.h"

#include <string.h>

typedef struct {
    const char *operation; /* "add" for vadd4 */
    guint count;           /* of the lanes in a word */
    bool result_is_signed, source_is_signed[2];
    const char *relation; /* of vset */
    bool clamps_shift, saturates;
} Video;

static Video take_video(Emitter *emitter)
{
    static const Spelling relations[] = {{"eq", "=="}, {"ne", "!="}, {"lt", "<"}, {"le", "<="},
                                         {"gt", ">"},  {"ge", ">="}, {NULL}};
    const char *name = emitter->instruction->opcode + 1;
    int length = (int)strcspn(name, "24");
    Video video = {emit_format(emitter, "%.*s", length, name), name[length] ? name[length] - '0' : 1};

    if (g_str_equal(video.operation, "set"))
        video.relation = need_spelling(emitter, relations);
    else
        video.result_is_signed = ir_type_is_signed(take_integer_type(emitter));
    for (guint i = 0; i < 2; i++)
        video.source_is_signed[i] = ir_type_is_signed(take_integer_type(emitter));
    if (g_str_has_prefix(name, "sh"))
        video.clamps_shift = g_strcmp0(emit_take_any(emitter, "clamp", "wrap"), "clamp") == 0;
    video.saturates = emit_take(emitter, "sat");
    return video;
}

static IrOperand without_selector(Emitter *emitter, guint index)
{
    IrOperand operand = *emit_operand(emitter, index);
    operand.selector = NULL;
    return operand;
}

static const char *source_word(Emitter *emitter, guint index)
{
    IrOperand operand = without_selector(emitter, index);
    return emit_read(emitter, &operand, IR_U32);
}

/* A selector has a digit for each lane, the highest first. With several lanes, it counts on into the second source. */
static const char *lane_source(Emitter *emitter, const Video *video, guint source, guint lane)
{
    const char *selector = emit_operand(emitter, source + 1)->selector;
    guint bits = 32 / video->count, start = 32 * source + lane * bits;
    if (selector && strlen(selector) != video->count + 1) {
        emit_refuse(emitter);
    } else if (selector) {
        bits = *selector == 'b' ? 8 : 16;
        start = (video->count == 1 ? 32 * source : 0) + (selector[video->count - lane] - '0') * bits;
    }
    const char *word = source_word(emitter, start < 32 ? 1 : 2);
    return emit_format(emitter, "(s64)%s", field_of(emitter, word, start % 32, bits, video->source_is_signed[source]));
}

static const char *operated(Emitter *emitter, const Video *video, const char *operation, const char *a, const char *b)
{
    if (g_str_equal(operation, "add") || g_str_equal(operation, "sub"))
        return emit_format(emitter, "(%s %c %s)", a, *operation == 'a' ? '+' : '-', b);
    if (g_str_equal(operation, "min") || g_str_equal(operation, "max"))
        return emit_format(emitter, "(%s %c %s ? %s : %s)", a, operation[1] == 'i' ? '<' : '>', b, a, b);
    if (g_str_equal(operation, "absdiff"))
        return emit_format(emitter, "__builtin_llabs(%s - %s)", a, b);
    if (g_str_equal(operation, "avrg"))
        return emit_format(emitter, "((%s + %s + (%s + %s >= 0)) >> 1)", a, b, a, b);
    if (video->relation)
        return emit_format(emitter, "(%s %s %s)", a, video->relation, b);
    b = video->clamps_shift ? emit_format(emitter, "(%s < 32 ? %s : 32)", b, b) : emit_format(emitter, "(%s & 31)", b);
    return emit_format(emitter, "(%s %s %s)", a, g_str_equal(operation, "shl") ? "<<" : ">>", b);
}

static const char *lane_result(Emitter *emitter, const Video *video, guint lane)
{
    const char *value = operated(emitter, video, video->operation, lane_source(emitter, video, 0, lane),
                                 lane_source(emitter, video, 1, lane));
    return video->saturates ? saturated(emitter, value, 32 / video->count, video->result_is_signed) : value;
}

static void emit_scalar(Emitter *emitter)
{
    Video video = take_video(emitter);
    const char *value = lane_result(emitter, &video, 0), *second = emit_take_any(emitter, "add", "min", "max");
    /* Where these overflow, a GPU does not do what the manual says. */
    if (video.saturates && (!video.result_is_signed || g_str_equal(video.operation, "shl")))
        emit_refuse(emitter);
    if (second) {
        IrType type = integer_type(video.result_is_signed, 32);
        value = emit_format(emitter, "(%s)%s", emit_c_type(type), value);
        value = operated(emitter, &video, second, value, emit_source(emitter, 3, type));
    }
    emit_result(emitter, IR_U32, "%s", value);
}

/* The result's selector lists the lanes that count. They are added to the third source, or take their place in it. */
static void emit_simd(Emitter *emitter)
{
    Video video = take_video(emitter);
    const char *mask = emit_operand(emitter, 0)->selector, *c = emit_source(emitter, 3, IR_U32), *sum = c;
    const char *lanes[4];
    guint bits = 32 / video.count;
    for (guint lane = 0; lane < video.count; lane++) {
        bool counts = !mask || strchr(mask, (int)('0' + lane));
        lanes[lane] = counts ? lane_result(emitter, &video, lane) : field_of(emitter, c, lane * bits, bits, false);
        if (counts)
            sum = emit_format(emitter, "%s + %s", sum, lanes[lane]);
    }
    IrOperand result = without_selector(emitter, 0);
    emit_write(emitter, &result, IR_U32, "%s",
               emit_take(emitter, "add") ? sum : packed(emitter, lanes, video.count, bits));
}

const InstructionRule video_rules[] = {
    {"vadd", emit_scalar},
    {"vsub", emit_scalar},
    {"vabsdiff", emit_scalar},
    {"vmin", emit_scalar},
    {"vmax", emit_scalar},
    {"vshl", emit_scalar},
    {"vshr", emit_scalar},
    {"vset", emit_scalar},
    {"vadd2", emit_simd},
    {"vsub2", emit_simd},
    {"vavrg2", emit_simd},
    {"vabsdiff2", emit_simd},
    {"vmin2", emit_simd},
    {"vmax2", emit_simd},
    {"vset2", emit_simd},
    {"vadd4", emit_simd},
    {"vsub4", emit_simd},
    {"vavrg4", emit_simd},
    {"vabsdiff4", emit_simd},
    {"vmin4", emit_simd},
    {"vmax4", emit_simd},
    {"vset4", emit_simd},
    {NULL},
};
