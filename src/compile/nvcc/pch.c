#include "compile/nvcc/pch.h"

#include "base/strlist.h"
#include "compile/flags_text.h"
#include "compile/nvcc/pch_cuts.h"
#include "engine/later.h"
#include "os/wildcard.h"

#include <string.h>

#define HEADER "CUBUILD_HEAD.h"

/* Making a header takes one to two plain compiles, and each use saves up to two thirds of one. So how many compiles in
 * a row must have started alike depends on what is known of those to come, and on whether the build would wait. */
enum { SHARERS_WITH_MORE_TO_COME = 2, SHARERS_FOR_BACKGROUND = 3, SHARERS_TO_WAIT_FOR = 6 };
enum { SOURCES_THAT_ARE_MORE = 4 };
/* A header takes up to a gigabyte of the cache, so a large build must not make one for each source. */
enum { MOST_FOR_EDITS_TO_COME = 6, PERIOD_SECONDS = 600 };
/* Code that draws a message after a header is compiled a second time. A long source is likely to, and has most to lose.
 */
enum { LONGEST_UNTRIED_SOURCE = 100 << 10 };

struct Pch {
    StepRun *run;
    GBytes *code;
    GPtrArray *flags;
    Hasher key; /* of all but the text */
    PchCuts cuts;
    const PchCut *used;
    char *messages;
};

/* With these a precompiled header gives the same debug information as its text. */
#define KNOWN_DEBUG_OPTIONS "-g -g0 -g1 -g2 -ggdb -gdwarf -gdwarf-? -grecord-gcc-switches"

static bool options_allow(const GPtrArray *words, bool *has_debug_info)
{
    FOR_EACH (const char, word, words) {
        bool is_debug = g_str_has_prefix(word, "-g") || g_str_has_prefix(word, "--debug");
        *has_debug_info |= is_debug;
        if ((is_debug && !wildcard_matches_any(KNOWN_DEBUG_OPTIONS, word)) || g_str_has_prefix(word, "-flto") ||
            (*word == '-' && strstr(word, "sanitize")))
            return false;
    }
    return true;
}

Pch *pch_new(StepRun *run, GBytes *host_code, const GPtrArray *flags, const Hasher *key)
{
    const Compilation *compilation = run->compilation;
    const HostProbe *probe = compilation->pipeline->probe;
    g_autoptr(GPtrArray) words = flags_unwrap(flags);
    bool has_debug_info = false;
    if (!(compilation->levers & LEVER_PCH) || !probe->is_gcc || !options_allow(words, &has_debug_info) ||
        !options_allow(probe->identity, &has_debug_info))
        return NULL;
    Pch *pch = heap_copy((Pch){run, g_bytes_ref(host_code), strlist_copy(flags), *key});
    hasher_add(&pch->key, "precompiled header");
    key_add_locale(&pch->key);
    g_autofree char *source = compilation_source_argument(compilation);
    pch->cuts = pch_cuts_find(host_code, source, has_debug_info ? NULL : HEADER, pch->key);
    if (!pch->cuts.list->len)
        g_clear_pointer(&pch, pch_free);
    return pch;
}

void pch_free(Pch *pch)
{
    g_bytes_unref(pch->code);
    g_ptr_array_unref(pch->flags);
    pch_cuts_clear(&pch->cuts);
    g_free(pch->messages);
    g_free(pch);
}

static Cache *cache_of(const Pch *pch)
{
    return engine_cache(pch->run->compilation->compiler->engine);
}

static const PchCut *cut_at(const Pch *pch, guint index)
{
    return &g_array_index(pch->cuts.list, PchCut, index);
}

/* The key of a note about one header, or with NULL about all that have these flags. */
static Digest key_of_note(const Pch *pch, const char *note, const PchCut *cut)
{
    Hasher key = pch->key;
    hasher_add(&key, note, cut ? digest_hex(&cut->key).text : NULL);
    return hasher_digest(&key);
}

static bool may_be_in_vain(const Pch *pch)
{
    const Compilation *compilation = pch->run->compilation;
    Digest in_vain = key_of_note(pch, "used in vain", NULL);
    return !compilation->history.compiled_before &&
           (g_bytes_get_size(compilation->source_text) > LONGEST_UNTRIED_SOURCE ||
            cache_has_recent_mark(cache_of(pch), &in_vain, PERIOD_SECONDS));
}

GBytes *pch_use(Pch *pch, const char *folder, GPtrArray *argv)
{
    const Compilation *compilation = pch->run->compilation;
    if (may_be_in_vain(pch))
        return NULL;
    g_autofree char *name = g_strconcat(folder, "ready/" HEADER ".gch", NULL);
    g_autofree char *path = compilation_path(compilation, name);
    for (guint i = pch->cuts.list->len; !pch->messages && i-- > 0;)
        if ((pch->messages = later_get(cache_of(pch), &cut_at(pch, i)->key, path)))
            pch->used = cut_at(pch, i);
    /* A plain compile would name the source there. */
    if (!pch->messages || strstr(pch->messages, HEADER))
        return NULL;
    strlist_add(argv, "-include");
    strlist_addf(argv, SCRATCH_MARK "/%sready/" HEADER, folder);
    const char *end = (const char *)g_bytes_get_data(pch->code, NULL) + g_bytes_get_size(pch->code);
    GString *rest = g_string_new_len(pch->cuts.pragmas->str, pch->used->pragmas);
    return g_string_free_to_bytes(g_string_append_len(rest, pch->used->rest, end - pch->used->rest));
}

const char *pch_messages(const Pch *pch)
{
    return pch->messages;
}

/* True once in a period. Meanwhile another process may be at work, or the header may not compile. */
static bool take_turn(const Pch *pch, const char *note, const PchCut *cut)
{
    Digest key = key_of_note(pch, note, cut);
    if (cache_has_recent_mark(cache_of(pch), &key, PERIOD_SECONDS))
        return false;
    cache_put_mark(cache_of(pch), &key);
    return true;
}

/* One source that warns says little about the others. A second suggests that a header of theirs does. */
void pch_note_messages(Pch *pch)
{
    Digest in_vain = key_of_note(pch, "used in vain", NULL);
    if (!take_turn(pch, "used in vain once", NULL))
        cache_put_mark(cache_of(pch), &in_vain);
}

/* Whether a header is enough longer than one that is there already, which may be NULL. */
static bool is_worth_making(const PchCut *cut, const PchCut *ready)
{
    return cut && (!ready || cut->size > ready->size + ready->size / 8);
}

static Action *action_for_header(const Pch *pch)
{
    g_autoptr(GPtrArray) argv = strlist_copy(pch->flags);
    /* Without -c, g++ would go on to link. */
    strlist_add(argv, "-c", "-x", "c++-header");
    return compilation_action(pch->run->compilation, "pch", NULL, argv, NULL);
}

typedef struct {
    Cache *cache;
    Digest key;
    char *path;
} PendingPch;

static void on_made(Action *action, void *data)
{
    g_autofree PendingPch *pending = data;
    if (action->ok && !*action->out)
        later_put(pending->cache, &pending->key, pending->path, action->err);
    g_free(pending->path);
}

static void make_in_build(const Pch *pch, const PchCut *cut)
{
    Compilation *compilation = pch->run->compilation;
    g_autofree char *input = compilation_path(compilation, HEADER);
    PendingPch pending = {cache_of(pch), cut->key, g_strconcat(input, ".gch", NULL)};
    Action *action = action_for_header(pch);
    strlist_add(action->argv, input, "-o", pending.path);
    g_autoptr(GBytes) header = g_bytes_new(pch->cuts.header->str, cut->size);
    action_add_input(action, input, header);
    /* Ahead of the other sources' host compiles, which gain from it. */
    action->seconds_after =
        compilation->compiler->cuda_compiles_waiting * compilation_step_seconds(compilation, pch->run->step);
    compilation_submit(compilation, action, on_made, heap_copy(pending));
}

static void make_in_background(const Pch *pch, const PchCut *cut, bool is_urgent)
{
    g_autoptr(GArray) keys = g_array_new(false, false, sizeof(Digest));
    for (guint i = cut - cut_at(pch, 0) + 1; i-- > 0 && !is_worth_making(cut, cut_at(pch, i));)
        g_array_append_val(keys, cut_at(pch, i)->key);
    g_autoptr(Action) action = action_for_header(pch);
    g_autofree char *header = g_strndup(pch->cuts.header->str, cut->size);
    if (strlen(header) == cut->size)
        later_start(pch->run->compilation->compiler->engine, &(LaterWork){action, HEADER, header, keys, is_urgent});
}

/* For one cut of the latest compile with these flags: how many in a row have had it. */
typedef struct {
    Digest key;
    guint32 compiles;
} Streak;

static GArray *extend_streaks(const Pch *pch)
{
    Digest key = key_of_note(pch, "streaks", NULL);
    g_autoptr(GBytes) saved = cache_get_record(cache_of(pch), &key);
    GArray *streaks = g_array_new(false, true, sizeof(Streak));
    if (saved)
        g_array_append_vals(streaks, g_bytes_get_data(saved, NULL), g_bytes_get_size(saved) / sizeof(Streak));
    g_array_set_size(streaks, pch->cuts.list->len);
    for (guint i = 0; i < streaks->len; i++) {
        Streak *streak = &g_array_index(streaks, Streak, i);
        const Digest *now = &cut_at(pch, i)->key;
        *streak = (Streak){*now, digest_equal(&streak->key, now) ? streak->compiles + 1 : 1};
    }
    cache_put_record(cache_of(pch), &key, streaks->data, streaks->len * sizeof(Streak));
    return streaks;
}

static const PchCut *longest_shared(const Pch *pch, const GArray *streaks, guint compiles)
{
    for (guint i = streaks->len; i-- > 0;)
        if (g_array_index(streaks, Streak, i).compiles >= compiles)
            return cut_at(pch, i);
    return NULL;
}

/* For the other sources of this build. Under the launcher, nothing says how many those are. Returns the cut, if any. */
static const PchCut *provide_for_others(const Pch *pch, const GArray *streaks)
{
    bool more_to_come = pch->run->compilation->compiler->cuda_compiles_waiting >= SOURCES_THAT_ARE_MORE;
    bool in_background = !more_to_come && engine_may_work_ahead();
    guint sharers = in_background ? SHARERS_FOR_BACKGROUND : SHARERS_TO_WAIT_FOR;
    const PchCut *cut = longest_shared(pch, streaks, more_to_come ? SHARERS_WITH_MORE_TO_COME : sharers);
    if (!is_worth_making(cut, pch->used))
        return NULL;
    if (!take_turn(pch, "made for others", cut))
        return cut;
    if (in_background)
        make_in_background(pch, cut, true);
    else
        make_in_build(pch, cut);
    return cut;
}

/* The next edit is taken to lie where the last one did: in the source, or in the header at which the text changed. */
static void provide_for_edit(const Pch *pch, const GArray *streaks, const PchCut *ready)
{
    CompileHistory *history = &pch->run->compilation->history;
    const PchCut *cut = cut_at(pch, streaks->len - 1);
    if (history->compiled_before && !digest_equal(&history->host_includes, &cut->key))
        cut = longest_shared(pch, streaks, 2);
    if (!is_worth_making(cut, ready) || !take_turn(pch, "made for an edit", cut))
        return;
    for (int slot = 0; slot < MOST_FOR_EDITS_TO_COME; slot++) {
        if (take_turn(pch, intern_printf("%s %d", history->compiled_before ? "edited" : "new", slot), NULL)) {
            make_in_background(pch, cut, false);
            return;
        }
    }
}

void pch_note_compile(Pch *pch)
{
    g_autoptr(GArray) streaks = extend_streaks(pch);
    const PchCut *shared = provide_for_others(pch, streaks);
    if (engine_may_work_ahead())
        provide_for_edit(pch, streaks, shared ? shared : pch->used);
    pch->run->compilation->history.host_includes = cut_at(pch, streaks->len - 1)->key;
}
