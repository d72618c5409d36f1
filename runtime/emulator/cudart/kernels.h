/* What a kernel may be launched with, and how many of its blocks fit on the device. */
#pragma once
#include "cudart/registry.h"

/* As its registers and its launch bounds allow. */
int kernel_max_threads(const Kernel *kernel);
size_t kernel_max_dynamic_shared_bytes(const Kernel *kernel);
int kernel_blocks_per_multiprocessor(const Kernel *kernel, int threads, size_t dynamic_shared_bytes);
