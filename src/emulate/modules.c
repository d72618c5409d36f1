#include "emulate/modules.h"

#include "base/digest.h"
#include "base/error.h"
#include "base/strlist.h"
#include "binary/archive.h"
#include "binary/fatbin.h"
#include "binary/mapped.h"
#include "emulator/program/fatbin.h"
#include "os/file.h"
#include "toolchain/arch.h"

#include <string.h>

/* A device link defines the first for each relocatable object that it took, and that object defines the second. The
 * same id follows both. */
#define LINKED_PREFIX "__cudaRegisterLinkedBinary"
#define WRAPPER_PREFIX "__fatbinwrap"

typedef struct {
    const char *name;
    ElfFile *file;
    bool registers_code;
    GPtrArray *linked_ids, *own_ids; /* interned */
} OpenObject;

static void open_object_free(void *data)
{
    OpenObject *object = data;
    elf_file_free(object->file);
    g_ptr_array_unref(object->linked_ids);
    g_ptr_array_unref(object->own_ids);
    g_free(object);
}

static void module_free(void *data)
{
    DeviceModule *module = data;
    g_ptr_array_unref(module->ptx);
    g_clear_pointer(&module->cubin, g_bytes_unref);
    g_free(module);
}

static bool open_object(GPtrArray *objects, const char *name, GBytes *contents, GError **error)
{
    g_autoptr(ElfFile) file = elf_file_open(contents, error);
    if (!file) {
        g_prefix_error(error, "%s is damaged: ", name);
        return false;
    }
    g_autoptr(GArray) symbols = elf_symbols(file, SHT_SYMTAB);
    OpenObject *object =
        heap_copy((OpenObject){name, g_steal_pointer(&file), false, g_ptr_array_new(), g_ptr_array_new()});
    g_ptr_array_add(objects, object);
    FOR_EACH_VALUE (const ElfSymbol, symbol, symbols) {
        object->registers_code |= g_str_equal(symbol->name, "__cudaRegisterFatBinary");
        if (symbol->section && g_str_has_prefix(symbol->name, LINKED_PREFIX))
            g_ptr_array_add(object->linked_ids, (char *)intern(symbol->name + strlen(LINKED_PREFIX)));
        if (symbol->section && g_str_has_prefix(symbol->name, WRAPPER_PREFIX))
            g_ptr_array_add(object->own_ids, (char *)intern(symbol->name + strlen(WRAPPER_PREFIX)));
    }
    return true;
}

/* Of GBytes: the file itself, or the objects in it. */
static GPtrArray *objects_in(const char *path, GError **error)
{
    g_autoptr(GBytes) contents = bytes_map(path, error);
    if (!contents)
        return NULL;
    g_autoptr(GPtrArray) objects = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    if (!is_archive(contents)) {
        g_ptr_array_add(objects, g_bytes_ref(contents));
        return g_steal_pointer(&objects);
    }
    g_autoptr(GPtrArray) members = archive_members(path, contents, error);
    FOR_EACH (const ArchiveMember, member, members)
        if (is_elf(member->contents))
            g_ptr_array_add(objects, g_bytes_ref(member->contents));
    return members ? g_steal_pointer(&objects) : NULL;
}

static bool open_objects(GPtrArray *objects, const EmulatedCode *code, GError **error)
{
    g_autoptr(GHashTable) files = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    FOR_EACH_VALUE (const DeviceObject, object, code->objects) {
        GPtrArray *all = g_hash_table_lookup(files, object->path) ?: objects_in(object->path, error);
        if (!all)
            return false;
        if (!g_hash_table_contains(files, object->path))
            g_hash_table_insert(files, (char *)object->path, all);
        const char *name = path_shown(object->path);
        if (object->place >= all->len)
            return fail(error, "%s changed while it was being linked", name);
        if (!open_object(objects, object->member ? intern_printf("%s(%s)", name, object->member) : name,
                         all->pdata[object->place], error))
            return false;
    }
    return true;
}

/* Of GBytes. */
static GPtrArray *fatbins_in(const OpenObject *object, const char *section_name, GError **error)
{
    g_autoptr(GBytes) section = elf_section_bytes(object->file, elf_section_named(object->file, section_name));
    GPtrArray *fatbins = fatbin_split(section, error);
    g_prefix_error(error, "%s is damaged: ", object->name);
    return fatbins;
}

/* Unpacks the image of this kind that suits the emulator best. Leaves *contents NULL if there is none. */
static bool unpack_best(const OpenObject *object, GBytes *fatbin, ImageKind kind, GBytes **contents, GError **error)
{
    g_autoptr(GPtrArray) images = device_images_new();
    bool ok = fatbin_read(fatbin, false, images, error);
    const DeviceImage *best = NULL;
    FOR_EACH (const DeviceImage, image, images)
        if (image->kind == kind && !image->is_scrambled && (!best || sm_is_better_to_emulate(image->sm, best->sm)))
            best = image;
    if (ok && best)
        ok = (*contents = device_image_unpack(best, error)) != NULL;
    g_prefix_error(error, "%s is damaged: ", object->name);
    return ok;
}

static bool refuse_machine_code(const OpenObject *object, GError **error)
{
    return fail(error,
                "%s has no PTX, and the emulator cannot run a GPU's machine code\n"
                "  compile it again with PTX: by cubuild with --emulate, or by nvcc with -arch=sm_80\n"
                "  under wrap, have the build remake its objects, as with: make clean",
                object->name);
}

static bool add_relocatable_code(DeviceModule *module, const OpenObject *object, GError **error)
{
    g_autoptr(GPtrArray) fatbins = fatbins_in(object, SECTION_RELOCATABLE_FATBIN, error);
    FOR_EACH (GBytes, fatbin, fatbins) {
        GBytes *ptx = NULL;
        if (!unpack_best(object, fatbin, IMAGE_PTX, &ptx, error))
            return false;
        if (!ptx)
            return refuse_machine_code(object, error);
        g_ptr_array_add(module->ptx, ptx);
    }
    return fatbins;
}

/* An id that no object has is the device run time's. A kernel that calls it is refused when it does. */
static bool add_linked_code(DeviceModule *module, const OpenObject *device_link, const GPtrArray *objects,
                            GError **error)
{
    g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
    FOR_EACH (char, id, device_link->linked_ids)
        g_hash_table_add(ids, id);
    FOR_EACH (const OpenObject, object, objects) {
        bool is_linked = false;
        FOR_EACH (char, id, object->own_ids)
            is_linked |= g_hash_table_remove(ids, id);
        if (is_linked && !add_relocatable_code(module, object, error))
            return false;
    }
    return true;
}

static bool add_module(GPtrArray *modules, const OpenObject *object, GBytes *fatbin, const GPtrArray *objects,
                       GError **error)
{
    DeviceModule *module =
        heap_copy((DeviceModule){object->name, .fatbin = emu_fatbin_digest(g_bytes_get_data(fatbin, NULL)),
                                 .ptx = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref)});
    g_ptr_array_add(modules, module);
    GBytes *ptx = NULL;
    if (!unpack_best(object, fatbin, IMAGE_CUBIN, &module->cubin, error) ||
        !unpack_best(object, fatbin, IMAGE_PTX, &ptx, error))
        return false;
    if (ptx)
        g_ptr_array_add(module->ptx, ptx);
    else if (object->linked_ids->len)
        return add_linked_code(module, object, objects, error);
    return ptx || refuse_machine_code(object, error);
}

static const char *short_digest(Hasher *hasher)
{
    Digest digest = hasher_digest(hasher);
    return intern_printf("%.16s", digest_hex(&digest).text);
}

static const char *digest_of_code(const DeviceModule *module)
{
    Hasher hasher = hasher_start("module");
    hasher_add_bytes(&hasher, &module->fatbin, sizeof module->fatbin);
    FOR_EACH (GBytes, ptx, module->ptx)
        hasher_add_bytes(&hasher, g_bytes_get_data(ptx, NULL), g_bytes_get_size(ptx));
    return short_digest(&hasher);
}

/* Every C file of a module names it. So the name rests on what few edits change, and the others' objects are reused. */
static const char *digest_of_first_kernel(const DeviceModule *module)
{
    size_t size = 0;
    const char *text = module->ptx->len ? g_bytes_get_data(module->ptx->pdata[0], &size) : NULL;
    const char *entry = size ? memmem(text, size, ".entry ", strlen(".entry ")) : NULL;
    const char *end = entry ? memchr(entry, '\n', text + size - entry) : NULL;
    Hasher hasher = hasher_start("module name");
    if (end)
        hasher_add_bytes(&hasher, entry, end - entry);
    return short_digest(&hasher);
}

/* Equal modules each have variables of their own, so a count tells them apart. A program takes them in any order. */
static bool name_modules(const GPtrArray *modules, GError **error)
{
    g_autoptr(GHashTable) namesakes = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) codes = g_hash_table_new(NULL, NULL), counts = g_hash_table_new(NULL, NULL);
    FOR_EACH (DeviceModule, module, modules) {
        const char *stem = digest_of_first_kernel(module), *code = digest_of_code(module);
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, stem));
        g_hash_table_insert(counts, (char *)stem, GUINT_TO_POINTER(count + 1));
        module->symbol = intern_printf("emu_%s_%u", stem, count);
        module->id = intern_printf("%s_%s", module->symbol, code);
        bool is_new = g_hash_table_add(codes, (char *)code);
        if (!g_hash_table_add(namesakes, &module->fatbin) && is_new)
            return fail(error,
                        "%s is one of two device links that hold no machine code, and so look alike\n"
                        "  give them a real architecture, as with -arch=sm_80",
                        module->subject);
    }
    return true;
}

GPtrArray *device_modules_read(const EmulatedCode *code, GBytes *device_link, const char *subject, GError **error)
{
    g_autoptr(GPtrArray) objects = g_ptr_array_new_with_free_func(open_object_free);
    if (!open_objects(objects, code, error) || (device_link && !open_object(objects, subject, device_link, error)))
        return NULL;
    g_autoptr(GPtrArray) modules = g_ptr_array_new_with_free_func(module_free);
    FOR_EACH (const OpenObject, object, objects) {
        if (!object->registers_code)
            continue;
        g_autoptr(GPtrArray) fatbins = fatbins_in(object, SECTION_FATBIN, error);
        if (!fatbins)
            return NULL;
        FOR_EACH (GBytes, fatbin, fatbins)
            if (!add_module(modules, object, fatbin, objects, error))
                return NULL;
    }
    return name_modules(modules, error) ? g_steal_pointer(&modules) : NULL;
}
