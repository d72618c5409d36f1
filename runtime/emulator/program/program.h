/* Ties one linked file, a program or a shared library, to the run time. cubuild writes each a table, which includes
 * this. */
#pragma once
#include "../abi.h"

typedef struct {
    uint64_t fatbin;   /* emu_fatbin_digest() */
    EmuModule *module; /* or NULL */
    bool is_registered;
} EmuTableRow;

/* Comes before the file's other code. `interface` is a digest of the run time's headers that it was compiled with, and
 * `missing_feature` is NULL or one that this processor lacks and the file uses. */
void emu_start(const char *interface, const char *missing_feature);
/* What __cudaRegisterFatBinary() does. */
void **emu_register_fatbin(const void *wrapper, EmuTableRow *rows, size_t count);
