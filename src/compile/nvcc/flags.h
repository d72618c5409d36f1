/* An nvcc command line, read as nvcc reads it, by data/nvcc-options.tsv. */
#pragma once
#include "compile/compile.h"

typedef struct {
    const char *name; /* the short one, without its dash */
    const char *role; /* as in the table; "" for none */
    bool takes_value;
    const char *value; /* points into the word; NULL when there is none, or it is the next word */
} NvccOption;

/* With `attached`, the forms such as -DX and -O3 count too. */
bool nvcc_option_find(const char *word, bool attached, NvccOption *option);
/* Adds the options that this nvcc lists and the table lacks, for the rest of the process. False if there are none. */
bool nvcc_options_learn(const char *nvcc);

/* One option with its value, or one input, whose name and role are both "input". An unknown option has "" for both. */
typedef struct {
    const char *name, *role;
    char *value;
    GPtrArray *words;
} NvccArgument;

typedef struct {
    GPtrArray *arguments; /* of NvccArgument, with options files and nvcc's variables expanded */
    GPtrArray *env;       /* unsets the variables that were expanded */
    const char *doubt;    /* why the arguments may not be all that nvcc will see; else NULL */
} NvccCommand;

/* Never fails: what is wrong with a command is for nvcc to say. */
NvccCommand *nvcc_command_parse(const GPtrArray *words);
void nvcc_command_free(NvccCommand *command);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NvccCommand, nvcc_command_free)

/* Whether nvcc_options_learn() might change how the command is read. */
bool nvcc_command_may_have_new_option(const NvccCommand *command);
/* The last argument of this name or role, or NULL. */
const NvccArgument *nvcc_command_find(const NvccCommand *command, const char *name_or_role);
/* Appends the words of all arguments. */
void nvcc_command_add_words(const NvccCommand *command, GPtrArray *words);
/* Puts these words, of archs_add_gencode(), in place of the architectures that the command asks for. */
void nvcc_command_replace_archs(NvccCommand *command, const GPtrArray *gencodes);
/* Has the objects that it makes carry PTX and line tables, besides all that it asks for. */
void nvcc_command_prepare_for_emulator(NvccCommand *command);
void nvcc_command_replace_host_compiler(NvccCommand *command, const char *path);

/* A command that makes one product of one source. */
typedef struct {
    const char *source; /* borrowed from the command */
    Product product;
    char *output;
    GPtrArray *flags; /* as CompileRequest wants them */
    char *depfile;    /* or NULL */
    char *target;
} NvccCompile;

/* NULL on success; else why the command is of another kind. */
const char *nvcc_command_as_compile(const NvccCommand *command, NvccCompile *compile);
void nvcc_compile_clear(NvccCompile *compile);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NvccCompile, nvcc_compile_clear)

/* Appends words of archs_add_gencode() in the form that the product allows: PTX and a cubin are for one architecture,
 * and -dlto has to be spelled as a kind of code. */
void flags_add_archs(GPtrArray *flags, const GPtrArray *gencodes, Product product, bool lto);
/* As nvcc_command_prepare_for_emulator(), for the flags of a CompileRequest. */
void flags_prepare_for_emulator(GPtrArray *flags);
/* The product of the option "c", "dc", "ptx" and so on, and the extension of its file. */
Product product_of_option(const char *name);
const char *product_extension(Product product);
/* `path` with `extension` in place of its own. */
char *path_with_extension(const char *path, const char *extension);
