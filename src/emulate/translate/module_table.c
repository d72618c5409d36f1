#include "emulate/translate/module_table.h"

#include "emulate/translate/source_lines.h"

#include <string.h>

static void append_name(const char *name, GString *code)
{
    g_string_append(code, "{.name=");
    append_c_string(name, strlen(name), code);
}

static void append_field(const char *name, guint64 value, GString *code)
{
    if (value)
        g_string_append_printf(code, ",.%s=%" G_GUINT64_FORMAT "u", name, value);
}

static const char *kind_of(const IrVariable *variable)
{
    if (variable->is_managed)
        return "EMU_MANAGED_VARIABLE";
    return variable->space == IR_CONST ? "EMU_CONSTANT_VARIABLE" : "EMU_GLOBAL_VARIABLE";
}

static void append_variables(const DeviceProgram *program, GString *code)
{
    g_string_append_printf(code, "EmuVariable %s_variables[]={\n", program->options->prefix);
    FOR_EACH (IrVariable, variable, program->variables) {
        append_name(variable->name, code);
        g_string_append_printf(code, ",.kind=%s", kind_of(variable));
        append_field("size", variable->size, code);
        append_field("alignment", variable->alignment, code);
        if (variable->initial && variable->initial->len) {
            append_field("image_size", variable->initial->len, code);
            g_string_append(code, ",.image=");
            append_c_string(variable->initial->data, variable->initial->len, code);
        }
        g_string_append(code, "},\n");
    }
    g_string_append(code, "{0}};\n");
}

/* A function that no module defines, such as that of a pure virtual method, is null. */
static void append_relocation(const DeviceProgram *program, IrVariable *variable, const IrRelocation *relocation,
                              GString *code)
{
    g_autofree char *place = program_address(program, (IrSymbol){.variable = variable});
    g_autofree char *target = program_address(program, relocation->symbol);
    if (target)
        g_string_append_printf(
            code, "UNALIGNED(u%u,emu_bytes(%s+%" G_GUINT64_FORMAT "u))=(%s+%" G_GUINT64_FORMAT "u)>>%u;\n",
            relocation->size * 8, place, relocation->offset, target, (guint64)relocation->addend, relocation->shift);
}

static void append_relocations(const DeviceProgram *program, GString *code)
{
    g_string_append(code, "static void relocate(void){\n");
    FOR_EACH (IrVariable, variable, program->variables)
        if (variable->relocations)
            FOR_EACH_VALUE (IrRelocation, relocation, variable->relocations)
                append_relocation(program, variable, relocation, code);
    g_string_append(code, "}\n");
}

static void append_parameters(const IrFunction *kernel, GString *code)
{
    g_string_append(code, ",.parameters=(const EmuParameter[]){");
    FOR_EACH (IrVariable, parameter, kernel->parameters)
        g_string_append_printf(code, "{%" G_GUINT64_FORMAT ",%" G_GUINT64_FORMAT "},", parameter->offset,
                               parameter->size);
    g_string_append(code, "{0}}");
    append_field("parameter_count", kernel->parameters->len, code);
    append_field("parameter_bytes", kernel->parameter_size, code);
}

static void append_launch_bounds(const IrFunction *kernel, GString *code)
{
    const guint *most = kernel->max_threads, *required = kernel->required_threads;
    append_field("max_threads", (guint32)(most[0] * most[1] * most[2]), code);
    g_string_append_printf(code, ",.required_threads={%u,%u,%u}", required[0], required[1], required[2]);
}

/* ptxas drops shared variables that are never read, so the cubin's size is the one that a launch is held to. */
static void append_resources(const Routine *kernel, const Kernel *compiled, guint64 constant_bytes, GString *code)
{
    append_field("shared_bytes", compiled && compiled->shared >= 0 ? (guint64)compiled->shared : kernel->shared_bytes,
                 code);
    append_field("constant_bytes", constant_bytes, code);
    if (compiled) {
        append_field("registers", MAX(compiled->registers, 0), code);
        append_field("local_bytes", MAX(compiled->stack, 0), code);
    }
}

static void append_entry(const TranslatedRoutine *kernel, GString *code)
{
    Routine *routine = kernel->routine;
    if (routine->function->needs_cluster) {
        g_string_append(code, ",.unsupported=\"a launch in clusters of blocks\"");
        return;
    }
    guint64 frame_bytes = 0;
    g_autoptr(GPtrArray) reached = routine_reach(routine);
    FOR_EACH (Routine, callee, reached)
        frame_bytes += callee->frame_bytes;
    g_string_append_printf(code, ",.%s=%s", kernel->runs_block ? "run_block" : "run_thread", routine->c_name);
    append_field("frame_bytes", frame_bytes, code);
    append_field("polls", kernel->polls, code);
    append_field("scratch_per_thread", kernel->scratch_per_thread, code);
    append_field("dynamic_shared_offset", routine->dynamic_shared_offset, code);
}

static void append_kernels(const DeviceProgram *program, const GPtrArray *kernels, GString *code)
{
    g_autoptr(GHashTable) compiled = g_hash_table_new(g_str_hash, g_str_equal);
    if (program->options->cubin)
        FOR_EACH (Kernel, kernel, program->options->cubin->kernels)
            g_hash_table_insert(compiled, (void *)kernel->symbol, kernel);
    guint64 constant_bytes = 0;
    FOR_EACH (IrVariable, variable, program->variables)
        constant_bytes += variable->space == IR_CONST ? variable->size : 0;

    g_string_append(code, "static const EmuKernel kernels[]={\n");
    FOR_EACH (TranslatedRoutine, kernel, kernels) {
        const IrFunction *function = kernel->routine->function;
        append_name(function->name, code);
        append_entry(kernel, code);
        append_parameters(function, code);
        append_launch_bounds(function, code);
        append_resources(kernel->routine, g_hash_table_lookup(compiled, function->name), constant_bytes, code);
        g_string_append(code, "},\n");
    }
    g_string_append(code, "{0}};\n");
}

void append_module_table(const DeviceProgram *program, const GPtrArray *kernels, GString *code)
{
    const char *prefix = program->options->prefix;
    int architecture = 0;
    FOR_EACH (IrModule, module, program->modules)
        architecture = MAX(architecture, module->sm);

    append_variables(program, code);
    append_relocations(program, code);
    append_kernels(program, kernels, code);
    g_string_append_printf(code, "HIDDEN EmuModule %s=", prefix);
    append_name(program->options->name, code);
    append_field("architecture", architecture, code);
    append_field("kernel_count", kernels->len, code);
    append_field("variable_count", program->variables->len, code);
    g_string_append_printf(code, ",.kernels=kernels,.variables=%s_variables,.relocate=relocate};\n", prefix);
}
