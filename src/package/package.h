/* A library that a manifest names in `packages`: installed by pip or conda, known to pkg-config, or another project. */
#pragma once
#include "toolchain/toolchain.h"

typedef struct {
    const char *name;
    const char *origin;  /* where it was found, for a reason: "pkg-config's opencv4" */
    const char *project; /* the absolute folder of another cubuild project, and then all below is empty; else NULL */
    const char *std;     /* the oldest standard that its headers accept, or NULL */
    /* Lists of strings, never NULL; paths are absolute, but for header folders under the project's target/. */
    GPtrArray *include_dirs;        /* they must come before the toolkit's, since a package may bring its own CCCL */
    GPtrArray *late_include_dirs;   /* these hold parts of another toolkit too, so they come after the chosen one's */
    GPtrArray *source_dirs;         /* those of either, in which a source beside a header is its user's to compile */
    GPtrArray *system_include_dirs; /* after all those, and without warnings from their headers */
    GPtrArray *sources;             /* to be compiled into an extension */
    GPtrArray *defines, *nvcc_flags, *host_flags, *link_flags;
    GPtrArray *libs;     /* in link order: names as for -l, or files */
    GPtrArray *lib_dirs; /* for the link and for the run path */
} Package;

/* With nothing in it. */
Package *package_new(const char *name);
/* A `name` with a slash is a project's folder, relative to `root`. The error says where it looked and what to install.
 * All that it reads is reported to os/observe.h. */
Package *package_find(const char *name, const char *root, const Toolkit *toolkit, GError **error);
/* The same, where wheels may be those of another Python environment. NULL if there is no other. */
Package *package_find_without_wheels(const char *name, const char *root, const Toolkit *toolkit);
/* The installed package of headers alone, such as Eigen, that has a header of this name; or NULL. */
Package *package_with_header(const char *header, const char *root, const Toolkit *toolkit);
/* Adds all that `other` asks for. */
void package_merge(Package *package, const Package *other);
void package_free(Package *package);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Package, package_free)
