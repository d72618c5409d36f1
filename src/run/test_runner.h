/* Runs test programs side by side, with timeouts, and with no two on one GPU. */
#pragma once
#include "plan/plan.h"
#include "run/wrapper.h"

typedef enum { TEST_WAITING, TEST_RUNNING, TEST_PASSED, TEST_FAILED, TEST_SKIPPED } TestState;

typedef struct {
    const char *name;
    GPtrArray *argv;
    const char *cwd;
    const TestTerms *terms;
    const char *log; /* the file that gets its stdout and stderr */
    guint gpus;      /* how many it needs to itself */
    double timeout;  /* seconds; 0 for none */

    TestState state;
    const char *reason; /* why it failed or was skipped */
    char *output;       /* the end of the log; printable, and NULL if it never ran */
    double seconds;
    bool is_emulated;
} Test;

typedef struct {
    const Wrapper *wrapper;
    const GPtrArray *args; /* for every test, after its own */
    double timeout;        /* seconds; 0 for none, and negative for each test's own */
    bool requires_gpu;     /* a test that lacks its GPUs fails, and is not skipped */
    guint most_at_once;
} TestOptions;

typedef struct {
    void (*command)(const GPtrArray *argv);   /* of a test that is to run */
    void (*progress)(const GPtrArray *lines); /* NULL lines: nothing runs any more */
    void (*done)(const Test *test);
} TestListener;

/* Of Test; those that cannot run are concluded already. Unless `is_built`, one at least has failed, so that a CI
 * system gets a report that says so. `plan` may be NULL. */
GPtrArray *tests_of_plan(const Plan *plan, bool is_built, const TestOptions *options);
/* Concludes each waiting test, and tells the listener of all. Under the debugger they take turns at the terminal. */
void tests_run(const GPtrArray *tests, const TestOptions *options, const TestListener *listener);

guint tests_count(const GPtrArray *tests, TestState state);
bool tests_write_junit(const GPtrArray *tests, const char *suite, const char *path, GError **error);
/* Fails unless the path is free, or holds an earlier report or one with no tests. */
bool tests_check_junit_path(const char *path, GError **error);
