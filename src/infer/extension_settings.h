/* What an extension's settings get from its interpreter and from the packages that its sources include. */
#pragma once
#include "infer/pending_target.h"

/* Before the first toolchain is chosen: a project of nothing but PyTorch extensions takes the one that they will. */
void extensions_steer_toolchain(InferContext *context);
/* Completes the target's settings and its suffix. `sources` are those that it is likely to hold. The error tells what
 * is missing or does not fit, and how to mend that. */
bool extension_settings_complete(PendingTarget *pending, const GPtrArray *sources, GError **error);
/* Whether that would succeed, and the packages are there. The target stays as it is. */
bool extension_settings_are_possible(const PendingTarget *pending, const GPtrArray *sources, GError **error);
