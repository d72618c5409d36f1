/* One source on its way to an object. It is compiled with what its text predicts, and again with whatever the real
 * tools then ask for: a header folder, another language, a permissive flag, another CodegenMode. Only the last try
 * is reported. */
#pragma once
#include "binary/symbols.h"
#include "infer/codegen_mode.h"
#include "infer/source_flags.h"

typedef struct PendingUnit {
    CompileConfig *config;
    const char *source;
    CodegenMode mode;
    bool is_required;
    struct PendingUnit *successor; /* the same source in the CodegenMode that it turned out to need */
    const IncludeClosure *closure;
    IncludeClosure *own_closure; /* once it differs from the shared one */

    SourceFlags *known; /* what the source itself calls for */

    Language language;
    /* Each is NULL, or says why the source needs this. They are interned. */
    const char *cuda_reason, *lambda_reason, *constexpr_reason, *rdc_reason, *openmp_reason;
    bool probed;        /* the real preprocessor has shown which of its text is active */
    bool main_is_dead;  /* and the main() that it spells is not */
    bool probed_openmp; /* and whether a directive would be active with OpenMP on */

    bool ok;
    bool recalled;       /* the failure is an earlier build's, and has no messages */
    bool interrupted;    /* the failure is not the source's fault: a timeout, a kill, a full disk */
    char *messages;      /* the compiler's, or NULL */
    GError *error;       /* cubuild's own, or NULL */
    const char *missing; /* the header that could not be found, or NULL */
    GPtrArray *files;    /* the project's own that it read; interned */
    GPtrArray *borrowed; /* likewise, the headers of dependencies that lend their sources */
    char *output;
    GPtrArray *command;
    char *why_rebuilt;
    SymbolFile *symbols; /* of an object */
    bool has_main;

    gint64 started;
    Digest first_try; /* of its first command */
} PendingUnit;

/* Starts the compile unless it has been started. If the same compile failed in an earlier build, that is taken for
 * its result, unless `is_required`. The context owns the unit. */
PendingUnit *pending_unit_start(CompileConfig *config, const char *source, CodegenMode mode, bool is_required);
/* For a question that does not depend on the CodegenMode: one that has been started in any, else a new one. */
PendingUnit *pending_unit_any(CompileConfig *config, const char *source);
/* Runs the engine until every unit has its result. */
void pending_units_finish(InferContext *context);
/* The unit that holds the result: this one, or its last successor. */
PendingUnit *pending_unit_outcome(PendingUnit *unit);

/* Of a unit that made an object. */
const ObjectSymbols *pending_unit_object(const PendingUnit *unit);
/* Whether linking it changes a program that does not refer to it. */
bool pending_unit_registers_itself(const PendingUnit *unit);
/* Whether it defines main(), or spells one and does not compile. */
bool pending_unit_is_program(const PendingUnit *unit);
