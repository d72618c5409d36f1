/* What it takes to compile against an interpreter, or against one of the packages that extensions are written with. */
#pragma once
#include "package/package.h"
#include "package/python.h"

/* torch, pybind11, nanobind, numpy, or python for the interpreter's own headers. */
bool package_is_of_python(const char *name);
/* The one of those that has a header of this name, or NULL. */
const char *python_package_with_header(const char *name);
/* From the environment of the interpreter that python_find() gives for `interpreter`, else as package_find() does. The
 * error says how to install it into that environment. */
Package *package_from_python(const char *name, const char *interpreter, const char *root, const Toolkit *toolkit,
                             GError **error);
