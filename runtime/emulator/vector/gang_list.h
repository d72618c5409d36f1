/* The gangs of a running block. */
#pragma once
#include "vector/gang.h"

typedef struct {
    const EmuGangKernel *kernel;
    char *frames; /* with room for one for each thread, since no gang is ever empty when it is made */
    u32 count;
} EmuGangList;

EMU_INLINE EmuGang *emu_gang_at(const EmuGangList *list, u32 index)
{
    return (EmuGang *)(list->frames + (size_t)index * list->kernel->frame_bytes);
}

EMU_INLINE EmuThread emu_thread_in_lane(EmuBlock *block, const EmuGang *gang, u32 lane)
{
    return (EmuThread){block, {gang->index.x + lane, gang->index.y, gang->index.z}, gang->rank + lane};
}

#define EMU_FOR_GANGS(gang, list)                                                                                      \
    for (EmuGang *gang = emu_gang_at(list, 0); gang != emu_gang_at(list, (list)->count);                               \
         gang = (EmuGang *)((char *)gang + (list)->kernel->frame_bytes))

/* Moves some of a gang's lanes to a copy of it, at the end of the list. */
EMU_INLINE EmuGang *emu_gang_split(EmuGangList *list, EmuGang *gang, u32 lanes)
{
    EmuGang *copy = __builtin_memcpy(emu_gang_at(list, list->count++), gang, list->kernel->frame_bytes);
    copy->others |= gang->lanes & ~lanes;
    copy->lanes = lanes;
    copy->active &= lanes;
    gang->others |= lanes;
    gang->lanes &= ~lanes;
    gang->active &= ~lanes;
    return copy;
}
