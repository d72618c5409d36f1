/* What an existing build has left in its folder, after a run that was to give emulated programs. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* Names the file in which the linker lists what it has linked for the emulator. */
#define LINKED_LIST_VARIABLE "CUBUILD_WRAP_LINKED"

void leftovers_note_emulated(const char *output);
/* A build tool knows nothing of emulation, but links again what is older than its objects. So this backdates the listed
 * files, lest a later plain build keep them. It comes after the build, in which they must be newer than what is made of
 * them. Returns whether there were any. */
bool leftovers_outdate_emulated(const char *list);

/* The programs and shared libraries with kernels for a real GPU. Looks at a bounded number of files, nearest first, and
 * in no hidden folder, virtual environment or target/. */
GPtrArray *leftovers_for_gpu(const char *folder);
