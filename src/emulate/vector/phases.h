/* Writes a block's steps: plain statements, loops over chunks and loops over active lanes. */
#pragma once
#include "emulate/vector/writer.h"

void append_phases(GangWriter *writer, const BasicBlock *block, GString *code);
