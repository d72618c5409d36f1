#include "emulate/translate/translate.h"

#include "emulate/ptx/parser.h"
#include "emulate/translate/calls.h"
#include "emulate/translate/checks.h"
#include "emulate/translate/convergence.h"
#include "emulate/translate/module_table.h"
#include "emulate/translate/shared_layout.h"
#include "emulate/vector/vector.h"

/* Enough for a few seconds of the host's compiler, so that files are worth starting and cores are kept busy. */
enum { FILE_BYTES = 200 * 1000 };

static GPtrArray *parse_all(const GPtrArray *texts, const TranslationOptions *options, GError **error)
{
    g_autoptr(GPtrArray) modules = g_ptr_array_new_with_free_func((GDestroyNotify)ir_module_free);
    FOR_EACH (GBytes, text, texts) {
        IrModule *module = ir_parse(g_bytes_get_data(text, NULL), g_bytes_get_size(text), error);
        if (!module) {
            g_prefix_error(error, "cannot read the PTX of %s: ", options->name);
            return NULL;
        }
        g_ptr_array_add(modules, module);
    }
    return g_steal_pointer(&modules);
}

static void translated_free(void *data)
{
    TranslatedRoutine *translated = data;
    g_string_free(translated->code, true);
    g_ptr_array_unref(translated->includes);
    g_free(translated);
}

static TranslatedRoutine *translate_routine(const DeviceProgram *program, Routine *routine)
{
    TranslatedRoutine *translated = heap_copy((TranslatedRoutine){routine, g_string_new(NULL), strlist_new()});
    const TranslationOptions *options = program->options;
    bool may_use_vectors = routine->function->is_kernel && checks_suit_vector_form(program, routine) &&
                           !options->is_for_debugger && !options->uses_only_thread_form;
    if (!may_use_vectors || !translate_vector_form(program, translated))
        translate_thread_form(program, translated);
    return translated;
}

static void declare_all(const DeviceProgram *program, const GPtrArray *routines, GHashTable *declared, GString *code)
{
    FOR_EACH (Routine, routine, routines) {
        if (g_hash_table_add(declared, routine)) {
            append_signature(program, routine, code);
            g_string_append(code, ";\n");
        }
    }
}

/* The vector form leaves some loops for the compiler to vectorise. GCC clears the vector registers' upper halves before
 * a call only with the second flag, and without that the run time's code is several times as slow. */
#define VECTOR_FLAGS "-O1 -fexpensive-optimizations -ftree-vectorize -fno-tree-slp-vectorize -fno-trapping-math"

/* nvcc has optimised the code already, so -O2 would double the compile and gain nothing. */
static const char *flags_for(const DeviceProgram *program, const TranslatedRoutine *member)
{
    if (program->options->is_for_debugger)
        return "-O0 -g -gno-column-info";
    return member && member->runs_block ? VECTOR_FLAGS : "-O1";
}

static GString *start_file(const DeviceProgram *program, const GPtrArray *members)
{
    GString *code = g_string_new(NULL);
    g_string_printf(code, "/* cflags: %s */\n", flags_for(program, ptr_array_at(members, 0)));
    g_autoptr(GPtrArray) includes = strlist_of("abi.h", "scalars.h");
    if (program->options->check)
        strlist_add(includes, "checks/checks.h");
    FOR_EACH (TranslatedRoutine, member, members)
        strlist_extend_once(includes, member->includes);
    FOR_EACH (const char, header, includes)
        g_string_append_printf(code, "#include \"%s\"\n", header);
    g_string_append_printf(code, "extern HIDDEN EmuVariable %s_variables[];\n", program->options->prefix);
    g_string_append_printf(code, "extern HIDDEN EmuModule %s;\n", program->options->prefix);
    return code;
}

static void append_table(const DeviceProgram *program, const GPtrArray *kernels, GHashTable *declared, GString *code)
{
    declare_all(program, program->pointer_target->named, declared, code);
    FOR_EACH (TranslatedRoutine, kernel, kernels) {
        if (kernel->runs_block)
            g_string_append_printf(code, "HIDDEN void %s(EmuBlock*)", kernel->routine->c_name);
        else
            append_signature(program, kernel->routine, code);
        g_string_append(code, ";\n");
    }
    append_module_table(program, kernels, code);
    if (program->options->check)
        checks_append_start(program, code);
}

/* With `kernels`, the file holds the module's table too. That comes first, before any #line. */
static char *write_file(const DeviceProgram *program, const GPtrArray *members, const GPtrArray *kernels)
{
    GString *code = start_file(program, members);
    g_autoptr(GHashTable) declared = g_hash_table_new(NULL, NULL);
    if (kernels)
        append_table(program, kernels, declared, code);
    FOR_EACH (TranslatedRoutine, member, members)
        declare_all(program, member->routine->named, declared, code);
    FOR_EACH (TranslatedRoutine, member, members)
        g_string_append(code, member->code->str);
    return g_string_free(code, false);
}

static int by_form(const void *left, const void *right)
{
    return (*(TranslatedRoutine *const *)left)->runs_block - (*(TranslatedRoutine *const *)right)->runs_block;
}

static GPtrArray *write_files(const DeviceProgram *program, GPtrArray *functions, GPtrArray *kernels)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_ptr_array_extend(all, functions, NULL, NULL);
    g_ptr_array_extend(all, kernels, NULL, NULL);
    g_ptr_array_sort(all, by_form);

    GPtrArray *files = strlist_new();
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    gsize size = 0;
    FOR_EACH (TranslatedRoutine, next, all) {
        const TranslatedRoutine *first = ptr_array_at(members, 0);
        bool fits = !first || (size + next->code->len <= FILE_BYTES && next->runs_block == first->runs_block);
        if (!fits && !program->options->is_for_debugger) {
            g_ptr_array_add(files, write_file(program, members, NULL));
            g_ptr_array_set_size(members, 0);
            size = 0;
        }
        g_ptr_array_add(members, next);
        size += next->code->len;
    }
    g_ptr_array_add(files, write_file(program, members, kernels));
    return files;
}

GPtrArray *translate_ptx(const GPtrArray *texts, const TranslationOptions *options, GError **error)
{
    GPtrArray *modules = parse_all(texts, options, error);
    if (!modules)
        return NULL;
    g_autoptr(DeviceProgram) program = program_link(modules, options);
    shared_layout_assign(program);
    FOR_EACH (Routine, routine, program->routines)
        routine_add_traits(routine, convergence_traits(routine->function));

    /* Functions go first, since a kernel's form depends on whether they wait. */
    g_autoptr(GPtrArray) functions = g_ptr_array_new_with_free_func(translated_free);
    g_autoptr(GPtrArray) kernels = g_ptr_array_new_with_free_func(translated_free);
    FOR_EACH (Routine, routine, program->routines)
        if (!routine->function->is_kernel)
            g_ptr_array_add(functions, translate_routine(program, routine));
    FOR_EACH (Routine, kernel, program->kernels)
        g_ptr_array_add(kernels, translate_routine(program, kernel));
    return write_files(program, functions, kernels);
}
