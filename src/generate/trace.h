/* What a step reads without its table saying so, such as the modules that its script imports. */
#pragma once
#include "base/digest.h"
#include "manifest/manifest.h"

typedef struct Trace Trace;

/* Covers the project, the generated files and the folders of the scripts that the command names beside the project. */
Trace *trace_start(const Manifest *outline, const ManifestStep *step);

typedef enum {
    TRACE_WHOLE,
    TRACE_OUTDATED,   /* a file that was read was also written or removed meanwhile */
    TRACE_INCOMPLETE, /* the kernel could not follow it all */
} TraceResult;

/* Frees it, and adds the files and folders that were read, as seen from the root. `digest` is their trace_digest(). */
TraceResult trace_finish(Trace *trace, GPtrArray *paths, Digest *digest);
/* Of those files' contents and the names in those folders. Both functions report them to os/observe.h. */
Digest trace_digest(const char *root, const GPtrArray *paths);
