/* A pack keeps the small records that one project's last build used in a single file, so that the next build reads
 * that one instead of thousands. It may be behind the records themselves, so it serves only for values that show by
 * themselves whether they are current. Without an open pack these functions work too, and only save no time. */
#pragma once
#include "cache/cache.h"

/* Closing saves the entries that were used, and must come before cache_close(). */
void pack_open(Cache *cache, const Digest *key);
void pack_close(Cache *cache);

/* As cache_get_record() and cache_put_record(). */
GBytes *pack_get_record(Cache *cache, const Digest *key);
void pack_put_record(Cache *cache, const Digest *key, const void *data, size_t size);

/* For a record that most sources lack, and whose loss costs only time: the pack also remembers that there is none. */
GBytes *pack_get_hint(Cache *cache, const Digest *key);

/* As digest_of_file(), but reads the file only if its stamp is not the one in the pack. `path` is absolute. */
bool pack_digest_file(Cache *cache, const char *path, Digest *digest);
