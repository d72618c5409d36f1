#include "infer/extension_link.h"

#include "base/data.h"
#include "base/strlist.h"
#include "base/text.h"
#include "infer/extensions.h"
#include "os/file.h"
#include "os/wildcard.h"

#include <string.h>

#define ENTRY_PREFIX "PyInit_"

static GPtrArray *modules_defined(const PendingTarget *pending)
{
    GPtrArray *names = strlist_new();
    FOR_EACH_VALUE (const Member, member, pending->members)
        FOR_EACH (const Symbol, symbol, pending_unit_object(member->unit)->symbols)
            FOR_EACH_OF (prefix, ENTRY_PREFIX, "PyModExport_")
                if (symbol->defined && g_str_has_prefix(symbol->name, prefix))
                    strlist_add_once(names, symbol->name + strlen(prefix));
    return names;
}

static bool add_empty_module(MemberSearch *search)
{
    PendingTarget *pending = search->pending;
    const char *name = module_short_name(pending->target->name);
    const char *source = intern_printf(ALIAS_FOLDER "/modules/%s.c", name);
    g_autofree char *path = path_in(pending->context->tree->root, source);
    g_autoptr(GError) error = NULL;
    if (!file_update(path, text_replace(data_text("python/importable.c"), "@NAME@", name), &error)) {
        pending_target_fail(pending, "%s", error->message);
        return false;
    }
    guint before = pending->members->len;
    member_search_add(search, symbol_resolver_require(&search->resolver, source),
                      "no source defines a module for Python to import", true);
    return pending->members->len > before;
}

/* Fails the target if its text shows a module that its objects do not. */
static bool may_lack_module(PendingTarget *pending)
{
    const GArray *entries = tree_scan(pending->context->tree, pending->main)->entries;
    const ExtensionEntry *entry = entries->len == 1 ? &g_array_index(entries, ExtensionEntry, 0) : NULL;
    if (!entry || entry->kind != ENTRY_MODULE)
        return true;
    if (entry->is_function && entry->certainty == ALWAYS)
        pending_target_fail(pending,
                            "Python cannot find " ENTRY_PREFIX "%s in %s, since it is static or has a C++ name\n"
                            "  write: PyMODINIT_FUNC " ENTRY_PREFIX "%s(void)",
                            entry->name, pending->main, entry->name);
    else if (!pending->has_listed_sources)
        pending_target_fail(pending,
                            "%s defines the module %s under an #if that is off\n"
                            "  define its macro with -D, or with `defines` in " MANIFEST_FILE,
                            pending->main, pending->target->name);
    return !pending->target->failed;
}

bool extension_add_entry_point(MemberSearch *search)
{
    PendingTarget *pending = search->pending;
    Target *target = pending->target;
    const char *name = module_short_name(target->name);
    g_autoptr(GPtrArray) defined = modules_defined(pending);
    if (strlist_has(defined, name))
        return false;
    if (!defined->len)
        return may_lack_module(pending) && add_empty_module(search);
    /* The text showed a macro in place of the name. */
    const char *real = intern_printf("%.*s%s", (int)(name - target->name), target->name, (char *)defined->pdata[0]);
    if (target->table && target->table->name)
        pending_target_fail(
            pending,
            "Python could not import %s, since its sources call the module %s\n  write " TORCH_NAME_MACRO
            " or %s there, or name = \"%s\" in " MANIFEST_FILE,
            target->name, strlist_commas(defined), name, real);
    else
        target->name = real;
    return false;
}

bool symbol_is_of_interpreter(const char *symbol)
{
    return g_regex_match_simple("^_?Py[A-Z_]", symbol, G_REGEX_RAW, 0);
}

/* Where NVIDIA's wheels put a library, as seen from site-packages. Before CUDA 13 each had a folder of its own. */
static const char *nvidia_wheel_folder(const Library *library, const Toolkit *toolkit)
{
    static const char *const folders[][2] = {
        {"cudnn*", "cudnn"},      {"nccl", "nccl"},          {"cudart", "cuda_runtime"},
        {"nvrtc*", "cuda_nvrtc"}, {"cupti", "cuda_cupti"},   {"cublas*", "cublas"},
        {"cufft*", "cufft"},      {"cusolver*", "cusolver"}, {"npp*", "npp"},
    };
    enum { APART_FROM_TOOLKIT = 2 };
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        if (wildcard_matches(folders[i][0], library->name) && (i < APART_FROM_TOOLKIT || toolkit->version.major < 13))
            return intern_printf("nvidia/%s/lib", folders[i][1]);
    return toolkit->version.major < 13 ? intern_printf("nvidia/%s/lib", intern_take(g_ascii_strdown(library->name, -1)))
                                       : intern_printf("nvidia/cu%d/lib", toolkit->version.major);
}

/* Where a folder of this machine will be once the wheel is installed, as seen from site-packages; NULL if nowhere. */
static const char *installed_place(const PendingTarget *pending, const char *folder)
{
    const Python *python = pending->python;
    const char *root = pending->context->tree->root;
    FOR_EACH (const char, site, python->path)
        if (g_str_has_suffix(site, "-packages") && path_is_within(folder, site))
            return intern_take(path_relative(folder, site));
    if (path_is_within(folder, python->prefix) && !path_is_within(root, python->prefix))
        return intern_take(path_relative(folder, python->site));
    const char *top = NULL;
    for (const char *above = folder; path_is_within(above, root) && !g_str_equal(above, root);
         above = path_folder(above))
        top = file_exists_in(above, "__init__.py") ? path_folder(above) : top;
    return top ? intern_take(path_relative(folder, top)) : NULL;
}

static void add_place(GPtrArray *entries, const Target *target, const char *place)
{
    g_autoptr(GString) entry = g_string_new("$ORIGIN/");
    for (const char *dot = target->name; (dot = strchr(dot, '.')); dot++)
        g_string_append(entry, "../");
    strlist_add_once(entries, g_string_append(entry, place)->str);
}

static void report_outsider(PendingTarget *pending, const Library *library)
{
    Plan *plan = pending->context->plan;
    if (path_is_within(library->path, plan->root))
        pending_target_fail(pending,
                            "%s needs %s, which its wheel would not hold\n  link it statically, or keep it in the "
                            "Python package's folder",
                            pending->target->name, path_shown(library->path));
    else
        plan_say(plan, MESSAGE_WARNING,
                 "%s needs %s, which its wheel does not hold\n  the loader has to find %s wherever that is installed",
                 pending->target->name, library->path, path_name(library->path));
}

static void add_nvidia_wheel(GPtrArray *entries, const PendingTarget *pending, const Library *library)
{
    const char *place = nvidia_wheel_folder(library, pending->target->toolchain->toolkit);
    add_place(entries, pending->target, place);
    if (!strlist_has(pending->given->packages, "torch"))
        plan_say(pending->context->plan, MESSAGE_NOTE,
                 "%s needs lib%s, which its wheel does not hold\n  depend on NVIDIA's wheel of it in pyproject.toml, "
                 "or the loader has to find a toolkit's",
                 pending->target->name, library->name);
}

static GPtrArray *run_path_in_wheel(PendingTarget *pending, const LinkLine *line)
{
    GPtrArray *entries = strlist_new();
    FOR_EACH (const Library, library, line->libraries) {
        bool is_driver = wildcard_matches_any("cuda nvidia-*", library->name);
        if (!library->is_shared || library->is_system || is_driver || !library->symbol)
            continue;
        const char *place = installed_place(pending, path_folder(library->path));
        if (place)
            add_place(entries, pending->target, place);
        if (library->is_cuda)
            add_nvidia_wheel(entries, pending, library);
        else if (!place)
            report_outsider(pending, library);
    }
    return entries;
}

LinkLine *extension_link_line(PendingTarget *pending, LibraryIndex *index, const LinkInputs *inputs, GPtrArray *flags)
{
    FOR_EACH_VALUE (const Member, member, pending->members)
        if (pending->objection_to_kernels && pending_unit_object(member->unit)->has_device_code)
            pending_target_fail(pending, "%s", pending->objection_to_kernels);
    /* An extension that uses no CUDA then loads with a PyTorch that has none. */
    if (!strlist_has(pending->given->link_flags, "-Wl,--no-as-needed") &&
        strlist_has(pending->given->packages, "torch"))
        strlist_add(flags, "-Wl,--as-needed");
    g_autoptr(LinkLine) for_here = link_line_resolve(index, inputs);
    if (pending->target->settings->for_wheel != CHOICE_ON)
        return g_steal_pointer(&for_here);
    g_autoptr(GPtrArray) entries = run_path_in_wheel(pending, for_here);
    FOR_EACH (const char, entry, entries)
        strlist_add(flags, "-Xlinker", "-rpath", "-Xlinker", entry);
    LinkLine *line = link_line_resolve(index, inputs);
    g_ptr_array_set_size(line->run_path, 0);
    return line;
}
