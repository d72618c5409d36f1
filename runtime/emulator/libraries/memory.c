#include "libraries/memory.h"

#include "device/fault.h"
#include "device/hooks.h"

void *emu_library_bytes(const char *call, const void *pointer, size_t size, bool is_written)
{
    uint64_t address = (uint64_t)pointer;
    EmuAllocation allocation;
    char where[512];
    if (!emu_find_allocation(address, &allocation)) {
        if (!emu_is_device_address(address))
            emu_stop("%s needs a pointer to device memory, and was given %s", call,
                     pointer ? "one to the host's" : "NULL");
        emu_describe_address(address, where, sizeof where);
        emu_stop("%s was given a pointer that is %s", call, where);
    }
    bool is_hosts = allocation.host && address - (uint64_t)allocation.host < allocation.size;
    uint64_t offset = address - (is_hosts ? (uint64_t)allocation.host : allocation.address);
    if (size > allocation.size - offset) {
        emu_describe_address(allocation.address + offset, where, sizeof where);
        emu_stop("%s would %s %zu bytes through a pointer that is %s", call, is_written ? "write" : "read", size,
                 where);
    }
    char *bytes = emu_bytes(allocation.address + offset);
    if (is_written)
        emu_note_written(bytes, size, NULL);
    return bytes;
}
