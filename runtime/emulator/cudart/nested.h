/* The runtime API as kernels call it, which CUDA calls dynamic parallelism. What a grid launches runs once it has
 * ended, in order, as it may on a GPU: no kernel can wait for its children. Translated code includes this file.
 * Pointers are generic addresses, and results are those of cudaError_t. */
#pragma once
#include "abi.h"

#pragma GCC visibility push(default)

/* Returns where the arguments go. The sizes point to the bytes of a dim3. */
uint64_t emu_nested_buffer(const EmuThread *thread, uint64_t kernel, const char *grid_size, const char *block_size,
                           uint32_t shared_bytes);
uint32_t emu_nested_launch(const EmuThread *thread, uint64_t buffer, uint64_t stream);
uint32_t emu_nested_copy(const EmuThread *thread, uint64_t to, uint64_t from, uint64_t size, uint64_t stream);
uint32_t emu_nested_fill(const EmuThread *thread, uint64_t to, uint32_t value, uint64_t size, uint64_t stream);
uint32_t emu_nested_malloc(const EmuThread *thread, uint64_t result, uint64_t size);
uint32_t emu_nested_stream(const EmuThread *thread, uint64_t result, uint32_t flags);
uint32_t emu_nested_event(const EmuThread *thread, uint64_t result, uint32_t flags);
uint32_t emu_nested_attribute(const EmuThread *thread, uint64_t result, uint32_t attribute, uint32_t device);
uint32_t emu_nested_last_error(const EmuThread *thread, bool clears);
uint64_t emu_nested_error_text(const EmuThread *thread, uint32_t error, bool wants_name);

#pragma GCC visibility pop
