#include "vector/meetings.h"
#include "device/hooks.h"

static char *in_frame(const EmuGang *gang, u32 offset)
{
    return (char *)gang + offset;
}

static u32 offset_of(const EmuGang *gang, const void *array)
{
    return array ? (const char *)array - (const char *)gang : 0;
}

static u32 members_of(const EmuGang *gang, u32 lane)
{
    const EmuMeeting *meeting = &gang->meeting;
    return meeting->members_array ? ((u32 *)in_frame(gang, meeting->members_array))[lane] : meeting->members;
}

static u32 all_members(const EmuGang *gang, u32 lanes)
{
    u32 members = gang->meeting.members;
    EMU_FOR_LANES (lane, gang->meeting.members_array ? lanes : 0)
        members |= members_of(gang, lane);
    return members;
}

/* Copies the values of `lanes` from another gang, or with none clears them. */
static void fill_values(EmuGang *gang, u32 lanes, const EmuGang *from)
{
    static const u64 zeros[EMU_WARP_SIZE];
    u32 size = gang->meeting.value_size;
    char *to = in_frame(gang, gang->meeting.value_array);
    const char *source = from ? in_frame(from, from->meeting.value_array) : (const char *)zeros;
    if (size == 1)
        *(u32 *)to = (*(u32 *)to & ~lanes) | (*(const u32 *)source & lanes);
    EMU_FOR_LANES (lane, size == 4 ? lanes : 0)
        ((u32 *)to)[lane] = ((const u32 *)source)[lane];
    EMU_FOR_LANES (lane, size == 8 ? lanes : 0)
        ((u64 *)to)[lane] = ((const u64 *)source)[lane];
}

EmuWait emu_wait_of(EmuBlock *block, const EmuGang *gang, u32 lane)
{
    EmuDim thread = emu_thread_in_lane(block, gang, lane).index;
    if (gang->state == EMU_GANG_AT_BARRIER)
        return (EmuWait){thread, .caller = gang->caller};
    return (EmuWait){thread, -1, .mask = members_of(gang, lane), gang->caller};
}

static void stop_for_mask(EmuBlock *block, const EmuGang *gang, u32 lane)
{
    EmuThread thread = emu_thread_in_lane(block, gang, lane);
    emu_stop_for_mask(&thread, members_of(gang, lane), gang->caller);
}

/* For lanes that have all met those whom their masks name. */
static void tell_of_meetings(EmuBlock *block, const EmuGang *gang, u32 lane, u32 lanes)
{
    while (emu_hooks.collective_completed && lanes) {
        u32 members = members_of(gang, lane);
        emu_hooks.collective_completed(block, gang->rank / EMU_WARP_SIZE, members, members & lanes);
        lanes &= ~members;
        lane = lanes ? __builtin_ctz(lanes) : 0;
    }
}

bool emu_gang_must_meet(EmuBlock *block, EmuGang *gang, u32 active, u32 operation, u32 members,
                        const u32 *members_array, void *values, u32 value_size)
{
    gang->caller = __builtin_return_address(0);
    gang->meeting =
        (EmuMeeting){operation, members, offset_of(gang, members_array), offset_of(gang, values), value_size};
    EMU_FOR_LANES (lane, members_array ? active : active & ~members)
        if (!(members_of(gang, lane) >> lane & 1))
            stop_for_mask(block, gang, lane);
    members = all_members(gang, active);
    gang->met = active;
    fill_values(gang, ~active, NULL);
    if (members & (gang->lanes | gang->others) & ~active)
        return true;
    tell_of_meetings(block, gang, __builtin_ctz(active), active);
    return false;
}

/* The living gangs of one warp. */
typedef struct {
    EmuGang *gangs[EMU_WARP_SIZE];
    u32 count, living;
    EmuGang *owners[EMU_WARP_SIZE];
} WarpGangs;

static WarpGangs gangs_of_warp(const EmuGangList *list, const EmuGang *member)
{
    WarpGangs warp = {0};
    EMU_FOR_GANGS (gang, list) {
        if (gang->rank != member->rank || gang->state == EMU_GANG_ENDED)
            continue;
        warp.gangs[warp.count++] = gang;
        warp.living |= gang->lanes;
        EMU_FOR_LANES (lane, gang->lanes)
            warp.owners[lane] = gang;
    }
    for (u32 i = 0; i < warp.count; i++)
        warp.gangs[i]->others = warp.living & ~warp.gangs[i]->lanes;
    return warp;
}

/* The lanes that meet this one, or none while one of them is missing. */
static u32 complete_group(const WarpGangs *warp, const EmuGang *gang, u32 lane)
{
    u32 members = members_of(gang, lane);
    EMU_FOR_LANES (other, members & warp->living) {
        const EmuGang *owner = warp->owners[other];
        if (owner->state != EMU_GANG_AT_MEETING || owner->meeting.operation != gang->meeting.operation ||
            members_of(owner, other) != members)
            return 0;
    }
    return (members & warp->living) | 1U << lane;
}

static bool release_meetings_of(EmuBlock *block, EmuGangList *list, const WarpGangs *warp)
{
    u32 complete = 0;
    for (u32 i = 0; i < warp->count; i++) {
        EmuGang *gang = warp->gangs[i];
        EMU_FOR_LANES (lane, gang->state == EMU_GANG_AT_MEETING ? gang->lanes : 0) {
            u32 group = complete >> lane & 1 ? 0 : complete_group(warp, gang, lane);
            tell_of_meetings(block, gang, lane, group);
            complete |= group;
        }
    }
    for (u32 i = 0; i < warp->count; i++) {
        EmuGang *gang = warp->gangs[i];
        if (!(gang->lanes & complete))
            continue;
        u32 members = all_members(gang, gang->lanes & complete);
        for (u32 j = 0; j < warp->count; j++) {
            const EmuGang *other = warp->gangs[j];
            u32 lanes = other->lanes & members;
            if (j != i && lanes) {
                fill_values(gang, lanes, other);
                gang->met |= lanes;
            }
        }
    }
    for (u32 i = 0; i < warp->count; i++) {
        EmuGang *gang = warp->gangs[i];
        if (gang->lanes & complete && gang->lanes & ~complete)
            emu_gang_split(list, gang, gang->lanes & ~complete);
        if (gang->lanes & complete)
            gang->state = EMU_GANG_READY;
    }
    return complete;
}

/* The gangs at the earliest site go on together. */
static bool release_sites_of(const WarpGangs *warp)
{
    u32 earliest = ~0U, lanes = 0;
    for (u32 i = 0; i < warp->count; i++) {
        const EmuGang *gang = warp->gangs[i];
        if (gang->state == EMU_GANG_READY)
            return false;
        if (gang->state == EMU_GANG_AT_SITE && gang->resume <= earliest) {
            lanes = gang->active | (gang->resume == earliest ? lanes : 0);
            earliest = gang->resume;
        }
    }
    for (u32 i = 0; i < warp->count; i++) {
        if (warp->gangs[i]->active & lanes) {
            warp->gangs[i]->met = lanes;
            warp->gangs[i]->state = EMU_GANG_READY;
        }
    }
    return lanes;
}

static bool release(EmuBlock *block, EmuGangList *list, EmuGangState state)
{
    bool has_released = false;
    u32 warps_seen = 0;
    EMU_FOR_GANGS (gang, list) {
        u32 bit = 1U << gang->rank / EMU_WARP_SIZE;
        if (gang->state != state || warps_seen & bit)
            continue;
        warps_seen |= bit;
        WarpGangs warp = gangs_of_warp(list, gang);
        has_released |= state == EMU_GANG_AT_SITE ? release_sites_of(&warp) : release_meetings_of(block, list, &warp);
    }
    return has_released;
}

bool emu_release_meetings(EmuBlock *block, EmuGangList *list)
{
    return release(block, list, EMU_GANG_AT_MEETING);
}

bool emu_release_sites(EmuBlock *block, EmuGangList *list)
{
    return release(block, list, EMU_GANG_AT_SITE);
}
