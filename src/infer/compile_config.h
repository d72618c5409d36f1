/* From a target's settings to its toolchain, its packages and its way of compiling. */
#pragma once
#include "infer/context.h"

/* Targets whose settings compile alike share one, and so their objects. */
struct CompileConfig {
    InferContext *context;
    Tree *tree;       /* the context's */
    const char *name; /* of its folder of objects */
    Digest identity;  /* of the settings, the toolchain and the product */
    Settings *settings;
    const Toolchain *toolchain;
    Product product;

    GPtrArray *include_dirs;    /* the user's, from raw flags too; interned */
    GPtrArray *foreign_dirs;    /* absolute: the packages', whose text is not the project's */
    GPtrArray *source_dirs;     /* those of them that lend their sources, as the compiler is given them */
    GPtrArray *system_dirs;     /* NULL until first needed */
    GPtrArray *package_sources; /* absolute */
};

/* Expands the packages into `settings`, building those that are projects. The context owns the result. */
CompileConfig *compile_config_for(InferContext *context, Settings *settings, Product product, GError **error);
void compile_config_free(CompileConfig *config);

/* This configuration's table in one of the context's tables of tables. The first call makes it. */
GHashTable *compile_config_table(CompileConfig *config, GHashTable *tables, GDestroyNotify free_value);
/* The one that the settings ask for. The plan owns it. */
const Toolchain *compile_config_toolchain(InferContext *context, const Settings *settings, GError **error);
/* The libraries that a toolchain can link. The plan owns the index. */
LibraryIndex *compile_config_libraries(const Plan *plan, const Toolchain *toolchain);
/* The toolkit's and the host compiler's header folders. The first call may start the compiler. */
const GPtrArray *compile_config_system_dirs(CompileConfig *config);
/* Whether a file that a compile read, and not as a system header, belongs to a package or to the toolkit. */
bool compile_config_is_foreign(const CompileConfig *config, const char *path);
