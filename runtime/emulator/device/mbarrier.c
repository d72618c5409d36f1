#include "device/mbarrier.h"

void emu_mbarrier_init(EmuThread *thread, EmuMbarrier *barrier, uint32_t count)
{
    (void)thread;
    *barrier = (EmuMbarrier){.expected = count, .pending = count};
}

uint64_t emu_mbarrier_arrive(EmuThread *thread, EmuMbarrier *barrier, uint32_t count, int32_t bytes, bool drops)
{
    EmuMbarrier before = *barrier;
    (void)thread;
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

bool emu_mbarrier_has_completed(EmuThread *thread, const EmuMbarrier *barrier, uint32_t phase)
{
    (void)thread;
    return barrier->phase != (phase & 1);
}
