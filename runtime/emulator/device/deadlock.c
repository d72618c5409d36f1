#include "device/deadlock.h"
#include "device/fault.h"
#include "device/source_line.h"
#include <stdio.h>

enum { MOST_PLACES_SHOWN = 8 };

typedef struct {
    const Thread *first;
    uint32_t count;
    int barrier; /* -1 for a collective */
} Place;

static int barrier_of(const Block *block, uint32_t warp, uint32_t lane)
{
    FOR_EACH_BIT (index, block->open_barriers)
        if ((block->barriers[index].gathering[warp] | block->barriers[index].waiting[warp]) >> lane & 1)
            return index;
    return -1;
}

static bool is_at(const Place *place, const Thread *thread, int barrier)
{
    return place->first->waiting_at == thread->waiting_at && place->barrier == barrier &&
           (barrier >= 0 || place->first->mask == thread->mask);
}

static uint32_t find_places(const Block *block, Place places[MOST_PLACES_SHOWN])
{
    uint32_t count = 0;
    FOR_EACH_BIT (warp, block->alive_warps) {
        FOR_EACH_BIT (lane, block->warps[warp].alive) {
            const Thread *thread = &block->warps[warp].threads[lane];
            int barrier = barrier_of(block, warp, lane);
            uint32_t i = 0;
            while (i < count && !is_at(&places[i], thread, barrier))
                i++;
            if (i < count)
                places[i].count++;
            else if (count < MOST_PLACES_SHOWN)
                places[count++] = (Place){thread, 1, barrier};
        }
    }
    return count;
}

static void print_place(FILE *out, const Block *block, const Place *place)
{
    EmuDim first = place->first->abi.index;
    fprintf(out, "\n  thread (%u,%u,%u)", first.x, first.y, first.z);
    if (place->count > 1)
        fprintf(out, " and %u more", place->count - 1);
    if (place->barrier < 0)
        fprintf(out, ": waiting for the lanes 0x%08x of the warp", place->first->mask);
    else if (block->barriers[place->barrier].expected_threads)
        fprintf(out, ": waiting for %u threads at barrier %d", block->barriers[place->barrier].expected_threads,
                place->barrier);
    else
        fprintf(out, ": waiting for the whole block at barrier %d", place->barrier);
    char line[EMU_TEXT_SIZE];
    if (emu_source_line(place->first->waiting_at, line, sizeof line))
        fprintf(out, ", at %s", line);
}

void emu_stop_for_deadlock(const Block *block)
{
    emu_claim_stop();
    char *text, where[EMU_TEXT_SIZE];
    size_t size;
    FILE *out = open_memstream(&text, &size);
    Place places[MOST_PLACES_SHOWN];
    for (uint32_t i = 0, count = find_places(block, places); i < count; i++)
        print_place(out, block, &places[i]);
    fclose(out);
    emu_describe_thread(&block->abi, NULL, NULL, where, sizeof where);
    emu_stop("deadlock in %s%s\n  Each thread that a barrier or a mask names must come to it, or exit.", where, text);
}

void emu_stop_for_mask(const Thread *thread)
{
    emu_claim_stop();
    char where[EMU_TEXT_SIZE];
    emu_describe_thread(thread->abi.block, &thread->abi, thread->waiting_at, where, sizeof where);
    emu_stop("lane %u is not in its own mask 0x%08x\n  in %s\n  Only the lanes that the mask names may make the call.",
             thread->abi.rank % EMU_WARP_SIZE, thread->mask, where);
}
