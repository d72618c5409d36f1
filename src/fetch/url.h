/* The address of a git repository: a URL, scp's [USER@]HOST:PATH, or a folder. All strings are interned. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* Why git must not be given this text, in words that do not repeat it; or NULL. The rest takes only what passes. */
const char *url_problem(const char *url);

/* Whether it names a folder of this machine. */
bool url_is_local(const char *url);
/* Whether it is a path that starts from somewhere else. */
bool url_is_relative(const char *url);
/* What `relative` means in the repository at `base`, as for a submodule. NULL if that leaves the host. */
const char *url_join(const char *base, const char *relative);
/* The address that the repository at `base` means by `written`, which is unchecked. NULL, with `problem`, if refused.
 */
const char *url_follow(const char *base, const char *written, const char **problem);
/* Without its credentials: fit for a message or a file. */
const char *url_public(const char *url);
/* Whether two lead to one repository, by whichever protocol and user. */
bool url_same_repository(const char *left, const char *right);
/* The name that `git clone` would give its folder. */
const char *url_stem(const char *url);
/* What a tool said, less the credentials of this and any other URL. */
const char *url_scrub(const char *text, const char *url);
