/* What the commands that take the place of a compiler share: `cc`, `nvcc` and `wrap`. */
#pragma once
#include "compile/depfile.h"
#include "emulate/emulation.h"

/* Set by `wrap` for the launcher: -gencode words, joined by spaces, and a host compiler's path. */
#define WRAP_ARCHS_VARIABLE "CUBUILD_WRAP_GENCODE"
#define WRAP_HOST_VARIABLE "CUBUILD_WRAP_CCBIN"
/* For the linker, under --emulate: the toolkit's nvcc. */
#define WRAP_TOOLKIT_VARIABLE "CUBUILD_WRAP_NVCC"

/* What the `wrap` that started this process asks for; off if there is none. */
Emulation shim_emulation(void);
/* Whether a stage of another cubuild started this process, which then has to become the real tool at once. */
bool shim_is_nested(void);
/* Whether the name may stand for a descriptor of this process, which a stage would not inherit. */
bool shim_is_stream(const char *path);

/* Runs an nvcc command whole and uncached, under the guard, and prints what it prints. Returns its exit status. */
int shim_run_guarded(Engine *engine, const GPtrArray *argv, const GPtrArray *env, const char *subject);
/* Becomes the program. Returns, with the status that a shell would give, only if it cannot be started. */
int shim_exec(const GPtrArray *argv, const GPtrArray *env);

/* Prints a failure that is not a compiler's own answer. `nvcc` is NULL when the stage was none of its own. */
void shim_report(const GError *error, const char *nvcc);
/* These two print what there is to say, and return the exit status. */
int shim_report_action(const Action *action, const char *nvcc);
int shim_write_depfile(const DepfileRequest *request, const CompileResult *result, const char *object);
