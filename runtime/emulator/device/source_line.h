/* Words for a place in the program, for messages. */
#pragma once
#include "abi.h"

enum { EMU_TEXT_SIZE = 1024 };

/* Writes "main.cu:12" for the call that returns to `return_address`. False, with an empty text, if the program has no
 * line information there. This runs addr2line, so it is slow. */
bool emu_source_line(const void *return_address, char *text, size_t size);

/* The end of `path`, if it lies under the current folder. */
const char *emu_short_path(const char *path);

/* Writes a kernel's name as its source has it. */
void emu_demangle(const char *name, char *text, size_t size);

/* Writes "scale(float*) at main.cu:12, block (0,0,0), thread (5,0,0)". The thread and the address may be NULL. */
void emu_describe_thread(const EmuBlock *block, const EmuThread *thread, const void *return_address, char *text,
                         size_t size);

/* Whether the code is the C library's or the emulator's. */
bool emu_is_library_code(const void *code);
