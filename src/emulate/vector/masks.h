/* Predicates that are cheaper to work out as masks, once for a gang, than lane by lane. */
#pragma once
#include "emulate/vector/writer.h"

/* A rule for logic on predicates, and for the comparison of an index with a bound. It refuses all else. */
void emit_mask_operation(Emitter *emitter);
