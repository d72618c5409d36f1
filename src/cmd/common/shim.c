#include "cmd/common/shim.h"

#include "base/error.h"
#include "base/strlist.h"
#include "cmd/common/report.h"
#include "engine/gate.h"
#include "os/file.h"
#include "os/observe.h"
#include "os/process.h"
#include "toolchain/advice.h"

#include <stdio.h>

enum { STATUS_NOT_FOUND = 127 };

Emulation shim_emulation(void)
{
    const char *checks = observe_env(WRAP_EMULATE_VARIABLE);
    return (Emulation){checks != NULL, g_strcmp0(checks, "none") == 0 ? NULL : intern(checks)};
}

bool shim_is_nested(void)
{
    return g_getenv(GATE_NESTED_VARIABLE);
}

bool shim_is_stream(const char *path)
{
    return g_str_equal(path, "-") || g_str_has_prefix(path, "/proc/") ||
           (g_str_has_prefix(path, "/dev/") && !g_str_has_prefix(path, "/dev/shm/") && !g_str_equal(path, "/dev/null"));
}

void shim_report(const GError *error, const char *nvcc)
{
    bool has_stalled = nvcc && error->domain == STAGE_STOPPED_ERROR;
    g_autofree char *advice = has_stalled ? toolchain_stall_advice(nvcc, "cubuild wrap --cuda") : NULL;
    g_autoptr(GError) whole = NULL;
    fail(&whole, "%s%s%s", error->message, advice ? "\n" : "", advice ? g_strchomp(advice) : "");
    report_error(whole);
}

int shim_report_action(const Action *action, const char *nvcc)
{
    fputs(action->out, stdout);
    report_verbatim(action->err);
    if (action->error)
        shim_report(action->error, nvcc);
    return action->ok || action->status ? action->status : ERROR_FAILED;
}

static void guarded_run_done(Action *action, void *status)
{
    *(int *)status = shim_report_action(action, action->argv->pdata[0]);
}

int shim_run_guarded(Engine *engine, const GPtrArray *argv, const GPtrArray *env, const char *subject)
{
    Action *action = action_new("nvcc", subject, NULL);
    strlist_extend(action->argv, argv);
    strlist_extend(action->env, env);
    int status = 0;
    engine_submit(engine, action, guarded_run_done, &status);
    engine_run(engine);
    return status;
}

int shim_write_depfile(const DepfileRequest *request, const CompileResult *result, const char *object)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) files = compile_result_files(result);
    if (depfile_write(request, files, &error))
        return 0;
    /* An object without its depfile would look up to date for ever. */
    tree_remove(object, NULL);
    return report_error(error);
}

int shim_exec(const GPtrArray *argv, const GPtrArray *env)
{
    g_autoptr(GError) error = NULL;
    process_exec(argv, &(ProcessOptions){.env = env}, &error);
    report_error(error);
    return STATUS_NOT_FOUND;
}
