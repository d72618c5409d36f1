/* Loads and stores. Translated code moves whole chunks, to and from memory where the lanes' elements lie side by side
 * and all lanes are active. For any other access it uses a buffer, which these functions fill or empty. They touch
 * memory only for the lanes of the mask. In a buffer, an element of one or two bytes takes four. */
#pragma once
#include "vector/masks.h"

/* Added to the size of a gather, this makes it fill the buffer in any case, for only the lanes of the mask. */
enum { EMU_FILL = 256 };

/* Lane i is at first + i * stride, and `jump` further if it is among the `wrapped`.
 * A gather returns where the elements are, which may be the memory itself. */
const char *emu_gather_strided(char *buffer, u32 mask, u32 size, char *first, s64 stride, u32 wrapped, s64 jump);
void emu_scatter_strided(char *buffer, u32 mask, u32 size, char *first, s64 stride, u32 wrapped, s64 jump);

/* Lane i is at the generic address addresses[i] + offset. */
const char *emu_gather_generic(char *buffer, u32 mask, u32 size, const u64 *addresses, u64 offset);
void emu_scatter_generic(char *buffer, u32 mask, u32 size, const u64 *addresses, u64 offset);

/* Lane i is at the shared address addresses[i * words] + offset. */
const char *emu_gather_shared(char *buffer, u32 mask, u32 size, const u32 *addresses, u32 offset, char *shared,
                              u32 words);
void emu_scatter_shared(char *buffer, u32 mask, u32 size, const u32 *addresses, u32 offset, char *shared, u32 words);

/* One of the vectors that hold the elements of a chunk, if each lane has so many words. */
#define EMU_VECTOR_AT(elements, first_lane, words, index)                                                              \
    UNALIGNED(vu32, (elements) + ((first_lane) * (words) + (index)*EMU_CHUNK) * 4)
