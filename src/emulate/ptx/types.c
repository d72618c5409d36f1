#include "emulate/ptx/types.h"

static const struct {
    const char *name;
    guint size;
} types[IR_TYPE_COUNT] = {
    [IR_NO_TYPE] = {"", 0},
    [IR_PRED] = {"pred", 1},
    [IR_B8] = {"b8", 1},
    [IR_B16] = {"b16", 2},
    [IR_B32] = {"b32", 4},
    [IR_B64] = {"b64", 8},
    [IR_B128] = {"b128", 16},
    [IR_U8] = {"u8", 1},
    [IR_U16] = {"u16", 2},
    [IR_U32] = {"u32", 4},
    [IR_U64] = {"u64", 8},
    [IR_S8] = {"s8", 1},
    [IR_S16] = {"s16", 2},
    [IR_S32] = {"s32", 4},
    [IR_S64] = {"s64", 8},
    [IR_F32] = {"f32", 4},
    [IR_F64] = {"f64", 8},
    [IR_F16] = {"f16", 2},
    [IR_F16X2] = {"f16x2", 4},
    [IR_BF16] = {"bf16", 2},
    [IR_BF16X2] = {"bf16x2", 4},
    [IR_TF32] = {"tf32", 4},
    [IR_U16X2] = {"u16x2", 4},
    [IR_S16X2] = {"s16x2", 4},
    [IR_F32X2] = {"f32x2", 8},
    [IR_E4M3X2] = {"e4m3x2", 2},
    [IR_E5M2X2] = {"e5m2x2", 2},
    [IR_TEXREF] = {"texref", 8},
    [IR_SAMPLERREF] = {"samplerref", 8},
    [IR_SURFREF] = {"surfref", 8},
};

static const char *const spaces[] = {"generic", "global", "shared", "local", "const", "param"};

IrType ir_type_named(const char *name)
{
    for (IrType type = IR_PRED; type < IR_TYPE_COUNT; type++)
        if (types[type].name[0] == name[0] && g_str_equal(types[type].name, name))
            return type;
    return IR_NO_TYPE;
}

const char *ir_type_name(IrType type)
{
    return types[type].name;
}

guint ir_type_size(IrType type)
{
    return types[type].size;
}

bool ir_type_is_signed(IrType type)
{
    return type >= IR_S8 && type <= IR_S64;
}

bool ir_type_is_integer(IrType type)
{
    return type >= IR_B8 && type <= IR_S64;
}

IrType ir_bits_type(guint size)
{
    for (IrType type = IR_B8; type <= IR_B128; type++)
        if (types[type].size == size)
            return type;
    return IR_NO_TYPE;
}

IrSpace ir_space_named(const char *name)
{
    for (IrSpace space = IR_GLOBAL; space <= IR_PARAM; space++)
        if (g_str_equal(spaces[space], name))
            return space;
    if (g_str_equal(name, "shared::cta"))
        return IR_SHARED;
    return g_str_equal(name, "param::entry") || g_str_equal(name, "param::func") ? IR_PARAM : IR_GENERIC;
}

const char *ir_space_name(IrSpace space)
{
    return spaces[space];
}
