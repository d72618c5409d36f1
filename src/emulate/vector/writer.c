#include "emulate/vector/writer.h"

#include "emulate/translate/checks.h"
#include "emulate/translate/instructions.h"

const char *scalar_name(const LaneValue *value)
{
    if (!value->is_constant)
        return intern_printf("%sr%u", value->is_saved ? "F->" : "", value->index);
    if (value->type == IR_F32 || value->type == IR_F64)
        return intern_printf("AS_F%u(%" G_GUINT64_FORMAT "u)", 8 * ir_type_size(value->type), value->constant);
    return intern_printf("((%s)%" G_GUINT64_FORMAT "u)", emit_c_type(value->type), value->constant);
}

const char *wrapped_name(const LaneValue *value)
{
    return value && value->shape.jump ? intern_printf("%sw%u", value->is_saved ? "F->" : "", value->index) : "0";
}

const char *array_name(const LaneValue *value)
{
    return intern_printf("F->%s[%u]", value_is_wide(value) ? "wide" : "words", value->slot);
}

const char *mask_name(const LaneValue *value)
{
    return value->shape.is_varying ? scalar_name(value) : intern_printf("(-(u32)%s)", scalar_name(value));
}

const char *lane_from_bits(const LaneValue *value)
{
    return value->type == IR_F32 ? "AS_F32" : value->type == IR_F64 ? "AS_F64" : "";
}

const char *lane_to_bits(const LaneValue *value)
{
    if (value->type == IR_PRED)
        return "-(u32)";
    return value->type == IR_F32 ? "AS_U32" : value->type == IR_F64 ? "AS_U64" : "";
}

LaneValue *writer_value(const GangWriter *writer, const IrRegister *reg)
{
    FOR_EACH (LaneValue, value, writer->step->writes)
        if (value->reg == reg)
            return value;
    return reg ? writer->kernel->values->pdata[reg->index] : writer->kernel->carry;
}

static const char *name_of(const GangWriter *writer, const LaneValue *value)
{
    guint place;
    if (writer->parameters && g_ptr_array_find(writer->parameters, value, &place))
        return intern_printf("x%u", place);
    bool has_lane = writer->mode == ONCE_PER_LANE && !shape_is_uniform(value->shape);
    return has_lane ? intern_printf("x%u", value->index) : scalar_name(value);
}

static const char *register_name(Emitter *emitter, const IrRegister *reg)
{
    GangWriter *writer = writer_of(emitter);
    LaneValue *value = writer_value(writer, reg);
    if (writer->mentions)
        g_ptr_array_add(writer->mentions, value);
    return value->type == IR_B128 ? NULL : name_of(writer, value);
}

/* Once for a gang, these are lane 0's. */
static const char *special_register(Emitter *emitter, const char *name)
{
    const char *of_thread = thread_form.special_register(emitter, name);
    if (writer_of(emitter)->mode == ONCE_PER_LANE)
        return of_thread;
    if (g_str_has_prefix(name, "%tid."))
        return emit_format(emitter, "G->index.%s", name + sizeof "%tid");
    if (g_str_equal(name, "%laneid"))
        return "0";
    return g_str_equal(name, "%warpid") ? "(G->rank/32)" : of_thread;
}

static const char *symbol_address(Emitter *emitter, IrSymbol symbol)
{
    const GangWriter *writer = writer_of(emitter);
    if (!symbol.variable || symbol.variable->space != IR_LOCAL)
        return thread_form.symbol_address(emitter, symbol);
    return emit_format(emitter, "emu_address(block->scratch+(u64)(G->rank%s)*%u+%" G_GUINT64_FORMAT ")",
                       writer->mode == ONCE_PER_LANE ? "+L" : "", writer->kernel->local_bytes,
                       local_offset(emitter->function, symbol.variable));
}

static const char *pointer(Emitter *emitter, IrSpace space, const char *address, guint size, MemoryAccess access)
{
    FlowStep *step = writer_of(emitter)->step;
    guint spaces = space == IR_GENERIC ? G_MAXUINT : 1U << space;
    if (space != IR_CONST && space != IR_PARAM)
        step->loads |= access == ACCESS_WRITE ? 0 : spaces;
    step->stores |= access == ACCESS_READ ? 0 : spaces;
    if (!writer_of(emitter)->kernel->program->options->check)
        return thread_form.pointer(emitter, space, address, size, access);
    const char *checked = checked_pointer(emitter, space, address, size, access);
    bool is_for_lane = writer_of(emitter)->mode == ONCE_PER_LANE;
    if (writer_of(emitter)->thread.logs_accesses)
        checked = emit_format(emitter, "(t->active_lanes=%s,%s)", is_for_lane ? "1" : "M>>__builtin_ctz(M)", checked);
    if (is_for_lane)
        return checked;
    return emit_format(emitter, "(t->rank=G->rank+__builtin_ctz(M),%s)", checked);
}

void gang_writer_init(GangWriter *writer, VectorKernel *kernel)
{
    *writer = (GangWriter){.thread = {kernel->program, kernel->routine, find_register_uses(kernel->routine->function)},
                           .kernel = kernel,
                           .form = thread_form,
                           .before = g_string_new(NULL),
                           .after = g_string_new(NULL),
                           .functions = g_string_new(NULL),
                           .function_names = g_hash_table_new(NULL, NULL)};
    writer->thread.logs_accesses = checks_watch_races(kernel->program, kernel->routine);
    writer->form.register_name = register_name;
    writer->form.special_register = special_register;
    writer->form.symbol_address = symbol_address;
    writer->form.pointer = pointer;
    emitter_init(&writer->emitter, &writer->form, writer, kernel->routine->function);
}

void gang_writer_clear(GangWriter *writer)
{
    emitter_clear(&writer->emitter);
    g_free(writer->thread.register_uses);
    g_string_free(writer->before, true);
    g_string_free(writer->after, true);
    g_string_free(writer->functions, true);
    g_hash_table_unref(writer->function_names);
}

bool writer_apply(GangWriter *writer, FlowStep *step, const IrInstruction *instruction, StepMode mode, StepRule *rule)
{
    writer->step = step;
    writer->mode = mode;
    writer->form.carry = name_of(writer, writer_value(writer, NULL));
    return rule ? emitter_apply(&writer->emitter, instruction, rule) : instruction_emit(&writer->emitter, instruction);
}

const char *mask_assignment(const LaneValue *value, const char *mask, bool is_masked)
{
    return intern_printf(is_masked ? "%1$s=%1$s&~M|(%2$s)&M;" : "%1$s=%2$s;", scalar_name(value), mask);
}
