/* Lets kernels reach pages that the host program already has. Only shared pages can lie at two addresses, so private
 * ones are exchanged for shared copies, in place, and back again. The caller makes one call at a time. */
#pragma once
#include "device/address_space.h"

/* The address by which kernels know a byte of the host's. It is the same, unless the program is linked at a low one. */
uint64_t emu_registered_address(uint64_t host);
/* Takes whole pages of the host's. */
bool emu_share_pages(EmuRange pages);
void emu_unshare_pages(EmuRange pages);

/* For a thread that has faulted, perhaps on a page that was being exchanged. Returns whether it should try again. */
bool emu_wait_for_registration(void);
