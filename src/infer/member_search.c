#include "infer/member_search.h"

#include "base/strlist.h"
#include "infer/errors.h"

void member_search_add(MemberSearch *search, PendingUnit *unit, const char *reason, bool is_chosen)
{
    if (g_hash_table_contains(search->members, unit->source))
        return;
    g_hash_table_insert(search->members, (char *)unit->source, is_chosen ? unit : NULL);
    g_array_append_val(search->pending->members, ((Member){unit, reason, is_chosen}));
    if (!unit->ok)
        pending_target_fail_with(search->pending, unit);
    CodegenMode mode = search->pending->mode;
    search->has_outgrown_mode |= (unit->rdc_reason && !mode.rdc && !search->pending->target->settings->rdc) ||
                                 (unit->openmp_reason && !mode.openmp && !search->pending->target->settings->openmp);
    symbol_resolver_add_includes(&search->resolver, unit);
    FOR_EACH (const char, file, unit->files)
        candidate_set_add_header(&search->resolver.candidates, file);
    FOR_EACH (const char, header, unit->borrowed)
        candidate_set_add_header(&search->resolver.candidates, header);
}

bool member_search_is_settled(const MemberSearch *search, const SymbolReference *reference)
{
    const GPtrArray *definers = symbol_resolver_definers(&search->resolver, reference->symbol, reference->on_device);
    FOR_EACH (const Definer, definer, definers) {
        const char *source = definer->unit->source;
        bool is_default_of_main = source == search->pending->main && definer->is_weak;
        if (g_hash_table_contains(search->members, source) &&
            (definer->merges || (g_hash_table_lookup(search->members, source) && !is_default_of_main)))
            return true;
    }
    return false;
}

GPtrArray *member_search_providers(const MemberSearch *search, const SymbolReference *reference, Tier tier)
{
    const SymbolResolver *resolver = &search->resolver;
    g_autoptr(GPtrArray) providers = g_ptr_array_new(), shared = g_ptr_array_new();
    const GPtrArray *definers = symbol_resolver_definers(resolver, reference->symbol, reference->on_device);
    FOR_EACH (Definer, definer, definers) {
        const char *source = definer->unit->source;
        if (!definer->unit->has_main && !symbol_resolver_is_fragment(resolver, source) &&
            candidate_set_tier(&resolver->candidates, source) == tier)
            g_ptr_array_add(symbol_resolver_is_part_of_program(resolver, source) ? shared : providers, definer);
    }
    /* A file that another program includes is a fragment, and serves only when nothing else does. */
    return providers->len ? g_steal_pointer(&providers) : g_steal_pointer(&shared);
}

bool member_search_is_sound(MemberSearch *search, const SymbolReference *reference, const char *source)
{
    SymbolResolver *resolver = &search->resolver;
    if (symbol_resolver_is_fragment(resolver, source) || symbol_resolver_is_part_of_program(resolver, source))
        return true;
    const PendingUnit *unit = symbol_resolver_require(resolver, source);
    if (unit->ok || pending_unit_is_program(unit))
        return true;
    error_broken_provider(search->pending, reference, unit);
    return false;
}

GArray *member_search_candidates(const MemberSearch *search, const SymbolReference *reference, Tier tier)
{
    GArray *found = definitions_find(search->resolver.candidates.definitions, symbol_name_of(reference->symbol));
    for (guint i = found->len; i-- > 0;)
        if (candidate_set_tier(&search->resolver.candidates, g_array_index(found, Candidate, i).source) < tier)
            g_array_remove_index(found, i);
    return found;
}

bool member_search_can_go_on(const MemberSearch *search)
{
    return !search->pending->target->failed && !search->has_outgrown_mode;
}

const Definer *member_search_definer(const MemberSearch *search, const char *symbol, bool (*is)(const Definer *))
{
    const GPtrArray *definers = symbol_resolver_definers(&search->resolver, symbol, false);
    FOR_EACH (const Definer, definer, definers)
        if (is(definer) && g_hash_table_contains(search->members, definer->unit->source))
            return definer;
    return NULL;
}
