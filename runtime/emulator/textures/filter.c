/* The arithmetic is an H200's, as its results show it. */
#include "textures/filter.h"
#include "instructions/rounding.h"
#include <math.h>

/* Texels are lined up with the largest of their group, and keep only this many bits below its last one. */
enum { GUARD_BITS = 4 };

static int32_t largest_of(EmuTexelFormat format)
{
    return (1 << (8 * format.channel_bytes - (format.kind == EMU_SIGNED))) - 1;
}

static float from_srgb(uint32_t stored)
{
    double value = stored / 255.0;
    return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
}

static float normalized(int32_t value, int32_t largest)
{
    return value < -largest ? -1 : (float)value / largest;
}

static inline float real_value(EmuTexelFormat format, uint32_t stored, int channel)
{
    if (format.kind == EMU_FLOAT)
        return format.channel_bytes == 2 ? emu_widen_f16(stored) : AS_F32(stored);
    return format.is_srgb && channel < 3 ? from_srgb(stored) : normalized(stored, largest_of(format));
}

EmuTexel emu_convert_texel(EmuTexelFormat format, EmuTexel stored)
{
    for (int channel = 0; channel < format.channels; channel++)
        stored[channel] = AS_U32(real_value(format, stored[channel], channel));
    return stored;
}

/* The result has 16 bits, whatever the texels have. */
static float blend_integers(EmuTexelFormat format, const EmuBlend *blend, int channel)
{
    int32_t sum = 0;
    for (int i = 0; i < blend->count; i++)
        sum += blend->weights[i] * (int32_t)blend->texels[i][channel];
    if (format.kind == EMU_UNSIGNED)
        return normalized((sum * (format.channel_bytes == 1 ? 257 : 1) + 128) >> 8, 65535);
    return normalized(format.channel_bytes == 1 ? sum + (((sum >> 4) * 257 + 1024) >> 11) : (sum + 128) >> 8, 32767);
}

static double power_of_two(int exponent)
{
    return AS_F64((u64)(exponent + 1023) << 52);
}

typedef struct {
    double value;
    int last_bit; /* of its texels, as a power of two */
} Sum;

/* Of the texels from `first` to before `end`, with their weights. */
static inline Sum sum_group(EmuTexelFormat format, const EmuBlend *blend, int channel, int first, int end)
{
    float values[4];
    uint32_t top = 0, signs = ~0u;
    for (int i = first; i < end; i++) {
        uint32_t bits = AS_U32(real_value(format, blend->texels[i][channel], channel)), exponent = bits >> 23 & 255;
        values[i - first] = exponent ? AS_F32(bits) : 0;
        top = exponent > top ? exponent : top;
        signs &= bits;
    }
    int last_bit = (int)top - 127 - (format.channel_bytes == 4 ? 23 : 10) - GUARD_BITS;
    double scale = power_of_two(-last_bit), sum = 0;
    for (int i = first; i < end; i++)
        sum += blend->weights[i] * (top == 255 ? values[i - first] : (double)(int32_t)(values[i - first] * scale));
    return (Sum){signs >> 31 && sum == 0 ? -0.0 : sum * power_of_two(last_bit) / EMU_WHOLE_WEIGHT, last_bit};
}

/* The accumulator shifts by four bits at a time, and drops what falls off its end. */
static Sum accumulate(EmuTexelFormat format, Sum a, Sum b)
{
    int last_bit = a.last_bit > b.last_bit ? a.last_bit : b.last_bit;
    double unit = power_of_two(((last_bit + 6) & ~3) - (format.channel_bytes == 4 ? 14 : 13));
    return (Sum){(floor(a.value / unit) + floor(b.value / unit)) * unit, last_bit};
}

/* The result has the texels' own precision, with ties rounded away from zero. A float that is subnormal becomes zero.
 */
static uint32_t blend_reals(EmuTexelFormat format, const EmuBlend *blend, int channel)
{
    const int *ends = blend->group_ends;
    Sum total = sum_group(format, blend, channel, 0, ends[0]);
    for (int group = 1; group < blend->group_count; group++)
        total = accumulate(format, total, sum_group(format, blend, channel, ends[group - 1], ends[group]));
    if (isnan(total.value))
        return format.channel_bytes < 4 ? 0x7fffe000 : 0x7fffffff;
    /* The last bit of a double breaks a tie, and changes nothing else. */
    double sum = isinf(total.value) ? total.value : AS_F64(AS_U64(total.value) | 1);
    if (format.channel_bytes < 4)
        return AS_U32(emu_widen_f16(emu_narrow(sum, EMU_F16, EMU_RN, false)));
    float rounded = sum;
    return AS_U32(fabsf(rounded) < 0x1p-126f ? copysignf(0, rounded) : rounded);
}

static inline uint32_t blend_channel(EmuTexelFormat format, const EmuBlend *blend, int channel)
{
    if (channel >= format.channels)
        return 0;
    if (format.kind == EMU_FLOAT || (format.is_srgb && channel < 3))
        return blend_reals(format, blend, channel);
    return AS_U32(blend_integers(format, blend, channel));
}

EmuTexel emu_blend_value(EmuTexelFormat format, const EmuBlend *blend)
{
    return (EmuTexel){blend_channel(format, blend, 0), blend_channel(format, blend, 1), blend_channel(format, blend, 2),
                      blend_channel(format, blend, 3)};
}

EmuTexel emu_border_texel(EmuTexelFormat format, const float colour[4])
{
    EmuTexel texel = {0};
    for (int i = 0; i < format.channels; i++) {
        if (format.is_normalized)
            texel[i] = lrintf(fminf(fmaxf(colour[i], format.kind == EMU_SIGNED ? -1 : 0), 1) * largest_of(format));
        else if (format.kind == EMU_FLOAT && format.channel_bytes == 2)
            texel[i] = emu_narrow(colour[i], EMU_F16, EMU_RZ, false);
        else
            texel[i] = emu_stored_channel(format, (const char *)&colour[i], 0);
    }
    return texel;
}
