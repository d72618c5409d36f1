/* The family of nvcc, which splits the values of its options at commas and runs its stages through a shell. */
#include "compile/family.h"
#include "base/text.h"

#include "base/strlist.h"
#include "compile/flags_text.h"
#include "compile/nvcc/flags.h"
#include "compile/nvcc/stages.h"

#include <string.h>

static const char *tool(const CompileOptions *options)
{
    return options->toolchain->toolkit->nvcc;
}

static void add_archs(GPtrArray *flags, const CompileOptions *options)
{
    bool is_lto = options->product == PRODUCT_OBJECT && options->lto;
    g_autoptr(GArray) archs = g_array_copy(options->toolchain->archs);
    /* None but NVIDIA's linker reads the symbols of LTO code, so inference reads them from PTX. */
    FOR_EACH_VALUE (Arch, arch, archs)
        arch->has_ptx |= is_lto;
    g_autoptr(GPtrArray) gencodes = strlist_new();
    archs_add_gencode(archs, gencodes);
    flags_add_archs(flags, gencodes, options->product, is_lto);
}

/* A raw flag replaces the profile's: nvcc objects to hearing one twice. */
static void add_profile(GPtrArray *flags, const CompileOptions *options)
{
    if (options->optimize && !flags_set_level(options->host_flags) && !flags_set_level(options->nvcc_flags))
        strlist_add(flags, "-O3");
    if (options->debug_info)
        strlist_add(flags, "-g");
    if (strlist_has(options->nvcc_flags, "-G"))
        return;
    if (options->debug_info || options->toolchain->emulation.is_on)
        strlist_add(flags, options->optimize ? "-lineinfo" : "-G");
}

static GPtrArray *spell(const CompileOptions *options)
{
    GPtrArray *flags = strlist_of("-x", "cu", "-ccbin", options->toolchain->host->cxx);
    add_archs(flags, options);
    if (!flags_set_standard(options->nvcc_flags))
        strlist_addf(flags, "-std=c%s", options->std + strcspn(options->std, "+"));
    add_profile(flags, options);
    FOR_EACH (const char, define, options->defines)
        flags_add_macro(flags, "-D", define);
    if (options->rdc)
        strlist_add(flags, "-rdc=true");
    if (options->extended_lambda)
        strlist_add(flags, "--extended-lambda");
    if (options->relaxed_constexpr)
        strlist_add(flags, "--expt-relaxed-constexpr");
    if (options->fast_math)
        strlist_add(flags, "--use_fast_math");
    if (options->fast_compile)
        strlist_addf(flags, "-Ofc=%s", options->fast_compile);
    strlist_extend(flags, options->nvcc_flags);

    /* nvcc's own -I cannot carry some characters. It comes after -Xcompiler, so one such folder takes all that way. */
    g_autoptr(GPtrArray) for_host = options_host_flags(options), includes = options_include_flags(options);
    g_autofree char *all_includes = strlist_join(includes, "");
    bool is_awkward = strpbrk(all_includes, ",\"'`$\\");
    if (is_awkward)
        strlist_extend(for_host, includes);
    FOR_EACH (const char, flag, for_host)
        flags_add_host_flag(flags, flag);
    if (!is_awkward)
        strlist_extend(flags, includes);
    /* The headers that nvcc finds by itself must not become system headers. It would drop the errors that arise in them
     * and in their macros, and with an error what the code asked for. */
    FOR_EACH (const char, folder, options->toolchain->toolkit->extra_include_dirs)
        flags_add_path(flags, "-isystem", folder);
    return flags;
}

GPtrArray *nvcc_device_link_flags(const CompileOptions *options)
{
    GPtrArray *flags = strlist_new();
    add_profile(flags, options);
    if (options->lto)
        strlist_add(flags, "-dlto");
    strlist_extend(flags, options->nvcc_flags);
    return flags;
}

static GPtrArray *without_threads(const GPtrArray *flags)
{
    GPtrArray *kept = strlist_new();
    for (guint i = 0; i < flags->len; i++) {
        const char *word = flags->pdata[i];
        if (g_str_equal(word, "-t") || g_str_equal(word, "--threads"))
            i++;
        else if (!g_str_has_prefix(word, "--threads=") && !g_str_has_prefix(word, "-t=") &&
                 !(g_str_has_prefix(word, "-t") && g_ascii_isdigit(word[2])))
            strlist_add(kept, word);
    }
    return kept;
}

static void advance_step(StepRun *run)
{
    if (run->step->kind == STEP_HOST)
        host_step_advance(run);
    else
        device_step_advance(run);
}

/* nvcc escapes only spaces, and keeps a leading "./". */
static void append_prerequisites(GString *rule, const GPtrArray *paths, bool phony_headers)
{
    g_autoptr(GString) phony_rules = g_string_new(NULL);
    g_string_append(rule, " :");
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *word = text_escape(paths->pdata[i], " ");
        g_string_append_printf(rule, i ? " \\\n    %s" : " %s", word);
        if (phony_headers && i > 0)
            g_string_append_printf(phony_rules, "\n%s:\n", word);
    }
    g_string_append_printf(rule, "\n%s", phony_rules->str);
}

const CompilerFamily nvcc_family = {
    .stage = "nvcc",
    .compiles_cuda = true,
    .tool = tool,
    .spell = spell,
    .step_flags = without_threads,
    .add_dry_run_flags = dry_run_add_flags,
    .list_steps = dry_run_parse,
    .advance_step = advance_step,
    .append_prerequisites = append_prerequisites,
};
