/* Where each shared variable lies in its block's memory. */
#pragma once
#include "emulate/translate/program.h"

/* As on a GPU, the first bytes are the system's. Cooperative groups keep the state of large tiles there. */
enum { RESERVED_SHARED_BYTES = 1024 };

void shared_layout_assign(DeviceProgram *program);
/* False for dynamic shared memory, which starts at the running kernel's dynamic_shared_offset. */
bool shared_layout_offset(const DeviceProgram *program, const Routine *routine, const IrVariable *definition,
                          guint64 *offset);
