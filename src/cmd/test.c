#include "base/error.h"
#include "base/strlist.h"
#include "build/target_folder.h"
#include "cmd/common/build.h"
#include "cmd/common/diagnostics.h"
#include "cmd/common/report.h"
#include "cmd/common/wrapper_options.h"
#include "os/file.h"
#include "os/resources.h"
#include "run/test_runner.h"

#include <stdio.h>

static char *junit_path;
static double timeout = -1;
static gboolean is_serial, shows_output, requires_gpu;

static const GOptionEntry options[] = {
    {"junit", 0, 0, G_OPTION_ARG_STRING, &junit_path, "Also write the results as JUnit XML", "FILE"},
    {"timeout", 0, 0, G_OPTION_ARG_DOUBLE, &timeout, "Stop a test after this long (default 300; 0: never)", "SECONDS"},
    {"serial", 0, 0, G_OPTION_ARG_NONE, &is_serial, "Run one test at a time"},
    {"show-output", 0, 0, G_OPTION_ARG_NONE, &shows_output, "Show what passing tests print too"},
    {"require-gpu", 0, 0, G_OPTION_ARG_NONE, &requires_gpu, "Fail a test that lacks a GPU, rather than skip it"},
    {0},
};

static const char *const state_names[] = {
    [TEST_PASSED] = "passed", [TEST_FAILED] = "failed", [TEST_SKIPPED] = "skipped"};

static void report_test(const Test *test)
{
    const char *state = test->state == TEST_FAILED ? "FAILED" : state_names[test->state];
    if (test->reason)
        report_line("%-7s %s: %s", state, test->name, test->reason);
    else
        report_line("%-7s %s (%.2f s)", state, test->name, test->seconds);
    if (!test->output || !*test->output || !(test->state == TEST_FAILED || shows_output))
        return;
    g_autofree char *trimmed = g_strchomp(g_strdup(test->output));
    g_autoptr(GString) indented = g_string_new(trimmed);
    g_string_replace(indented, "\n", "\n    ", 0);
    report_line("    %s", indented->str);
    if (test->state == TEST_FAILED)
        diagnostics_explain(test->output, FAILED_ELSEWHERE);
}

static void report_command(const GPtrArray *argv)
{
    g_autofree char *line = strlist_to_shell(argv);
    if (build_is_verbose())
        report_line("%s", line);
}

static void summarise(const GPtrArray *tests, bool ok)
{
    guint passed = tests_count(tests, TEST_PASSED), failed = tests_count(tests, TEST_FAILED);
    guint skipped = tests_count(tests, TEST_SKIPPED);
    if (!build_wants_json()) {
        printf("%u passed, %u failed, %u skipped\n", passed, failed, skipped);
        return;
    }
    json_t *list = json_array();
    FOR_EACH (const Test, test, tests)
        json_array_append_new(list, json_pack("{s:o, s:s, s:o, s:f, s:o}", "name", json_text(test->name), "status",
                                              state_names[test->state], "reason", json_text(test->reason), "seconds",
                                              test->seconds, "output", json_text(test->output)));
    report_json(json_pack("{s:b, s:i, s:i, s:i, s:o}", "ok", ok, "passed", passed, "failed", failed, "skipped", skipped,
                          "tests", list));
}

/* Fails a test whose log would replace another's file. */
static void reserve_logs(const Plan *plan, const GPtrArray *tests)
{
    G_GNUC_UNUSED g_autoptr(TargetFolder) lock = target_folder_open(plan->root, build_report_wait, NULL);
    g_autofree char *folder = path_in(plan->root, plan->output_folder);
    g_autoptr(Inventory) outputs = inventory_open(folder);
    FOR_EACH (Test, test, tests) {
        g_autofree char *name = test->argv ? path_relative(test->log, folder) : NULL;
        g_autoptr(GError) error = NULL;
        if (name && !inventory_keep_log(outputs, name, &error)) {
            test->state = TEST_FAILED;
            test->reason = intern(error->message);
        }
    }
}

static bool check_usage(const Wrapper *wrapper, GError **error)
{
    if (!(timeout >= 0 || timeout == -1))
        return fail_usage(error, "--timeout takes a number of seconds, or 0 for none");
    if (wrapper->tool == TOOL_GDB && build_wants_json())
        return fail_usage(error, "--gdb and --json cannot be used together: stdout belongs to the debugger");
    return !junit_path || tests_check_junit_path(junit_path, error);
}

static int run(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(CommandLine) line = {0};
    const Wrapper *wrapper = wrapper_options_parse(&command_test, argc, argv, options, &line, &error);
    if (!wrapper || !check_usage(wrapper, &error))
        return report_error(error);
    /* A profiler's findings are in the output of a test that passes. */
    shows_output |= wrapper->tool == TOOL_NCU || wrapper->tool == TOOL_NSYS;

    int status;
    BuildRequest request = {line.operands, SELECT_TESTS, .default_profile = wrapper_profile(wrapper)};
    g_autoptr(Plan) plan = build_plan(&request, &status);

    TestOptions how = {wrapper, line.passed_on, timeout, requires_gpu, is_serial ? 1 : resources_cores()};
    g_autoptr(GPtrArray) tests = tests_of_plan(plan, status == 0, &how);
    if (!tests->len)
        report_note("there are no tests: put programs under tests/, name them test_*, or add a [[test]] table");
    if (plan) {
        reserve_logs(plan, tests);
        tests_run(tests, &how, &(TestListener){report_command, report_progress, report_test});
    }
    if (status == 0 && tests_count(tests, TEST_FAILED))
        status = ERROR_FAILED;

    if (junit_path && !tests_write_junit(tests, plan ? plan->name : "cubuild", junit_path, &error))
        status = report_error(error);
    if (plan)
        summarise(tests, status == 0);
    return status;
}

const Command command_test = {
    .name = "test",
    .arguments = "[TEST...] [-- ARGS]",
    .summary = "Build and run the tests: [[test]] tables, programs under tests/, and test_* programs",
    .examples = "  cubuild test\n"
                "  cubuild test test_scan -- --seed 7   one test, with arguments\n"
                "  cubuild test --emulate               with no GPU: run the kernels on the CPU\n"
                "  cubuild test --sanitize              also fail on bad memory accesses in kernels\n"
                "  cubuild test --require-gpu --junit report.xml\n",
    .run = run,
};
