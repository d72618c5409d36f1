/* Instructions that move data and convert addresses, and those that do nothing here or only stop. */
#pragma once
#include "emulate/translate/emitter.h"

extern const InstructionRule movement_rules[];
