/* The device code of a link, in the units in which a program registers it with the CUDA run time. */
#pragma once
#include "emulate/code.h"

/* The code of one source, or with relocatable code that of one device link. */
typedef struct {
    const char *subject; /* for people */
    const char *symbol;  /* of its EmuModule: a C name that no other module of the link has */
    const char *id;      /* differs between any two modules of a build, unless they have the same symbol and code */
    guint64 fatbin;      /* emu_fatbin_digest() of what the program registers */
    GPtrArray *ptx;      /* of GBytes; empty when there is no code that the emulator could run */
    GBytes *cubin;       /* tells what each kernel takes of a real GPU; may be NULL */
} DeviceModule;

/* Of DeviceModule. Fails for code that has no PTX.
 * `device_link` may be NULL. */
GPtrArray *device_modules_read(const EmulatedCode *code, GBytes *device_link, const char *subject, GError **error);
