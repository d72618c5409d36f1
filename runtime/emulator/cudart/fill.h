/* cudaMemset() in all its forms. */
#pragma once
#include "cudart/operation.h"

cudaError_t fill_new(const struct cudaMemsetParams *parameters, Operation **made);
const struct cudaMemsetParams *fill_parameters(const Operation *fill);
