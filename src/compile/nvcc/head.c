/* A front end that may serve several sources is started with a stand-in for each word that belongs to one source, and
 * runtime/park/handover.c puts a source's own words in their place. The front ends use none of those words until they
 * need the module id, which they make from the source's name. Where that happens within the head, a stand-in shows in
 * the id, and the head has to be private. */
#include "compile/nvcc/head.h"

#include "base/strlist.h"
#include "compile/nvcc/head_choice.h"
#include "os/file.h"

#include <string.h>

/* What runtime/park/handover.c looks for. */
#define STAND_IN "CUBUILD_STAND_IN_"
/* cicc makes the name of a temporary file from its input's, which must leave room for that. */
#define FILE_NAME_ROOM 160

typedef struct {
    StepRun *run;
    ActionDone *done;
    HeadRequest request;
    guint32 cut_hash;
} HeadRun;

static char *stand_in_for(const char *word, guint index, int size)
{
    const char *extension = path_extension(word);
    return g_strdup_printf(STAND_IN "%0*u%s", size - (int)strlen(STAND_IN) - (int)strlen(extension), index, extension);
}

/* The end of a word that belongs to the source, and how long that may be; or NULL. */
static const char *own_part(const Compilation *compilation, const char *option, const char *word, int *room)
{
    *room = HEAD_NAME_ROOM;
    if (g_str_has_prefix(option, "--orig_src_") || g_strcmp0(option, "--frandom-seed") == 0)
        return word;
    *room = FILE_NAME_ROOM;
    if (path_is_within(word, compilation->scratch))
        return strrchr(word, '/') + 1;
    return g_str_has_suffix(option, "_file_name") && g_str_has_prefix(word, compilation->stem) ? word : NULL;
}

/* Sets the head's `argv` and `handover`, unless some word has no room in its stand-in. */
static bool make_stand_ins(const Compilation *compilation, const GPtrArray *real_argv, ActionHead *head)
{
    g_autoptr(GPtrArray) argv = strlist_new(), handover = strlist_new();
    for (guint i = 0; i < real_argv->len; i++) {
        const char *word = real_argv->pdata[i];
        int room;
        const char *own = i ? own_part(compilation, real_argv->pdata[i - 1], word, &room) : NULL;
        if (!own) {
            strlist_add(argv, word);
            continue;
        }
        if ((int)strlen(own) > room || (int)strlen(path_extension(own)) > room / 2)
            return false;
        g_autofree char *stand_in = stand_in_for(own, i, room);
        strlist_addf(argv, "%.*s%s", (int)(own - word), word, stand_in);
        strlist_add(handover, stand_in, own);
    }
    head->argv = g_steal_pointer(&argv);
    head->handover = g_steal_pointer(&handover);
    return true;
}

/* The stand-in of the option also serves the first line, which a front end unescapes and decodes. */
static bool first_line_names(const HeadText *text, const char *name)
{
    g_autofree char *start = g_strdup_printf("# 1 \"%s\"", name);
    return name && !strchr(name, '\\') && g_utf8_validate(name, -1, NULL) && strlen(name) <= HEAD_NAME_ROOM &&
           strncmp(g_bytes_get_data(text->text, NULL), start, strlen(start)) == 0;
}

static bool holds_stand_in(const void *data, size_t size)
{
    return size && memmem(data, size, STAND_IN, strlen(STAND_IN));
}

static bool shows_stand_in(const Action *action)
{
    FOR_EACH (const ActionFile, file, action->outputs)
        if (file->contents && holds_stand_in(g_bytes_get_data(file->contents, NULL), g_bytes_get_size(file->contents)))
            return true;
    return strstr(action->out, STAND_IN) || strstr(action->err, STAND_IN);
}

/* For an action that does not run, and so would park nothing. Takes its head. */
static void park_ahead(Engine *engine, Action *idle)
{
    if (!idle->head.size)
        return;
    Action *action = action_new(idle->stage, idle->subject, idle->variant);
    strlist_extend(action->argv, idle->argv);
    strlist_extend(action->env, idle->env);
    action->cwd = g_strdup(idle->cwd);
    FOR_EACH (const ActionFile, file, idle->inputs)
        action_add_input(action, file->path, file->contents);
    FOR_EACH (const ActionFile, file, idle->outputs)
        action_add_output(action, file->path);
    action->has_large_heap = idle->has_large_heap;
    action->head = idle->head;
    idle->head = (ActionHead){0};
    engine_park_ahead(engine, action);
}

static void on_front_end(Action *action, void *data)
{
    g_autofree HeadRun *head_run = data;
    StepRun *run = head_run->run;
    Engine *engine = run->compilation->compiler->engine;
    bool is_shared = action->head.argv && !action->cached;
    bool is_unfit = is_shared && shows_stand_in(action);
    if (is_unfit || (is_shared && action->head.took_input)) {
        engine_explain(engine, "%s: %s cannot share its includes, which need the module id", action->subject,
                       action->stage);
        head_note_private(&head_run->request, head_run->cut_hash);
    }
    if (is_unfit) {
        action->has_key = action->has_silent_key = false;
        run->has_private_head = true;
        run->state = RUN_WAITING;
        return;
    }
    head_run->done(action, run);
    if (action->cached && run->awaits_edit)
        park_ahead(engine, action);
}

/* Without a host half, the module id is no output, and bitcode may hide it. */
static bool would_show_stand_in(const Step *step)
{
    return name_ending_in(step->inputs, ".module_id") || name_ending_in(step->outputs, ".module_id") ||
           (name_ending_in(step->outputs, ".ptx") && !strlist_has(step->argv, "-olto"));
}

static HeadRequest request_of(const StepRun *run)
{
    const Compilation *compilation = run->compilation;
    Hasher family = hasher_start("front end");
    hasher_add_digest(&family, &compilation->pipeline->identity);
    hasher_add_list(&family, run->step->argv);
    g_autofree char *path = path_in(compilation->request.cwd, compilation->request.source);
    return (HeadRequest){engine_cache(compilation->compiler->engine),
                         hasher_digest(&family),
                         compilation->request.source,
                         compilation->history.compiled_before ? stamp_of(path).modified / 1000 : 0,
                         engine_may_outlive(),
                         run->has_private_head || !would_show_stand_in(run->step)};
}

static guint index_of_text(const Action *action)
{
    guint index = 0;
    while (!g_str_has_suffix(((const ActionFile *)action->inputs->pdata[index])->path, ".ii"))
        index++;
    return index;
}

static void give_head(HeadRun *head_run, Action *action)
{
    const Compilation *compilation = head_run->run->compilation;
    ActionHead *head = &action->head;
    head->input = index_of_text(action);
    ActionFile *input = action->inputs->pdata[head->input];
    g_autofree char *path = path_in(compilation->request.cwd, compilation->request.source);
    g_auto(HeadText) text = {0};
    if (!head_text_make(input->contents, path_folder(path), step_counts_physical_lines(head_run->run->step), &text))
        return;
    g_bytes_unref(input->contents);
    input->contents = g_bytes_ref(text.text);
    if (!engine_may_park())
        return;

    head_run->request = request_of(head_run->run);
    head_run->request.cannot_share |= !first_line_names(&text, option_value(action->argv, "--orig_src_file_name")) ||
                                      !make_stand_ins(compilation, action->argv, head);
    HeadChoice choice = head_choose(&head_run->request, &text);
    if (choice.cut && !choice.is_private) {
        head->text = head_text_renamed(&text, choice.cut, option_value(head->argv, "--orig_src_file_name"));
    } else {
        g_clear_pointer(&head->argv, g_ptr_array_unref);
        g_clear_pointer(&head->handover, g_ptr_array_unref);
    }
    /* Without a seed, an id that is made within the head holds the process id, so no two objects may share one. */
    if (choice.is_private && !compilation->pipeline->steps->has_seed_option)
        strlist_addf(action->env, "CUBUILD_OBJECT=%s %s", digest_hex(&compilation->record_key).text,
                     compilation->request.output ? compilation->request.output : "");
    if (choice.cut) {
        head->size = choice.cut->size;
        head_run->cut_hash = choice.cut->hash;
        head_run->run->awaits_edit = choice.awaits_edit;
    }
}

void head_submit(StepRun *run, Action *action, ActionDone *done)
{
    HeadRun head_run = {run, done};
    if ((run->compilation->levers & LEVER_HEADS) && name_ending_in(run->step->inputs, ".ii"))
        give_head(&head_run, action);
    if (run->compilation->request.only_parks) {
        park_ahead(run->compilation->compiler->engine, action);
        run->state = RUN_ACTIVE;
        action_free(action);
    } else {
        step_run_submit(run, action, on_front_end, heap_copy(head_run));
    }
}
