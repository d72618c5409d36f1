#include "emulate/translator.h"

#include "base/text.h"
#include "binary/mapped.h"
#include "emulate/translate/translate.h"
#include "os/file.h"
#include "os/observe.h"

#include <string.h>

static EmulatedCheck check_named(const char *name)
{
    static const char *const names[] = {[CHECK_MEMORY] = "memcheck",
                                        [CHECK_RACES] = "racecheck",
                                        [CHECK_INITIALISATION] = "initcheck",
                                        [CHECK_SYNCHRONISATION] = "synccheck"};
    for (EmulatedCheck check = CHECK_MEMORY; check < G_N_ELEMENTS(names); check++)
        if (g_str_equal(name, names[check]))
            return check;
    return CHECK_NOTHING;
}

/* What the pattern's group takes at its first match, or NULL. Interned. */
static const char *find_in_ptx(GBytes *ptx, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    bool found =
        g_regex_match_full(regex, g_bytes_get_data(ptx, NULL) ?: "", (gssize)g_bytes_get_size(ptx), 0, 0, &match, NULL);
    return found ? intern_take(g_match_info_fetch(match, 1)) : NULL;
}

bool translator_serve(char **words, GError **error)
{
    const char *output = words[0], *symbol = words[1];
    g_autoptr(GBytes) machine_code = bytes_map(words[3], NULL);
    g_autoptr(Cubin) cubin = machine_code ? cubin_parse(machine_code, NULL) : NULL;
    g_autoptr(GPtrArray) modules = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (char **path = words + 4; *path; path++) {
        GBytes *ptx = bytes_map(*path, error);
        if (!ptx)
            return false;
        g_ptr_array_add(modules, ptx);
    }
    TranslationOptions options = {
        .name = find_in_ptx(modules->pdata[0], "^\\s*\\.file\\s+1\\s+\"(.*?)\"") ?: "device code",
        .prefix = symbol,
        .cubin = cubin,
        .check = check_named(words[2]),
        .is_for_debugger = find_in_ptx(modules->pdata[0], "^\\.target .*(debug)"),
        .uses_only_thread_form = observe_env(THREAD_FORM_VARIABLE),
    };
    g_autoptr(GPtrArray) texts = translate_ptx(modules, &options, error);
    g_autoptr(GString) all = g_string_new(NULL);
    FOR_EACH (const char, text, texts)
        g_string_append_len(all, text, (gssize)strlen(text) + 1);
    return texts && file_write(output, all->str, (gssize)all->len, error);
}
