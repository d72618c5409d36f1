/* Says what an address is, for messages. */
#include "device/block.h"
#include "device/memory.h"
#include "device/source_line.h"
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { NULL_PAGE_BYTES = 1 << 20, ADJACENT_BYTES = 256 };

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

static uint64_t distance(uint64_t address, const EmuAllocation *allocation)
{
    return address < allocation->address ? allocation->address - address
                                         : address - allocation->address - allocation->size;
}

/* The allocation that a stray address was most likely meant for: the nearest that the running kernel was given a
 * pointer to, unless another is right next to it. */
static bool find_intended(uint64_t address, EmuAllocation *found)
{
    if (!emu_find_nearest_allocation(address, found))
        return false;
    const EmuGrid *grid = emu_running_block ? &emu_running_block->abi.grid : NULL;
    if (!grid || distance(address, found) < ADJACENT_BYTES)
        return true;
    uint64_t least = UINT64_MAX;
    for (size_t i = 0; i < grid->kernel->parameter_bytes / sizeof(uint64_t); i++) {
        EmuAllocation given;
        if (emu_find_allocation(((const uint64_t *)grid->parameters)[i], &given) && distance(address, &given) < least) {
            least = distance(address, &given);
            *found = given;
        }
    }
    return true;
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
    } else if (find_intended(address, &found)) {
        describe_allocation(&found, allocation, sizeof allocation);
        if (address < found.address)
            snprintf(text, size, "%lu bytes before %s", found.address - address, allocation);
        else
            snprintf(text, size, "%lu bytes past the end of %s", address - found.address - found.size, allocation);
    } else {
        snprintf(text, size, "not near any allocation");
    }
}
