#include "emulate/vector/lifting.h"

#include "emulate/vector/chunks.h"

bool step_can_be_lifted(const FlowStep *step)
{
    if (step->kind != STEP_INSTRUCTION || step->effects || step->scalar_rule || step->is_per_thread ||
        step->writes->len != 1)
        return false;
    /* A symbol's address may need the kernel's own variables. */
    for (guint i = 0; i < step->instruction->operand_count; i++) {
        const IrOperand *operand = &step->instruction->operands[i];
        if (operand->kind == IR_SYMBOL || operand->kind == IR_ADDRESS)
            return false;
    }
    return true;
}

static guint lane_bits(const LaneValue *value)
{
    return value_is_wide(value) ? 64 : 32;
}

static void append_parameter(const LaneValue *value, guint place, GString *header, GString *setup, GString *loop)
{
    const char *type = emit_c_type(value->type);
    g_string_append_printf(header, "%svu%u c%u", place ? "," : "", lane_bits(value), place);
    if (value_is_wide(value))
        g_string_append_printf(header, ",vu64 h%u", place);
    g_string_append_printf(
        setup, value_is_wide(value) ? "EmuChunk64 i%1$u={{c%1$u,h%1$u}};" : "EmuChunk32 i%1$u={{c%1$u}};", place);
    g_string_append_printf(loop, "%s x%u=%s(i%u.lanes[L]);", type, place, lane_from_bits(value), place);
}

/* From its parameters on. They are named by their places, so that like instructions give the same text. */
static char *function_text(GangWriter *writer, FlowStep *step)
{
    const LaneValue *result = step->writes->pdata[0];
    g_autoptr(GPtrArray) named = g_ptr_array_copy(step->reads, NULL, NULL);
    g_autoptr(GString) header = g_string_new(step->reads->len ? NULL : "void");
    g_autoptr(GString) setup = g_string_new(NULL);
    g_autoptr(GString) loop = g_string_new(NULL);
    for (guint i = 0; i < named->len; i++)
        append_parameter(named->pdata[i], i, header, setup, loop);
    guint place = named->len;
    if (!g_ptr_array_find(named, result, &place)) {
        g_string_append_printf(loop, "%s x%u;", emit_c_type(result->type), place);
        g_ptr_array_add(named, (void *)result);
    }
    writer->parameters = named;
    writer_apply(writer, step, step->instruction, ONCE_PER_LANE, NULL);
    writer->parameters = NULL;
    return g_strdup_printf("(%s){%sEmuChunk%u out;EMU_FOR_CHUNK(L){%s{%s}out.lanes[L]=%s(x%u);}return out%s;}",
                           header->str, setup->str, lane_bits(result), loop->str, writer->emitter.code->str,
                           lane_to_bits(result), place, value_is_wide(result) ? "" : ".halves[0]");
}

/* Kernels that share a file share the function. */
static const char *define_function(GangWriter *writer, FlowStep *step)
{
    g_autofree char *text = function_text(writer, step);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    const char *name = intern_printf("%s_%.24s", step->instruction->opcode, digest);
    if (g_hash_table_add(writer->function_names, (void *)name))
        g_string_append_printf(writer->functions, "#ifndef %1$s\n#define %1$s %1$s\nEMU_LIFTED %2$s %1$s%3$s\n#endif\n",
                               name, value_is_wide(step->writes->pdata[0]) ? "EmuChunk64" : "vu32", text);
    return name;
}

void append_lifted_step(GangWriter *writer, FlowStep *step, GString *code)
{
    const LaneValue *result = step->writes->pdata[0];
    const char *name = define_function(writer, step);
    g_autoptr(GPtrArray) arguments = strlist_new();
    FOR_EACH (LaneValue, value, step->reads) {
        strlist_add(arguments, chunk_of_value(&writer->emitter, value, LOWER_HALF));
        if (value_is_wide(value))
            strlist_add(arguments, chunk_of_value(&writer->emitter, value, UPPER_HALF));
    }
    g_autofree char *list = strlist_join(arguments, ",");
    if (value_is_wide(result))
        g_string_append_printf(code, "{EmuChunk64 out=%1$s(%2$s);c%3$u=out.halves[0];h%3$u=out.halves[1];}", name, list,
                               result->index);
    else
        g_string_append_printf(code, "c%u=%s(%s);", result->index, name, list);
}
