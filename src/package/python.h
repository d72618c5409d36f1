/* A Python interpreter and the packages that extensions are written with. None of them is ever imported. Descriptions
 * are made once, live as long as the process, and report what they rest on to os/observe.h. */
#pragma once
#include "toolchain/version.h"

typedef struct {
    const char *program;
    const char *reason; /* why it is this one */
    Version version;
    const char *suffix; /* ".cpython-312-x86_64-linux-gnu.so" */
    bool is_free_threaded;
    const char *prefix, *site; /* the environment, and where it installs packages */
    const char *include_dir;   /* NULL when Python.h is not installed */
    GPtrArray *path;           /* sys.path */
    const char *description;   /* what the interpreter said */
} Python;

/* `named` is a program, a path or an environment's folder. NULL means the active environment's, or the project's. */
const Python *python_find(const char *named, const char *root, GError **error);
/* The folder of torch, pybind11, nanobind or numpy, or NULL. Interned. */
const char *python_module_folder(const Python *python, const char *name);
/* A line to paste, which installs a requirement into its environment. Interned. */
const char *python_install_command(const Python *python, const char *requirement);
