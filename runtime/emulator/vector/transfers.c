#include "vector/transfers.h"

#include <string.h>

/* What the largest chunk needs, and the smallest page that any host has. */
enum { CHUNK = 8, PAGE_BYTES = 4096 };

typedef enum { STRIDED, GENERIC, SHARED } Addressing;

/* Everything here is inlined, so that each function below has one tight loop for each size. */
typedef struct {
    Addressing addressing;
    bool stores;
    char *buffer;
    u32 mask;
    char *base;
    s64 stride, jump;
    u32 wrapped;
    const void *addresses;
    u64 offset;
    bool must_fill;
} LaneTransfer;

EMU_INLINE char *place_of(const LaneTransfer *transfer, u32 lane)
{
    if (transfer->addressing == GENERIC)
        return emu_bytes(((const u64 *)transfer->addresses)[lane] + transfer->offset);
    if (transfer->addressing == SHARED)
        return transfer->base + (u32)(((const u32 *)transfer->addresses)[lane * transfer->stride] + transfer->offset);
    return transfer->base + lane * transfer->stride + (transfer->wrapped >> lane & 1 ? transfer->jump : 0);
}

EMU_INLINE void move_lane(const LaneTransfer *transfer, u32 lane, u32 size)
{
    char *place = place_of(transfer, lane), *slot = transfer->buffer + lane * (size < 4 ? 4 : size);
    if (EMU_UNLIKELY((uintptr_t)place & (size - 1)))
        emu_misaligned(transfer->addressing == SHARED ? (u64)(place - transfer->base) : emu_address(place));
    if (transfer->stores)
        memcpy(place, slot, size);
    else if (size < 4)
        *(u32 *)slot = size == 1 ? *(u8 *)place : *(u16 *)place;
    else
        memcpy(slot, place, size);
}

EMU_INLINE void move_lanes(const LaneTransfer *transfer, u32 size)
{
    if (!EMU_IS_DENSE(transfer->mask, CHUNK)) {
        EMU_FOR_LANES (lane, transfer->mask)
            move_lane(transfer, lane, size);
        return;
    }
    for (u32 first = 0, count = EMU_LANE_COUNT(transfer->mask); first < count; first += 4) {
#pragma GCC unroll 4
        for (u32 i = 0; i < 4; i++)
            move_lane(transfer, first + i, size);
    }
}

/* Where lane 0 is or would be, if the active lanes' elements lie side by side; else NULL. */
EMU_INLINE char *contiguous_start(const LaneTransfer *transfer, u32 size)
{
    u32 mask = transfer->mask, first = __builtin_ctz(mask), last = EMU_LANE_COUNT(mask) - 1;
    char *start = place_of(transfer, first) - first * size;
    if (place_of(transfer, last) != start + last * size || (uintptr_t)start & (size - 1))
        return NULL;
    if (transfer->addressing == STRIDED)
        return transfer->stride == size ? start : NULL;
    uintptr_t differences = 0;
    if (mask == ~0U) {
        for (u32 lane = 0; lane < EMU_WARP_SIZE; lane++)
            differences |= (uintptr_t)place_of(transfer, lane) ^ (uintptr_t)(start + lane * size);
    } else {
        EMU_FOR_LANES (lane, mask)
            differences |= (uintptr_t)place_of(transfer, lane) ^ (uintptr_t)(start + lane * size);
    }
    return differences ? NULL : start;
}

/* An inactive lane may be read if it cannot fault: if it is on the page of an active one. */
EMU_INLINE bool is_readable(const char *start, u32 mask, u32 size)
{
    return EMU_IS_DENSE(mask, CHUNK) || (uintptr_t)start % PAGE_BYTES + EMU_WARP_SIZE * size <= PAGE_BYTES;
}

EMU_INLINE void move_narrow_warp(char *restrict place, u32 *restrict words, u32 size, bool stores)
{
    for (u32 lane = 0; lane < EMU_WARP_SIZE; lane++) {
        if (!stores)
            words[lane] = size == 1 ? ((u8 *)place)[lane] : ((u16 *)place)[lane];
        else if (size == 1)
            ((u8 *)place)[lane] = words[lane];
        else
            ((u16 *)place)[lane] = words[lane];
    }
}

EMU_INLINE const char *move_sized(const LaneTransfer *transfer, u32 size)
{
    u32 mask = transfer->mask;
    char *start = contiguous_start(transfer, size);
    if (start && size >= 4 && !transfer->stores && !transfer->must_fill && is_readable(start, mask, size))
        return start;
    if (start && size < 4 && mask == ~0U)
        move_narrow_warp(start, (u32 *)transfer->buffer, size, transfer->stores);
    else if (start && mask == ~0U)
        memcpy(transfer->stores ? start : transfer->buffer, transfer->stores ? transfer->buffer : start,
               EMU_WARP_SIZE * size);
    else
        move_lanes(transfer, size);
    return transfer->buffer;
}

EMU_INLINE const char *move(LaneTransfer transfer, u32 size)
{
    transfer.must_fill = size & EMU_FILL;
    switch (size & ~EMU_FILL) {
    case 1:
        return move_sized(&transfer, 1);
    case 2:
        return move_sized(&transfer, 2);
    case 4:
        return move_sized(&transfer, 4);
    case 8:
        return move_sized(&transfer, 8);
    default:
        return move_sized(&transfer, 16);
    }
}

const char *emu_gather_strided(char *buffer, u32 mask, u32 size, char *first, s64 stride, u32 wrapped, s64 jump)
{
    return move((LaneTransfer){STRIDED, false, buffer, mask, first, stride, jump, wrapped}, size);
}

void emu_scatter_strided(char *buffer, u32 mask, u32 size, char *first, s64 stride, u32 wrapped, s64 jump)
{
    move((LaneTransfer){STRIDED, true, buffer, mask, first, stride, jump, wrapped}, size);
}

const char *emu_gather_generic(char *buffer, u32 mask, u32 size, const u64 *addresses, u64 offset)
{
    return move((LaneTransfer){GENERIC, false, buffer, mask, .addresses = addresses, .offset = offset}, size);
}

void emu_scatter_generic(char *buffer, u32 mask, u32 size, const u64 *addresses, u64 offset)
{
    move((LaneTransfer){GENERIC, true, buffer, mask, .addresses = addresses, .offset = offset}, size);
}

const char *emu_gather_shared(char *buffer, u32 mask, u32 size, const u32 *addresses, u32 offset, char *shared,
                              u32 words)
{
    return move((LaneTransfer){SHARED, false, buffer, mask, shared, words, .addresses = addresses, .offset = offset},
                size);
}

void emu_scatter_shared(char *buffer, u32 mask, u32 size, const u32 *addresses, u32 offset, char *shared, u32 words)
{
    move((LaneTransfer){SHARED, true, buffer, mask, shared, words, .addresses = addresses, .offset = offset}, size);
}
