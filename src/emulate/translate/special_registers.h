/* %tid.x and its kin. */
#pragma once

/* An expression in C, in terms of the EmuThread `t`. NULL for a register that is not supported. */
const char *special_register_value(const char *name);
