/* What a cache needs of the file system beyond os/file.h. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef struct {
    guint64 size;     /* on disk */
    gint64 last_used; /* nanoseconds */
} StoredFile;

/* False for anything but a regular file. */
bool storage_describe(const char *path, StoredFile *file);
/* A word that stays the same while a file is written into or renamed, and differs for another file in its place. */
char *storage_identity(const char *path);
/* Notes a use, leaving the time of modification alone. False when the file is missing. */
bool storage_touch(const char *path);
/* Makes a regular file look twenty years older, unless it does already. */
void storage_backdate(const char *path);
/* Renames or, between file systems, copies without holding the file in memory. `to` appears whole or not at all. */
bool storage_move(const char *from, const char *to);
/* Makes `path` name the file at `stored` for as long as this process lives, even if `stored` is removed. */
bool storage_pin(const char *stored, const char *path);

/* Makes a folder that only this user can enter. False if the path is taken by anything else. */
bool storage_make_private(const char *path);
/* "/tmp/cubuild-1000", for "/tmp". */
char *storage_private_path(const char *parent);
/* The bytes that this user can still write on the file system of `path`, quotas aside. */
guint64 storage_room(const char *path);
