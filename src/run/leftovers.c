#include "run/leftovers.h"

#include "base/strlist.h"
#include "emulate/recognition.h"
#include "os/file.h"

enum { MOST_ENTRIES = 50000 };

static bool holds_build_outputs(const char *folder)
{
    const char *name = path_name(folder);
    return *name != '.' && !g_str_equal(name, "CMakeFiles") && !file_exists_in(folder, "CACHEDIR.TAG") &&
           !file_exists_in(folder, "pyvenv.cfg") && !file_exists_in(folder, "conda-meta");
}

Leftovers leftovers_find(const char *folder)
{
    Leftovers found = {strlist_new()};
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
            RunsOn runs_on = file_is_program(path) ? file_runs_on(path) : RUNS_ON_HOST_ALONE;
            found.has_emulated |= runs_on == RUNS_ON_EMULATOR;
            if (runs_on == RUNS_ON_GPU)
                strlist_add(found.for_gpu, path_shown(path));
        }
    }
    return found;
}
