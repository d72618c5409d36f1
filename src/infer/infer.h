/* From a folder and its manifest to a Plan. Inference compiles, since the symbols of the objects decide which sources
 * and libraries a target needs. It links nothing and removes nothing. */
#pragma once
#include "engine/engine.h"
#include "plan/plan.h"

typedef struct InferRequest InferRequest;
typedef struct Workspace Workspace;

struct InferRequest {
    const char *root;       /* absolute, without links */
    const char *name;       /* in place of the manifest's or the folder's; may be NULL */
    const GPtrArray *names; /* targets or sources, as typed; may be NULL */
    Selection selection;
    bool skips_extensions;
    const char *default_arch; /* may be NULL */
    Engine *engine;

    /* Called when a target first needs a dependency, or a package that is another project. It fills in the package's
     * folders and libraries. `user` is the target's settings. */
    bool (*build_package)(const InferRequest *request, Plan *plan, Package *package, const Settings *user,
                          GError **error);
    Workspace *workspace; /* for build_package alone */
    /* Called once the toolchain is chosen, and again if another has to be. May be NULL. */
    void (*on_toolchain)(const Plan *plan);
    /* Called with a plan that is given up, for the messages that lead to the error. */
    void (*on_abandoned)(const Plan *plan);

    /* For a project that is another's package. */
    bool only_library;
    const char *output_folder; /* absolute */
    const InferRequest *needed_by;
};

/* Takes the manifest. NULL when there is nothing to plan. Targets fail one by one, with their errors among the plan's
 * messages. */
Plan *infer_plan(Manifest *manifest, const InferRequest *request, GError **error);
