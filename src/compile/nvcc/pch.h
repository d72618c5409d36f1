/* A gcc precompiled header of the host code that comes from a source's includes. It costs more to make than one
 * compile saves, so a build waits for one only if many of its sources will gain. The others are made in the background.
 */
#pragma once
#include "compile/compilation.h"

typedef struct Pch Pch;

/* NULL when this host code cannot use one. `flags` compile it, less input and output, and `key` covers them. */
Pch *pch_new(StepRun *run, GBytes *host_code, const GPtrArray *flags, const Hasher *key);
void pch_free(Pch *pch);

/* If a header is ready, adds the option that loads it to `argv`, and returns the code that remains to compile. The
 * header is linked into `folder`, a name in the scratch folder. */
GBytes *pch_use(Pch *pch, const char *folder, GPtrArray *argv);
/* What the compiler said about the code in the header that is used. A plain compile says the same, first. */
const char *pch_messages(const Pch *pch);
/* The remaining code drew messages, so using the header was in vain. Twice warns off the sources with no history. */
void pch_note_messages(Pch *pch);
/* The code has just been compiled, with a header or without. Has a longer header made, if one is likely to pay. */
void pch_note_compile(Pch *pch);
