/* The sources of runtime/emulator/, which are built into cubuild and compiled on the user's machine. */
#pragma once
#include "base/digest.h"

/* A folder of the cache that holds them all, under a name that covers their contents. Interned. If the cache cannot be
 * written, it is `spare`. */
const char *sources_lay_out(const char *spare, GError **error);
/* Of strings: the C files, relative to that folder. */
GPtrArray *sources_list(void);
/* Adds those of the headers that a C text in that folder includes, directly or through others. */
void sources_hash_includes(Hasher *hasher, const char *text);
