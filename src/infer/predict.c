#include "infer/predict.h"

#include "base/strlist.h"
#include "infer/adoption.h"
#include "infer/candidate_set.h"

typedef enum { USED = 1, DECLARED = 2, ON_DEVICE = 4, LOOKED_UP = 8 } Mark;

typedef struct {
    PendingTarget *pending;
    CandidateSet candidates;
    GHashTable *marks; /* name -> Mark */
    GPtrArray *wanted; /* names that are used and declared */
    GHashTable *files; /* that the sources so far are, or include */
    CodegenMode mode;
} Prediction;

static Mark mark(Prediction *guess, const char *name, Mark more)
{
    Mark marks = GPOINTER_TO_UINT(g_hash_table_lookup(guess->marks, name)) | more;
    /* An operator is used without being named. */
    marks |= g_str_has_prefix(name, "operator") ? USED : 0;
    if ((marks & (USED | DECLARED | LOOKED_UP)) == (USED | DECLARED)) {
        g_ptr_array_add(guess->wanted, (char *)name);
        marks |= LOOKED_UP;
    }
    g_hash_table_insert(guess->marks, (char *)name, GUINT_TO_POINTER(marks));
    return marks;
}

static void mark_all(Prediction *guess, const GPtrArray *names, Mark more)
{
    FOR_EACH (const char, name, names)
        mark(guess, name, more);
}

static void add_source(Prediction *guess, const char *source)
{
    if (g_hash_table_contains(guess->files, source))
        return;
    g_ptr_array_add(guess->pending->predicted, (char *)source);
    const GArray *files = include_closure_of(guess->pending->config, source)->files;
    FOR_EACH_VALUE (const IncludedFile, file, files) {
        const Scan *scan = tree_scan(guess->pending->context->tree, file->path);
        guess->mode.openmp |= file->certainty == ALWAYS && scan->openmp == ALWAYS;
        guess->mode.rdc |= file->certainty == ALWAYS && scan->has_device_launch;
        /* A source that is included only under an #if may yet be a member. */
        if ((file->certainty != ALWAYS && path_is_source(file->path, NULL)) ||
            !g_hash_table_add(guess->files, (char *)file->path))
            continue;
        candidate_set_add_header(&guess->candidates, file->path);
        mark_all(guess, scan->uses, USED);
        mark_all(guess, scan->declared, DECLARED);
        mark_all(guess, scan->device_declared, ON_DEVICE);
    }
}

static bool is_included_by_candidate(const CandidateSet *candidates, const char *source)
{
    const GPtrArray *includers = definitions_includers(candidates->definitions, source);
    FOR_EACH (const char, includer, includers)
        if (candidate_set_tier(candidates, includer))
            return true;
    return false;
}

static void add_definers(Prediction *guess, const char *name)
{
    g_autoptr(GPtrArray) definers = definitions_sources_naming(guess->candidates.definitions, name);
    bool has_near = guess->pending->has_listed_sources;
    FOR_EACH (const char, source, definers) {
        if (g_ptr_array_find(guess->pending->chosen, source, NULL))
            return;
        has_near |= candidate_set_tier(&guess->candidates, source) == TIER_NEAR;
    }
    FOR_EACH (const char, source, definers)
        if (candidate_set_tier(&guess->candidates, source) == (has_near ? TIER_NEAR : TIER_PROJECT) &&
            !is_included_by_candidate(&guess->candidates, source))
            add_source(guess, source);
}

static bool include_closure_defines(const IncludeClosure *closure, const char *name)
{
    FOR_EACH_VALUE (const IncludedFile, file, closure->files) {
        const GArray *definitions = tree_scan(closure->config->tree, file->path)->definitions;
        FOR_EACH_VALUE (const Definition, definition, definitions)
            if (definition->name == name)
                return true;
    }
    return false;
}

/* Whether the source's own code uses a device function or variable that only another source defines. */
static bool crosses_files(Prediction *guess, const char *source)
{
    const GPtrArray *uses = tree_scan(guess->pending->context->tree, source)->uses;
    FOR_EACH (const char, name, uses) {
        if (!(mark(guess, name, 0) & ON_DEVICE) ||
            include_closure_defines(include_closure_of(guess->pending->config, source), name))
            continue;
        g_autoptr(GPtrArray) definers = definitions_sources_naming(guess->candidates.definitions, name);
        FOR_EACH (const char, definer, definers)
            if (g_hash_table_contains(guess->files, definer))
                return true;
    }
    return false;
}

GPtrArray *library_sources(const PendingTarget *pending)
{
    g_auto(CandidateSet) candidates = candidate_set_start(pending);
    g_autoptr(GPtrArray) all = candidate_set_sources(&candidates);
    GPtrArray *sources = g_ptr_array_new();
    FOR_EACH (char, source, all)
        if (!path_is_in_tests(source) && !g_hash_table_contains(pending->context->loaded_sources, source) &&
            !g_hash_table_lookup(pending->context->claimed_sources, source))
            g_ptr_array_add(sources, source);
    adoption_trim_library(pending->context, sources);
    return sources;
}

void predict_members(PendingTarget *pending)
{
    g_autoptr(GHashTable) marks = g_hash_table_new(NULL, NULL), files = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) wanted = g_ptr_array_new(),
                         given = pending->main ? g_ptr_array_new() : library_sources(pending);
    Prediction guess = {pending, candidate_set_start(pending), marks, wanted, files};
    pending->predicted = g_ptr_array_new();
    if (pending->main)
        add_source(&guess, pending->main);
    g_ptr_array_extend(given, pending->chosen, NULL, NULL);
    FOR_EACH (const char, source, given) {
        bool may_be_fragment = pending->main ? is_included_by_candidate(&guess.candidates, source)
                                             : definitions_includers(guess.candidates.definitions, source) != NULL;
        if (!may_be_fragment && tree_scan(pending->context->tree, source)->main != ALWAYS)
            add_source(&guess, source);
    }
    FOR_EACH (const char, name, wanted)
        add_definers(&guess, name);
    FOR_EACH (const char, source, pending->predicted) {
        if (!guess.mode.rdc)
            guess.mode.rdc = crosses_files(&guess, source);
        guess.mode.openmp |= source_flags_of(pending->config, source)->had_openmp;
    }
    guess.mode.flags = pending_target_flags(pending, pending->predicted);
    pending->mode = codegen_mode_under(pending->target->settings, guess.mode);
    candidate_set_clear(&guess.candidates);
}

GPtrArray *predict_members_unprepared(const PendingTarget *pending)
{
    PendingTarget guess = *pending;
    guess.config = pending->config ?: pending->context->base_config;
    predict_members(&guess);
    return guess.predicted;
}
