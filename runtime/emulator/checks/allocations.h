/* Keeps each allocation's CheckedAllocation. */
#pragma once
#include "checks/state.h"

void emu_watch_allocations(bool tracks_writes);
/* The block of the heap that holds or last held the 16 bytes around the address. Its own address is zero if none did.
 */
HeapUnit emu_heap_unit(const EmuAllocation *heap, uint64_t address);
