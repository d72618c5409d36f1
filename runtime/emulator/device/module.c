#include "device/module.h"
#include "device/fault.h"
#include "device/heap.h"
#include "device/hooks.h"
#include "device/launch.h"
#include "device/memory.h"
#include "device/output.h"
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct LoadedModule {
    EmuModule *module;
    struct LoadedModule *next;
} LoadedModule;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LoadedModule *loaded;

static LoadedModule **link_to(const EmuModule *module)
{
    LoadedModule **link = &loaded;
    while (*link && (*link)->module != module)
        link = &(*link)->next;
    return link;
}

static void allocate_variable(EmuVariable *variable)
{
    static const EmuMemoryKind kinds[] = {[EMU_GLOBAL_VARIABLE] = EMU_VARIABLE_MEMORY,
                                          [EMU_CONSTANT_VARIABLE] = EMU_CONSTANT_MEMORY,
                                          [EMU_MANAGED_VARIABLE] = EMU_MANAGED_MEMORY};
    variable->address = emu_allocate((EmuAllocation){.size = variable->size,
                                                     .alignment = variable->alignment,
                                                     .kind = kinds[variable->kind],
                                                     .is_variable = true,
                                                     .name = variable->name});
    if (!variable->address)
        emu_stop("the emulated device has no room for the %lu bytes of the variable %s", variable->size,
                 variable->name);
}

static void initialise_variables(const EmuModule *module)
{
    for (uint32_t i = 0; i < module->variable_count; i++) {
        const EmuVariable *variable = &module->variables[i];
        if (variable->image_size)
            memcpy(emu_bytes(variable->address), variable->image, variable->image_size);
        emu_note_written(emu_bytes(variable->address), variable->size, NULL);
    }
    if (module->relocate)
        module->relocate();
}

void emu_load_module(EmuModule *module)
{
    pthread_mutex_lock(&lock);
    LoadedModule **link = link_to(module);
    if (!*link) {
        *link = calloc(1, sizeof **link);
        if (!*link)
            emu_stop("out of memory");
        (*link)->module = module;
        for (uint32_t i = 0; i < module->variable_count; i++)
            allocate_variable(&module->variables[i]);
        initialise_variables(module);
    }
    pthread_mutex_unlock(&lock);
}

void emu_unload_module(EmuModule *module)
{
    pthread_mutex_lock(&lock);
    LoadedModule **link = link_to(module), *found = *link;
    if (found) {
        *link = found->next;
        free(found);
        for (uint32_t i = 0; i < module->variable_count; i++)
            emu_release(module->variables[i].address);
    }
    pthread_mutex_unlock(&lock);
}

void emu_reset_device(void)
{
    emu_flush_output();
    emu_reset_heap();
    emu_release_all();
    pthread_mutex_lock(&lock);
    for (const LoadedModule *each = loaded; each; each = each->next) {
        for (uint32_t i = 0; i < each->module->variable_count; i++)
            memset(emu_bytes(each->module->variables[i].address), 0, each->module->variables[i].size);
        initialise_variables(each->module);
    }
    pthread_mutex_unlock(&lock);
    emu_set_stack_limit(EMU_DEFAULT_STACK_LIMIT);
    emu_clear_sticky_fault();
}
