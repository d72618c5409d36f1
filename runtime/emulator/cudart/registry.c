#include "cudart/registry.h"

#include "cudart/properties.h"
#include "cudart/refusal.h"
#include "cudart/stream.h"
#include "device/fault.h"
#include "device/hooks.h"
#include "device/module.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_PATIENCE_SECONDS = 2 };

struct Module {
    EmuModule *code;
    List kernels, variables;
    bool is_loaded;
};

typedef struct {
    const void *symbol;
    void **managed_pointer; /* The host's code reaches a managed variable through this. */
    Module *module;
    const EmuVariable *code;
} Variable;

static List modules;
static Table kernels, variables;
static bool is_exiting;

/* Work that is still queued gets time to print and to report its faults, but a kernel may be waiting for ever. A check
 * has no verdict until it has seen all. */
static void finish_work(void)
{
    if (tasks_drain(EXIT_PATIENCE_SECONDS) || in_callback)
        return;
    bool is_checked = emu_hooks.grid_ended;
    fprintf(stderr,
            "cubuild: warning: the program has ended before its kernels, %s\n"
            "  To wait for them, call cudaDeviceSynchronize().\n",
            is_checked ? "which go on for the check" : "which are cut short");
    while (is_checked && !tasks_drain(EXIT_PATIENCE_SECONDS))
        continue;
}

static void prepare_exit(void)
{
    API_LOCK;
    if (!is_exiting && !api_lost_to_fork())
        finish_work();
    is_exiting = true;
}

static void load(Module *module)
{
    if (module->is_loaded || !module->code)
        return;
    module->is_loaded = true;
    emu_load_module(module->code);
    FOR_EACH (Variable, variable, module->variables)
        if (variable->managed_pointer) {
            variable->symbol = *variable->managed_pointer = (void *)variable->code->address;
            table_set(&variables, variable->symbol, variable);
        }
    /* This runs before the module's own handler, which can then tell an exit from a dlclose(). */
    atexit(prepare_exit);
}

static const EmuKernel *find_code(const Kernel *kernel)
{
    const EmuModule *module = kernel->module->code;
    for (uint32_t i = 0; module && i < module->kernel_count; i++)
        if (strcmp(module->kernels[i].name, kernel->name) == 0)
            return &module->kernels[i];
    return NULL;
}

cudaError_t registry_find_kernel(const void *function, Kernel **found)
{
    REQUIRE(function, cudaErrorInvalidDeviceFunction);
    Kernel *kernel = table_get(&kernels, function);
    REQUIRE(kernel, cudaErrorInvalidResourceHandle);
    if (!kernel->code)
        kernel->code = find_code(kernel);
    REQUIRE(kernel->code, cudaErrorInvalidDeviceFunction);
    kernel->architecture = kernel->module->code->architecture;
    load(kernel->module);
    *found = kernel;
    return cudaSuccess;
}

cudaError_t registry_find_variable(const void *symbol, const EmuVariable **found)
{
    const Variable *variable = table_get(&variables, symbol);
    EXPECT(variable, cudaErrorInvalidSymbol,
           "its symbol is no __device__ or __constant__ variable; leave out any & or quotes");
    load(variable->module);
    *found = variable->code;
    return cudaSuccess;
}

const void *registry_handle_of(const EmuKernel *code)
{
    FOR_EACH (Module, module, modules)
        if (module->code && (size_t)(code - module->code->kernels) < module->code->kernel_count)
            FOR_EACH (Kernel, kernel, module->kernels)
                if (kernel->code == code || (!kernel->code && strcmp(kernel->name, code->name) == 0))
                    return kernel->stub;
    return NULL;
}

void registry_reset(void)
{
    FOR_EACH (Module, module, modules)
        FOR_EACH (Kernel, kernel, module->kernels)
            kernel->max_dynamic_shared_bytes = kernel->shared_carveout = -1;
}

void **emu_register_module(EmuModule *code)
{
    API_LOCK;
    Module *module = NEW(Module);
    module->code = code;
    list_add(&modules, module);
    if (code)
        properties_admit_architecture(code->architecture);
    return (void **)module;
}

/* Modules that instantiate one template share its address in the host's code. The first one that is left serves. */
static void publish(const Module *module)
{
    FOR_EACH (Kernel, kernel, module->kernels)
        if (!table_get(&kernels, kernel->stub))
            table_set(&kernels, kernel->stub, kernel);
    FOR_EACH (Variable, variable, module->variables)
        if (variable->symbol && !table_get(&variables, variable->symbol))
            table_set(&variables, variable->symbol, variable);
}

static void add_variable(Module *module, const char *name, Variable variable)
{
    variable.module = module;
    for (uint32_t i = 0; module->code && i < module->code->variable_count && !variable.code; i++)
        if (strcmp(module->code->variables[i].name, name) == 0)
            variable.code = &module->code->variables[i];
    if (variable.code)
        list_add(&module->variables, memcpy(NEW(Variable), &variable, sizeof variable));
}

/* The rest is called by the code that nvcc generates. Parameters at the end that are of no use are left out. */

EXPORTED void **__cudaRegisterFatBinary(void *fatbin)
{
    Dl_info file;
    emu_stop("%s has device code that was not linked for the emulator: build it with --emulate too",
             dladdr(fatbin, &file) ? file.dli_fname : "a library");
}

EXPORTED void __cudaRegisterFunction(Module *module, const void *stub, __attribute__((unused)) const char *address,
                                     const char *name)
{
    API_LOCK;
    Kernel *kernel = NEW(Kernel);
    *kernel = (Kernel){module, stub, name, .max_dynamic_shared_bytes = -1, .shared_carveout = -1};
    list_add(&module->kernels, kernel);
}

EXPORTED void __cudaRegisterVar(Module *module, const void *symbol, __attribute__((unused)) const char *address,
                                const char *name)
{
    API_LOCK;
    add_variable(module, name, (Variable){.symbol = symbol});
}

EXPORTED void __cudaRegisterManagedVar(Module *module, void **pointer, __attribute__((unused)) const char *address,
                                       const char *name)
{
    API_LOCK;
    add_variable(module, name, (Variable){.managed_pointer = pointer});
}

EXPORTED void __cudaRegisterFatBinaryEnd(Module *module)
{
    API_LOCK;
    publish(module);
}

/* Comes before the host's first use of a managed variable. */
EXPORTED char __cudaInitModule(Module *module)
{
    API_LOCK;
    if (!module)
        return false;
    load(module);
    return true;
}

EXPORTED void __cudaUnregisterFatBinary(Module *module)
{
    API_LOCK;
    if (is_exiting || api_lost_to_fork())
        return;
    if (module->is_loaded) {
        device_synchronize();
        emu_unload_module(module->code);
    }
    list_remove(&modules, module);
    FOR_EACH (Kernel, kernel, module->kernels) {
        if (table_get(&kernels, kernel->stub) == kernel)
            table_set(&kernels, kernel->stub, NULL);
        free(kernel);
    }
    FOR_EACH (Variable, variable, module->variables) {
        if (table_get(&variables, variable->symbol) == variable)
            table_set(&variables, variable->symbol, NULL);
        free(variable);
    }
    list_clear(&module->kernels);
    list_clear(&module->variables);
    free(module);
    FOR_EACH (Module, other, modules)
        publish(other);
}
