#include "compile/source_pch.h"

#include "base/strlist.h"
#include "compile/nvcc/pch.h"
#include "os/file.h"
#include "os/wildcard.h"

#include <string.h>

#define FOLDER "rest/"
#define PREPROCESSOR_OPTIONS "-D* -U* -I* -isystem* -iquote* -idirafter* -include*"
#define OPTIONS_BEFORE_VALUES "-D -U -I -isystem -iquote -idirafter -include"
/* No option for debug information or for further warnings: those need the columns and the macros. */
#define COMPILER_OPTIONS "-x c++ -std=* -O* -f* -m* -w -Wno-* -pthread"
#define OPTIONS_THAT_READ_TEXT "-f*charset* -fdirectives-only -fmodules* -fpch* -fprofile* -fplugin*"

struct SourcePch {
    StepRun *run;
    GPtrArray *flags;
    Pch *pch;
};

/* Else gcc pads with a nop where two columns differ, and the text does not have the columns of a macro. */
static bool optimises(const GPtrArray *flags)
{
    const char *level = "-O0";
    FOR_EACH (const char, flag, flags)
        level = g_str_has_prefix(flag, "-O") ? flag : level;
    return !g_str_equal(level, "-O0") && !g_str_equal(level, "-Og");
}

/* Without those of the preprocessor, whose work is done, so that all extensions share a header. NULL if one is unfit.
 */
static GPtrArray *flags_for_text(const Step *step)
{
    g_autoptr(GPtrArray) all = step_compiler_and_flags(step);
    g_autoptr(GPtrArray) flags = strlist_of(all->pdata[0], "-undef", "-nostdinc");
    for (guint i = 1; i < all->len; i++) {
        const char *word = all->pdata[i];
        if (wildcard_matches_any(PREPROCESSOR_OPTIONS, word))
            i += wildcard_matches_any(OPTIONS_BEFORE_VALUES, word);
        else if (wildcard_matches_any(COMPILER_OPTIONS, word) && !wildcard_matches_any(OPTIONS_THAT_READ_TEXT, word))
            strlist_add(flags, word);
        else
            return NULL;
    }
    return strlist_has(flags, "c++") && optimises(flags) ? g_steal_pointer(&flags) : NULL;
}

/* The text has other columns than the source. And these pragmas may define macros in a compile, but not in a
 * preprocessing pass, which only the compiler's own intrinsics are written to bear. */
static bool text_is_faithful(GBytes *text)
{
    FOR_EACH_OF (mark, "__builtin_source_location", "__builtin_COLUMN")
        if (memmem(g_bytes_get_data(text, NULL), g_bytes_get_size(text), mark, strlen(mark)))
            return false;
    for (TextLines lines = text_lines_start(text); text_lines_next(&lines);) {
        if (!text_line_starts_with(&lines, "#pragma GCC target") &&
            !text_line_starts_with(&lines, "#pragma GCC optimize"))
            continue;
        g_autofree char *file = g_strndup(lines.file, lines.file_size);
        if (!lines.is_system || !wildcard_matches("*/lib/gcc/*/include/*", file))
            return false;
    }
    return true;
}

/* The part after a header would leave includes that it never entered, which gcc objects to. */
static GBytes *without_nesting(GBytes *text)
{
    GString *flat = g_string_sized_new(g_bytes_get_size(text));
    for (TextLines lines = text_lines_start(text); text_lines_next(&lines);) {
        bool nests = lines.kind == LINE_MARKER && (lines.enters || lines.leaves);
        g_string_append_len(flat, lines.text,
                            nests ? lines.file + lines.file_size + 1 - lines.text : (gssize)lines.size);
        g_string_append(flat, nests && lines.is_system ? " 3\n" : "\n");
    }
    return g_string_free_to_bytes(flat);
}

SourcePch *source_pch_new(StepRun *run, GBytes *text)
{
    g_autoptr(GPtrArray) flags = flags_for_text(run->step);
    Hasher key;
    if (!flags || !text_is_faithful(text) || !step_run_start_key(run, "source header", &key))
        return NULL;
    compilation_add_command(run->compilation, flags, &key);
    g_autoptr(GBytes) flat = without_nesting(text);
    Pch *pch = pch_new(run, flat, flags, &key);
    return pch ? heap_copy((SourcePch){run, g_steal_pointer(&flags), pch}) : NULL;
}

void source_pch_free(SourcePch *source)
{
    g_ptr_array_unref(source->flags);
    pch_free(source->pch);
    g_free(source);
}

bool source_pch_use(SourcePch *source, Action *action)
{
    const Compilation *compilation = source->run->compilation;
    g_autoptr(GPtrArray) argv = strlist_copy(source->flags);
    g_autoptr(GBytes) rest = pch_use(source->pch, FOLDER, argv);
    if (!rest || *pch_messages(source->pch))
        return false;
    /* The object holds the file's name. */
    g_autofree char *name = g_strconcat(FOLDER, path_name(compilation->request.source), NULL);
    strlist_add(argv, "-c", "-o", PRODUCT_MARK);
    strlist_addf(argv, SCRATCH_PREFIX "%s", name);
    compilation_set_command(compilation, action, argv);
    compilation_give(compilation, action, name, rest);
    return true;
}

void source_pch_note_compile(SourcePch *source)
{
    pch_note_compile(source->pch);
}
