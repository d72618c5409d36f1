#include "infer/unused_sources.h"

#include "base/strlist.h"
#include "base/text.h"
#include "infer/definitions.h"
#include "infer/errors.h"
#include "infer/predict.h"

#define MOST_LISTED 12

static void add_predicted(PendingTarget *pending, GHashTable *used)
{
    if (pending->main)
        g_hash_table_add(used, (char *)pending->main);
    if (pending->target->kind == TARGET_MODULE)
        return;
    /* An unwanted target is not worth its packages. */
    g_autoptr(GPtrArray) sources =
        pending->predicted ? g_ptr_array_ref(pending->predicted) : predict_members_unprepared(pending);
    FOR_EACH (const char, source, sources) {
        const GArray *files = include_closure_of(pending->config ?: pending->context->base_config, source)->files;
        FOR_EACH_VALUE (const IncludedFile, file, files)
            if (file->certainty == ALWAYS)
                g_hash_table_add(used, (char *)file->path);
    }
}

static bool selects_tests(const InferContext *context)
{
    return context->request->selection == SELECT_TESTS || context->request->selection == SELECT_ALL;
}

static GPtrArray *sources_outside(const InferContext *context, GHashTable *used, bool with_tests)
{
    GPtrArray *sources = g_ptr_array_new();
    FOR_EACH (char, source, context->tree->sources)
        if (!g_hash_table_contains(used, source) && !g_hash_table_contains(context->claimed_sources, source) &&
            !g_hash_table_contains(context->loaded_sources, source) && (with_tests || !path_is_in_tests(source)))
            g_ptr_array_add(sources, source);
    return sources;
}

static bool is_excluded_by_any(const GPtrArray *targets, const char *source)
{
    FOR_EACH (const PendingTarget, pending, targets)
        if (settings_exclude(pending->target->settings, source))
            return true;
    return false;
}

static bool may_hide_something(InferContext *context, const GPtrArray *targets, const char *source)
{
    const IncludeClosure *closure = include_closure_of(context->base_config, source);
    FOR_EACH_VALUE (const IncludedFile, file, closure->files)
        if (tree_scan(context->tree, file->path)->spells_main)
            return true;
    /* A library's macro may make the main() of a test. Elsewhere that chance is not worth compiling what was excluded.
     */
    return include_closure_may_register(closure) && (path_is_test(source) || !is_excluded_by_any(targets, source));
}

GPtrArray *unused_sources_to_compile(InferContext *context, const GPtrArray *targets, bool all)
{
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    FOR_EACH (PendingTarget, pending, targets)
        add_predicted(pending, used);
    GPtrArray *sources = sources_outside(context, used, selects_tests(context));
    for (guint i = sources->len; i-- > 0;) {
        bool may_be_fragment = definitions_includers(definitions_of(context->base_config), sources->pdata[i]);
        if (!all && (may_be_fragment || !may_hide_something(context, targets, sources->pdata[i])))
            g_ptr_array_remove_index(sources, i);
    }
    return sources;
}

static void add_members(const PendingTarget *pending, GHashTable *used)
{
    FOR_EACH_VALUE (const Member, member, pending->members)
        FOR_EACH (char, file, member->unit->files)
            g_hash_table_add(used, file);
}

static void list_unused(Plan *plan, const GPtrArray *unused)
{
    g_autoptr(GString) listed = g_string_new(NULL);
    for (guint i = 0; i < MIN(unused->len, MOST_LISTED); i++)
        g_string_append_printf(listed, "%s%s", i ? ", " : "", (char *)unused->pdata[i]);
    if (unused->len > MOST_LISTED)
        g_string_append_printf(listed, " and %u more, which `cubuild plan` lists", unused->len - MOST_LISTED);
    if (unused->len)
        plan_say(plan, MESSAGE_NOTE, "%u unused source%s: %s", unused->len, text_plural(unused->len), listed->str);
}

static GHashTable *files_in_use(const GPtrArray *targets)
{
    GHashTable *used = g_hash_table_new(NULL, NULL);
    FOR_EACH (PendingTarget, pending, targets) {
        if (pending->is_wanted)
            add_members(pending, used);
        if (!pending->is_wanted || pending->target->failed)
            add_predicted(pending, used);
    }
    return used;
}

/* How many folders two paths share. */
static int nearness(const char *left, const char *right)
{
    int folders = 0;
    for (; *left && *left == *right; left++, right++)
        folders += *left == '/';
    return folders;
}

/* A test's source belongs to a test, and any other to a program that is none, unless there are only tests. */
static int claim_of(const PendingTarget *pending, const char *source)
{
    bool is_test = path_is_test(source);
    bool takes_what_it_needs = pending->target->kind == TARGET_PROGRAM || pending->target->kind == TARGET_EXTENSION;
    if (!takes_what_it_needs || (path_is_in_tests(source) && !pending->target->is_test))
        return 0;
    return 1 + 2 * nearness(source, pending->main) + (is_test == pending->target->is_test);
}

/* The wanted programs among those to which the source most likely belongs. */
static GPtrArray *likely_owners(const GPtrArray *targets, const char *source)
{
    int best = 1;
    FOR_EACH (const PendingTarget, pending, targets)
        best = MAX(best, claim_of(pending, source));
    GPtrArray *owners = g_ptr_array_new();
    FOR_EACH (PendingTarget, pending, targets)
        if (claim_of(pending, source) == best && pending->is_wanted && !pending->target->failed &&
            !pending->has_listed_sources && !settings_exclude(pending->target->settings, source))
            g_ptr_array_add(owners, pending);
    return owners;
}

/* Whether it defines something that a member does, so that it was meant to stand in that member's place. */
static bool is_alternative(const PendingTarget *pending, const PendingUnit *unit)
{
    g_autoptr(GHashTable) own = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const Symbol, symbol, pending_unit_object(unit)->symbols)
        if (symbol->defined && !symbol->weak && !symbol->is_inline && !symbol->common)
            g_hash_table_add(own, (char *)symbol->name);
    FOR_EACH_VALUE (const Member, member, pending->members)
        FOR_EACH (const Symbol, symbol, pending_unit_object(member->unit)->symbols)
            if (symbol->defined && !symbol->weak && g_hash_table_contains(own, symbol->name))
                return true;
    return false;
}

void unused_sources_check(InferContext *context, const GPtrArray *targets)
{
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL), suspects = multimap_new();
    FOR_EACH (const PendingTarget, pending, targets)
        add_members(pending, used);
    /* What the other targets need is predicted only if there is a suspect. */
    g_autoptr(GPtrArray) sources = sources_outside(context, used, true);
    g_autoptr(GHashTable) used_by_any = NULL;
    FOR_EACH (const char, source, sources) {
        if (tree_scan(context->tree, source)->main == ALWAYS)
            continue;
        g_autoptr(GPtrArray) owners = likely_owners(targets, source);
        if (!owners->len || !include_closure_may_register(include_closure_of(context->base_config, source)) ||
            definitions_includers(definitions_of(context->base_config), source))
            continue;
        if (!used_by_any)
            used_by_any = files_in_use(targets);
        FOR_EACH (PendingTarget, owner, g_hash_table_contains(used_by_any, source) ? NULL : owners)
            multimap_add(suspects, (char *)owner, pending_target_start(owner, source, false));
    }
    pending_units_finish(context);
    FOR_EACH (PendingTarget, pending, targets) {
        g_autoptr(GPtrArray) registrants = g_ptr_array_new();
        const GPtrArray *started = g_hash_table_lookup(suspects, pending);
        FOR_EACH (PendingUnit, suspect, started) {
            const PendingUnit *unit = pending_unit_outcome(suspect);
            if (unit->interrupted)
                pending_target_fail_with(pending, unit);
            if (pending_unit_registers_itself(unit) && !is_alternative(pending, unit))
                g_ptr_array_add(registrants, (char *)unit->source);
        }
        if (registrants->len)
            error_registrants(pending, registrants);
    }
}

void unused_sources_report(InferContext *context, const GPtrArray *targets)
{
    /* Without its objects there is no telling what a target needs. */
    FOR_EACH (const PendingTarget, pending, targets)
        if (pending->is_wanted && pending->target->failed)
            return;
    g_autoptr(GHashTable) used = files_in_use(targets);
    g_autoptr(GPtrArray) unused = sources_outside(context, used, selects_tests(context));
    FOR_EACH (const char, source, unused)
        plan_decide(context->plan, source, "leave unused", "no target needs anything that it defines");
    list_unused(context->plan, unused);
}
