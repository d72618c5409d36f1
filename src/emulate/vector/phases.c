#include "emulate/vector/phases.h"

#include "emulate/translate/source_lines.h"
#include "emulate/vector/affine.h"
#include "emulate/vector/calls.h"
#include "emulate/vector/chunks.h"
#include "emulate/vector/lifting.h"
#include "emulate/vector/schedule.h"

typedef struct {
    GangWriter *writer;
    GString *body;
    GHashTable *declared; /* the values that have a variable in the loop */
} PhaseText;

static void append_rule(PhaseText *phase, FlowStep *step, const IrInstruction *instruction, StepRule *rule)
{
    writer_apply(phase->writer, step, instruction, step->mode, rule);
    g_string_append_printf(phase->body, "{%s}", phase->writer->emitter.code->str);
}

/* Lets a copy's operand be read outside a rule. */
static Emitter *emitter_for(const PhaseText *phase, FlowStep *step)
{
    phase->writer->step = step;
    phase->writer->mode = step->mode;
    return &phase->writer->emitter;
}

static void append_scalar_copy(PhaseText *phase, FlowStep *step)
{
    const LaneValue *result = step->writes->pdata[0], *source = ptr_array_at(step->reads, 0);
    if (!value_is_mask(result)) {
        g_string_append_printf(phase->body, "%s=%s;", scalar_name(result),
                               emit_read(emitter_for(phase, step), step->source, result->type));
        return;
    }
    const char *mask =
        source ? intern_printf("%s%s", step->source && step->source->is_negated ? "~" : "", mask_name(source))
               : intern_printf("-(u32)%s", emit_read(emitter_for(phase, step), step->source, IR_PRED));
    g_string_append(phase->body, mask_assignment(result, mask, step->is_masked));
}

static void append_gang_step(PhaseText *phase, FlowStep *step)
{
    if (step->kind == STEP_COPY) {
        append_scalar_copy(phase, step);
        return;
    }
    FOR_EACH (LaneValue, result, step->writes)
        if (result->shape.jump)
            g_string_append_printf(phase->body, "%s=%s;", wrapped_name(result),
                                   affine_wrapped_lanes(phase->writer->kernel, step));
    append_rule(phase, step, step->instruction, step->rule ? step->rule : step->scalar_rule);
}

static guint vector_count(const LaneValue *value)
{
    return value_is_wide(value) ? 2 : 1;
}

static const char *stored_chunk(const LaneValue *value, int half)
{
    return intern_printf("((vu%d*)(%s+K))[%d]", value_is_wide(value) ? 64 : 32, array_name(value), half);
}

static void declare_chunk(PhaseText *phase, const LaneValue *value, bool is_read)
{
    if (!value->shape.is_varying || !g_hash_table_add(phase->declared, (void *)value))
        return;
    for (guint half = 0; half < vector_count(value); half++) {
        g_string_append_printf(phase->body, "vu%d %s", value_is_wide(value) ? 64 : 32, chunk_name(value, half));
        if (is_read && value_is_mask(value))
            g_string_append_printf(phase->body, "=EMU_PREDICATE_OF(%s>>K)", scalar_name(value));
        else if (is_read)
            g_string_append_printf(phase->body, "=%s", stored_chunk(value, half));
        g_string_append_c(phase->body, ';');
    }
}

static void store_chunk(PhaseText *phase, const LaneValue *value, bool is_masked)
{
    if (value_is_mask(value)) {
        g_string_append_printf(phase->writer->before, "u32 n%u=0;", value->index);
        g_string_append_printf(phase->body, "n%1$u|=EMU_MASK_OF(c%1$u)<<K;", value->index);
        g_string_append(phase->writer->after, mask_assignment(value, intern_printf("n%u", value->index), is_masked));
        return;
    }
    for (guint half = 0; half < vector_count(value); half++) {
        const char *active = value_is_wide(value) ? intern_printf("EMU_WIDEN_PREDICATE(A,%u)", half) : "A";
        g_string_append_printf(phase->body, is_masked ? "%1$s=EMU_SELECT(%3$s,%2$s,%1$s);" : "%1$s=%2$s;",
                               stored_chunk(value, half), chunk_name(value, half), active);
    }
}

static void append_chunk_copy(PhaseText *phase, FlowStep *step)
{
    Emitter *emitter = emitter_for(phase, step);
    const LaneValue *result = step->writes->pdata[0];
    for (guint half = 0; half < vector_count(result); half++) {
        int part = value_is_wide(result) ? (int)half : WHOLE_CHUNK;
        g_string_append_printf(phase->body, "%s=%s;", chunk_name(result, part),
                               step->source ? chunk_read(emitter, step->source, result->type, part)
                                            : chunk_of_value(emitter, step->reads->pdata[0], part));
    }
}

static void append_chunk_step(PhaseText *phase, FlowStep *step)
{
    FOR_EACH (LaneValue, value, step->reads)
        declare_chunk(phase, value, true);
    FOR_EACH (LaneValue, value, step->writes)
        declare_chunk(phase, value, false);
    if (step->kind == STEP_COPY)
        append_chunk_copy(phase, step);
    else if (step->rule)
        append_rule(phase, step, step->instruction, step->rule);
    else
        append_lifted_step(phase->writer, step, phase->body);
    FOR_EACH (LaneValue, value, step->writes)
        if (value->is_stored)
            store_chunk(phase, value, step->is_masked);
}

static const char *lane_of(const LaneValue *value)
{
    if (value_is_mask(value))
        return intern_printf("%s>>L&1", scalar_name(value));
    if (value->shape.is_varying)
        return intern_printf("%s(%s[L])", lane_from_bits(value), array_name(value));
    return intern_printf("%s+L*%" G_GUINT64_FORMAT "ul+(%s>>L&1)*%" G_GUINT64_FORMAT "ul", scalar_name(value),
                         (guint64)value->shape.stride, wrapped_name(value), (guint64)value->shape.jump);
}

static void declare_lane(PhaseText *phase, const LaneValue *value, bool is_read)
{
    if (!shape_is_uniform(value->shape) && g_hash_table_add(phase->declared, (void *)value))
        g_string_append_printf(phase->body, "%s x%u=%s;", emit_c_type(value->type), value->index,
                               is_read ? lane_of(value) : "0");
}

static void append_lane_step(PhaseText *phase, FlowStep *step)
{
    FOR_EACH (LaneValue, value, step->reads)
        declare_lane(phase, value, true);
    FOR_EACH (LaneValue, value, step->writes)
        declare_lane(phase, value, false);
    if (step->effects & EFFECT_THREAD)
        g_string_append(phase->body, "t->index=G->index;t->index.x+=L;t->rank=G->rank+L;");
    const GPtrArray *instructions = phase->writer->kernel->routine->function->instructions;
    for (guint i = 0; i < step->instruction_count; i++) {
        const IrInstruction *instruction = i ? instructions->pdata[step->instruction->position + i] : step->instruction;
        append_line_directive(instruction, &phase->writer->line, phase->body);
        append_rule(phase, step, instruction, ir_is(instruction, "call") ? emit_lane_call : step->scalar_rule);
    }
    FOR_EACH (LaneValue, value, step->writes) {
        if (value->is_stored && value_is_mask(value))
            g_string_append_printf(phase->body, "%1$s=%1$s&~(1u<<L)|(u32)x%2$u<<L;", scalar_name(value), value->index);
        else if (value->is_stored)
            g_string_append_printf(phase->body, "%s[L]=%s(x%u);", array_name(value), lane_to_bits(value), value->index);
    }
}

/* A fault in any of the three parts is reported with the line of its instruction. */
static void append_lines(PhaseText *phase, const FlowStep *step)
{
    GangWriter *writer = phase->writer;
    append_line_directive(step->instruction, &writer->line, phase->body);
    if (!step_is_chunk_transfer(step))
        return;
    const IrLocation *none = NULL;
    append_line_directive(step->instruction, &none, writer->before);
    none = NULL;
    if (step->stores)
        append_line_directive(step->instruction, &none, writer->after);
}

static void append_phase(GangWriter *writer, FlowStep *const *steps, guint count, GString *code)
{
    static void (*const append_step[])(PhaseText *, FlowStep *) = {append_gang_step, append_chunk_step,
                                                                   append_lane_step};
    g_autoptr(GString) body = g_string_new(NULL);
    g_autoptr(GHashTable) declared = g_hash_table_new(NULL, NULL);
    PhaseText phase = {writer, body, declared};
    StepMode mode = steps[0]->mode;
    g_string_truncate(writer->before, 0);
    g_string_truncate(writer->after, 0);
    writer->line = NULL;
    bool is_masked = false, transfers = false;
    for (guint i = 0; i < count; i++) {
        append_lines(&phase, steps[i]);
        append_step[mode](&phase, steps[i]);
        is_masked |= steps[i]->is_masked;
        transfers |= step_is_chunk_transfer(steps[i]);
    }

    if (mode == ONCE_PER_GANG)
        g_string_append(code, body->str);
    else if (mode == ONCE_PER_LANE)
        g_string_append_printf(code, "EMU_FOR_LANES(L,M){%s}", body->str);
    else
        g_string_append_printf(code, "{%s%su64 K=0;do{%s%s}while((K+=EMU_CHUNK)<N);%s}", transfers ? "bool S=D;" : "",
                               writer->before->str, is_masked ? "vu32 A=EMU_PREDICATE_OF(M>>K);" : "", body->str,
                               writer->after->str);
}

static void append_mask_summary(const BasicBlock *block, GString *code)
{
    bool has_chunks = false, transfers = false;
    FOR_EACH (FlowStep, step, block->steps) {
        has_chunks |= step->mode == ONCE_PER_CHUNK;
        transfers |= step_is_chunk_transfer(step);
    }
    g_string_append(code, has_chunks ? "N=EMU_LANE_COUNT(M);" : "");
    g_string_append(code, transfers ? "D=EMU_IS_DENSE(M,EMU_CHUNK);" : "");
}

void append_phases(GangWriter *writer, const BasicBlock *block, GString *code)
{
    FlowStep *const *steps = (FlowStep *const *)block->steps->pdata;
    append_mask_summary(block, code);
    for (guint first = 0, end = 0; first < block->steps->len; first = end) {
        while (end < block->steps->len && steps[end]->phase == steps[first]->phase)
            end++;
        append_phase(writer, steps + first, end - first, code);
    }
}
