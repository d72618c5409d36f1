#include "infer/symbol_resolver.h"

#include "base/strlist.h"

static GHashTable *symbol_table_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
}

SymbolResolver symbol_resolver_start(PendingTarget *pending)
{
    return (SymbolResolver){pending,
                            candidate_set_start(pending),
                            g_hash_table_new(NULL, NULL),
                            {symbol_table_new(), symbol_table_new()},
                            g_hash_table_new(NULL, NULL)};
}

void symbol_resolver_clear(SymbolResolver *resolver)
{
    candidate_set_clear(&resolver->candidates);
    g_hash_table_unref(resolver->units);
    g_hash_table_unref(resolver->definers[0]);
    g_hash_table_unref(resolver->definers[1]);
    g_hash_table_unref(resolver->fragments);
}

const GPtrArray *symbol_resolver_definers(const SymbolResolver *resolver, const char *symbol, bool on_device)
{
    return g_hash_table_lookup(resolver->definers[on_device], symbol);
}

static void add_definer(SymbolResolver *resolver, const Symbol *symbol, PendingUnit *unit, bool on_device)
{
    Definer definer = {unit, symbol->weak || symbol->common, symbol->is_inline || symbol->unique};
    /* Device code cannot tell a weak definition from an inline one, but its twin on the host can. */
    const GPtrArray *twins = on_device ? symbol_resolver_definers(resolver, symbol->name, false) : NULL;
    const Definer *twin = twins ? twins->pdata[twins->len - 1] : NULL;
    if (twin && twin->unit == unit) {
        definer.merges = twin->merges;
        definer.is_weak |= twin->is_weak;
    }
    GPtrArray *definers = g_hash_table_lookup(resolver->definers[on_device], symbol->name);
    if (!definers)
        g_hash_table_insert(resolver->definers[on_device], (char *)symbol->name,
                            definers = g_ptr_array_new_with_free_func(g_free));
    g_ptr_array_add(definers, heap_copy(definer));
}

void symbol_resolver_add_includes(SymbolResolver *resolver, const PendingUnit *unit)
{
    FOR_EACH (char, file, unit->files)
        if (file != unit->source && path_is_source(file, NULL))
            g_hash_table_add(resolver->fragments, file);
    FOR_EACH (char, file, unit->borrowed)
        if (file != unit->source && path_is_source(file, NULL))
            g_hash_table_add(resolver->fragments, file);
}

static PendingUnit *add_outcome(SymbolResolver *resolver, PendingUnit *started)
{
    PendingUnit *unit = pending_unit_outcome(started);
    if (g_hash_table_lookup(resolver->units, unit->source))
        return unit;
    /* One that was only recalled may be compiled after all, and is added again then. */
    g_hash_table_insert(resolver->units, (char *)unit->source, unit->recalled ? NULL : unit);
    if (unit->interrupted)
        pending_target_fail_with(resolver->pending, unit);
    if (!pending_unit_is_program(unit))
        symbol_resolver_add_includes(resolver, unit);
    for (int on_device = 0; unit->ok && on_device < 2; on_device++)
        FOR_EACH (const Symbol, symbol,
                  on_device ? pending_unit_object(unit)->device_symbols : pending_unit_object(unit)->symbols)
            if (symbol->defined)
                add_definer(resolver, symbol, unit, on_device);
    return unit;
}

static void compile_all(SymbolResolver *resolver, const GPtrArray *sources)
{
    g_autoptr(GPtrArray) started = g_ptr_array_new();
    FOR_EACH (const char, source, sources) {
        bool is_fragment = symbol_resolver_is_fragment(resolver, source) &&
                           include_closure_main(include_closure_of(resolver->pending->config, source)) == NEVER;
        if (!g_hash_table_contains(resolver->units, source) && !is_fragment)
            g_ptr_array_add(started, pending_target_start(resolver->pending, source, false));
    }
    pending_units_finish(resolver->pending->context);
    FOR_EACH (PendingUnit, unit, started)
        add_outcome(resolver, unit);
}

void symbol_resolver_compile(SymbolResolver *resolver, const GPtrArray *sources)
{
    const CandidateSet *candidates = &resolver->candidates;
    g_autoptr(GPtrArray) outermost = g_ptr_array_new();
    FOR_EACH (char, source, sources) {
        const GPtrArray *includers = definitions_includers(candidates->definitions, source);
        if (!includers)
            g_ptr_array_add(outermost, source);
        FOR_EACH (char, includer, includers)
            if (candidate_set_tier(candidates, includer) && !definitions_includers(candidates->definitions, includer))
                g_ptr_array_add(outermost, includer);
    }
    compile_all(resolver, outermost);
    compile_all(resolver, sources);
}

PendingUnit *symbol_resolver_require(SymbolResolver *resolver, const char *source)
{
    PendingUnit *unit = pending_target_start(resolver->pending, source, true);
    pending_units_finish(resolver->pending->context);
    return add_outcome(resolver, unit);
}

bool symbol_resolver_is_fragment(const SymbolResolver *resolver, const char *source)
{
    return g_hash_table_contains(resolver->fragments, source);
}

bool symbol_resolver_is_part_of_program(const SymbolResolver *resolver, const char *source)
{
    const PendingTarget *pending = resolver->pending;
    const GPtrArray *includers = definitions_includers(resolver->candidates.definitions, source);
    FOR_EACH (const char, includer, includers)
        if (includer != pending->main && tree_scan(pending->context->tree, includer)->main == ALWAYS &&
            include_closure_certainty(include_closure_of(pending->config, includer), source) == ALWAYS)
            return true;
    return false;
}
