#include "run/leftovers.h"

#include "base/strlist.h"
#include "emulate/recognition.h"
#include "os/file.h"
#include "os/storage.h"

#include <stdio.h>
#include <string.h>

enum { MOST_ENTRIES = 50000 };

void leftovers_note_emulated(const char *output)
{
    const char *path = g_getenv(LINKED_LIST_VARIABLE);
    FILE *list = path ? fopen(path, "a") : NULL;
    if (!list)
        return;
    g_autofree char *absolute = path_in(path_here(), output);
    fwrite(absolute, strlen(absolute) + 1, 1, list);
    fclose(list);
}

bool leftovers_outdate_emulated(const char *list)
{
    size_t size = 0;
    g_autofree char *paths = file_read(list, &size, NULL);
    for (size_t at = 0; at < size; at += strlen(paths + at) + 1)
        storage_backdate(paths + at);
    return size;
}

static bool holds_build_outputs(const char *folder)
{
    const char *name = path_name(folder);
    return *name != '.' && !g_str_equal(name, "CMakeFiles") && !file_exists_in(folder, "CACHEDIR.TAG") &&
           !file_exists_in(folder, "pyvenv.cfg") && !file_exists_in(folder, "conda-meta");
}

GPtrArray *leftovers_for_gpu(const char *folder)
{
    GPtrArray *found = strlist_new();
    g_autoptr(GPtrArray) folders = strlist_of(folder);
    guint entries = 0;
    FOR_EACH (const char, parent, folders) {
        g_autoptr(GPtrArray) names = entries < MOST_ENTRIES ? folder_list(parent) : strlist_new();
        entries += names->len;
        FOR_EACH (const char, name, names) {
            g_autofree char *path = path_in(parent, name);
            if (file_is_link(path))
                continue;
            if (file_is_folder(path) && holds_build_outputs(path))
                strlist_add(folders, path);
            if (file_is_program(path) && file_runs_on(path) == RUNS_ON_GPU)
                strlist_add(found, path_shown(path));
        }
    }
    return found;
}
