/* Builds the shared libraries that take the place of NVIDIA's, with the user's compiler and against the user's
 * toolkit, whose types differ between releases. */
#pragma once
#include "emulate/code.h"
#include "emulate/workshop.h"

/* Of Piece, borrowed: the libraries that this code needs, each with its file's name as the subject. */
GPtrArray *runtime_start(Workshop *workshop, const EmulatedCode *code, GError **error);
/* Puts a library that is ready under `folder`, and returns its path. Interned. */
const char *runtime_install(const Piece *library, const char *folder, GError **error);
