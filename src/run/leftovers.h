/* What an existing build has left in its folder, after a run that was to give emulated programs. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef struct {
    GPtrArray *for_gpu; /* paths of programs and shared libraries with kernels for a real GPU */
    bool has_emulated;
} Leftovers;

/* Looks at a bounded number of files, nearest first, and in no hidden folder, virtual environment or target/. */
Leftovers leftovers_find(const char *folder);
