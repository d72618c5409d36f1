/* The commonest instructions as operators on the host's vectors. Each gives the bits that the scalar rule gives. */
#pragma once
#include "emulate/vector/writer.h"

/* A rule for any instruction. It refuses most. */
void emit_chunk_operator(Emitter *emitter);
