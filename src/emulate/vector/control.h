/* Writes a kernel's blocks, with the jumps, masks and stops that lead from one to another.
 *
 * Label BN starts block N for the lanes in `M`. Lanes that must wait for it are added to its mask, mN, and label TN
 * takes them from there, or goes on to the next block where some may wait. */
#pragma once
#include "emulate/vector/writer.h"

/* How many waiting masks outlive a stop, and so follow the EmuGang in the frame, as `waiting`. */
guint count_saved_masks(const VectorKernel *kernel);
void append_control_flow(GangWriter *writer, GString *code);
