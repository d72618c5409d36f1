/* Sets of small numbers. The two sets of one call have the same capacity. */
#pragma once
#include <glib.h>
#include <stdbool.h>

#define BITSET_NONE G_MAXUINT

typedef struct {
    guint word_count;
    guint64 words[];
} Bitset;

#define FOR_EACH_MEMBER(member, set)                                                                                   \
    for (guint member = bitset_next(set, 0); member != BITSET_NONE; member = bitset_next(set, member + 1))

/* Free it with g_free(). */
static inline Bitset *bitset_new(guint capacity)
{
    guint word_count = (capacity + 63) / 64;
    Bitset *set = g_malloc0(sizeof(Bitset) + word_count * sizeof(guint64));
    set->word_count = word_count;
    return set;
}

static inline Bitset *bitset_copy(const Bitset *set)
{
    return g_memdup2(set, sizeof(Bitset) + set->word_count * sizeof(guint64));
}

static inline bool bitset_has(const Bitset *set, guint member)
{
    return member / 64 < set->word_count && set->words[member / 64] >> member % 64 & 1;
}

static inline void bitset_add(Bitset *set, guint member)
{
    set->words[member / 64] |= 1ULL << member % 64;
}

static inline void bitset_remove(Bitset *set, guint member)
{
    set->words[member / 64] &= ~(1ULL << member % 64);
}

/* Adds the members of `more` that are not in `except`, which may be NULL. Returns whether any was new. */
static inline bool bitset_add_all(Bitset *set, const Bitset *more, const Bitset *except)
{
    guint64 news = 0;
    for (guint i = 0; i < set->word_count; i++) {
        guint64 word = more->words[i] & ~(except ? except->words[i] : 0);
        news |= word & ~set->words[i];
        set->words[i] |= word;
    }
    return news;
}

/* The least member from `start` on, or BITSET_NONE. */
static inline guint bitset_next(const Bitset *set, guint start)
{
    for (guint i = start / 64; i < set->word_count; i++) {
        guint64 word = set->words[i] & (i == start / 64 ? G_MAXUINT64 << start % 64 : G_MAXUINT64);
        if (word)
            return i * 64 + __builtin_ctzll(word);
    }
    return BITSET_NONE;
}
