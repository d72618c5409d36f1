#include "libraries/memory.h"

#include "device/fault.h"
#include "device/hooks.h"
#include "device/source_line.h"

#include <stdio.h>

__attribute__((noreturn)) static void refuse_pointer(CallSite call, const char *problem, uint64_t address)
{
    char line[512], where[512] = "";
    bool has_line = emu_source_line(call.return_address, line, sizeof line);
    if (address)
        emu_describe_address(address, where, sizeof where);
    emu_stop("%s%s%s %s%s", line, has_line ? ": " : "", call.name, problem, where);
}

void *emu_library_bytes(CallSite call, const void *pointer, size_t size, bool is_written)
{
    uint64_t address = (uint64_t)pointer;
    EmuAllocation allocation;
    if (!emu_find_allocation(address, &allocation)) {
        if (emu_is_device_address(address))
            refuse_pointer(call, "was given a pointer that is ", address);
        refuse_pointer(call, pointer ? "needs device memory, and was given the host's" : "was given a null pointer", 0);
    }
    bool is_hosts = allocation.host && address - (uint64_t)allocation.host < allocation.size;
    uint64_t offset = address - (is_hosts ? (uint64_t)allocation.host : allocation.address);
    if (size > allocation.size - offset) {
        char problem[80];
        snprintf(problem, sizeof problem, "would %s %zu bytes through a pointer that is ",
                 is_written ? "write" : "read", size);
        refuse_pointer(call, problem, allocation.address + offset);
    }
    char *bytes = emu_bytes(allocation.address + offset);
    if (is_written)
        emu_note_written(bytes, size, NULL);
    return bytes;
}
