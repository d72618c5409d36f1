/* The vector form runs a block as *gangs*: up to 32 threads that differ only in threadIdx.x, one in each lane.
 *
 * A gang's *frame* starts with its EmuGang. Then come the masks of the lanes that wait further on in the kernel, in the
 * kernel's order, and then the registers that outlive a stop. So a copy of a frame is a gang too. That is how a gang is
 * *split* when some of its lanes must stop for the others. */
#pragma once
#include "vector/masks.h"

typedef enum {
    EMU_GANG_READY,
    EMU_GANG_AT_BARRIER,
    EMU_GANG_AT_MEETING, /* with other lanes of its warp, for a collective */
    EMU_GANG_AT_SITE,    /* as emu_converge() means it */
    EMU_GANG_POLLING,
    EMU_GANG_STUCK,  /* polling, and its waiting lanes may be what it waits for */
    EMU_GANG_FAILED, /* an assertion */
    EMU_GANG_ENDED,
} EmuGangState;

/* Arrays are given by their offsets in the frame, or zero. */
typedef struct {
    u32 operation;
    u32 members, members_array;
    u32 value_array, value_size; /* A size of 1 is a predicate's mask. */
} EmuMeeting;

typedef struct {
    EmuDim index; /* %tid of lane 0, which need not be a thread */
    u32 rank;
    u32 lanes;      /* that have not exited */
    u32 others;     /* at least the living lanes of its warp that are in other gangs */
    u32 active;     /* those that go on at `resume` */
    u32 resume;     /* 0 at the start; then one for each waiting mask, and then the stops */
    u32 met;        /* who was at the last meeting or site */
    u32 ayes, noes; /* for bar.red: the gang's mask on arrival, and the block's counts afterwards */
    u32 polls, polling_lanes, stalled_polls;
    bool loop_has_state; /* the loop that polls carries registers from turn to turn, so it may be more than a wait */
    EmuGangState state;
    const void *caller; /* where it waits at a barrier or a meeting, as a return address */
    EmuMeeting meeting;
} EmuGang;

typedef struct {
    EmuGangState (*run)(EmuBlock *block, EmuGang *gang);
    u32 frame_bytes;
    u32 local_bytes; /* for each thread, at the start of the block's scratch */
    u32 waiting_masks;
    bool needs_warps; /* Else a thread's lane need not be its %laneid. */
    bool counts_votes;
} EmuGangKernel;

void emu_run_gangs(EmuBlock *block, const EmuGangKernel *kernel);

#define EMU_GANG_STOP(gang, running, resume_at, state) ((gang)->active = (running), (gang)->resume = (resume_at), state)

/* What a call would leave as its return address, at less cost. */
#ifdef __x86_64__
#define EMU_GANG_NOTE_PLACE(gang) __asm__ volatile("lea 0(%%rip), %0" : "=r"((gang)->caller))
#else
#define EMU_GANG_NOTE_PLACE(gang) __asm__ volatile("adr %0, . + 4" : "=r"((gang)->caller))
#endif

/* For less than a whole warp. If it is false, or once the gang goes on, `met` is set, and the array of values has those
 * of all who met, and zeros for the rest. */
bool emu_gang_must_meet(EmuBlock *block, EmuGang *gang, u32 active, u32 operation, u32 members,
                        const u32 *members_array, void *values, u32 value_size);

/* On the back edge of a loop that polls: EMU_GANG_READY, or the state to stop in. A loop that lanes keep leaving, as
 * they do one around atomicCAS(), is no reason to split the gang for a long while. */
EMU_INLINE EmuGangState emu_gang_poll(EmuGang *gang, u32 active, bool loop_has_state)
{
    gang->stalled_polls = active == gang->polling_lanes ? gang->stalled_polls + 1 : 0;
    gang->polling_lanes = active;
    if (++gang->polls % 64)
        return EMU_GANG_READY;
    gang->loop_has_state = loop_has_state;
    return gang->stalled_polls >= 48 || gang->polls % 16384 == 0 ? EMU_GANG_STUCK : EMU_GANG_POLLING;
}
