/* Barriers that lie in shared memory, on which cuda::barrier and cuda::pipeline are built. */
#pragma once
#include "emulate/translate/emitter.h"

extern const InstructionRule mbarrier_rules[];
