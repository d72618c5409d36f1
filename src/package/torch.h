/* An installed PyTorch, as its files describe it. Importing it to ask would take seconds. */
#pragma once
#include "package/package.h"
#include "package/python.h"

/* Its strings are interned. */
typedef struct {
    const char *folder;
    const char *version; /* "2.11.0+cu130" */
    Version cuda;        /* that it was built with; zero without */
} Torch;

/* For an interpreter that has it. */
bool torch_read(const Python *python, Torch *torch, GError **error);
/* Its headers, its libraries but the one for Python, and the standard and macros that give code its ABI. */
Package *torch_package(const Torch *torch, const Toolkit *toolkit);

/* What `cuda` is to be so that kernels fit it: `asked` if that is set and does, else a requirement or a path. Interned.
 */
const char *torch_toolkit(const Torch *torch, const char *asked, GError **error);
/* TORCH_CUDA_ARCH_LIST as a value for `arch`, which is left alone when the variable leaves the choice open. */
bool torch_architectures(char **arch, GError **error);
