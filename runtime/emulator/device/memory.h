/* The device's address space, and the table of what is allocated in it. Any thread may call these. */
#pragma once
#include "abi.h"

typedef enum {
    EMU_DEVICE_MEMORY,
    EMU_PINNED_MEMORY, /* The host can use the address of this kind and of the next. */
    EMU_MANAGED_MEMORY,
    EMU_REGISTERED_MEMORY,
    EMU_VARIABLE_MEMORY,
    EMU_CONSTANT_MEMORY,
    EMU_HEAP_MEMORY,     /* What malloc() in a kernel hands out. */
    EMU_INTERNAL_MEMORY, /* Arrays, texture objects and workspaces. */
} EmuMemoryKind;

typedef struct {
    uint64_t address, size; /* The bytes are at emu_bytes(address). */
    uint64_t alignment;     /* May be zero. */
    EmuMemoryKind kind;
    bool is_variable;
    unsigned flags;     /* The allocating call's own. */
    const char *name;   /* The variable's name, or else that of the call, such as "cudaMalloc". Not copied. */
    const void *caller; /* The return address of that call, or NULL. */
    char *host;         /* Where the host sees it, or NULL. Differs from `address` only for some registered memory. */
    void *checks;       /* What EmuHooks.allocated returned. */
} EmuAllocation;

/* Takes all but `address`, `host` and `checks` from `request`. The address is aligned to 512 bytes at least, and is
 * zero if there is no room. The bytes are zero. */
uint64_t emu_allocate(EmuAllocation request);
/* Takes `host` too, which must overlap no other registered range. Returns the address for kernels, or zero. */
uint64_t emu_register_host(EmuAllocation request);
/* Frees or unregisters. False unless an allocation starts at `address`. */
bool emu_release(uint64_t address);
/* All but the variables. */
void emu_release_all(void);

/* Finds the live allocation that holds `address`, be that a kernel's or the host's. */
bool emu_find_allocation(uint64_t address, EmuAllocation *found);
/* For messages: one of the last few to be freed, and the live one that a stray address was most likely meant for. */
bool emu_find_freed_allocation(uint64_t address, EmuAllocation *found);
bool emu_find_nearest_allocation(uint64_t address, EmuAllocation *found);
/* Whether any registered memory lies in this range of the host's. */
bool emu_overlaps_registered(const void *host, size_t size);
/* Whether the address is in the device's range, allocated or not. */
bool emu_is_device_address(uint64_t address);
/* Words such as "16 bytes past the end of the 400 bytes from cudaMalloc at main.cu:12". Knows of recent frees too. */
void emu_describe_address(uint64_t address, char *text, size_t size);

uint64_t emu_memory_total(void);
uint64_t emu_memory_used(void);
