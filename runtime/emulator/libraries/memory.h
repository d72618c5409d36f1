/* How the stand-ins of NVIDIA's libraries reach device memory. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* Where the host finds the `size` bytes that `call` was given. It stops the program unless one allocation holds them.
 */
void *emu_library_bytes(const char *call, const void *pointer, size_t size, bool is_written);
