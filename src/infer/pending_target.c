#include "infer/pending_target.h"

#include "base/strlist.h"
#include "base/text.h"
#include "infer/adoption.h"
#include "infer/missing_header.h"
#include "infer/mistakes/compile_errors.h"
#include "os/file.h"
#include "toolchain/advice.h"

PendingTarget *pending_target_new(InferContext *context, TargetKind kind, const ManifestTarget *table, const char *main)
{
    Target *target = target_new(kind, table ? table->settings : context->plan->manifest->settings);
    target->table = table;
    if (table) {
        strlist_extend(target->test_args, table->args);
        g_ptr_array_unref(target->terms.env);
        target->terms = table->terms;
        target->terms.env = strlist_copy(table->terms.env);
    }
    target->name = table ? table->name : NULL;
    target->is_test = table ? table->kind == MANIFEST_TEST : kind == TARGET_PROGRAM && path_is_test(main);
    PendingTarget *pending = heap_copy((PendingTarget){
        context, target, main, .rivals = g_ptr_array_new(), .source_configs = g_hash_table_new(NULL, NULL),
        .chosen = g_ptr_array_new(), .members = g_array_new(false, false, sizeof(Member))});
    FOR_EACH (const char, source, kind == TARGET_MODULE ? NULL : target->settings->sources)
        g_ptr_array_add(pending->chosen, (char *)tree_path(context->tree, NULL, source));
    return pending;
}

void pending_target_free(PendingTarget *pending)
{
    if (!pending->is_in_plan)
        target_free(pending->target);
    g_ptr_array_unref(pending->chosen);
    g_ptr_array_unref(pending->rivals);
    settings_free(pending->given);
    settings_free(pending->shared);
    g_hash_table_unref(pending->source_configs);
    g_clear_pointer(&pending->predicted, g_ptr_array_unref);
    g_array_unref(pending->members);
    g_free(pending);
}

static Product product_of(const Target *target)
{
    if (target->kind != TARGET_MODULE)
        return PRODUCT_OBJECT;
    const char *format = target->table ? target->table->format : path_extension(target->name) + 1;
    return g_str_equal(format, "ptx") ? PRODUCT_PTX : g_str_equal(format, "cubin") ? PRODUCT_CUBIN : PRODUCT_FATBIN;
}

/* A program needs what the library's headers include, and what its code links. */
static void inherit_from_library(Settings *settings, const ManifestTarget *library)
{
    GPtrArray *own[] = {settings->include, settings->packages, settings->libs, settings->lib_dirs};
    const GPtrArray *theirs[] = {library->settings->include, library->settings->packages, library->settings->libs,
                                 library->settings->lib_dirs};
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        strlist_extend_once(own[i], theirs[i]);
}

static bool uses_library(const Target *target)
{
    return target->kind == TARGET_PROGRAM || target->kind == TARGET_EXTENSION;
}

bool pending_target_prepare(PendingTarget *pending)
{
    Target *target = pending->target;
    if (pending->config || target->failed)
        return !target->failed;
    const ManifestTarget *library = manifest_library(pending->context->plan->manifest);
    if (uses_library(target) && pending->context->library_config)
        inherit_from_library(target->settings, library);
    adoption_prepare(pending);
    g_autoptr(GError) error = NULL;
    pending->config = compile_config_for(pending->context, target->settings, product_of(target), &error);
    target->toolchain = pending->config ? pending->config->toolchain : pending->context->plan->toolchain;
    if (!pending->config)
        pending_target_fail(pending, "%s", error->message);
    FOR_EACH (const char, source,
              pending->config && target->kind == TARGET_EXTENSION ? pending->config->package_sources : NULL)
        g_ptr_array_add(pending->chosen, (char *)tree_path(pending->context->tree, NULL, source));
    return pending->config;
}

static bool library_holds(const PendingTarget *pending, const char *source)
{
    CompileConfig *config = pending->context->library_config;
    if (!config || config == pending->config || !uses_library(pending->target) || source == pending->main)
        return false;
    const Settings *settings = manifest_library(pending->context->plan->manifest)->settings;
    return config->toolchain == pending->config->toolchain && !path_is_in_tests(source) &&
           !settings_exclude(settings, source) && g_hash_table_contains(pending->context->tree->source_set, source) &&
           !g_hash_table_contains(pending->context->claimed_sources, source);
}

const PendingTarget *pending_target_owner(const PendingTarget *pending, const char *source)
{
    return library_holds(pending, source) ? pending->context->library : pending;
}

static CompileConfig *config_for(const PendingTarget *pending, const char *source)
{
    const PendingTarget *owner = pending_target_owner(pending, source);
    CompileConfig *config = g_hash_table_lookup(owner->source_configs, source);
    if (config || !owner->given)
        return config ?: owner->config;
    g_autoptr(Settings) own = adoption_source_settings(owner, source);
    /* It cannot fail, since a source has its target's toolchain and packages. */
    config = own ? compile_config_for(owner->context, own, owner->config->product, NULL) : owner->config;
    g_hash_table_insert(owner->source_configs, (char *)source, config);
    return config;
}

PendingUnit *pending_target_start(const PendingTarget *pending, const char *source, bool is_required)
{
    return pending_unit_start(config_for(pending, source), source, pending->mode, is_required);
}

InferredFlags pending_target_flags(const PendingTarget *pending, const GPtrArray *sources)
{
    InferredFlags shared = {0};
    FOR_EACH (const char, source, sources)
        inferred_flags_join(&shared, source_flags_of(config_for(pending, source), source)->flags);
    FOR_EACH (const char, source, shared.instructions.value ? sources : NULL)
        if (source_asks_processor(include_closure_of(pending->config, source)))
            shared.instructions = (InferredFlag){0};
    return inferred_flags_under(pending->config->settings, shared);
}

const char *pending_target_title(const PendingTarget *pending)
{
    return pending->main ? pending->main : pending->target->name;
}

void pending_target_fail(PendingTarget *pending, const char *format, ...)
{
    g_autofree char *text = FORMAT_ARGUMENTS(format);
    plan_say(pending->context->plan, MESSAGE_ERROR, "%s", text);
    pending->target->failed = true;
}

static void report_own_error(const PendingUnit *unit)
{
    bool has_stalled = unit->language == LANGUAGE_CUDA && unit->error->domain == STAGE_STOPPED_ERROR;
    g_autofree char *advice =
        has_stalled ? toolchain_stall_advice(unit->config->toolchain->toolkit->nvcc, "--cuda") : NULL;
    plan_say(unit->config->context->plan, MESSAGE_ERROR, "%s\n%s", unit->error->message, advice ? advice : "");
}

void pending_target_fail_with(PendingTarget *pending, const PendingUnit *unit)
{
    Plan *plan = pending->context->plan;
    pending->target->failed = true;
    if (unit->messages)
        plan_say(plan, MESSAGE_TOOL_FAILURE, "%s", unit->messages);
    if (unit->error)
        report_own_error(unit);
    else if (!unit->messages || !*unit->messages)
        plan_say(plan, MESSAGE_ERROR, "%s did not compile, and the compiler gave no reason", unit->source);
    else if (unit->missing)
        missing_header_advise(unit);
    else
        compile_errors_advise(unit);
    include_closure_report(unit->closure, plan);
}
