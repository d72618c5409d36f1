#include "infer/extensions.h"

#include "base/error.h"
#include "base/strlist.h"
#include "base/text.h"
#include "os/file.h"

#include <string.h>

#define PACKAGE_MARK "__init__.py"

/* The first that is of this kind, or NULL. */
static const ExtensionEntry *entry_of(Tree *tree, const char *source, ExtensionEntryKind kind)
{
    FOR_EACH_VALUE (const ExtensionEntry, entry, tree_scan(tree, source)->entries)
        if (entry->kind == kind)
            return entry;
    return NULL;
}

Certainty source_starts_extension(Tree *tree, const char *source)
{
    const Scan *scan = tree_scan(tree, source);
    Certainty starts = NEVER;
    FOR_EACH_VALUE (const ExtensionEntry, entry, scan->entries)
        starts = MAX(starts, entry->certainty);
    return scan->main == ALWAYS ? NEVER : starts;
}

const char *module_short_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

static char *as_identifier(const char *text)
{
    return g_strcanon(g_strconcat(g_ascii_isdigit(*text) ? "_" : "", text, NULL),
                      G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
}

static bool is_python_package(Tree *tree, const char *folder)
{
    return !path_is_outside(folder) && !g_str_equal(folder, ".") &&
           tree_has_file(tree, tree_path(tree, folder, PACKAGE_MARK));
}

/* The dotted name of the innermost Python package that holds the folder, or NULL. */
static const char *package_around(Tree *tree, const char *folder)
{
    while (!is_python_package(tree, folder) && !path_is_outside(folder) && !g_str_equal(folder, "."))
        folder = path_folder(folder);
    const char *name = NULL;
    for (; is_python_package(tree, folder); folder = path_folder(folder))
        name = name ? intern_printf("%s.%s", path_name(folder), name) : path_name(folder);
    return name;
}

/* The project's Python package, if it has just one. */
static const char *only_package(Tree *tree)
{
    g_autoptr(GPtrArray) names = strlist_new();
    FOR_EACH (const char, mark, g_hash_table_lookup(tree->by_name, intern(PACKAGE_MARK))) {
        const char *folder = path_folder(mark), *parent = path_folder(folder);
        bool is_at_top = g_strv_contains((const char *[]){".", "src", "python", NULL}, parent);
        if (is_at_top && is_python_package(tree, folder) && !is_python_package(tree, parent) && !path_is_in_tests(mark))
            strlist_add_once(names, path_name(folder));
    }
    return names->len == 1 ? intern(names->pdata[0]) : NULL;
}

/* The module's name as its source spells it. NULL when that is left to the build. */
static const char *spelled_name(Tree *tree, const char *source)
{
    const ExtensionEntry *module = entry_of(tree, source, ENTRY_MODULE);
    return module && !g_str_equal(module->name, TORCH_NAME_MACRO) ? module->name : NULL;
}

static const char *name_for(const InferContext *context, const char *source, bool is_alone)
{
    Tree *tree = context->tree;
    const char *name = spelled_name(tree, source), *package = package_around(tree, path_folder(source));
    /* By custom, a leading underscore marks the native half of a package. */
    if (!package && (!name || *name == '_'))
        package = only_package(tree);
    if (!name && package && is_alone)
        name = "_C";
    const ExtensionEntry *library = entry_of(tree, source, ENTRY_OPERATORS);
    if (!name && library && !g_str_equal(library->name, TORCH_NAME_MACRO))
        name = library->name;
    if (!name) {
        g_autofree char *stem = path_stem(source);
        GPtrArray *namesakes = g_hash_table_lookup(tree->by_name, intern_take(g_ascii_strdown(path_name(source), -1)));
        const char *own =
            namesakes && namesakes->len > 1 ? intern_printf("%s_%s", path_name(path_folder(source)), stem) : stem;
        name = intern_take(as_identifier(is_alone && !folder_is_too_wide(tree->root) ? context->plan->name : own));
    }
    return package ? intern_printf("%s.%s", package, name) : name;
}

/* Those of the sources that have the strongest kind of entry among them. */
static GPtrArray *leading_sources(Tree *tree, const GPtrArray *sources)
{
    GPtrArray *leading = g_ptr_array_new();
    for (ExtensionEntryKind kind = ENTRY_MODULE; kind <= ENTRY_KERNELS && !leading->len; kind++)
        FOR_EACH (char, source, sources)
            if (entry_of(tree, source, kind))
                g_ptr_array_add(leading, source);
    return leading;
}

/* Of a table that has `sources`, or whose project does. NULL if none of those starts an extension, and none has to. */
static const char *listed_main(Tree *tree, const ManifestTarget *table)
{
    g_autoptr(GPtrArray) listed = g_ptr_array_new();
    FOR_EACH (const char, source, table->settings->sources)
        g_ptr_array_add(listed, (char *)tree_path(tree, NULL, source));
    g_autoptr(GPtrArray) leading = leading_sources(tree, listed);
    return ptr_array_at(leading->len || !table->lists_sources ? leading : listed, 0);
}

static const char *main_for(Tree *tree, const ManifestTarget *table, const GPtrArray *starts, GError **error)
{
    const char *listed = listed_main(tree, table);
    if (listed)
        return listed;
    g_autoptr(GPtrArray) possible = g_ptr_array_new(), namesakes = g_ptr_array_new();
    FOR_EACH (char, source, table->lists_sources ? NULL : starts)
        if (!settings_exclude(table->settings, source))
            g_ptr_array_add(possible, source);
    g_autoptr(GPtrArray) candidates = leading_sources(tree, possible);
    FOR_EACH (char, source, table->name ? candidates : NULL)
        if (g_strcmp0(spelled_name(tree, source), module_short_name(table->name)) == 0)
            g_ptr_array_add(namesakes, source);
    if (namesakes->len == 1)
        return namesakes->pdata[0];
    if (candidates->len == 1)
        return candidates->pdata[0];
    return fail_null(error,
                     MANIFEST_FILE ":%d: this extension could be %s%s\n  list its files, as in: sources = [\"%s\"]",
                     table->line, candidates->len ? "any of " : "no source here", strlist_commas(candidates),
                     candidates->len ? (char *)candidates->pdata[0] : "csrc");
}

static void take(PendingTarget *pending, const char *source)
{
    if (source != pending->main && !g_ptr_array_find(pending->chosen, source, NULL))
        g_ptr_array_add(pending->chosen, (char *)source);
    g_hash_table_insert(pending->context->claimed_sources, (char *)source, (char *)source);
}

static PendingTarget *add(InferContext *context, GPtrArray *extensions, const ManifestTarget *table, const char *main)
{
    PendingTarget *pending = pending_target_new(context, TARGET_EXTENSION, table, main);
    pending->has_listed_sources = table && table->lists_sources;
    take(pending, main);
    FOR_EACH (const char, source, pending->has_listed_sources ? pending->chosen : NULL)
        if (source_starts_extension(context->tree, source))
            take(pending, source);
    g_ptr_array_add(extensions, pending);
    return pending;
}

static bool defines_namespace(const PendingTarget *pending, const char *name)
{
    Tree *tree = pending->context->tree;
    g_autoptr(GPtrArray) sources = g_ptr_array_copy(pending->chosen, NULL, NULL);
    g_ptr_array_add(sources, (char *)pending->main);
    FOR_EACH (const char, source, sources)
        FOR_EACH_VALUE (const ExtensionEntry, entry, tree_scan(tree, source)->entries)
            if (entry->kind == ENTRY_OPERATORS && entry->name == name)
                return true;
    return false;
}

/* How surely a source that registers operators belongs to an extension; 0 if it does not. Two libraries of operators
 * that have no module to hold them stay apart. */
static size_t bond(const PendingTarget *pending, const char *source)
{
    Tree *tree = pending->context->tree;
    const ExtensionEntry *kernels = entry_of(tree, source, ENTRY_KERNELS);
    bool is_library = entry_of(tree, source, ENTRY_OPERATORS);
    if (settings_exclude(pending->target->settings, source) ||
        (is_library && !pending->target->table && !entry_of(tree, pending->main, ENTRY_MODULE)))
        return 0;
    if (!is_library && defines_namespace(pending, kernels->name))
        return G_MAXSIZE;
    const char *ours = path_folder(pending->main), *theirs = path_folder(source);
    if (g_str_equal(ours, ".") || path_is_within(theirs, ours))
        return 2 + strlen(ours) - g_str_equal(ours, ".");
    return g_str_equal(theirs, ".") || path_is_within(ours, theirs);
}

/* Nothing refers to such a source, so no symbol would draw it in. */
static void place_operators(InferContext *context, GPtrArray *extensions, const char *source)
{
    g_autoptr(GPtrArray) best = g_ptr_array_new();
    size_t strongest = 1;
    FOR_EACH (PendingTarget, pending, extensions) {
        size_t strength = bond(pending, source);
        if (strength > strongest)
            g_ptr_array_set_size(best, 0);
        if (strength >= strongest)
            g_ptr_array_add(best, pending);
        strongest = MAX(strongest, strength);
    }
    PendingTarget *first = ptr_array_at(best, 0);
    /* Where several could hold it, it stands alone: a second copy of an operator would end the process. */
    if (!first || (best->len > 1 && !first->has_listed_sources))
        add(context, extensions, NULL, source);
    else if (!first->has_listed_sources)
        take(first, source);
}

static bool is_taken(const InferContext *context, const GPtrArray *targets, const char *source)
{
    FOR_EACH (const PendingTarget, pending, targets)
        if (g_ptr_array_find(pending->chosen, source, NULL) && pending->target->kind != TARGET_EXTENSION)
            return true;
    return g_hash_table_contains(context->claimed_sources, source);
}

/* A shared [lib] holds every source, and may itself be what Python loads. A program of libtorch has operators too.
 * And bindings under an #if are an option of whatever else the project builds. */
static bool is_for_other_targets(const InferContext *context, const GPtrArray *targets, const char *source)
{
    bool is_module = entry_of(context->tree, source, ENTRY_MODULE), has_table = false, is_theirs = false;
    bool is_optional = source_starts_extension(context->tree, source) == MAYBE;
    FOR_EACH (const ManifestTarget, table, context->plan->manifest->targets)
        has_table |= table->kind == MANIFEST_EXTENSION;
    FOR_EACH (const PendingTarget, pending, has_table ? NULL : targets)
        is_theirs |= pending->target->kind == TARGET_SHARED_LIBRARY || (is_optional && !pending->target->is_test) ||
                     (!is_module && strlist_has(pending->target->settings->packages, "torch"));
    return is_theirs || is_taken(context, targets, source);
}

static GPtrArray *starting_sources(const InferContext *context, const GPtrArray *targets)
{
    g_autoptr(GPtrArray) all = g_ptr_array_copy(context->named_sources, NULL, NULL);
    FOR_EACH (char, source, context->tree->sources)
        if (!path_is_in_tests(source) && !g_ptr_array_find(context->named_sources, source, NULL))
            g_ptr_array_add(all, source);
    GPtrArray *starts = g_ptr_array_new();
    FOR_EACH (char, source, all)
        if (source_starts_extension(context->tree, source) && !is_for_other_targets(context, targets, source))
            g_ptr_array_add(starts, source);
    return starts;
}

bool extensions_add(InferContext *context, GPtrArray *targets, GError **error)
{
    g_autoptr(GPtrArray) starts = starting_sources(context, targets);
    g_autoptr(GPtrArray) extensions = g_ptr_array_new_with_free_func((GDestroyNotify)pending_target_free);
    FOR_EACH (const ManifestTarget, table, context->plan->manifest->targets) {
        if (table->kind != MANIFEST_EXTENSION)
            continue;
        const char *main = main_for(context->tree, table, starts, error);
        if (!main)
            return false;
        add(context, extensions, table, main);
    }
    for (ExtensionEntryKind kind = ENTRY_MODULE; kind <= ENTRY_KERNELS; kind++) {
        FOR_EACH (const char, source, starts) {
            if (!entry_of(context->tree, source, kind) || g_hash_table_contains(context->claimed_sources, source))
                continue;
            if (kind == ENTRY_MODULE)
                add(context, extensions, NULL, source);
            else
                place_operators(context, extensions, source);
        }
    }
    FOR_EACH (PendingTarget, pending, extensions)
        if (!pending->target->name)
            pending->target->name = name_for(context, pending->main, extensions->len == 1);
    g_ptr_array_extend_and_steal(targets, g_steal_pointer(&extensions));
    return true;
}
