/* The process that translates one module, which the engine runs as `cubuild worker translate`. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* With any value, kernels run one thread at a time, and never in vector lanes. */
#define THREAD_FORM_VARIABLE "CUBUILD_EMULATE_SCALAR"

/* `words` are the output, the module's symbol, the check or "", a cubin that may be empty, and PTX files. It writes C
 * texts, each ended by a NUL. */
bool translator_serve(char **words, GError **error);
