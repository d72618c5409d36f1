/* What one file's text shows without a compiler. It only predicts: the real preprocessor
 * and the objects' symbols decide. Names are interned strings. */
#pragma once
#include "scan/condition.h"

typedef struct {
    const char *name;
    bool angled;
    Certainty certainty;
} Include;

/* Of a function or variable that other files can see. */
typedef struct {
    const char *name;  /* without its scope; a destructor has its class's */
    const char *scope; /* the innermost class or namespace, or NULL */
    Certainty certainty;
    bool is_qualified; /* spelled SCOPE::NAME */
    bool is_inline;    /* or a template */
    bool is_device, is_kernel;
} Definition;

/* What makes a source part of a Python extension. */
typedef enum {
    ENTRY_MODULE,    /* PYBIND11_MODULE, NB_MODULE or a PyInit_ function */
    ENTRY_OPERATORS, /* TORCH_LIBRARY */
    ENTRY_KERNELS,   /* TORCH_LIBRARY_IMPL and TORCH_LIBRARY_FRAGMENT, which add to such a library */
} ExtensionEntryKind;

/* Stands for the name that the build gives the module. */
#define TORCH_NAME_MACRO "TORCH_EXTENSION_NAME"

typedef struct {
    ExtensionEntryKind kind;
    const char *name; /* of the module, or of the operators' namespace */
    Certainty certainty;
    bool is_function; /* and no macro's work */
} ExtensionEntry;

typedef struct {
    GArray *includes;           /* of Include */
    GArray *definitions;        /* of Definition */
    GArray *entries;            /* of ExtensionEntry */
    GPtrArray *uses;            /* the words of bodies, initialisers and macros, each once */
    GPtrArray *declared;        /* functions without a body, and extern variables */
    GPtrArray *device_declared; /* those of them that are __device__ or __constant__ */
    GPtrArray *host_constexpr;  /* constexpr functions that are not for the device */
    GPtrArray *device_calls;    /* the functions that device code is sure to call */
    GPtrArray *launched;        /* the words that stand before <<< */
    GPtrArray *named_files;     /* strings that end in .ptx, .cubin, .fatbin or .cu */

    Certainty main;   /* a definition of it */
    Certainty cuda;   /* a launch or a device qualifier */
    Certainty openmp; /* #pragma omp */
    bool spells_main; /* anywhere, as in a macro */
    bool erases_qualifiers;
    bool has_device_lambda;
    bool has_device_launch;
    bool calls_std_constexpr;  /* device code calls std::max or its like */
    bool has_macro_statements; /* a macro stands where a definition could */
    bool has_functions;
    bool may_initialise; /* it has a variable or a constructor function, which may run code before main() */
    bool is_utf16;
} Scan;

/* text[size] must be NUL. */
Scan *scan_text(const char *text, size_t size);
/* Of Statement, as scan/outline.h has it, from what source_lines_join() gives. They point into `lines`. */
GArray *scan_statements(const GString *lines);
void scan_free(Scan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scan, scan_free)
