#include "textures/filter.h"
#include "instructions/rounding.h"
#include <math.h>

static int32_t largest_of(EmuTexelFormat format)
{
    return (1 << (8 * format.channel_bytes - (format.kind == EMU_SIGNED))) - 1;
}

static float from_srgb(float value)
{
    return value <= 0.04045f ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
}

static float real_value(EmuTexelFormat format, uint32_t stored, int channel)
{
    if (format.kind == EMU_FLOAT)
        return format.channel_bytes == 2 ? emu_widen_f16(stored) : AS_F32(stored);
    float real = (float)(int32_t)stored / largest_of(format);
    return format.is_srgb && channel < 3 ? from_srgb(real) : real < -1 ? -1 : real;
}

EmuTexel emu_convert_texel(EmuTexelFormat format, EmuTexel stored)
{
    for (int channel = 0; channel < format.channels; channel++)
        stored[channel] = AS_U32(real_value(format, stored[channel], channel));
    return stored;
}

EmuTexel emu_blend_value(EmuTexelFormat format, const EmuBlend *blend)
{
    EmuTexel value = {0};
    for (int channel = 0; channel < format.channels; channel++) {
        double sum = 0;
        for (int i = 0; i < blend->count; i++)
            sum += (double)blend->weights[i] * real_value(format, blend->texels[i][channel], channel);
        value[channel] = AS_U32(sum / EMU_WHOLE_WEIGHT);
    }
    return value;
}

EmuTexel emu_border_texel(EmuTexelFormat format, const float colour[4])
{
    EmuTexel texel = {0};
    for (int i = 0; i < format.channels; i++) {
        if (format.is_normalized)
            texel[i] = lrintf(fminf(fmaxf(colour[i], format.kind == EMU_SIGNED ? -1 : 0), 1) * largest_of(format));
        else if (format.kind == EMU_FLOAT && format.channel_bytes == 2)
            texel[i] = emu_narrow(colour[i], EMU_F16, EMU_RN, false);
        else
            texel[i] = AS_U32(colour[i]);
    }
    return texel;
}
