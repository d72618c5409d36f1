/* The checks of a whole gang's access. If all its lanes stay in the span that the instruction last used, one test does.
 */
#include "checks/checks.h"
#include "device/block.h"
#include <string.h>

static inline void check_lane(EmuThread *thread, const EmuSite *site, uint32_t rank, uint64_t address)
{
    thread->rank = rank;
    emu_checked(thread, thread->block->checks, site, address, EMU_INITCHECK, NULL, 0);
}

/* For the `size` bytes that the lanes lie in. If they fill them, a write marks them. */
static inline bool is_all_written(const EmuSpan *span, const EmuSite *site, uint64_t start, uint64_t size,
                                  bool is_filled)
{
    uint8_t *written = (uint8_t *)(start + span->to_written);
    if (is_filled && site->kind & EMU_WRITES)
        return memset(written, 0xff, size);
    return size <= EMU_WARP_SIZE * site->size && !memchr(written, 0, size);
}

void emu_check_strided(EmuThread *thread, const EmuSite *site, uint32_t rank, uint32_t mask, const char *bytes,
                       int64_t stride, uint32_t wrapped, int64_t jump)
{
    if (!mask)
        return;
    uint64_t first = emu_address(bytes);
    const EmuSpan *span = &((const EmuChecked *)thread->block->checks)->known[site->slot];
    uint32_t lowest = __builtin_ctz(mask), highest = 31 - __builtin_clz(mask);
    EmuSpan lanes = emu_span_of_lanes(site, mask, first, stride);
    bool is_inside = emu_span_holds_lanes(span, site, lanes, stride) && !(wrapped & mask);
    bool is_filled = stride == site->size && mask >> lowest == UINT32_MAX >> (31 - highest + lowest);
    if (is_inside && (!span->to_written || is_all_written(span, site, lanes.start, lanes.end - lanes.start, is_filled)))
        return;
    FOR_EACH_BIT (lane, mask)
        check_lane(thread, site, rank + lane, first + lane * stride + (wrapped >> lane & 1 ? jump : 0));
}

void emu_check_generic(EmuThread *thread, const EmuSite *site, uint32_t rank, uint32_t mask, const uint64_t *addresses,
                       uint64_t offset)
{
    FOR_EACH_BIT (lane, mask)
        check_lane(thread, site, rank + lane, addresses[lane] + offset);
}

void emu_check_shared(EmuThread *thread, const EmuSite *site, uint32_t rank, uint32_t mask, const uint32_t *addresses,
                      uint32_t offset, char *shared, uint32_t words)
{
    FOR_EACH_BIT (lane, mask)
        check_lane(thread, site, rank + lane, emu_address(shared) + (uint32_t)(addresses[lane * words] + offset));
}
