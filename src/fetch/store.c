#include "fetch/store.h"

#include "base/error.h"
#include "base/strlist.h"
#include "fetch/url.h"
#include "os/file.h"
#include "os/folders.h"
#include "os/shared_file.h"
#include "os/storage.h"

#include <glib/gstdio.h>

#define STORE "dependencies-1"
#define QUIET_WAIT_SECONDS 0.3

/* It ends in the repository's own name, which a project takes for its own unless its manifest gives one. */
static const char *folder_of(GitSource source)
{
    return intern_printf("%s/" STORE "/%s%s/%s", folder_for_data(), source.commit,
                         source.has_submodules ? "" : "-alone", url_stem(source.url));
}

const char *store_find(GitSource source)
{
    return file_exists_in(folder_of(source), CHECKOUT_MARK) ? intern_take(path_real(folder_of(source))) : NULL;
}

/* An editor that was led here by a definition must not change what every project shares. Folders stay writable, so
 * that rm -rf works. */
static void protect_files(const char *folder)
{
    g_autoptr(GPtrArray) names = folder_list(folder);
    FOR_EACH (const char, name, names) {
        g_autofree char *path = path_in(folder, name);
        GStatBuf status;
        if (g_lstat(path, &status) != 0)
            continue;
        if (S_ISDIR(status.st_mode))
            protect_files(path);
        else if (S_ISREG(status.st_mode))
            g_chmod(path, (int)(status.st_mode & 0555));
    }
}

static bool write_mark(const char *tree, const GPtrArray *submodules, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH (const char, folder, submodules)
        g_string_append_printf(text, "%s\n", intern_take(path_relative(folder, tree)));
    g_autofree char *mark = path_in(tree, CHECKOUT_MARK);
    /* The repository may have a link of this name. */
    return (!file_is_link(mark) || g_unlink(mark) == 0 || fail_errno(error, "cannot remove %s", mark)) &&
           file_write(mark, text->str, -1, error);
}

GPtrArray *store_submodules(const char *tree)
{
    GPtrArray *folders = strlist_new();
    g_autofree char *text = file_read_in(tree, CHECKOUT_MARK);
    FOR_EACH_PART (line, text, "\n")
        if (*line && !path_is_outside(line))
            strlist_add(folders, line);
    return folders;
}

static bool fetch_through(GitSource *source, const char *scratch, GError **error)
{
    g_autofree char *tree = path_in(scratch, "tree");
    g_autoptr(GPtrArray) submodules = strlist_new();
    const char *commit = folder_make(tree, error) ? git_check_out(*source, tree, scratch, submodules, error) : NULL;
    if (!commit || !write_mark(tree, submodules, error))
        return false;
    source->commit = commit;
    protect_files(tree);
    const char *folder = folder_of(*source);
    if (store_find(*source))
        return true;
    /* Whatever is there without its mark was half removed. */
    return tree_remove(folder, error) && folder_make(path_folder(folder), error) &&
           (storage_move(tree, folder) || store_find(*source) || fail_errno(error, "cannot write %s", folder));
}

/* Each fetch has a folder, and holds the lock of that folder's number. */
static guint lock_of(const char *scratch_name)
{
    return g_str_hash(scratch_name) & G_MAXINT32;
}

static void remove_interrupted(const char *partial, SharedFile *locks)
{
    g_autoptr(GPtrArray) names = folder_list(partial);
    FOR_EACH (const char, name, names) {
        if (!shared_file_lock(locks, lock_of(name), 0))
            continue;
        tree_remove(intern_take(path_in(partial, name)), NULL);
        shared_file_unlock(locks, lock_of(name));
    }
}

const char *store_fetch(GitSource *source, Reporter *report, GError **error)
{
    const char *partial = intern_printf("%s/" STORE "/.partial", folder_for_data());
    if (!folder_make(partial, error))
        return NULL;
    partial = intern_take(path_real(partial)) ?: partial;
    g_autoptr(SharedFile) locks = shared_file_open(intern_printf("%s.lock", partial));
    if (!locks)
        return fail_errno_null(error, "cannot write in %s", path_folder(partial));
    remove_interrupted(partial, locks);
    for (bool has_waited = false; !shared_file_lock(locks, lock_of(source->commit), QUIET_WAIT_SECONDS);
         has_waited = true)
        if (!has_waited)
            report("waiting for another cubuild that fetches %s", url_public(source->url));
    if (store_find(*source))
        return store_find(*source);
    g_autofree char *scratch = path_in(partial, source->commit);
    bool is_fetched = tree_remove(scratch, error) && fetch_through(source, scratch, error);
    tree_remove(scratch, NULL);
    return is_fetched ? store_find(*source) : NULL;
}
