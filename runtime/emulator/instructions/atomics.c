#include "instructions/atomics.h"

#ifdef __x86_64__
__attribute__((target("cx16")))
#endif
bool emu_replace_b128(u128 *memory, u128 *expected, u128 value)
{
    u128 wanted = *expected;
    *expected = __sync_val_compare_and_swap(memory, wanted, value);
    return *expected == wanted;
}
