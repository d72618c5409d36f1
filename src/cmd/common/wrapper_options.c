#include "cmd/common/wrapper_options.h"

#include "base/error.h"
#include "base/intern.h"
#include "cmd/common/build.h"
#include "cmd/common/build_options.h"

static Wrapper wrapper;

static gboolean choose_tool(const char *option, const char *value, G_GNUC_UNUSED void *data, GError **error)
{
    static const char *const names[] = {
        [TOOL_SANITIZER] = "--sanitize", [TOOL_GDB] = "--gdb", [TOOL_NCU] = "--ncu", [TOOL_NSYS] = "--nsys"};
    static const char *const checks[] = {"memcheck", "racecheck", "initcheck", "synccheck", NULL};
    if (wrapper.tool != TOOL_NONE && !g_str_equal(option, names[wrapper.tool]))
        return fail_usage(error, "%s and %s cannot be used together", names[wrapper.tool], option);
    if (value && !g_strv_contains(checks, value))
        return fail_usage(error, "--sanitize=%s: choose memcheck, racecheck, initcheck or synccheck", value);
    for (wrapper.tool = TOOL_SANITIZER; !g_str_equal(option, names[wrapper.tool]);)
        wrapper.tool++;
    if (value)
        wrapper.check = intern(value);
    return true;
}

static gboolean split_words(const char *option, const char *value, G_GNUC_UNUSED void *data, GError **error)
{
    char ***words = g_str_equal(option, "--wrapper") ? &wrapper.launcher : &wrapper.tool_words;
    g_clear_pointer(words, g_strfreev);
    return g_shell_parse_argv(value, NULL, words, NULL) ||
           fail_usage(error, "%s needs one or more words, with their quotes closed", option);
}

static const GOptionEntry options[] = {
    {"sanitize", 0, G_OPTION_FLAG_OPTIONAL_ARG, G_OPTION_ARG_CALLBACK, choose_tool,
     "Under compute-sanitizer: memcheck, or =racecheck, =initcheck, =synccheck"},
    {"gdb", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, choose_tool, "Under cuda-gdb, built for debugging"},
    {"ncu", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, choose_tool,
     "Under Nsight Compute, which profiles kernels"},
    {"nsys", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, choose_tool,
     "Under Nsight Systems, which records a timeline"},
    {"tool-args", 0, 0, G_OPTION_ARG_CALLBACK, split_words, "More options for that tool", "WORDS"},
    {"wrapper", 0, 0, G_OPTION_ARG_CALLBACK, split_words, "Start through this command, such as \"mpirun -n 2\"",
     "COMMAND"},
};

const Wrapper *wrapper_options_parse(const Command *command, int argc, char **argv, const GOptionEntry *own,
                                     CommandLine *line, GError **error)
{
    g_autoptr(GArray) entries = g_array_new(true, true, sizeof(GOptionEntry));
    for (; own->long_name; own++)
        g_array_append_vals(entries, own, 1);
    g_array_append_vals(entries, options, G_N_ELEMENTS(options));
    if (!build_parse(command, argc, argv, &g_array_index(entries, GOptionEntry, 0), line, error))
        return NULL;
    if (wrapper.tool_words && wrapper.tool == TOOL_NONE)
        return fail_usage_null(error, "--tool-args needs --sanitize, --gdb, --ncu or --nsys");
    if (build_options()->overrides->emulate == CHOICE_ON && !wrapper_suits_emulator(&wrapper, error))
        return NULL;
    if (wrapper_check(&wrapper)) {
        g_free(build_options()->overrides->emulate_checks);
        build_options()->overrides->emulate_checks = g_strdup(wrapper_check(&wrapper));
    }
    return &wrapper;
}
