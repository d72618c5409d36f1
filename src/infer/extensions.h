/* Which Python extensions a project has, which sources start each, and what each is called. */
#pragma once
#include "infer/pending_target.h"

/* That the source's text defines a Python module or registers PyTorch operators, and is no program. */
Certainty source_starts_extension(Tree *tree, const char *source);
/* Adds a PendingTarget for each [[extension]] table, and for each other module that the sources define. `targets`
 * holds the programs and the library. Compiles nothing. */
bool extensions_add(InferContext *context, GPtrArray *targets, GError **error);
/* What follows the last dot. */
const char *module_short_name(const char *name);
