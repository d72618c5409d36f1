#include "compile/flags_driver.h"

#include "base/data.h"
#include "base/error.h"
#include "base/strlist.h"
#include "base/text.h"
#include "compile/flags_text.h"
#include "compile/nvcc/flags.h"
#include "os/file.h"
#include "os/library_file.h"
#include "os/wildcard.h"
#include "scan/language.h"

#include <string.h>

/* What one word of the command line is. */
typedef struct {
    const char *name;  /* with its dash: gcc's, or nvcc's short one; the word itself for a pattern */
    const char *route; /* of data/gcc-options.tsv, or a role of data/nvcc-options.tsv when `is_nvcc` */
    const char *value;
    bool is_nvcc;
    guint width; /* how many words it takes up */
} RoutedFlag;

enum { NAME, VALUE, ROUTE, COLUMNS };

static bool takes_value(char **row)
{
    return !g_str_equal(row[VALUE], "-");
}

static bool match_gcc_exactly(const char *word, RoutedFlag *flag)
{
    FOR_EACH (char *, row, data_table("gcc-options.tsv", COLUMNS)) {
        const char *rest = g_str_has_prefix(word, row[NAME]) ? word + strlen(row[NAME]) : NULL;
        bool is_joined = rest && *rest == '=' && g_str_has_prefix(word, "--") && takes_value(row);
        if (rest && (!*rest || is_joined)) {
            *flag = (RoutedFlag){row[NAME], row[ROUTE], is_joined ? rest + 1 : NULL, false,
                                 1 + (!*rest && takes_value(row))};
            return true;
        }
    }
    return false;
}

static bool match_gcc_loosely(const char *word, RoutedFlag *flag)
{
    FOR_EACH (char *, row, data_table("gcc-options.tsv", COLUMNS)) {
        if (g_str_equal(row[VALUE], "attached") && g_str_has_prefix(word, row[NAME]))
            *flag = (RoutedFlag){row[NAME], row[ROUTE], word + strlen(row[NAME]), false, 1};
        else if (strpbrk(row[NAME], "*?") && wildcard_matches(row[NAME], word))
            *flag = (RoutedFlag){word, row[ROUTE], NULL, false, 1};
        else
            continue;
        return true;
    }
    return false;
}

static bool is_nvcc_warning_kind(const char *text)
{
    static const char *const kinds[] = {"all-warnings",           "cross-execution-space-call", "default-stream-launch",
                                        "missing-launch-bounds",  "ext-lambda-captures-this",   "reorder",
                                        "deprecated-declarations"};
    for (guint i = 0; text && i < G_N_ELEMENTS(kinds); i++)
        if (g_str_has_prefix(text, kinds[i]) && strchr(",", text[strlen(kinds[i])]))
            return true;
    return false;
}

/* Where both compilers have an option of one name, gcc's is meant unless the value is one that only nvcc takes. */
static bool match_nvcc(const char *word, const char *next, RoutedFlag *flag)
{
    NvccOption option;
    bool is_threads = word[1] == 't' && g_ascii_isdigit(word[2]);
    if (!nvcc_option_find(word, is_threads, &option))
        return false;
    /* gcc has -Werror=conversion too, but never as two words. */
    bool is_nvcc_conversion = !option.value && g_strcmp0(next, "conversion") == 0;
    if (g_str_has_prefix(word, "-Werror") && !is_nvcc_conversion &&
        !is_nvcc_warning_kind(option.value ? option.value : next))
        return false;
    if (g_str_equal(word, "-O") && !(next && g_ascii_isdigit(*next) && !next[1]))
        return false;
    static const char *const also_gcc[] = {
        "-frandom-seed=*", "-ftemplate-depth=*", "-fmax-errors=*", "-stdlib=*", "-m64", "-Wconversion"};
    for (guint i = 0; i < G_N_ELEMENTS(also_gcc); i++)
        if (wildcard_matches(also_gcc[i], word))
            return false;
    *flag = (RoutedFlag){option.name, option.role, option.value, true, 1 + (option.takes_value && !option.value)};
    return true;
}

static bool refuse(const char *word, GError **error)
{
    g_autoptr(GPtrArray) known = strlist_new();
    FOR_EACH (char *, row, data_table("nvcc-options.tsv", 4)) {
        strlist_addf(known, "--%s", row[0]);
        strlist_addf(known, "-%s", row[1]);
    }
    FOR_EACH (char *, row, data_table("gcc-options.tsv", COLUMNS))
        if (!strpbrk(row[NAME], "*?"))
            strlist_add(known, row[NAME]);
    g_autofree char *name = g_strndup(word, MIN(strcspn(word, "="), 100));
    const char *nearest = text_nearest(name, known);
    if (nearest && !g_str_equal(nearest, name))
        return fail_usage(error, "unknown option %s; did you mean %s?", name, nearest);
    return fail_usage(error, "unknown option %s\n  to hand it to the host compiler: -Xcompiler %s", word, word);
}

/* Reads the option at `index`. With `only_gcc`, an unknown one is taken for a flag of every host command. */
static bool flag_route(const GPtrArray *words, guint index, bool only_gcc, RoutedFlag *flag, GError **error)
{
    const char *word = words->pdata[index], *next = ptr_array_at(words, index + 1);
    /* nvcc has a -Werror too, told apart by the word after it. */
    bool is_known = !only_gcc && g_str_equal(word, "-Werror") && match_nvcc(word, next, flag);
    if (!is_known)
        is_known = match_gcc_exactly(word, flag);
    if (!is_known && !only_gcc)
        is_known = match_nvcc(word, next, flag);
    if (!is_known && !match_gcc_loosely(word, flag)) {
        if (!only_gcc)
            return refuse(word, error);
        *flag = (RoutedFlag){word, "everywhere", NULL, false, 1};
    }
    if (flag->width == 2)
        flag->value = next;
    return flag->width == 1 || next || fail_usage(error, "%s needs a value", word);
}

/* Appends the words, with those of their response files in place. */
static bool expand_response_files(GPtrArray *result, const GPtrArray *words, int *files_left, GError **error)
{
    for (guint i = 0; i < words->len; i++) {
        const char *word = words->pdata[i];
        NvccOption option;
        g_autoptr(GPtrArray) files = NULL;
        if (*word == '@')
            files = strlist_of(word + 1);
        else if (nvcc_option_find(word, false, &option) && g_str_equal(option.role, "response") &&
                 (option.value || i + 1 < words->len))
            files = flags_split_list(option.value ? option.value : words->pdata[++i]);
        else
            strlist_add(result, word);
        FOR_EACH (const char, path, files) {
            if (--*files_left < 0)
                return fail_usage(error, "there are more than %d response files; does %s name itself?",
                                  MOST_RESPONSE_FILES, path);
            g_autofree char *text = flags_read_response_file(path, error);
            if (!text)
                return false;
            g_autoptr(GPtrArray) inner = flags_split_as_gcc(text);
            if (!expand_response_files(result, inner, files_left, error))
                return false;
        }
    }
    return true;
}

GPtrArray *driver_expand_response_files(const GPtrArray *words, GError **error)
{
    g_autoptr(GPtrArray) expanded = strlist_new();
    return expand_response_files(expanded, words, &(int){MOST_RESPONSE_FILES}, error) ? g_steal_pointer(&expanded)
                                                                                      : NULL;
}

typedef struct {
    DriverCommand *command;
    const char *language;
    bool in_xcompiler; /* these words are the host compiler's alone */
    GError **error;
} DriverParser;

static bool take_words(DriverParser *parser, const GPtrArray *words);

/* Whether `text` is one of the words in `list`. */
static bool is_in(const char *text, const char *list)
{
    g_auto(GStrv) words = g_strsplit(list, " ", -1);
    return g_strv_contains((const char *const *)words, text);
}

/* `stated` is the argument of -x, or NULL. */
static bool kind_of(const char *path, const char *stated, SourceKind *kind)
{
    static const char *const names[] = {[LANGUAGE_C] = "c", [LANGUAGE_CXX] = "c++", [LANGUAGE_CUDA] = "cu cuda"};
    static const SourceKind kinds[] = {
        [LANGUAGE_C] = SOURCE_C, [LANGUAGE_CXX] = SOURCE_CXX, [LANGUAGE_CUDA] = SOURCE_CUDA};
    Language language;
    *kind = SOURCE_OTHER;
    if (stated) {
        for (language = LANGUAGE_C; language <= LANGUAGE_CUDA; language++)
            if (is_in(stated, names[language]))
                *kind = kinds[language];
        return true;
    }
    if (!path_is_source_for_driver(path, &language))
        return g_str_equal(path, "-") || is_in(path_extension(path), ".s .S .sx .i .ii .h .hh .hpp .hxx");
    *kind = kinds[language];
    return true;
}

static void take_input(DriverParser *parser, const char *path)
{
    DriverCommand *command = parser->command;
    /* nvcc's -x leaves objects and libraries alone. */
    bool is_compiled = g_str_has_suffix(path, OBJECT_SUFFIX) || library_file_kind(path) != LIBRARY_FILE_NONE;
    DriverSource source = {.language = parser->language, .link_word = command->link_words->len};
    strlist_add(command->link_words, path);
    if (is_compiled || !kind_of(path, source.language, &source.kind)) {
        command->has_link_input = true;
        return;
    }
    source.path = intern(path);
    g_ptr_array_add(command->sources, heap_copy(source));
}

static void take_depfile_flag(DriverParser *parser, const char *name, const char *value)
{
    DriverCommand *command = parser->command;
    strlist_add(command->depfile_flags, name, value);
    command->wants_depfile |= is_in(name, "-MD -MMD");
    command->skip_system_headers |= g_str_equal(name, "-MMD");
    command->phony_headers |= g_str_equal(name, "-MP");
    if (g_str_equal(name, "-MF"))
        command->depfile = intern(value);
    else if (value)
        g_ptr_array_add(command->targets, g_str_equal(name, "-MQ") ? flags_quote_for_make(value) : g_strdup(value));
}

static void take_own_flag(DriverParser *parser, const char *name, const char *value)
{
    DriverCommand *command = parser->command;
    const struct {
        const char *name, **field;
    } fields[] = {{"--arch", &command->arch},
                  {"--cuda", &command->cuda},
                  {"--host-compiler", &command->host_compiler},
                  {"--diagnostics", &command->diagnostics},
                  {"--emulate-checks", &command->emulate_checks},
                  {"--stage-timeout", &command->stage_timeout}};
    command->is_verbose |= g_str_equal(name, "-v");
    command->emulates |= g_str_equal(name, "--emulate");
    for (guint i = 0; i < G_N_ELEMENTS(fields); i++)
        if (g_str_equal(name, fields[i].name))
            *fields[i].field = intern(value);
}

/* As with gcc, the mode that stops earliest wins; and -dc says all that -c does. */
static void take_mode(DriverParser *parser, const char *mode)
{
    DriverCommand *command = parser->command;
    if (g_str_equal(mode, "dc"))
        strlist_add(command->nvcc_flags, "-rdc=true");
    mode = is_in(mode, "dc dw") ? "c" : mode;
    if (!g_str_equal(mode, "link") && (!command->mode || g_str_equal(command->mode, "c") || is_in(mode, "M MM")))
        command->mode = intern(mode);
}

static void take_macro(DriverParser *parser, const char *name, const char *value)
{
    /* A Makefile written for nvcc escapes its commas. */
    g_autoptr(GString) text = g_string_new(value);
    if (!strpbrk(value, "\"'"))
        g_string_replace(text, "\\,", ",", 0);
    strlist_addf(parser->command->host_flags, "%s%s", name, text->str);
    flags_add_macro(parser->command->nvcc_flags, name, text->str);
}

static void take_list_for_link(DriverParser *parser, const char *name, const char *value)
{
    g_autoptr(GPtrArray) items = flags_split_list(value);
    FOR_EACH (const char, item, items) {
        if (g_str_equal(name, "-l"))
            strlist_addf(parser->command->link_words, "-l%s", item);
        else
            strlist_add(parser->command->link_words, "-Xlinker", item);
    }
    parser->command->has_link_input |= g_str_equal(name, "-l");
}

static void take_plain_flag(DriverParser *parser, const char *route, const char *name, const char *value)
{
    DriverCommand *command = parser->command;
    if (!g_str_equal(route, "link"))
        strlist_add(command->host_flags, name, value);
    if (is_in(route, "link everywhere") || g_str_has_prefix(name, "-flto"))
        strlist_add(command->link_words, name, value);
    if (g_str_equal(route, "path")) {
        flags_add_path(command->nvcc_flags, name, value);
    } else if (g_str_equal(route, "native") && !parser->in_xcompiler) {
        strlist_add(command->nvcc_flags, name);
    } else if (!is_in(route, "link host") || (parser->in_xcompiler && g_str_equal(route, "host"))) {
        flags_add_host_flag(command->nvcc_flags, name);
        if (value)
            flags_add_host_flag(command->nvcc_flags, value);
    }
    if (g_str_equal(route, "errors") && !parser->in_xcompiler)
        strlist_add(command->nvcc_flags, "-Werror=all-warnings");
}

static void take_gcc_flag(DriverParser *parser, const char *route, const char *name, const char *value)
{
    DriverCommand *command = parser->command;
    const char *text = value ? value : ""; /* the table gives a value to each route that reads this */
    if (g_str_equal(route, "output"))
        command->output = intern(text);
    else if (g_str_equal(route, "language"))
        parser->language = g_str_equal(text, "none") ? NULL : intern(text);
    else if (g_str_equal(route, "mode"))
        take_mode(parser, name + 1);
    else if (g_str_equal(route, "depfile"))
        take_depfile_flag(parser, name, value);
    else if (g_str_equal(route, "own"))
        take_own_flag(parser, name, value);
    else if (g_str_equal(route, "define"))
        take_macro(parser, name, text);
    else if (g_str_equal(route, "standard"))
        *(strstr(name, "++") ? &command->cxx_standard : &command->c_standard) = intern(name);
    else if (g_str_equal(route, "library") || (g_str_equal(route, "linker") && *text == '-'))
        take_list_for_link(parser, name, text);
    else if (g_str_equal(route, "query"))
        command->is_query = true;
    else
        take_plain_flag(parser, g_str_equal(route, "linker") ? "link" : route, name, value);
}

/* nvcc splits the value at commas, and its shell at spaces. */
static bool take_xcompiler(DriverParser *parser, const char *value)
{
    g_autoptr(GPtrArray) items = flags_split_list(value);
    g_autofree char *joined = strlist_join(items, " ");
    g_autoptr(GPtrArray) words = flags_split_as_gcc(joined);
    DriverParser inner = {parser->command, .in_xcompiler = true, .error = parser->error};
    return take_words(&inner, words);
}

/* An option of nvcc's that gcc has as well is taken in gcc's spelling, one item of its list at a time. */
static bool take_respelled(DriverParser *parser, const RoutedFlag *flag)
{
    g_autoptr(GPtrArray) words = strlist_new();
    g_autoptr(GPtrArray) items = !flag->value                   ? strlist_of("")
                                 : is_in(flag->name, "o MF MT") ? strlist_of(flag->value)
                                                                : flags_split_list(flag->value);
    FOR_EACH (const char, item, items) {
        const char *joint = is_in(flag->name, "std ftemplate-depth") ? "=" : is_in(flag->name, "O m") ? "" : NULL;
        strlist_addf(words, "-%s%s%s", flag->name, joint ? joint : "", joint ? item : "");
        if (flag->value && !joint)
            strlist_add(words, item);
    }
    for (guint i = 0; i < words->len;) {
        RoutedFlag respelled;
        if (!flag_route(words, i, true, &respelled, parser->error))
            return false;
        take_gcc_flag(parser, respelled.route, respelled.name, respelled.value);
        i += respelled.width;
    }
    return true;
}

static bool take_nvcc_flag(DriverParser *parser, const RoutedFlag *flag)
{
    DriverCommand *command = parser->command;
    const char *name = flag->name;
    if (g_str_equal(name, "Xcompiler"))
        return take_xcompiler(parser, flag->value);
    if (is_in(name, "o x c E M MM MD MMD MP MF MT v D U I isystem include g w l L Xlinker shared pg O m m64 std "
                    "ftemplate-depth"))
        return take_respelled(parser, flag);
    if (is_in(name, "run run-args clean dryrun"))
        return fail_usage(parser->error, "cubuild cc has no -%s\n  nvcc's own command lines run under: cubuild nvcc",
                          name);
    g_autofree char *word = g_strconcat("-", name, flag->value ? "=" : NULL, flag->value, NULL);
    if (is_in(flag->route, "compile other-product no-compile"))
        take_mode(parser, name);
    else if (g_str_equal(flag->route, "arch"))
        strlist_add(command->arch_flags, word);
    else if (g_str_equal(name, "ccbin"))
        /* A Makefile's -ccbin $(CXX) may well name this very driver. */
        command->host_compiler = strstr(word, "cubuild-cc") ? NULL : intern(flag->value);
    else if (g_str_equal(name, "odir"))
        command->output_folder = intern(flag->value);
    else if (g_str_equal(name, "cudart"))
        command->cudart = intern(flag->value);
    else if (g_str_equal(name, "dlto"))
        command->lto = true;
    else if (g_str_equal(name, "nodlink"))
        command->no_device_link = true;
    else
        strlist_add(command->nvcc_flags, word);
    if (g_str_equal(flag->route, "device") && !g_str_equal(name, "dlto"))
        strlist_add(command->device_flags, word);
    return true;
}

static bool take_words(DriverParser *parser, const GPtrArray *words)
{
    for (guint i = 0; i < words->len;) {
        const char *word = words->pdata[i];
        RoutedFlag flag = {.width = 1};
        bool is_option = word[0] == '-' && word[1];
        if (is_option && !flag_route(words, i, parser->in_xcompiler, &flag, parser->error))
            return false;
        if (!is_option && parser->in_xcompiler)
            take_plain_flag(parser, "compile", word, NULL);
        else if (!is_option)
            take_input(parser, word);
        else if (!flag.is_nvcc)
            take_gcc_flag(parser, flag.route, flag.name, flag.value);
        else if (!take_nvcc_flag(parser, &flag))
            return false;
        i += flag.width;
    }
    return true;
}

/* nvcc's -x also counts for the sources before it. */
static void apply_late_cuda_language(DriverCommand *command, const char *last)
{
    FOR_EACH (DriverSource, source, last && g_str_equal(last, "cu") ? command->sources : NULL)
        if (!source->language)
            source->kind = SOURCE_CUDA;
}

/* "-Xcompiler -include -Xcompiler x.h" spreads one option over two. */
static void join_xcompilers(GPtrArray *words)
{
    for (guint i = 0; i + 3 < words->len; i++) {
        while (i + 3 < words->len && g_str_equal(words->pdata[i], "-Xcompiler") &&
               g_str_equal(words->pdata[i + 2], "-Xcompiler")) {
            char *joined = g_strconcat(words->pdata[i + 1], ",", words->pdata[i + 3], NULL);
            g_ptr_array_remove_range(words, i + 1, 3);
            g_ptr_array_insert(words, i + 1, joined);
        }
    }
}

DriverCommand *driver_command_parse(const GPtrArray *words, GError **error)
{
    g_autoptr(DriverCommand) command = heap_copy((DriverCommand){
        .sources = g_ptr_array_new_with_free_func(g_free),
        .host_flags = strlist_new(),
        .nvcc_flags = strlist_new(),
        .link_words = strlist_new(),
        .arch_flags = strlist_new(),
        .device_flags = strlist_new(),
        .depfile_flags = strlist_new(),
        .targets = strlist_new(),
    });
    DriverParser parser = {command, .error = error};
    g_autoptr(GPtrArray) expanded = strlist_new();
    if (!expand_response_files(expanded, words, &(int){MOST_RESPONSE_FILES}, error))
        return NULL;
    join_xcompilers(expanded);
    if (!take_words(&parser, expanded))
        return NULL;
    apply_late_cuda_language(command, parser.language);
    return g_steal_pointer(&command);
}

void driver_command_free(DriverCommand *command)
{
    GPtrArray *lists[] = {command->sources,    command->host_flags,   command->nvcc_flags,    command->link_words,
                          command->arch_flags, command->device_flags, command->depfile_flags, command->targets};
    for (guint i = 0; i < G_N_ELEMENTS(lists); i++)
        g_ptr_array_unref(lists[i]);
    g_free(command);
}

/* nvcc knows the standards only by their years, and GNU's dialects not at all. */
static void add_nvcc_standard(GPtrArray *flags, const char *standard)
{
    static const char *const drafts[][2] = {{"98", "03"}, {"0x", "11"}, {"1y", "14"},
                                            {"1z", "17"}, {"2a", "20"}, {"2b", "23"}};
    const char *year = strstr(standard, "++") + 2;
    for (guint i = 0; i < G_N_ELEMENTS(drafts); i++)
        year = g_str_equal(year, drafts[i][0]) ? drafts[i][1] : year;
    strlist_addf(flags, "-std=c++%s", year);
    if (strstr(standard, "gnu++"))
        flags_add_host_flag(flags, standard);
}

void driver_command_add_flags(const DriverCommand *command, const DriverSource *source, GPtrArray *flags)
{
    if (source->kind == SOURCE_CUDA) {
        if (!g_str_equal(path_extension(source->path), ".cu"))
            strlist_add(flags, "-x", "cu");
        if (command->cxx_standard)
            add_nvcc_standard(flags, command->cxx_standard);
        strlist_extend(flags, command->nvcc_flags);
        return;
    }
    if (source->language || source->kind == SOURCE_C)
        strlist_add(flags, "-x", source->language ? source->language : "c");
    strlist_add(flags, source->kind == SOURCE_C ? command->c_standard : command->cxx_standard);
    strlist_extend(flags, command->host_flags);
}
