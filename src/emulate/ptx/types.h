/* PTX's fundamental types and state spaces. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* clang-format off */
typedef enum {
    IR_NO_TYPE, IR_PRED,
    IR_B8, IR_B16, IR_B32, IR_B64, IR_B128,
    IR_U8, IR_U16, IR_U32, IR_U64,
    IR_S8, IR_S16, IR_S32, IR_S64,
    IR_F32, IR_F64,
    /* C has no type for these, so they are handled as their bits. */
    IR_F16, IR_F16X2, IR_BF16, IR_BF16X2, IR_TF32, IR_U16X2, IR_S16X2, IR_F32X2, IR_E4M3X2, IR_E5M2X2,
    /* Handles of 64 bits. */
    IR_TEXREF, IR_SAMPLERREF, IR_SURFREF,
    IR_TYPE_COUNT
} IrType;
/* clang-format on */

typedef enum { IR_GENERIC, IR_GLOBAL, IR_SHARED, IR_LOCAL, IR_CONST, IR_PARAM } IrSpace;

/* Names have no dot. IR_NO_TYPE for any other word. */
IrType ir_type_named(const char *name);
const char *ir_type_name(IrType type);
/* In bytes; 1 for a predicate. */
guint ir_type_size(IrType type);
/* IR_S8 to IR_S64. */
bool ir_type_is_signed(IrType type);
/* IR_B8 to IR_S64. */
bool ir_type_is_integer(IrType type);
/* IR_B8 to IR_B128, for 1 to 16 bytes; else IR_NO_TYPE. */
IrType ir_bits_type(guint size);

/* IR_GENERIC for any other word. "shared::cta", "param::entry" and "param::func" count as their spaces. */
IrSpace ir_space_named(const char *name);
const char *ir_space_name(IrSpace space);
