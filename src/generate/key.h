/* What a step's table says that its outputs depend on. generate/trace.h finds the rest. */
#pragma once
#include "base/digest.h"
#include "manifest/manifest.h"

typedef struct {
    Digest digest;
    Digest stamps;         /* of the files that went into it; while this stays the same, none has been written to */
    const char *unmatched; /* NULL, or one of `inputs` that names no file */
} StepKey;

/* Covers the step's words, variables, program and inputs, and `context`. What a word names is an input too. All
 * is reported to os/observe.h. Fails when the program is missing or an input cannot be read. */
bool step_key(const ManifestStep *step, const char *root, const Digest *context, StepKey *key, GError **error);
