/* One manifest or config.toml, parsed and checked: every key is known, and every value has its key's type. */
#pragma once
#include "manifest/settings.h"
#include "manifest/toml.h"

typedef struct {
    const char *path;
    const char *shown;  /* the path as messages spell it */
    const char *root;   /* of the project that is being loaded */
    const char *folder; /* its own, relative to that root or absolute; "" for the root itself */
    char *text;
    TomlNode *top;
    bool is_config;
    const char *dependency_folder, *generated_folder; /* as in ManifestRequest */
} ManifestFile;

ManifestFile *manifest_file_read(const char *path, const char *root, bool is_config, GError **error);
/* As manifest_file_read(), for a text that is not on disk. */
ManifestFile *manifest_file_parse(const char *path, const char *root, bool is_config, const char *text, size_t size,
                                  GError **error);
void manifest_file_free(ManifestFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ManifestFile, manifest_file_free)

/* Sets "FILE:LINE: problem", then the line as written if it can hold no secret, then `advice` unless that is NULL.
 * Returns false. */
bool manifest_file_fail(const ManifestFile *file, int line, const char *advice, GError **error, const char *format, ...)
    G_GNUC_PRINTF(5, 6);

/* Whether the key `name` would take it. */
bool manifest_name_is_valid(const char *name);
/* "did you mean x?", or else the list of `known` after `heading`. */
char *manifest_suggestion(const char *typed, const GPtrArray *known, const char *heading);

/* In manifest_settings.c. */
/* A path written in the file, as the root sees it. */
char *manifest_file_path(const ManifestFile *file, const char *written);
/* Where a path in DEPENDENCY_FOLDER or GENERATED_FOLDER of a package really is. NULL for any other. */
char *manifest_file_moved_path(const ManifestFile *file, const char *path);
/* Adds the projects that `packages` names, anywhere under `node`. */
void manifest_file_local_packages(const ManifestFile *file, const TomlNode *node, GPtrArray *paths);
/* The sources that a glob matches. A folder stands for those under it. */
GPtrArray *manifest_find_sources(const char *pattern, const char *root);
/* Adds the sources that a path or glob names, or a list of them; one that names none is an error. */
bool manifest_file_sources(const ManifestFile *file, const TomlNode *node, GPtrArray *sources, GError **error);
/* Merges a table's settings, which may be NULL, into `settings`. `sources` and `data` stay patterns. */
bool manifest_file_settings(const ManifestFile *file, const TomlNode *table, Settings *settings, GError **error);
/* Replaces those patterns with files, once every `exclude` is known. */
void manifest_expand_globs(Settings *settings, const char *root);
/* The value of a boolean. */
Choice manifest_choice(const TomlNode *node);
