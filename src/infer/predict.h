/* Guesses a target's members and CodegenMode from text, so that all its compiles can start at once. A wrong guess costs
 * time and changes no result. */
#pragma once
#include "infer/pending_target.h"

/* Sets `predicted` and `mode` of a target that is prepared. */
void predict_members(PendingTarget *pending);
/* The sources that a library is to hold, unless they turn out to be programs or fragments. */
GPtrArray *library_sources(const PendingTarget *pending);
/* The same list for a target that need not be prepared, which stays as it is. Its text reads much the same without its
 * packages. */
GPtrArray *predict_members_unprepared(const PendingTarget *pending);
