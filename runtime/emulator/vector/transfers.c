#include "vector/transfers.h"

#include <string.h>

/* What the largest chunk needs, and the smallest page that any host has. */
enum { CHUNK = 8, PAGE_BYTES = 4096 };

typedef VECTOR(u32, 4) FourWords;
typedef VECTOR(u64, 2) TwoAddresses;

typedef enum { STRIDED, GENERIC, SHARED } Addressing;

/* Everything here is inlined, so that each function at the end has its own tight loops for each size. */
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

EMU_INLINE void move_lane(const LaneTransfer *transfer, u32 lane, char *place, u32 size)
{
    char *slot = transfer->buffer + lane * (size < 4 ? 4 : size);
    if (transfer->stores)
        memcpy(place, slot, size);
    else if (size < 4)
        *(u32 *)slot = size == 1 ? *(u8 *)place : *(u16 *)place;
    else
        memcpy(slot, place, size);
}

/* For any mask and any addresses. */
EMU_INLINE void move_each_lane(const LaneTransfer *transfer, u32 size)
{
    EMU_FOR_LANES (lane, transfer->mask) {
        char *place = place_of(transfer, lane);
        if (EMU_UNLIKELY((uintptr_t)place & (size - 1)))
            emu_misaligned(transfer->addressing == SHARED ? (u64)(place - transfer->base) : emu_address(place));
        move_lane(transfer, lane, place, size);
    }
}

/* The bits in which any of the first `count` addresses differs from where it would be if they were contiguous. */
EMU_INLINE u64 differing_bits(const LaneTransfer *transfer, u32 count, u32 size)
{
    if (transfer->addressing == STRIDED)
        return transfer->stride - size;
    if (transfer->addressing == SHARED && transfer->stride == 1) {
        const FourWords *words = transfer->addresses;
        FourWords bits = {0}, expected = (FourWords){0, 1, 2, 3} * size + words[0][0];
        for (u32 i = 0; i < count / 4; i += 2, expected += 8 * size)
            bits |= (words[i] ^ expected) | (words[i + 1] ^ (expected + 4 * size));
        return bits[0] | bits[1] | bits[2] | bits[3];
    }
    const TwoAddresses *pairs = transfer->addresses;
    TwoAddresses bits = {0}, expected = (TwoAddresses){0, size} + pairs[0][0];
    for (u32 i = 0; i < count / 2; i += 2, expected += 4 * size)
        bits |= (pairs[i] ^ expected) | (pairs[i + 1] ^ (expected + 2 * size));
    return bits[0] | bits[1];
}

EMU_INLINE void move_narrow_chunk(char *restrict place, u32 *restrict words, u32 size, bool stores)
{
    for (u32 lane = 0; lane < CHUNK; lane++) {
        if (!stores)
            words[lane] = size == 1 ? ((u8 *)place)[lane] : ((u16 *)place)[lane];
        else if (size == 1)
            ((u8 *)place)[lane] = words[lane];
        else
            ((u16 *)place)[lane] = words[lane];
    }
}

EMU_INLINE void move_contiguous(const LaneTransfer *transfer, char *start, u32 count, u32 size)
{
    for (u32 first = 0; first < count; first += CHUNK) {
        char *place = start + first * size, *slots = transfer->buffer + first * (size < 4 ? 4 : size);
        if (size < 4)
            move_narrow_chunk(place, (u32 *)slots, size, transfer->stores);
        else
            memcpy(transfer->stores ? place : slots, transfer->stores ? slots : place, CHUNK * size);
    }
}

/* For whole chunks, whose addresses can be examined together. False if one is misaligned. */
EMU_INLINE bool move_dense(const LaneTransfer *transfer, u32 size, const char **elements)
{
    u32 count = EMU_LANE_COUNT(transfer->mask);
    u64 differences = differing_bits(transfer, count, size);
    char *start = place_of(transfer, 0);
    if (((uintptr_t)start | differences) & (size - 1))
        return false;
    if (!differences && size >= 4 && !transfer->stores && !transfer->must_fill) {
        *elements = start;
    } else if (!differences) {
        move_contiguous(transfer, start, count, size);
    } else {
        for (u32 first = 0; first < count; first += CHUNK) {
#pragma GCC unroll 8
            for (u32 i = 0; i < CHUNK; i++)
                move_lane(transfer, first + i, place_of(transfer, first + i), size);
        }
    }
    return true;
}

/* An inactive lane may be read if it cannot fault: if it is on the page of an active one. */
EMU_INLINE bool can_read_all_lanes(const LaneTransfer *transfer, u32 size)
{
    uintptr_t start = (uintptr_t)transfer->base;
    return transfer->addressing == STRIDED && !transfer->stores && !transfer->must_fill && size >= 4 &&
           transfer->stride == size && !transfer->wrapped && start % size == 0 &&
           start % PAGE_BYTES + EMU_WARP_SIZE * size <= PAGE_BYTES;
}

EMU_INLINE const char *move_sized(const LaneTransfer *transfer, u32 size)
{
    if (can_read_all_lanes(transfer, size))
        return transfer->base;
    const char *elements = transfer->buffer;
    if (!EMU_IS_DENSE(transfer->mask, CHUNK) || transfer->wrapped || !move_dense(transfer, size, &elements))
        move_each_lane(transfer, size);
    return elements;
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
