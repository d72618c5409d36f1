/* What the engine does with one action's files and cached result. */
#pragma once
#include "cache/result.h"
#include "engine/engine.h"
#include "os/process.h"

/* Takes the texts of `output`. */
void action_take_output(Action *action, ProcessOutput *output);
/* "cicc of src/a.cu for sm_90" */
const char *action_describe(const Action *action);
/* As an absolute path, or as much of its end as fits. */
void action_copy_subject(const Action *action, char *buffer, size_t room);
/* Adds the changes to the environment that the tool runs with. */
void action_add_variables(const Action *action, GPtrArray *changes);
/* Lines that set up a shell with the action's environment; empty if it has none of its own. */
char *action_env_to_shell(const Action *action);
/* A line that such a shell runs as the engine does. */
char *action_to_shell(const Action *action);
guint64 action_input_size(const Action *action);

bool action_write_inputs(const Action *action, GError **error);
bool action_read_outputs(Action *action, GError **error);

/* The keys to look under, best first. Returns their number. */
guint action_keys(const Action *action, Digest keys[2]);
/* Makes a cached result the action's own. False unless it has as many outputs. */
bool action_take_hit(Action *action, const Result *result);
/* What to cache of an action that ran, or NULL. */
Result *action_to_result(const Action *action);
