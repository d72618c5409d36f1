/* What a project shares with its packages during one build: the fetched trees, and the folders under its target/ where
 * they and the generated sources lie. */
#pragma once
#include "build/target_folder.h"
#include "fetch/resolve.h"
#include "infer/infer.h"

struct Workspace {
    const char *root; /* of the project that the user builds */
    const char *profile;
    const TargetFolder *target;
    Reporter *report;
    GPtrArray *dependencies; /* of Dependency */
    GPtrArray *packages;     /* of Plan, as in Plan.packages */
};

/* Fetches the dependencies that are not in the store yet, and links them all into target/. */
Workspace *workspace_open(const char *root, const TargetFolder *target, const ManifestRequest *manifest,
                          const ResolveRequest *request, GError **error);
void workspace_free(Workspace *workspace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workspace, workspace_free)

/* Runs the steps of the project or of one of its packages, and then reads the manifest, with what those steps and its
 * dependencies add. */
Manifest *workspace_load(const Workspace *workspace, const char *root, const ManifestRequest *request, GError **error);

/* Gives the project's plan its dependencies, its packages and the decisions about its steps. */
void workspace_describe(const Workspace *workspace, Plan *plan);

/* Whether the dependency is built as a library, by its `own` manifest. Otherwise its user takes files from it. */
static inline bool dependency_has_library(const ManifestDependency *entry, const Manifest *own)
{
    return own->has_library && !entry->sources;
}

/* An unknown name is a bug. */
const Dependency *workspace_dependency(const Workspace *workspace, const char *name);
/* An absolute path as the project in `root` should spell it: through a dependency's link, and from the root if it lies
 * in target/. Compiles are then the same in every checkout. Interned. */
const char *workspace_path(const Workspace *workspace, const char *root, const char *path);
/* "core-1a2b3c4d": a folder's name for a package, which tells namesakes apart and is the same in every checkout.
 * `variant` tells its builds apart. Interned. */
const char *workspace_package_id(const Workspace *workspace, const char *root, const char *variant);
