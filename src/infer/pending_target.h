/* A target while it is being inferred. Sources are interned paths. */
#pragma once
#include "infer/pending_unit.h"
#include "package/python.h"

typedef struct {
    PendingUnit *unit;
    const char *reason; /* interned */
    bool is_chosen;     /* by the user, so that what it defines is not looked for elsewhere */
} Member;

struct PendingTarget {
    InferContext *context;
    Target *target;
    const char *main;             /* a program's or an extension's, or a module's source; NULL for a library */
    const BuildProgram *build;    /* what it is in a build file, or NULL */
    GPtrArray *rivals;            /* of BuildProgram: what it could as well be */
    const BuildFile *left_out_by; /* NULL, or the file whose default options do not build it */
    const char *own_name;         /* NULL, or what tells it from other programs of the same main */
    bool is_further_run;          /* a test that only runs another target's program in another way */
    bool lacks_python;            /* an extension beside other targets, whose environment is not here */
    bool is_wanted;
    bool is_in_plan; /* the plan has the target, and owns it */

    /* Once it is prepared. */
    CompileConfig *config;
    Settings *given, *shared;   /* the manifest's and the flags'; what the build file gives all its sources */
    GHashTable *source_configs; /* source -> CompileConfig */
    GPtrArray *chosen;          /* the sources that the settings or the command line name */
    bool has_listed_sources;    /* a build file lists them all, so that no other overrides them or registers itself */
    const Python *python;       /* of an extension */
    const char *objection_to_kernels; /* NULL, or why the toolchain would not do if an extension had any */
    CodegenMode mode;
    GPtrArray *predicted; /* the sources that text says it needs */

    GArray *members;                        /* of Member */
    const char *rdc_reason, *openmp_reason; /* interned; NULL when no member calls for it */
};

/* `table` and `main` may be NULL. */
PendingTarget *pending_target_new(InferContext *context, TargetKind kind, const ManifestTarget *table,
                                  const char *main);
void pending_target_free(PendingTarget *pending);
/* Finds its toolchain and packages. On failure it says so, and the target has failed. */
bool pending_target_prepare(PendingTarget *pending);

/* The target whose settings `source` is compiled with: the library if it holds it, else this one. */
const PendingTarget *pending_target_owner(const PendingTarget *pending, const char *source);
/* Starts the compile of `source` for this target: with the library's settings if the library holds it. */
PendingUnit *pending_target_start(const PendingTarget *pending, const char *source, bool is_required);
/* What these sources are known to call for. If they ask what the processor can do, each keeps its instruction sets to
 * itself, so that the rest still runs on any. */
InferredFlags pending_target_flags(const PendingTarget *pending, const GPtrArray *sources);
void pending_target_fail(PendingTarget *pending, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Says why a unit that was required failed. */
void pending_target_fail_with(PendingTarget *pending, const PendingUnit *unit);

/* The target's name, or its main source while it has none. */
const char *pending_target_title(const PendingTarget *pending);
