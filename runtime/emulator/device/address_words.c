/* Says what an address is, for messages. */
#include "device/memory.h"
#include "device/source_line.h"
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { NULL_PAGE_BYTES = 1 << 20 };

static void describe_allocation(const EmuAllocation *allocation, char *text, size_t size)
{
    char words[EMU_TEXT_SIZE / 4];
    if (allocation->is_variable) {
        emu_demangle(allocation->name, words, sizeof words);
        snprintf(text, size, "the %lu bytes of the variable %s", allocation->size, words);
    } else {
        bool has_line = emu_source_line(allocation->caller, words, sizeof words);
        snprintf(text, size, "the %lu bytes from %s%s%s", allocation->size, allocation->name, has_line ? " at " : "",
                 words);
    }
}

static bool is_mapped_on_host(uint64_t address)
{
    unsigned char is_resident;
    return !emu_is_device_address(address) && mincore((void *)(address & -getpagesize()), 1, &is_resident) == 0;
}

void emu_describe_address(uint64_t address, char *text, size_t size)
{
    EmuAllocation found;
    char allocation[EMU_TEXT_SIZE / 2];
    if (emu_find_allocation(address, &found)) {
        describe_allocation(&found, allocation, sizeof allocation);
        snprintf(text, size, "at offset %lu of %s", address - found.address, allocation);
    } else if (emu_find_freed_allocation(address, &found)) {
        describe_allocation(&found, allocation, sizeof allocation);
        snprintf(text, size, "at offset %lu of %s, after they were freed", address - found.address, allocation);
    } else if (address < NULL_PAGE_BYTES) {
        snprintf(text, size, "a null pointer%s", address ? " plus an offset" : "");
    } else if (is_mapped_on_host(address)) {
        snprintf(text, size, "in the host's memory. A kernel needs memory from cudaMalloc() or cudaMallocManaged()");
    } else if (emu_find_nearest_allocation(address, &found)) {
        describe_allocation(&found, allocation, sizeof allocation);
        if (address < found.address)
            snprintf(text, size, "%lu bytes before %s", found.address - address, allocation);
        else
            snprintf(text, size, "%lu bytes past the end of %s", address - found.address - found.size, allocation);
    } else {
        snprintf(text, size, "not near any allocation");
    }
}
