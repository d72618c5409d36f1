/* The atomic operations that the host's compiler has no built-in function for. */
#pragma once
#include "instructions/real.h"

/* What atom.add.f32 leaves. It flushes subnormal numbers in global memory, but not in shared memory. */
EMU_INLINE u32 emu_atomic_sum(u32 a, u32 b, bool flushes)
{
    f32 sum = flushes ? emu_flush(emu_flush(AS_F32(a)) + emu_flush(AS_F32(b))) : AS_F32(a) + AS_F32(b);
    return AS_U32(emu_canonical(sum));
}

/* Stores `value` if the memory holds `*expected`. Otherwise it sets `*expected` to what is there. */
bool emu_replace_b128(u128 *memory, u128 *expected, u128 value);
