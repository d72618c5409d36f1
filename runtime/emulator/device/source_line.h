/* From an address of code to words for a message. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* Writes "main.cu:12" for the call that returns to `return_address`. False, with an empty text, if the program has no
 * line information there. This runs addr2line, so it is slow. */
bool emu_source_line(const void *return_address, char *text, size_t size);

/* Writes a kernel's name as its source has it. */
void emu_demangle(const char *name, char *text, size_t size);
