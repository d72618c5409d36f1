/* Errors that a user reads. A message gives the problem, then on indented lines its evidence and something to paste. */
#pragma once
#include <glib.h>
#include <stdbool.h>

#define CUBUILD_ERROR g_quark_from_static_string("cubuild")

/* The codes are the exit statuses. */
enum { ERROR_FAILED = 1, ERROR_USAGE = 2 };

/* All three set *error and yield false, for `return fail(...)`. */
#define fail(error, ...) (g_set_error(error, CUBUILD_ERROR, ERROR_FAILED, __VA_ARGS__), fail_result())
#define fail_usage(error, ...) (g_set_error(error, CUBUILD_ERROR, ERROR_USAGE, __VA_ARGS__), fail_result())
#define fail_errno(error, ...) (error_set_from_errno(error, __VA_ARGS__), fail_result())

/* The same for a function that returns a pointer: these yield NULL. */
#define fail_null(...) ((void)fail(__VA_ARGS__), NULL)
#define fail_usage_null(...) ((void)fail_usage(__VA_ARGS__), NULL)
#define fail_errno_null(...) ((void)fail_errno(__VA_ARGS__), NULL)

/* Appends errno's text to the message. */
void error_set_from_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Shows the user a line at once, for code that prints nothing itself. */
typedef void Reporter(const char *format, ...) G_GNUC_PRINTF(1, 2);

static inline bool fail_result(void)
{
    return false;
}
