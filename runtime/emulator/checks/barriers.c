#include "checks/barriers.h"
#include "checks/report.h"
#include "checks/state.h"
#include "device/block.h"
#include <string.h>

/* The compiler may copy a barrier, so what counts is its place in the source. */
static bool is_same_place(const EmuSite *a, const EmuSite *b)
{
    return a == b || !a->file || !b->file ||
           (a->line == b->line && a->column == b->column && !strcmp(a->file, b->file));
}

static void report(const EmuBlock *block, uint32_t first, const EmuSite *first_site, uint32_t second,
                   const EmuSite *second_site)
{
    if (!emu_report_is_new(first_site, second_site))
        return;
    Words one = emu_words_for_thread(block, first, "waits", first_site);
    Words other = emu_words_for_thread(block, second, "waits", second_site);
    emu_report(
        block, "threads of one block wait at different barriers",
        "  %s\n  %s\n  __syncthreads() may stand under a condition only if that is the same for the whole block\n",
        one.text, other.text);
}

void emu_lanes_reach_barrier(const EmuBlock *block, const EmuSite *site, uint32_t rank, uint32_t mask)
{
    EmuCheckedThread *threads = checked_block(block)->abi.threads;
    FOR_EACH_BIT (lane, mask)
        threads[rank + lane].barrier = site;
}

void emu_check_barrier(EmuBlock *block, uint32_t barrier, const uint32_t lanes[EMU_WARP_SIZE])
{
    (void)barrier;
    EmuCheckedThread *threads = checked_block(block)->abi.threads;
    const EmuSite *expected = NULL;
    uint32_t first = 0;
    for (uint32_t warp = 0; warp < MAX_WARPS; warp++) {
        FOR_EACH_BIT (lane, lanes[warp]) {
            uint32_t rank = warp * EMU_WARP_SIZE + lane;
            const EmuSite *site = threads[rank].barrier;
            threads[rank].barrier = NULL;
            if (!expected) {
                expected = site;
                first = rank;
            } else if (site && !is_same_place(expected, site)) {
                report(block, first, expected, rank, site);
            }
        }
    }
}
