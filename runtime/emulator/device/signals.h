/* Turns a kernel's bad access into a sticky error, and explains the host's use of a device pointer. */
#pragma once

/* Any other signal goes to the handler that was there before. Test frameworks set their own again and again, so this is
 * called for each launch. */
void emu_catch_bad_accesses(void);
