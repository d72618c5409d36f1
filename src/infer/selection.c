#include "infer/selection.h"

#include "base/error.h"
#include "base/strlist.h"
#include "base/text.h"
#include "infer/mistakes/other_languages.h"
#include "os/file.h"

#define MOST_LISTED 20

bool selection_read_files(InferContext *context, GError **error)
{
    Tree *tree = context->tree;
    FOR_EACH (const char, name, context->request->names) {
        if (!path_is_source(name, NULL))
            continue;
        const char *source = tree_path(tree, NULL, name);
        if (!tree_has_file(tree, source) && !g_str_equal(path_name(name), context->plan->name)) {
            const char *nearest = text_nearest(source, tree->sources);
            return nearest ? fail_usage(error, "there is no file %s; did you mean %s?", name, nearest)
                           : fail_usage(error, "there is no file %s in %s", name, tree->root);
        }
        if (tree_has_file(tree, source) && !g_ptr_array_find(context->named_sources, source, NULL))
            g_ptr_array_add(context->named_sources, (char *)source);
    }
    return true;
}

static bool answers_to(const PendingTarget *pending, const char *name)
{
    if (g_str_equal(pending->target->name, name))
        return true;
    return pending->main && !pending->is_further_run && path_is_source(name, NULL) &&
           tree_path(pending->context->tree, NULL, name) == pending->main;
}

/* A lone program is named after the folder, and may be asked for by its stem as well. */
static bool has_stem(const PendingTarget *pending, const char *name)
{
    if (pending->is_further_run)
        return false;
    g_autofree char *stem = pending->main ? path_stem(pending->main) : NULL;
    return g_strcmp0(stem, name) == 0;
}

static GPtrArray *targets_called(const InferContext *context, const GPtrArray *targets, const char *name)
{
    GPtrArray *called = g_ptr_array_new();
    FOR_EACH (PendingTarget, pending, targets)
        if (answers_to(pending, name))
            g_ptr_array_add(called, pending);
    for (guint i = 0, exact = called->len; !exact && i < targets->len; i++)
        if (has_stem(targets->pdata[i], name))
            g_ptr_array_add(called, targets->pdata[i]);
    /* A library may share its name with the program. */
    for (guint i = called->len; i-- > 0 && called->len > 1 && context->request->selection == SELECT_ONE_PROGRAM;)
        if (((const PendingTarget *)called->pdata[i])->target->kind != TARGET_PROGRAM)
            g_ptr_array_remove_index(called, i);
    return called;
}

static const char *missing_feature(const PendingTarget *pending)
{
    return pending->target->table ? pending->target->table->missing_feature : NULL;
}

static bool is_covered(const InferRequest *request, const Target *target, bool has_only_tests)
{
    if (request->only_library)
        return target->kind == TARGET_STATIC_LIBRARY || target->kind == TARGET_SHARED_LIBRARY;
    if (request->selection == SELECT_EXTENSIONS || (request->skips_extensions && target->kind == TARGET_EXTENSION))
        return target->kind == TARGET_EXTENSION && !request->skips_extensions;
    if (request->selection == SELECT_ALL || request->selection == SELECT_TESTS)
        return target->is_test || request->selection == SELECT_ALL;
    if (request->selection == SELECT_ONE_PROGRAM && target->kind != TARGET_PROGRAM)
        return false;
    return !target->is_test || has_only_tests;
}

void selection_mark(const InferContext *context, const GPtrArray *targets)
{
    const InferRequest *request = context->request;
    bool has_only_tests = true;
    FOR_EACH (const PendingTarget, pending, targets)
        has_only_tests &= pending->target->is_test || pending->left_out_by;
    FOR_EACH (PendingTarget, pending, targets)
        pending->is_wanted = !ptr_array_at(request->names, 0) && !missing_feature(pending) && !pending->left_out_by &&
                             !pending->lacks_python && is_covered(request, pending->target, has_only_tests);
    FOR_EACH (const char, name, request->names) {
        g_autoptr(GPtrArray) called = targets_called(context, targets, name);
        FOR_EACH (PendingTarget, pending, called)
            pending->is_wanted =
                !missing_feature(pending) && !(request->skips_extensions && pending->target->kind == TARGET_EXTENSION);
    }
}

static char *list_some(const GPtrArray *names)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(names->len, MOST_LISTED); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", (char *)names->pdata[i]);
    if (names->len > MOST_LISTED)
        g_string_append_printf(text, " and %u more", names->len - MOST_LISTED);
    return g_string_free(text, false);
}

static bool refuse_name(const InferContext *context, const GPtrArray *targets, const char *name, GError **error)
{
    g_autofree char *path = path_in(context->tree->root, name), *quoted = g_shell_quote(name);
    if (file_is_folder(path))
        return fail_usage(error, "%s is a folder, not a target\n  to build what is in it: cubuild build -C %s", name,
                          quoted);
    if (file_exists(path))
        return fail_usage(error, "%s is no target and no source\n  sources end in .cu, .c, .cpp, .cc, .cxx or .c++",
                          name);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH (const PendingTarget, pending, targets)
        g_ptr_array_add(names, (char *)pending->target->name);
    const char *nearest = text_nearest(name, names);
    g_autofree char *listed = list_some(names);
    if (nearest)
        return fail_usage(error, "there is no target %s; did you mean %s?", name, nearest);
    return fail_usage(error, "there is no target %s\n  the targets here: %s", name, names->len ? listed : "none");
}

static bool refuse_extension(const PendingTarget *pending, GError **error)
{
    return fail(error,
                "%s is a Python extension, which only Python runs and only a wheel carries\n"
                "  to build it: cubuild build\n"
                "  to pack it:  set build-backend = \"cubuild.backend\" in pyproject.toml, then run: pip wheel .",
                pending->target->name);
}

static bool check_name(const InferContext *context, const GPtrArray *targets, const char *name, GError **error)
{
    g_autoptr(GPtrArray) called = targets_called(context, targets, name);
    const PendingTarget *first = ptr_array_at(called, 0);
    if (!first && path_is_source(name, NULL) && tree_has_file(context->tree, tree_path(context->tree, NULL, name)))
        return true;
    if (!first)
        return refuse_name(context, targets, name, error);
    if (called->len == 1 && missing_feature(first))
        return fail(error, "%s needs the feature %s\n  add: --features %s", name, missing_feature(first),
                    missing_feature(first));
    bool is_for_programs = context->request->selection == SELECT_ONE_PROGRAM || context->request->skips_extensions;
    if (first->target->kind == TARGET_EXTENSION && is_for_programs)
        return refuse_extension(first, error);
    if (context->request->selection == SELECT_TESTS && !first->target->is_test)
        return fail_usage(error, "%s is no test\n  to run it: cubuild run %s", name, name);
    if (context->request->selection == SELECT_ONE_PROGRAM && first->target->kind != TARGET_PROGRAM)
        return fail_usage(error, "%s is a %s, not a program", name, target_kind_name(first->target->kind));
    return true;
}

static bool refuse_nothing(const InferContext *context, const GPtrArray *targets, GError **error)
{
    const Tree *tree = context->tree;
    if (context->named_sources->len)
        return fail(
            error, "%s does not define main(), so it is no program\n  name the source that does, or run: cubuild build",
            (char *)context->named_sources->pdata[0]);
    if (context->request->only_library)
        return fail(error, "%s has no library to link\n  add a [lib] table to its " MANIFEST_FILE, tree->root);
    FOR_EACH (const PendingTarget, pending, targets)
        if (missing_feature(pending))
            return fail(error, "nothing to build: %s needs a feature that is off\n  add: --features %s",
                        pending->target->name, missing_feature(pending));
    if (context->request->selection == SELECT_EXTENSIONS)
        return fail(error,
                    "%s has no Python extension\n  no source has PYBIND11_MODULE, NB_MODULE, TORCH_LIBRARY or a "
                    "PyInit_ function\n"
                    "  if a macro hides that, add to " MANIFEST_FILE
                    ":\n    [[extension]]\n    name = \"NAME\"\n    sources = [\"FOLDER\"]",
                    tree->root);
    FOR_EACH (const PendingTarget, pending, targets)
        if (pending->target->kind == TARGET_EXTENSION)
            return refuse_extension(pending, error);
    if (targets->len)
        return fail(error, "%s has no program to run\n  to build what it has: cubuild build", tree->root);
    g_autofree char *projects = list_some(tree->subprojects);
    if (tree->subprojects->len)
        return fail(error,
                    "%s has no program of its own\n  these folders are projects: %s\n  build one: cubuild build -C %s",
                    tree->root, projects, (char *)tree->subprojects->pdata[0]);
    const char *other_language = other_languages_explain_no_program(context->tree);
    if (other_language)
        return fail(error, "%s", other_language);
    if (!tree->sources->len)
        return fail(error, "%s has no .cu, .c or .cpp file\n  to start a project here: cubuild init", tree->root);
    return fail(error,
                "no source in %s defines main()\n  to build them as a library, add to " MANIFEST_FILE
                ":\n    [lib]\n    kind = \"shared\"",
                tree->root);
}

bool selection_check(const InferContext *context, const GPtrArray *targets, GError **error)
{
    const InferRequest *request = context->request;
    FOR_EACH (const char, name, request->names)
        if (!check_name(context, targets, name, error))
            return false;
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    FOR_EACH (const PendingTarget, pending, targets)
        if (pending->is_wanted)
            g_ptr_array_add(wanted, (char *)pending->target->name);
    if (!wanted->len && (request->selection != SELECT_TESTS || context->named_sources->len))
        return refuse_nothing(context, targets, error);
    if (request->selection != SELECT_ONE_PROGRAM || wanted->len == 1)
        return true;
    g_autofree char *listed = list_some(wanted);
    return fail_usage(error, "there are %u programs here, and one is needed\n  %s\n  name it, as in: %s %s",
                      wanted->len, listed, g_get_prgname(), shell_line(wanted->pdata[0]));
}
