/* What this process looked at to reach its result. A later one that finds it all unchanged may reuse that result: this
 * is how a build with nothing to do reads no source and starts no process.
 *
 * So whatever decides something from a file, a folder or a variable reports it here, before reading it. */
#pragma once
#include "os/stamp.h"

/* The contents of a file, the names in a folder, or the absence of either. Relative to the working directory. */
void observe_path(const char *path);
/* As observe_path(), for a caller that holds a settled stamp from before it read the file. */
void observe_stamp(const char *path, const Stamp *stamp);
/* A file that comes to match this absolute glob would matter. That is for listeners: the stamps of the folders in
 * which it was expanded say the rest. */
#define observe_pattern(pattern) observe_path(pattern)
/* g_getenv(), with an empty value as NULL. */
const char *observe_env(const char *name);
/* The result rests on something that no stamp shows, such as the time of day. */
void observe_unrepeatable(void);

/* From now on `listener` hears each path, absolute, at first sight, and those of saved observations that hold. */
typedef void ObserveListener(const char *path, const Stamp *stamp);
void observe_listen(ObserveListener *listener);

/* Everything observed so far, or NULL when the result cannot be reused. */
GBytes *observations_save(void);
/* Whether saved observations all still hold. Damaged ones do not. */
bool observations_hold(GBytes *saved);
