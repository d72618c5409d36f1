#include "program.h"

#include "../device/fault.h"
#include "fatbin.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void **emu_register_module(EmuModule *module);

static const char *file_at(const void *address)
{
    Dl_info info;
    return dladdr(address, &info) && info.dli_fname && *info.dli_fname ? info.dli_fname : program_invocation_name;
}

void emu_start(const char *interface, const char *missing_feature)
{
    static const char *first_interface;
    const char *file = file_at(interface);
    if (missing_feature)
        emu_stop("%s was built for a processor with %s, which this one lacks\n  build it again on this machine", file,
                 missing_feature);
    if (first_interface) {
        if (strcmp(interface, first_interface) != 0)
            emu_stop("%s and the rest of the program were built by different versions of cubuild\n"
                     "  build them all again",
                     file);
        return;
    }
    first_interface = strdup(interface);
    if (!getenv("CUBUILD_EMULATE_TOLD"))
        fprintf(stderr, "cubuild: %s is emulated: its kernels run on the CPU\n", basename(file));
}

void **emu_register_fatbin(const void *wrapper, EmuTableRow *rows, size_t count)
{
    const struct {
        int32_t magic, version;
        const void *fatbin;
    } *header = wrapper;
    uint64_t digest = emu_fatbin_digest(header->fatbin);
    for (EmuTableRow *row = rows; row < rows + count; row++) {
        if (row->fatbin == digest && !row->is_registered) {
            row->is_registered = true;
            return emu_register_module(row->module);
        }
    }
    emu_stop("%s holds device code that cubuild did not see when it was linked\n"
             "  name its objects on the link's command line, and compile them without -flto",
             file_at(wrapper));
}
