/* What kernels print. As on a GPU, it is held back until the host next waits for the device, so that it comes after
 * what the host prints in between. */
#pragma once

void emu_flush_output(void);
