/* Loads and stores for a chunk of lanes. Before the phase's loop, each gets a pointer to elements that lie side by
 * side: into memory if it can, and else to a buffer, as runtime/emulator/vector/transfers.h describes. */
#pragma once
#include "emulate/vector/writer.h"

/* A rule for `ld` and `st`. It adds to what goes around the loop, where `D` and `S` must start as whether the
 * mask is dense. */
void emit_chunk_transfer(Emitter *emitter);
/* A rule for those that cannot be known to be contiguous, once for a gang. The buffer is the value's own array. */
void emit_array_transfer(Emitter *emitter);
