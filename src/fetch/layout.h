/* How to use the headers of a tree that has no manifest. Little of it is read, however large it is. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* The folders to search, relative to the tree, and "." for itself. */
GPtrArray *layout_include_folders(const char *tree);
/* Whether the folder has a file that would be taken for one of the standard library's headers. */
bool layout_hides_standard_header(const char *folder);
/* Whether its own build gives nvcc this flag anywhere. */
bool layout_names_flag(const char *tree, const char *flag);
