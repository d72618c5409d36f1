/* The rules for what instructions compute. Their helpers are in runtime/emulator/instructions/. */
#pragma once
#include "emulate/translate/emitter.h"

extern const InstructionRule integer_rules[], bit_rules[], comparison_rules[], video_rules[], real_rules[],
    conversion_rules[], atomic_rules[], copy_rules[], tensor_rules[];
