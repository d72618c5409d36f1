#include "emulate/vector/vector.h"

#include "emulate/translate/checks.h"
#include "emulate/vector/control.h"
#include "emulate/vector/decode.h"
#include "emulate/vector/divergence.h"
#include "emulate/vector/liveness.h"
#include "emulate/vector/order.h"
#include "emulate/vector/schedule.h"
#include "emulate/vector/storage.h"

/* Beyond this, the host's compiler would take longer over the vector form than most programs run. */
enum { MAX_INSTRUCTIONS = 20000, MAX_BLOCKS = 5000 };
/* What a step may take of the host's stack: a buffer for 16 bytes in each lane, and spilled vectors. */
enum { STACK_BYTES_PER_STEP = 512 + 128 };

/* Declares the scalars and masks that outlive a stop, or those that do not. */
static void declare_scalars(const VectorKernel *kernel, bool are_saved, GString *code)
{
    const char *initial = are_saved ? "" : "=0";
    FOR_EACH (LaneValue, value, kernel->values) {
        if (value->first_phase > value->last_phase || value_has_lanes(value) || value->is_saved != are_saved)
            continue;
        g_string_append_printf(code, "%s r%u%s;", value_is_mask(value) ? "u32" : emit_c_type(value->type), value->index,
                               initial);
        if (value->shape.jump)
            g_string_append_printf(code, "u32 w%u%s;", value->index, initial);
    }
}

static void append_frame_type(const VectorKernel *kernel, GString *code)
{
    g_string_append_printf(code, "\ntypedef struct{EmuGang gang;u32 waiting[%u];", count_saved_masks(kernel));
    declare_scalars(kernel, true, code);
    g_string_append_printf(code, "_Alignas(64) u32 words[%u][32];u64 wide[%u][32];}%s_frame;", kernel->slot_counts[0],
                           kernel->slot_counts[1], kernel->routine->c_name);
}

/* At least the size of that type. */
static guint frame_bytes(const VectorKernel *kernel)
{
    guint bytes = 256 + 4 * count_saved_masks(kernel) + 128 * kernel->slot_counts[0] + 256 * kernel->slot_counts[1];
    FOR_EACH (LaneValue, value, kernel->values)
        bytes += value->is_saved && !value_has_lanes(value) ? 16 : 0;
    return bytes;
}

static void append_gang_function(GangWriter *writer, GString *code)
{
    const VectorKernel *kernel = writer->kernel;
    g_string_append_printf(code,
                           "static EmuGangState %1$s_gang(EmuBlock*block,EmuGang*G){%1$s_frame*F=(void*)G;"
                           "EmuThread thread={block,.stack_limit=block->stack_limit},*const t=&thread;",
                           kernel->routine->c_name);
    thread_form_declare_bases(code);
    if (kernel->program->options->check)
        checks_declare_bases(&writer->thread, code);
    FOR_EACH (IrVariable, variable, kernel->routine->function->variables)
        if (variable->role == IR_ARGUMENT)
            thread_form_declare_variable(variable, code);
    declare_scalars(kernel, false, code);
    append_control_flow(writer, code);
    g_string_append(code, "}");
}

static void append_block_function(const VectorKernel *kernel, GString *code)
{
    g_string_append_printf(code,
                           "_Static_assert(sizeof(%1$s_frame)+64<=%2$u,\"\");HIDDEN void %1$s(EmuBlock*block){"
                           "static const EmuGangKernel kernel={%1$s_gang,sizeof(%1$s_frame),%3$u,%4$u,%5$d,%6$d};"
                           "emu_run_gangs(block,&kernel);}\n",
                           kernel->routine->c_name, frame_bytes(kernel), kernel->local_bytes, count_saved_masks(kernel),
                           kernel->needs_warps, kernel->counts_votes);
}

static void write_kernel(GangWriter *writer, TranslatedRoutine *translated)
{
    const VectorKernel *kernel = writer->kernel;
    g_autoptr(GString) function = g_string_new(NULL);
    append_gang_function(writer, function);
    g_string_append_printf(translated->code, "\n%s", writer->functions->str);
    append_frame_type(kernel, translated->code);
    g_string_append(translated->code, function->str);
    append_block_function(kernel, translated->code);

    FOR_EACH_OF (header, "vector/gang.h", "vector/chunks.h", "vector/transfers.h")
        strlist_add_once(translated->includes, header);
    strlist_extend_once(translated->includes, writer->emitter.includes);
    translated->routine->frame_bytes += (guint64)kernel->steps->len * STACK_BYTES_PER_STEP;
    translated->runs_block = true;
    translated->polls = kernel->polls;
    translated->scratch_per_thread = kernel->local_bytes + frame_bytes(kernel);
}

bool translate_vector_form(const DeviceProgram *program, TranslatedRoutine *translated)
{
    if (translated->routine->function->instructions->len > MAX_INSTRUCTIONS)
        return false;
    g_autoptr(VectorKernel) kernel = vector_kernel_new(program, translated->routine);
    g_auto(GangWriter) writer;
    gang_writer_init(&writer, kernel);
    if (!decode_kernel(&writer))
        return false;
    order_blocks(kernel);
    if (kernel->blocks->len > MAX_BLOCKS)
        return false;
    find_live_values(kernel);
    find_divergence(kernel);
    schedule_steps(&writer);
    assign_storage(kernel);
    write_kernel(&writer, translated);
    return true;
}
