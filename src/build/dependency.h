/* A package that is fetched, or is another cubuild project. */
#pragma once
#include "infer/infer.h"

/* For InferRequest.build_package. If the package has a library, that is built under the output folder of the
 * workspace's project, with the toolchain that `user` asks for. */
bool dependency_build(const InferRequest *needed_by, Plan *parent, Package *package, const Settings *user,
                      GError **error);
