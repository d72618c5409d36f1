#include "device/mbarrier.h"

void emu_mbarrier_init(EmuMbarrier *barrier, uint32_t count)
{
    *barrier = (EmuMbarrier){.expected = count, .pending = count};
}

uint64_t emu_mbarrier_arrive(EmuMbarrier *barrier, uint32_t count, int32_t bytes, bool drops)
{
    EmuMbarrier before = *barrier;
    if (drops)
        barrier->expected -= count;
    barrier->bytes += bytes;
    barrier->pending -= count;
    if (barrier->pending == 0 && barrier->bytes == 0) {
        barrier->pending = barrier->expected;
        barrier->phase ^= 1;
    }
    return before.bits;
}

bool emu_mbarrier_has_completed(const EmuMbarrier *barrier, uint32_t phase)
{
    return barrier->phase != (phase & 1);
}
