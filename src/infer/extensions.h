/* Which Python extensions a project has, which sources start each, and what each is called. */
#pragma once
#include "infer/pending_target.h"

/* Whether the source's text defines a Python module or registers PyTorch operators, and is no program. */
bool source_starts_extension(Tree *tree, const char *source);
/* Adds a PendingTarget for each [[extension]] table, and for each other module that the sources define. `targets`
 * holds the programs and the library. Compiles nothing. */
bool extensions_add(InferContext *context, GPtrArray *targets, GError **error);
/* What follows the last dot of its name. */
const char *extension_short_name(const Target *target);
