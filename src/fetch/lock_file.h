/* cubuild.lock: the commit that each request for a dependency was first found to mean. */
#pragma once
#include "manifest/manifest.h"

/* Its strings are interned. */
typedef struct {
    const char *name;
    const char *url; /* without credentials; a relative one starts from the project's root */
    GitRef ref;
    const char *commit;
} Pin;

/* The domain of the error for a file that cannot be read, though no later release wrote it. */
#define LOCK_DAMAGED_ERROR g_quark_from_static_string("cubuild-lock-damaged")

/* Of Pin. Empty when there is no such file. */
GPtrArray *lock_file_read(const char *path, GError **error);
/* The same pins give the same text, in whichever order they come. */
char *lock_file_text(const GPtrArray *pins);

/* The one that answers the same request as `wanted`, or NULL. */
const Pin *pins_find(const GPtrArray *pins, const Pin *wanted);
