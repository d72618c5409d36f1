/* From a project's [dependencies], and those of its dependencies and packages, to one fetched tree for each name. */
#pragma once
#include "base/error.h"
#include "plan/plan.h"

typedef struct {
    bool frozen;              /* fail where cubuild.lock would gain or change a pin */
    bool updates;             /* ask the servers again, and move the pins */
    const GPtrArray *updated; /* the names whose pins may move; NULL or empty for all */
    Reporter *report;         /* hears what is being fetched, and how the pins changed */
} ResolveRequest;

/* Of Dependency. `outline` is the project's manifest. cubuild.lock is written last, and not after an error. With all
 * pinned and fetched, it starts no process. */
GPtrArray *dependencies_resolve(const Manifest *outline, const ResolveRequest *request, GError **error);
