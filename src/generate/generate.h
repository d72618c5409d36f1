/* Runs a manifest's [[generate]] steps, and keeps its folder of generated files equal to what they last made. */
#pragma once
#include "base/digest.h"
#include "base/error.h"
#include "manifest/manifest.h"

/* Runs, in order, each step whose outputs are not current. A file that comes out the same is left untouched, and a step
 * that fails changes none. `context` stands for whatever else the steps may read, and `report` hears of each run. The
 * caller holds the lock of target/. Each step gains its `reads`, and all is reported to os/observe.h. */
bool generate_sources(const Manifest *outline, const Digest *context, Reporter *report, GError **error);
