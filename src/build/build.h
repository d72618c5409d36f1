/* One build of one project. It prints nothing: what the user should hear goes to a callback, or is in the result. */
#pragma once
#include "base/error.h"
#include "build/fingerprint.h"
#include "build/target_folder.h"
#include "infer/infer.h"

typedef struct {
    InferRequest infer; /* what to build, and who listens. The build adds the engine and the packages */
    ManifestRequest manifest;
    bool frozen;   /* fail where inference would add to the manifest, or a pin to cubuild.lock */
    bool may_skip; /* the caller can do without a Plan and an engine */
    /* The options from which the name, the features and the overrides were made. They are part of the fingerprint. */
    const GPtrArray *option_words;
    /* Called once the manifest has said how to cache. */
    Engine *(*open_engine)(const CacheConfig *cache, GError **error);
    /* Called when another process holds the lock. */
    void (*on_wait)(const char *folder);
    Reporter *report; /* hears of fetches and steps as they start */
} ProjectRequest;

/* Start from {0}. */
typedef struct {
    GError *error;         /* why there is no plan. A plan has its own errors among its messages */
    Plan *plan;            /* NULL too when the build was skipped */
    BuildSummary *summary; /* NULL with `error` */
    Engine *engine;        /* NULL if it never came to that */
    TargetFolder *target;  /* locked until build_clear() */
    Inventory *outputs;    /* of the profile's folder, whose writes it watches until then; may be NULL */
} Build;

void build_clear(Build *build);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Build, build_clear)

/* With `may_skip` and nothing to do, it reads no source and starts no process. */
void build_project(const ProjectRequest *request, Build *build);
/* Compiles what inference needs, but links nothing and leaves the last build's outputs alone. */
void plan_project(const ProjectRequest *request, Build *build);
