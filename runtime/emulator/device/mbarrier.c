#include "device/mbarrier.h"
#include "device/hooks.h"

void emu_mbarrier_init(EmuThread *thread, EmuMbarrier *barrier, uint32_t count)
{
    (void)thread;
    *barrier = (EmuMbarrier){.expected = count, .pending = count};
}

uint64_t emu_mbarrier_arrive(EmuThread *thread, EmuMbarrier *barrier, uint32_t count, int32_t bytes, bool drops)
{
    EmuMbarrier before = *barrier;
    if (emu_hooks.mbarrier_arrived)
        emu_hooks.mbarrier_arrived(thread, barrier);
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
    bool has_completed = barrier->phase != (phase & 1);
    if (has_completed && emu_hooks.mbarrier_passed)
        emu_hooks.mbarrier_passed(thread, barrier);
    return has_completed;
}
