/* The stage between the device link and the host link of a program that runs its kernels on the CPU. It translates the
 * PTX in the link's objects, and builds the libraries that take the place of NVIDIA's, all as cached actions. */
#pragma once
#include "emulate/code.h"
#include "emulate/recognition.h"
#include "toolchain/toolchain.h"

/* Set by `wrap --emulate`, to a check's name or to "none". Without it, the linker that wrap gives a build is the real
 * one. */
#define WRAP_EMULATE_VARIABLE "CUBUILD_WRAP_EMULATE"

/* All is borrowed until `done`. */
typedef struct {
    const Toolchain *toolchain;
    const EmulatedCode *code;
    GBytes *device_link; /* the object that the device link has just made, or NULL */
    const char *subject; /* the link's output */
    const char *folder;  /* where the libraries are to stay; NULL for the user's data folder */
} EmulationRequest;

typedef struct {
    const GPtrArray *objects;   /* paths, which last as long as the engine */
    const GPtrArray *libraries; /* paths of shared libraries. A folder's name covers its contents */
    const char *note;           /* of calls that will stop the program, or NULL; interned */
    const GError *error;
} EmulationResult;

typedef void EmulationDone(const EmulationResult *result, void *data);

/* `done` is called from engine_run(), and the result lives for that call. Links that are under way together share
 * their work. */
void emulation_submit(Engine *engine, const EmulationRequest *request, EmulationDone *done, void *data);
