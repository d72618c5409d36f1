/* The git program. It never prompts, takes no address for an option, and is given no place to store one. Its messages
 * come back without credentials. Each `url` has passed url_problem(), and is not relative. */
#pragma once
#include "manifest/manifest.h"

/* "tag v1.2" or "the default branch". Interned. */
const char *git_ref_text(GitRef ref);

/* The repository's tags and branches, and HEAD: full name -> commit, both interned. */
GHashTable *git_list_refs(const char *url, GError **error);
/* The commit of a tag or a branch in such a list. The error names what may have been meant. */
const char *git_find_ref(GHashTable *refs, GitRef ref, const char *url, GError **error);

typedef struct {
    const char *url;
    const char *commit; /* may be abbreviated */
    bool has_submodules;
} GitSource;

/* Writes the files of a commit into the empty folder `tree`, and returns the commit's whole hash, interned. It fetches
 * no history where the server allows that. `scratch` is for git's own files. Adds each submodule's absolute folder to
 * `submodules`. */
const char *git_check_out(GitSource source, const char *tree, const char *scratch, GPtrArray *submodules,
                          GError **error);
