#include "device/deadlock.h"
#include "device/fault.h"
#include "device/source_line.h"
#include <stdio.h>

enum { MOST_PLACES_SHOWN = 8 };

static bool is_same_place(const EmuWait *a, const EmuWait *b)
{
    return a->caller == b->caller && a->barrier == b->barrier && (a->barrier >= 0 || a->mask == b->mask);
}

static void print_wait(FILE *out, const EmuWait *wait, uint32_t others)
{
    fprintf(out, "\n  thread (%u,%u,%u)", wait->thread.x, wait->thread.y, wait->thread.z);
    if (others)
        fprintf(out, " and %u more", others);
    if (wait->barrier < 0)
        fprintf(out, ": waiting for the lanes 0x%08x of the warp", wait->mask);
    else if (wait->expected_threads)
        fprintf(out, ": waiting for %u threads at barrier %d", wait->expected_threads, wait->barrier);
    else
        fprintf(out, ": waiting for the whole block at barrier %d", wait->barrier);
    char line[EMU_TEXT_SIZE];
    if (emu_source_line(wait->caller, line, sizeof line))
        fprintf(out, ", at %s", line);
}

static uint32_t count_at(const EmuWait *place, const EmuWait *waits, uint32_t count)
{
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++)
        found += is_same_place(place, &waits[i]);
    return found;
}

void emu_stop_for_waits(const EmuBlock *block, const EmuWait *waits, uint32_t count)
{
    emu_claim_stop();
    char *text, where[EMU_TEXT_SIZE];
    size_t size;
    FILE *out = open_memstream(&text, &size);
    for (uint32_t i = 0, shown = 0; i < count && shown < MOST_PLACES_SHOWN; i++) {
        if (!count_at(&waits[i], waits, i)) {
            print_wait(out, &waits[i], count_at(&waits[i], waits, count) - 1);
            shown++;
        }
    }
    fclose(out);
    emu_describe_thread(block, NULL, NULL, where, sizeof where);
    emu_stop("deadlock in %s%s\n  Each thread that a barrier or a mask names must come to it, or exit.", where, text);
}

static EmuWait wait_of(const Block *block, uint32_t warp, uint32_t lane)
{
    const Thread *thread = &block->warps[warp].threads[lane];
    FOR_EACH_BIT (index, block->open_barriers) {
        const Barrier *barrier = &block->barriers[index];
        if ((barrier->gathering[warp] | barrier->waiting[warp]) >> lane & 1)
            return (EmuWait){thread->abi.index, index, barrier->expected_threads, 0, thread->waiting_at};
    }
    return (EmuWait){thread->abi.index, -1, 0, thread->mask, thread->waiting_at};
}

void emu_stop_for_deadlock(const Block *block)
{
    EmuWait waits[EMU_MAX_BLOCK_THREADS];
    uint32_t count = 0;
    FOR_EACH_BIT (warp, block->alive_warps)
        FOR_EACH_BIT (lane, block->warps[warp].alive)
            waits[count++] = wait_of(block, warp, lane);
    emu_stop_for_waits(&block->abi, waits, count);
}

void emu_stop_for_mask(const EmuThread *thread, uint32_t mask, const void *caller)
{
    emu_claim_stop();
    char where[EMU_TEXT_SIZE];
    emu_describe_thread(thread->block, thread, caller, where, sizeof where);
    emu_stop("lane %u is not in its own mask 0x%08x\n  in %s\n  Only the lanes that the mask names may make the call.",
             thread->rank % EMU_WARP_SIZE, mask, where);
}

void emu_warn_of_stall(const EmuGrid *grid, uint64_t blocks_left)
{
    char name[EMU_TEXT_SIZE];
    emu_demangle(grid->kernel->name, name, sizeof name);
    fprintf(stderr,
            "cubuild: warning: the running blocks of %s are all waiting in loops, and %lu more cannot start until some "
            "end\n"
            "  If they wait for those, size the grid with cudaOccupancyMaxActiveBlocksPerMultiprocessor().\n",
            name, blocks_left);
}
