/* The trees that have been fetched, which all of a user's projects share. A tree is known by its commit, appears whole
 * or not at all, and never changes. Its folder is absolute, without links, and interned. */
#pragma once
#include "base/error.h"
#include "fetch/git.h"

/* NULL when it has not been fetched. Starts no process. */
const char *store_find(GitSource source);
/* Fetches it, unless another process does so first; a long wait for that one is told to `report`. Makes the source's
 * commit whole. */
const char *store_fetch(GitSource *source, Reporter *report, GError **error);
/* The folders of a tree's submodules, relative to it. */
GPtrArray *store_submodules(const char *tree);
