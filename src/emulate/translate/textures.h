/* Instructions for texture objects and surface objects. */
#pragma once
#include "emulate/translate/emitter.h"

extern const InstructionRule texture_rules[];
