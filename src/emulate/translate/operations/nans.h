/* A GPU's f32 arithmetic yields one NaN, and the host's yields others. Making them the same costs as much as the
 * arithmetic, but most results only go into more arithmetic, which cannot tell one NaN from another. */
#pragma once
#include "emulate/translate/emitter.h"

/* Whether any instruction may tell the bits of what this one writes to its first operand. */
bool nan_bits_are_seen(Emitter *emitter);
