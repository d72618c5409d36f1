/* A command line of gcc's and nvcc's spellings mixed, sorted into what each tool is to get, by data/gcc-options.tsv
 * and data/nvcc-options.tsv. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef enum { SOURCE_C, SOURCE_CXX, SOURCE_CUDA, SOURCE_OTHER } SourceKind;

typedef struct {
    const char *path;
    SourceKind kind;      /* other: assembly, a header, preprocessed text */
    const char *language; /* of the -x before it, or NULL */
    guint link_word;      /* where its object belongs among the link's words */
} DriverSource;

/* Lists hold strings and are never NULL. Single strings are interned, and NULL when not given. */
typedef struct {
    GPtrArray *sources; /* of DriverSource */
    const char *mode;   /* an option without its dash: "c", "dc", "E", "ptx", "lib"; NULL to link */
    const char *output, *output_folder;

    GPtrArray *host_flags;                 /* for C and C++ sources */
    GPtrArray *nvcc_flags;                 /* for CUDA sources */
    GPtrArray *link_words;                 /* flags, files and libraries, in the order given */
    GPtrArray *arch_flags;                 /* -arch, -code and -gencode */
    GPtrArray *device_flags;               /* what else a device link needs */
    const char *c_standard, *cxx_standard; /* "-std=..." */
    bool has_link_input, is_query, is_verbose, lto, no_device_link;
    const char *cudart;

    GPtrArray *depfile_flags; /* as gcc takes them */
    bool wants_depfile, skip_system_headers, phony_headers;
    const char *depfile;
    GPtrArray *targets; /* quoted for make where -MQ asked for it */

    const char *arch, *cuda, *host_compiler, *diagnostics, *stage_timeout, *emulate_checks;
    bool emulates;
} DriverCommand;

/* The words with those of each @FILE and --options-file in its place. */
GPtrArray *driver_expand_response_files(const GPtrArray *words, GError **error);
/* Expands @FILE and --options-file. Fails with a usage error. */
DriverCommand *driver_command_parse(const GPtrArray *words, GError **error);
void driver_command_free(DriverCommand *command);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DriverCommand, driver_command_free)

/* Appends the user's flags for compiling this source, in its compiler's spelling, but for the architectures. */
void driver_command_add_flags(const DriverCommand *command, const DriverSource *source, GPtrArray *flags);
