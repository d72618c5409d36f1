/* For manifest/ alone: the files of a Manifest, and the order in which their settings override each other. */
#pragma once
#include "manifest/manifest.h"
#include "manifest/manifest_file.h"

/* The files that make up a Manifest, while it is being loaded. */
typedef struct {
    Manifest *manifest;
    const ManifestRequest *request;
    GPtrArray *files; /* of ManifestFile, weakest first */
    Settings *below;  /* what a target's table overrides: the tops of the files */
    Settings *above;  /* what overrides it: features, then the profile */
} ManifestLayers;

/* Fails for a name that no file defines as a feature. */
bool layers_check_features(const ManifestLayers *layers, const ManifestFile *file, const GPtrArray *names,
                           GError **error);
/* Both add to `above`. */
bool layers_choose_features(ManifestLayers *layers, const ManifestRequest *request, GError **error);
bool layers_choose_profile(ManifestLayers *layers, const char *name, GError **error);
/* A target's final settings. `own` may be NULL, for a target with no table. */
Settings *layers_stack(const ManifestLayers *layers, const Settings *own);

/* In manifest_outline.c. */
/* Fills in the outline. Dependencies and steps stand only in the project's own file, which may be NULL. */
bool layers_read_outline(const ManifestLayers *layers, const ManifestFile *own, GError **error);
void manifest_dependency_free(void *data);
void manifest_step_free(void *data);

/* In manifest_targets.c. */
/* Reads the tables of targets and of single sources, which only the project's own `file` may have. */
bool layers_read_targets(const ManifestLayers *layers, const ManifestFile *file, GError **error);
void manifest_target_free(void *data);
void manifest_sources_free(void *data);
