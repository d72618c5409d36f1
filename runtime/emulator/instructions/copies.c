#include "instructions/copies.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_COPIES = 64 };

typedef struct {
    void *destination;
    const void *source;
    u8 size, source_size;
    u32 group;
} Copy;

/* A thread's copies that are not made yet, oldest first. */
typedef struct {
    u32 made, started, groups;
    Copy ring[MAX_COPIES];
} Queue;

static void make_oldest(Queue *queue)
{
    const Copy *copy = &queue->ring[queue->made++ % MAX_COPIES];
    if (copy->source_size == 16) {
        memcpy(copy->destination, copy->source, 16);
        return;
    }
    memset(copy->destination, 0, copy->size);
    if (copy->source_size > 0)
        memcpy(copy->destination, copy->source, copy->source_size);
}

void emu_start_copy(EmuThread *thread, void *destination, u32 size, const void *source, u32 source_size)
{
    if (source_size > size)
        emu_fault(EMU_ILLEGAL_INSTRUCTION);
    /* A wild address faults here, where the line is known. */
    if (source_size > 0)
        (void)*(const volatile char *)source;

    Queue *queue = thread->copies;
    if (!queue) {
        queue = thread->copies = malloc(sizeof *queue);
        if (!queue)
            emu_fault(EMU_LAUNCH_FAILURE);
        queue->made = queue->started = queue->groups = 0;
    }
    if (queue->started - queue->made == MAX_COPIES)
        make_oldest(queue);
    queue->ring[queue->started++ % MAX_COPIES] = (Copy){destination, source, size, source_size, queue->groups};
}

void emu_commit_copies(EmuThread *thread)
{
    Queue *queue = thread->copies;
    if (queue)
        queue->groups++;
}

void emu_wait_for_copies(EmuThread *thread, u32 pending)
{
    Queue *queue = thread->copies;
    while (queue && queue->made != queue->started &&
           queue->groups - queue->ring[queue->made % MAX_COPIES].group > pending)
        make_oldest(queue);
}

void emu_finish_copies(EmuThread *thread)
{
    Queue *queue = thread->copies;
    while (queue && queue->made != queue->started)
        make_oldest(queue);
}
