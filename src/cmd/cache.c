#include "cache/cache.h"
#include "base/error.h"
#include "base/quantity.h"
#include "base/strlist.h"
#include "base/text.h"
#include "cmd/common/command.h"
#include "cmd/common/report.h"
#include "manifest/manifest.h"
#include "os/file.h"
#include "os/folders.h"

#include <stdio.h>

static bool show_stats(bool json, GError **error)
{
    /* A mistake in a manifest is for a build to report. */
    g_autoptr(Manifest) manifest = manifest_load(path_here(), &(ManifestRequest){.only_outline = true}, NULL);
    guint64 limit = manifest ? manifest->cache.size : 0;
    if (!cache_read_limit(&limit, error))
        return false;
    g_autoptr(Cache) cache = cache_open();
    cache_set_limit(cache, limit);
    CacheStats stats = cache_stats(cache);
    if (json) {
        report_json(json_pack("{s:b, s:o, s:I, s:I, s:I, s:I, s:I}", "ok", true, "folder",
                              json_text(folder_for_cache()), "files", (json_int_t)stats.files, "size",
                              (json_int_t)stats.size, "limit", (json_int_t)stats.limit, "stages_cached",
                              (json_int_t)stats.hits, "stages_ran", (json_int_t)stats.misses));
        return true;
    }
    printf("folder  %s\n", folder_for_cache());
    printf("size    %s of %s, in %" G_GUINT64_FORMAT " file%s\n", quantity_size(stats.size).text,
           quantity_size(stats.limit).text, stats.files, text_plural(stats.files));
    printf("stages  %" G_GUINT64_FORMAT " cached, %" G_GUINT64_FORMAT " ran\n", stats.hits, stats.misses);
    return true;
}

static bool clear(bool json, GError **error)
{
    g_autoptr(Cache) cache = cache_open();
    guint64 size = cache_stats(cache).size;
    if (!cache_clear(error))
        return false;
    report_line("cleared %s from %s", quantity_size(size).text, folder_for_cache());
    if (json)
        report_json(json_pack("{s:b, s:I}", "ok", true, "freed", (json_int_t)size));
    return true;
}

static bool act(const CommandLine *line, bool json, GError **error)
{
    const char *action = line->operands->len ? line->operands->pdata[0] : "stats";
    if (line->operands->len > 1 || line->passed_on->len)
        return fail_usage(error, "cache takes one word: stats or clear");
    if (g_str_equal(action, "stats"))
        return show_stats(json, error);
    if (g_str_equal(action, "clear"))
        return clear(json, error);
    g_autoptr(GPtrArray) actions = strlist_of("stats", "clear");
    const char *nearest = text_nearest(action, actions);
    return nearest ? fail_usage(error, "unknown action %s; did you mean %s?", action, nearest)
                   : fail_usage(error, "unknown action %s; it can be stats or clear", action);
}

static int run(int argc, char **argv)
{
    gboolean json = false;
    const GOptionEntry options[] = {{"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print one JSON object"}, {NULL}};
    g_auto(CommandLine) line = {0};
    g_autoptr(GError) error = NULL;
    if (!command_parse(&command_cache, argc, argv, (const GOptionEntry *[]){options, NULL}, &line, &error) ||
        !act(&line, json, &error))
        return report_error(error);
    return 0;
}

const Command command_cache = {
    .name = "cache",
    .arguments = "stats|clear",
    .summary = "Show the size of the compile cache, or empty it",
    .examples = "  cubuild cache stats\n"
                "  cubuild cache clear\n",
    .run = run,
};
