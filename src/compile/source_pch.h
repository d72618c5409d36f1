/* Compiles a C++ source from its preprocessed text, so that the includes can be a precompiled header as they are for
 * nvcc's host code. Only a compile that succeeds in silence stands for the plain one. */
#pragma once
#include "compile/compilation.h"

typedef struct SourcePch SourcePch;

/* NULL when the text, with these options, might not compile as the source does. */
SourcePch *source_pch_new(StepRun *run, GBytes *text);
void source_pch_free(SourcePch *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourcePch, source_pch_free)

/* If a header is ready, gives the action the command that uses it, and returns true. */
bool source_pch_use(SourcePch *source, Action *action);
/* The source has been compiled without a message. Has a header made, if one is likely to pay. */
void source_pch_note_compile(SourcePch *source);
