#include "compile/nvcc/device_action.h"

#include "base/strlist.h"
#include "compile/nvcc/line_arguments.h"
#include "os/file.h"
#include "os/stamp.h"

#include <string.h>

/* Replaces the process id, which the front ends put into the module id of a file without external definitions. */
#define PORTABLE_SEED "1"

static void add_seed(const StepRun *run, GPtrArray *argv, const char *seed)
{
    bool is_front_end = run->step->kind == STEP_CUDAFE || run->step->kind == STEP_CICC;
    if (is_front_end && run->compilation->pipeline->steps->has_seed_option && !strlist_has(argv, "--frandom-seed")) {
        g_ptr_array_insert(argv, 1, g_strdup(seed));
        g_ptr_array_insert(argv, 1, g_strdup("--frandom-seed"));
    }
}

/* As good as a process id, and so in no key either: it differs between the objects of a link. But both front ends
 * agree on it, and on every compile. */
static const char *seed_of_output(const CompileRequest *request)
{
    g_autofree char *path = path_in(request->cwd, request->output ? request->output : request->source);
    return intern_printf("%u", g_str_hash(path) & G_MAXINT);
}

/* For line information, ptxas records the size and the time of each file that the PTX names. */
static void add_named_files(const Compilation *compilation, GBytes *ptx, Hasher *key)
{
    for (TextLines lines = text_lines_start(ptx); text_lines_next(&lines);) {
        const char *open = text_line_starts_with(&lines, "\t.file\t") ? memchr(lines.text, '"', lines.size) : NULL;
        const char *close = open ? memrchr(lines.text, '"', lines.size) : NULL;
        if (open == close)
            continue;
        g_autofree char *escaped = g_strndup(open + 1, close - open - 1), *name = g_strcompress(escaped);
        g_autofree char *path = path_in(compilation->request.cwd, name);
        /* A save that changes no text still changes the object. */
        inputs_add_stamp(compilation->inputs, name);
        Stamp stamp = stamp_of(path);
        gint64 recorded[] = {stamp.size, stamp.modified / 1000000000};
        hasher_add_bytes(key, recorded, sizeof recorded);
    }
}

Action *device_action(const StepRun *run, const char *unkeyed, const Digest *further)
{
    const Compilation *compilation = run->compilation;
    g_autoptr(GPtrArray) argv = strlist_copy(run->step->argv);
    if (compilation->request.portable)
        add_seed(run, argv, PORTABLE_SEED);
    Hasher key;
    bool is_cacheable = step_run_start_key(run, step_stage(run->step), &key);
    Action *action = compilation_action(compilation, step_stage(run->step), run->step->variant, argv, &key);
    add_seed(run, action->argv, seed_of_output(&compilation->request));
    Intermediate *text = NULL;
    FOR_EACH (const char, name, run->step->inputs) {
        if (name == unkeyed)
            continue;
        Intermediate *input = compilation_intermediate(compilation, name);
        compilation_give(compilation, action, name, input->contents);
        if (g_str_has_suffix(name, ".ii"))
            text = input;
        else
            hasher_add_digest(&key, &input->digest);
        if (run->step->kind == STEP_PTXAS && compilation->pipeline->keeps_lines)
            add_named_files(compilation, input->contents, &key);
    }
    if (text && step_counts_physical_lines(run->step))
        hasher_add_bytes(&key, g_bytes_get_data(text->contents, NULL), g_bytes_get_size(text->contents));
    if (further)
        hasher_add_digest(&key, further);
    FOR_EACH (const char, name, run->step->outputs)
        compilation_expect(compilation, action, name);
    action->key = hasher_digest(&key);
    if (text) {
        TextKeys keys = line_arguments_keys(run, text);
        step_run_set_keys(run, action, &key, &keys, true);
    }
    action->has_key = is_cacheable;
    action->has_silent_key &= is_cacheable;
    action->self_contained = true;
    action->has_large_heap = run->step->kind != STEP_FATBINARY;
    action->seconds_after = compilation_seconds_after(compilation, run->step);
    return action;
}
