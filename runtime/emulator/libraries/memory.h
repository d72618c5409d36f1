/* How the stand-ins of NVIDIA's libraries reach device memory. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* A call of the user's, for messages. */
typedef struct {
    const char *name;
    const void *return_address;
} CallSite;

/* In the function that the user has called. */
#define THIS_CALL ((CallSite){__func__, __builtin_return_address(0)})

/* Where the host finds the `size` bytes that `call` was given. It stops the program unless one allocation holds them.
 */
void *emu_library_bytes(CallSite call, const void *pointer, size_t size, bool is_written);
