/* [dependencies] and [[generate]], which are read before the settings since those may name the files that they bring.
 */
#include "manifest/layers.h"

#include "base/strlist.h"
#include "base/text.h"
#include "os/file.h"

#include <string.h>

void manifest_dependency_free(void *data)
{
    ManifestDependency *dependency = data;
    g_clear_pointer(&dependency->include, g_ptr_array_unref);
    g_clear_pointer(&dependency->sources, g_ptr_array_unref);
    g_free(dependency);
}

void manifest_step_free(void *data)
{
    ManifestStep *step = data;
    g_ptr_array_unref(step->command);
    g_ptr_array_unref(step->inputs);
    g_ptr_array_unref(step->outputs);
    g_ptr_array_unref(step->env);
    g_ptr_array_unref(step->reads);
    g_free(step);
}

const ManifestDependency *manifest_dependency(const Manifest *manifest, const char *name)
{
    FOR_EACH (const ManifestDependency, dependency, manifest->dependencies)
        if (g_str_equal(dependency->name, name))
            return dependency;
    return NULL;
}

const char *manifest_step_path(const char *word)
{
    return *word == '-' && strchr(word, '=') ? strchr(word, '=') + 1 : word;
}

bool manifest_step_reads_folder(const char *root, const char *path)
{
    g_autofree char *outputs = path_in(root, "target");
    return path_is_within(path, root) && !path_is_within(path, outputs) && file_is_folder(path);
}

/* Anywhere else it is part of a script, whose shell expands it with the right quoting. */
const char *manifest_step_word(const char *word, const char *out)
{
    g_autoptr(GRegex) regex = g_regex_new("^(-[\\w-]+=?|\\w+=)?\\$(?:" OUT_VARIABLE "|\\{" OUT_VARIABLE "\\})(/\\S*)?$",
                                          G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, word, 0, &match))
        return intern(word);
    g_autofree char *before = g_match_info_fetch(match, 1), *after = g_match_info_fetch(match, 2);
    return intern_printf("%s%s%s", before ?: "", out, after ?: "");
}

const char *manifest_step_shown(const ManifestStep *step)
{
    g_autofree char *line = strlist_to_shell(step->command);
    return text_without_credentials(line);
}

static const char *place_of(const ManifestFile *file, const TomlNode *table)
{
    return intern_printf("%s:%d", file->shown, table->line);
}

/* Paths within some other folder than the project's. NULL for a missing key. */
static GPtrArray *read_inner_paths(const TomlNode *table, const char *key)
{
    GPtrArray *paths = toml_get(table, key) ? strlist_new() : NULL;
    FOR_EACH (const TomlNode, item, toml_items(table, key)) {
        g_autofree char *slashed = g_strdelimit(g_strdup(item->text), "\\", '/');
        g_ptr_array_add(paths, path_relative(slashed, "/"));
    }
    return paths;
}

static bool read_ref(const ManifestFile *file, const TomlNode *table, GitRef *ref, GError **error)
{
    FOR_EACH_OF (kind, "tag", "branch", "rev") {
        const TomlNode *node = toml_get(table, kind);
        if (!node)
            continue;
        if (ref->kind)
            return manifest_file_fail(file, node->line, "keep one: cubuild.lock pins the commit in any case", error,
                                      "%s has both %s and %s", table->key, ref->kind, kind);
        bool is_hash = g_str_equal(kind, "rev");
        *ref = (GitRef){intern(kind), is_hash ? intern_take(g_ascii_strdown(node->text, -1)) : intern(node->text)};
    }
    return true;
}

static bool read_dependency(const ManifestLayers *layers, const ManifestFile *file, const TomlNode *table,
                            GError **error)
{
    if (!toml_get(table, "git"))
        return manifest_file_fail(file, table->line, "add its URL: git = \"https://example.org/lib.git\"", error,
                                  "the dependency %s has no git", table->key);
    const char *url = toml_text(table, "git");
    const TomlNode *submodules = toml_get(table, "submodules"), *override = toml_get(table, "override");
    ManifestDependency *dependency = heap_copy((ManifestDependency){
        .name = intern(table->key),
        .place = place_of(file, table),
        .url = g_str_has_prefix(url, "~/") ? intern_take(manifest_file_path(file, url)) : intern(url),
        .has_submodules = !submodules || manifest_choice(submodules) == CHOICE_ON,
        .overrides = override && manifest_choice(override) == CHOICE_ON,
        .include = read_inner_paths(table, "include"),
        .sources = read_inner_paths(table, "sources"),
    });
    g_ptr_array_add(layers->manifest->dependencies, dependency);
    strlist_add_once(layers->below->packages, dependency->name);
    return read_ref(file, table, &dependency->ref, error);
}

static char *read_word(const ManifestFile *file, const char *word)
{
    const char *path = manifest_step_path(word);
    g_autofree char *moved = manifest_file_moved_path(file, path);
    return g_strdup_printf("%.*s%s", (int)(path - word), word, moved ?: path);
}

static bool read_step(Manifest *manifest, const ManifestFile *file, const TomlNode *table, GError **error)
{
    const TomlNode *program = ptr_array_at(toml_items(table, "command"), 0);
    if (!program || !*program->text)
        return manifest_file_fail(file, table->line, "for example: command = [\"python3\", \"generate.py\"]", error,
                                  "this step has no command");
    ManifestStep *step =
        heap_copy((ManifestStep){place_of(file, table), strlist_new(), strlist_new(),
                                 read_inner_paths(table, "outputs") ?: strlist_new(), strlist_new(), strlist_new()});
    g_ptr_array_add(manifest->steps, step);
    FOR_EACH (const TomlNode, word, toml_items(table, "command"))
        g_ptr_array_add(step->command, read_word(file, word->text));
    FOR_EACH (const TomlNode, input, toml_items(table, "inputs"))
        g_ptr_array_add(step->inputs, manifest_file_path(file, input->text));
    FOR_EACH (const TomlNode, variable, toml_items(table, "env"))
        strlist_add(step->env, variable->text);
    return true;
}

bool layers_read_outline(const ManifestLayers *layers, const ManifestFile *own, GError **error)
{
    Manifest *manifest = layers->manifest;
    FOR_EACH (const ManifestFile, file, layers->files) {
        g_autoptr(GPtrArray) paths = strlist_new();
        manifest_file_local_packages(file, file->top, paths);
        /* As in manifest_file_settings(): a project that its ancestor uses does not use its fellows. */
        if (!strlist_has(paths, "./."))
            strlist_extend_once(manifest->local_packages, paths);
    }
    FOR_EACH (const char, name, manifest->overrides->packages)
        if (strchr(name, '/'))
            strlist_add_once(manifest->local_packages, name);
    if (!own)
        return true;
    manifest->has_library = toml_get(own->top, "lib");
    FOR_EACH (const TomlNode, table, toml_items(own->top, "dependencies"))
        if (!read_dependency(layers, own, table, error))
            return false;
    FOR_EACH (const TomlNode, table, toml_items(own->top, "generate"))
        if (!read_step(manifest, own, table, error))
            return false;
    return true;
}
