/* Whether an access lies within one object, and words for where it lies. */
#pragma once
#include "checks/report.h"

/* Forgets the spans that were found for an earlier grid. */
void emu_bounds_start_block(const EmuBlock *block);
/* "at offset 8 of the 128 bytes of the shared variable tile" */
Words emu_words_for_address(const EmuThread *thread, uint64_t address);
