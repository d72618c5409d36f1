/* The kernels and variables that nvcc's code registers when a program or library is loaded, by their host addresses. */
#pragma once
#include "abi.h"
#include "cudart/api.h"

typedef struct Module Module;

typedef struct {
    Module *module;
    const void *stub;
    const char *name;
    const EmuKernel *code; /* NULL until it is first used. */
    unsigned architecture;
    /* What cudaFuncSetAttribute() has set, or -1. */
    int max_dynamic_shared_bytes, shared_carveout;
} Kernel;

/* `function` is a kernel's address in the host's code, or a cudaKernel_t. Both calls load the module. */
cudaError_t registry_find_kernel(const void *function, Kernel **kernel);
cudaError_t registry_find_variable(const void *symbol, const EmuVariable **variable);
/* What registry_find_kernel() takes for this code, or NULL. */
const void *registry_handle_of(const EmuKernel *code);

void registry_reset(void);

/* The link gives each program a __cudaRegisterFatBinary() that calls this with the fatbin's translation, which is NULL
 * if it has no device code. */
EXPORTED void **emu_register_module(EmuModule *code);
