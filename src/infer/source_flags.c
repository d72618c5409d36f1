#include "infer/source_flags.h"

#include "base/strlist.h"
#include "cache/pack.h"
#include "os/file.h"

#include <string.h>

/* The digest of the lines, whether there was OpenMP, the texts of TEXT_FIELDS, the evidence, the files. */
#define RECORD_TYPE "(sbaayaayaay)"
// clang-format off
#define TEXT_FIELDS(known) {&(known)->flags.std.value, &(known)->flags.std.reason, &(known)->flags.arch.value, \
    &(known)->flags.arch.reason, &(known)->flags.instructions.value, &(known)->flags.instructions.reason, \
    &(known)->cuda_reason}
// clang-format on

static Digest record_key(const SourceFlags *known)
{
    const CompileConfig *config = known->config;
    Hasher hasher = hasher_start("source flags 1");
    hasher_add(&hasher, config->tree->root, known->source, config->context->plan->manifest->base_profile);
    hasher_add_digest(&hasher, &config->identity);
    return hasher_digest(&hasher);
}

/* Of the directives and the lines with evidence in them. Evidence that no line shows makes every line count. */
static Digest digest_lines(const Tree *tree, const char *const *files, const char *const *evidence)
{
    Hasher some = hasher_start("some lines"), all = hasher_start("all lines");
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (; *files; files++) {
        g_autofree char *path = path_in(tree->root, *files), *text = file_read(path, NULL, NULL);
        hasher_add(&all, text);
        for (char *line = text, *rest; line; line = rest) {
            rest = strpbrk(line, "\r\n");
            if (rest)
                *rest++ = '\0';
            bool counts = *g_strchug(line) == '#';
            for (const char *const *piece = evidence; *piece; piece++) {
                if (!strstr(line, *piece))
                    continue;
                counts = true;
                g_hash_table_add(seen, (void *)piece);
            }
            if (counts)
                hasher_add(&some, line);
        }
    }
    return hasher_digest(g_hash_table_size(seen) == g_strv_length((char **)evidence) ? &some : &all);
}

void source_flags_save(const SourceFlags *known, const GPtrArray *files)
{
    const char *const *fields[] = TEXT_FIELDS(known);
    const char *texts[G_N_ELEMENTS(fields) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        texts[i] = *fields[i] ? *fields[i] : "";
    g_autofree const char **evidence = (const char **)strlist_borrow_strv(known->evidence);
    g_autofree const char **paths = (const char **)strlist_borrow_strv(files);
    Digest lines = digest_lines(known->config->tree, paths, evidence), key = record_key(known);
    g_autoptr(GVariant) record = g_variant_ref_sink(
        g_variant_new("(sb^aay^aay^aay)", digest_hex(&lines).text, known->had_openmp, texts, evidence, paths));
    pack_put_record(engine_cache(known->config->context->request->engine), &key, g_variant_get_data(record),
                    g_variant_get_size(record));
}

static void recall(SourceFlags *known)
{
    Digest key = record_key(known);
    g_autoptr(GBytes) bytes = pack_get_hint(engine_cache(known->config->context->request->engine), &key);
    if (!bytes)
        return;
    g_autoptr(GVariant) record =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(RECORD_TYPE), bytes, false));
    const char *saved_lines;
    gboolean had_openmp;
    g_autofree const char **texts = NULL, **evidence = NULL, **files = NULL;
    g_variant_get(record, "(&sb^a&ay^a&ay^a&ay)", &saved_lines, &had_openmp, &texts, &evidence, &files);
    known->had_openmp = had_openmp;
    Digest lines = digest_lines(known->config->tree, files, evidence);
    if (!g_str_equal(saved_lines, digest_hex(&lines).text))
        return;
    const char **fields[] = TEXT_FIELDS(known);
    for (size_t i = 0; i < G_N_ELEMENTS(fields) && texts[i]; i++)
        *fields[i] = *texts[i] ? intern(texts[i]) : NULL;
    strlist_add_strv(known->evidence, (char *const *)evidence);
}

static void source_flags_free(SourceFlags *known)
{
    g_ptr_array_unref(known->evidence);
    g_free(known);
}

SourceFlags *source_flags_of(CompileConfig *config, const char *source)
{
    GHashTable *table = compile_config_table(config, config->context->source_flags, (GDestroyNotify)source_flags_free);
    SourceFlags *known = g_hash_table_lookup(table, source);
    if (known)
        return known;
    known = heap_copy((SourceFlags){config, source, .evidence = strlist_new()});
    g_hash_table_insert(table, (char *)source, known);
    recall(known);
    return known;
}

bool source_asks_processor(const IncludeClosure *closure)
{
    FOR_EACH_VALUE (const IncludedFile, file, closure->files)
        FOR_EACH (const char, word, tree_scan(closure->config->tree, file->path)->uses)
            if (g_str_has_prefix(word, "__builtin_cpu_") || strstr(word, "cpuid"))
                return true;
    return false;
}
