#include "link/emulated.h"

#include "base/strlist.h"
#include "binary/dynamic.h"
#include "link/catalogue.h"
#include "os/file.h"
#include "os/library_file.h"

static bool emulator_replaces(const char *library)
{
    /* These never reach a GPU, or do so only through the CUDA run time. */
    static const char *const kept[] = {"cudadevrt", "culibos", "cufilt", "nvToolsExt", "nvtx3interop", NULL};
    return known_is_nvidia(known_library(library)) && !g_strv_contains(kept, library);
}

bool emulator_replaces_word(const char *word)
{
    if (g_str_has_prefix(word, "-l") && word[2] != ':')
        return emulator_replaces(word + 2);
    g_autofree char *name = g_str_has_prefix(word, "-l:") ? library_name_of(word + 3)
                            : *word != '-'                ? library_name_of(word)
                                                          : NULL;
    return name && emulator_replaces(name);
}

static const Library *library_at(const LinkLine *line, const char *path)
{
    FOR_EACH (const Library, library, line->libraries)
        if (g_strcmp0(library->path, path) == 0)
            return library;
    return NULL;
}

/* The objects and archive members that stay in the link. */
static GPtrArray *own_objects(const LinkLine *line, const LinkSymbols *symbols)
{
    GPtrArray *objects = g_ptr_array_new();
    FOR_EACH (ObjectSymbols, object, symbols->in_order) {
        const Library *library = object->member ? library_at(line, object->path) : NULL;
        if (!library || !emulator_replaces(library->name))
            g_ptr_array_add(objects, object);
    }
    return objects;
}

static void add_device_object(const LinkLine *line, const ObjectSymbols *object, EmulatedCode *code)
{
    const Library *library = object->member ? library_at(line, object->path) : NULL;
    if (!object->has_device_code || (library && g_str_equal(library->name, "cudadevrt")))
        return;
    g_autofree char *path = path_in(line->index->cwd, object->path);
    DeviceObject found = {intern(path), intern(object->member), object->place};
    g_array_append_val(code->objects, found);
}

static void find_device_objects(const LinkLine *line, const LinkSymbols *symbols, const GPtrArray *objects,
                                EmulatedCode *code)
{
    FOR_EACH (const ObjectSymbols, object, objects)
        add_device_object(line, object, code);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    FOR_EACH (const Library, library, line->libraries) {
        const Exports *exports = emulator_replaces(library->name) ? NULL : index_exports(line->index, library->path);
        FOR_EACH (ObjectSymbols, member, exports ? exports->file->objects : NULL) {
            /* The device link may draw members that no host symbol asks for. */
            bool may_be_drawn = line->needs_device_link && member->has_relocatable_device_code &&
                                !g_hash_table_contains(symbols->members, member);
            if (may_be_drawn && g_hash_table_add(seen, member))
                add_device_object(line, member, code);
        }
    }
}

/* The library of NVIDIA's that would supply the symbol, or NULL. */
static const Library *nvidia_supplier(const LinkLine *line, const char *symbol)
{
    FOR_EACH (const Library, library, line->libraries)
        if (index_defines(line->index, library->path, symbol))
            return emulator_replaces(library->name) && !index_runtime_defines(line->index, symbol) ? library : NULL;
    return NULL;
}

static void find_calls(const LinkLine *line, const GPtrArray *objects, EmulatedCode *code)
{
    g_autoptr(GHashTable) settled = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const ObjectSymbols, object, objects)
        FOR_EACH (const Symbol, symbol, object->symbols)
            if (symbol->defined)
                g_hash_table_add(settled, (char *)symbol->name);
    FOR_EACH (const ObjectSymbols, object, objects) {
        FOR_EACH (const Symbol, symbol, object->symbols) {
            const Library *library =
                g_hash_table_add(settled, (char *)symbol->name) ? nvidia_supplier(line, symbol->name) : NULL;
            if (!library)
                continue;
            LibraryCall call = {intern(symbol->name), known_library(library->name)->name, library->path};
            g_array_append_val(code->calls, call);
        }
    }
}

/* One that only calls the CUDA run time gets the emulator's, which is loaded first. */
static bool needs_real_gpu(const char *path)
{
    RunsOn runs_on = file_runs_on(path);
    g_autoptr(DynamicInfo) info = runs_on == RUNS_ON_HOST_ALONE ? dynamic_info_read(path, NULL) : NULL;
    FOR_EACH (const char, soname, info ? info->needed : NULL) {
        g_autofree char *name = library_name_of(soname);
        if (name && emulator_replaces(name) && known_library(name)->kind == KIND_NVIDIA)
            return true;
    }
    return runs_on == RUNS_ON_GPU;
}

static const char *find_library_for_gpu(const LinkLine *line)
{
    FOR_EACH (const Library, library, line->libraries)
        if (library->is_shared && library->symbol && !emulator_replaces(library->name) && needs_real_gpu(library->path))
            return library->path;
    return NULL;
}

/* Their calls count as the link's own. They must find the emulator, and not a library of NVIDIA's that the program has
 * linked for them, and a package's copy has lost its way to its own. */
static void add_emulated_libraries(const LinkLine *line, GPtrArray *callers)
{
    FOR_EACH (const Library, library, line->libraries) {
        bool is_emulated = library->is_shared && library->symbol && file_runs_on(library->path) == RUNS_ON_EMULATOR;
        const Exports *exports = is_emulated ? index_exports(line->index, library->path) : NULL;
        if (exports)
            g_ptr_array_extend(callers, exports->file->objects, NULL, NULL);
    }
}

/* Any BLAS will do, since all have the reference's Fortran names. The quickest come first. */
static const char *find_blas(const LinkLine *line)
{
    FOR_EACH_OF (name, "openblas", "flexiblas", "blis", "blas") {
        g_autofree char *path = index_find(line->index, NULL, name, false);
        if (library_file_is_shared(path ?: "") && index_defines(line->index, path, "sgemm_"))
            return intern(path);
    }
    return NULL;
}

static void drop_replaced_libraries(LinkLine *line)
{
    GPtrArray *words = line->words->words;
    FOR_EACH (Library, library, line->libraries)
        library->is_replaced = emulator_replaces(library->name);
    for (guint i = words->len; i-- > 0;) {
        bool is_escaped = i > 0 && g_str_equal(words->pdata[i - 1], "-Xlinker");
        if (!is_escaped && emulator_replaces_word(words->pdata[i]))
            g_ptr_array_remove_index(words, i);
    }
}

EmulatedCode *emulated_code_of(LinkLine *line, const LinkSymbols *symbols)
{
    g_autoptr(GPtrArray) objects = own_objects(line, symbols);
    EmulatedCode *code = emulated_code_new();
    find_device_objects(line, symbols, objects, code);
    add_emulated_libraries(line, objects);
    find_calls(line, objects, code);
    code->for_gpu = find_library_for_gpu(line);
    if (!code->objects->len && !code->calls->len && !code->for_gpu) {
        emulated_code_free(code);
        return NULL;
    }
    if (emulated_code_calls(code, "cublas"))
        code->blas = find_blas(line);
    code->is_static = strlist_has(line->words->words, "-static");
    drop_replaced_libraries(line);
    return code;
}

static void add_linker_word(GPtrArray *words, const char *escape, const char *word)
{
    if (escape)
        strlist_add(words, escape);
    strlist_add(words, word);
}

/* What lies in the output's folder moves with it. A run path has no way to quote ':' or '$'. */
static const char *run_path_to(const char *folder, const char *output)
{
    const char *origin = path_folder(output);
    g_autofree char *relative = path_relative(folder, origin);
    return path_is_within(folder, origin) || strpbrk(folder, ":$") ? intern_printf("$ORIGIN/%s", relative) : folder;
}

GPtrArray *emulated_library_words(const EmulationResult *result, const char *output, const char *cwd,
                                  const char *escape)
{
    GPtrArray *words = strlist_new();
    add_linker_word(words, escape, "--push-state");
    add_linker_word(words, escape, "--no-as-needed");
    FOR_EACH (const char, library, result->libraries) {
        g_ptr_array_add(words, link_word_for_path(library, cwd));
        add_linker_word(words, escape, "-rpath");
        add_linker_word(words, escape, run_path_to(path_folder(library), output));
    }
    /* Translated code calls it. */
    strlist_add(words, "-lm");
    add_linker_word(words, escape, "--pop-state");
    return words;
}
