/* Where a tree that has no manifest keeps its headers. Only the names in a few folders are read, however large it is.
 */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* The folders to search, relative to the tree, and "." for itself. */
GPtrArray *layout_include_folders(const char *tree);
/* Whether the folder has a file that would be taken for one of the standard library's headers. */
bool layout_hides_standard_header(const char *folder);
