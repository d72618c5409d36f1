/* The licence files that go with an installed library. */
#pragma once
#include <glib.h>

/* Asks whatever installed it (conda, pip, dpkg, rpm), else looks in the folders above it. Empty when there is none. */
GPtrArray *licences_of(const char *library);
/* Those at the top of a tree of sources. A link, which might lead anywhere, counts only if it stays in the tree. */
GPtrArray *licences_in(const char *tree);
