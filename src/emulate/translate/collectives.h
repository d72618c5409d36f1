/* Instructions by which threads wait for each other: barriers, a warp's collectives, and sleep. */
#pragma once
#include "emulate/translate/emitter.h"

extern const InstructionRule collective_rules[];
