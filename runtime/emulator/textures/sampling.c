/* From coordinates to texels and their weights, which a GPU holds in fixed point with eight bits of fraction. */
#include "device/fault.h"
#include "device/source_line.h"
#include "textures/cubemap.h"
#include "textures/filter.h"
#include <float.h>
#include <math.h>
#include <string.h>

enum { ONE = EMU_WHOLE_WEIGHT, OUTSIDE = -1 };

/* A fetch, with a cube's direction turned into a face and a place on it. */
typedef struct {
    const EmuTexture *texture;
    int dimensions;
    const float *at;
    float on_face[2];
    const int32_t *offset;
    int32_t slice; /* the layer or the face */
    bool is_seamless;
} Place;

/* The two texels that lie around a coordinate, and the weight of the second. */
typedef struct {
    int32_t index[2];
    int32_t weight;
} Span;

static inline int32_t address(EmuAddressMode mode, int64_t index, int32_t size)
{
    if ((uint64_t)index < (uint64_t)size)
        return index;
    if (mode == EMU_BORDER)
        return OUTSIDE;
    if (mode == EMU_CLAMP)
        return index < 0 ? 0 : size - 1;
    int64_t period = mode == EMU_WRAP ? size : 2 * size;
    index = (index % period + period) % period;
    return index < size ? index : period - 1 - index;
}

static inline int64_t floor_of(double value)
{
    int64_t whole = value;
    return whole - (whole > value);
}

/* In texels. A normalized coordinate is cut to a fixed point first, with more bits for a larger texture. */
static inline double texel_coordinate(float given, int32_t size, bool is_normalized)
{
    const float farthest = 0x1p30f;
    if (!(fabsf(given) >= FLT_MIN))
        return 0;
    double at = fabsf(given) < farthest ? given : copysignf(farthest, given);
    if (!is_normalized)
        return at;
    int bits = size <= 1 << 14 ? 21 : 39 - __builtin_clz(size - 1);
    return (double)floor_of(at * (1 << bits)) * size * (1 << (30 - bits)) * 0x1p-30;
}

EMU_INLINE Span span_at(const Place *place, const EmuImage *image, int axis, bool filters)
{
    const EmuTexture *texture = place->texture;
    double at = texel_coordinate(place->at[axis], image->size[axis], texture->has_normalized_coordinates);
    int64_t fixed = filters ? floor_of(at * ONE + 0.5) - ONE / 2 : floor_of(at) * ONE;
    int64_t first = (fixed >> 8) + place->offset[axis];
    if (place->is_seamless && filters)
        return (Span){{first, first + 1}, fixed & (ONE - 1)};
    EmuAddressMode mode = texture->address_modes[axis];
    if (mode == EMU_CLAMP && (first < 0 || first >= image->size[axis] - 1))
        return (Span){{address(mode, first, image->size[axis]), address(mode, first, image->size[axis])}};
    return (Span){{address(mode, first, image->size[axis]), filters ? address(mode, first + 1, image->size[axis]) : 0},
                  fixed & (ONE - 1)};
}

EMU_INLINE void find_spans(const Place *place, const EmuImage *image, bool filters, Span spans[3])
{
    spans[0] = span_at(place, image, 0, filters);
    spans[1] = place->dimensions > 1 ? span_at(place, image, 1, filters) : (Span){0};
    spans[2] = place->dimensions > 2 ? span_at(place, image, 2, filters) : (Span){{place->slice}};
}

__attribute__((noinline)) static EmuTexel seamless_texel_at(const EmuTexture *texture, const EmuImage *image, int32_t x,
                                                            int32_t y, int32_t z)
{
    emu_cross_cube_edge(image->size[0], &x, &y, &z);
    return emu_stored_texel(texture->format, image, x, y, z);
}

EMU_INLINE EmuTexel texel_at(const Place *place, const EmuImage *image, int32_t x, int32_t y, int32_t z)
{
    if (place->is_seamless)
        return seamless_texel_at(place->texture, image, x, y, z);
    return (x | y | z) < 0 ? place->texture->border : emu_stored_texel(place->texture->format, image, x, y, z);
}

static int32_t scaled(int32_t weight, int32_t fraction)
{
    return (weight * fraction + ONE / 2) / ONE;
}

/* Shares `weight` out among the texels of one level. */
static void add_level(const Place *place, const EmuImage *image, int32_t weight, EmuBlend *blend)
{
    Span spans[3];
    find_spans(place, image, place->texture->filters, spans);
    int32_t back = scaled(weight, spans[2].weight);
    for (int z = 0; z < 2; z++) {
        int32_t plane = z ? back : weight - back;
        if (!plane)
            continue;
        int32_t right = scaled(plane, spans[0].weight), left = plane - right;
        int32_t first = scaled(left, ONE - spans[1].weight), last = scaled(right, spans[1].weight);
        int32_t corners[] = {first, right - last, left - first, last};
        for (int i = 0; i < 4; i++)
            if (corners[i])
                emu_blend_add(blend, corners[i],
                              texel_at(place, image, spans[0].index[i & 1], spans[1].index[i >> 1], spans[2].index[z]));
        emu_blend_end_group(blend);
    }
}

EMU_INLINE void find_place(const EmuTexture *texture, const EmuFetch *fetch, Place *place)
{
    place->texture = texture;
    place->offset = fetch->offset;
    bool is_cube = fetch->geometry == EMU_CUBE;
    /* A GPU takes a plain 1D fetch for a 2D one at y = 0, which shows when a border is blended in. */
    place->dimensions = fetch->geometry == EMU_3D ? 3 : fetch->geometry == EMU_1D && texture->has_layers ? 1 : 2;
    place->is_seamless = is_cube && texture->is_seamless;
    uint32_t slices = texture->levels[0].size[2], faces = is_cube ? 6 : 1;
    place->slice = fetch->layer ? emu_clamp(fetch->layer, 0, slices < faces ? 0 : slices / faces - 1) * faces : 0;
    place->at = is_cube ? place->on_face : fetch->at;
    if (is_cube)
        place->slice = emu_clamp(place->slice + emu_cube_face(fetch->at, place->on_face), 0, slices - 1);
}

/* A GPU's estimate of the length of a + sign * b. */
static float rough_length(const float a[3], float sign, const float b[3])
{
    float x = fabsf(a[0] + sign * b[0]), y = fabsf(a[1] + sign * b[1]), z = fabsf(a[2] + sign * b[2]);
    float most = fmaxf(fmaxf(x, y), z), least = fminf(fminf(x, y), z);
    return most + (x + y + z - most - least) * 11 / 32 + least / 4;
}

/* From the longest step to a neighbouring pixel, the diagonal ones included. */
static float level_of_gradients(const EmuTexture *texture, const EmuFetch *fetch)
{
    float steps[2][3];
    for (int i = 0; i < 2; i++) {
        memcpy(steps[i], fetch->gradients[i], sizeof steps[i]);
        if (fetch->geometry == EMU_CUBE)
            emu_cube_gradient(fetch->at, fetch->gradients[i], steps[i]);
        for (int axis = 0; axis < 3; axis++)
            steps[i][axis] *= texture->levels[0].size[fetch->geometry == EMU_CUBE ? 0 : axis];
    }
    float straight = fmaxf(rough_length(steps[0], 0, steps[0]), rough_length(steps[1], 0, steps[1]));
    float diagonal = fmaxf(rough_length(steps[0], 1, steps[1]), rough_length(steps[0], -1, steps[1]));
    return log2f(fmaxf(straight, diagonal * 11 / 16));
}

static int32_t fixed_level(float level)
{
    return fminf(fmaxf(level, -2 * EMU_MOST_LEVELS), 2 * EMU_MOST_LEVELS) * ONE;
}

/* In fixed point. */
static int32_t choose_level(const EmuTexture *texture, const EmuFetch *fetch)
{
    int32_t level = 0;
    if (fetch->gradients || fetch->has_level)
        level = fixed_level(fetch->gradients ? level_of_gradients(texture, fetch) : fetch->level) +
                fixed_level(texture->level_bias);
    level = emu_clamp(level, fixed_level(texture->least_level), fixed_level(texture->most_level));
    level = emu_clamp(level, 0, (texture->level_count - 1) * ONE);
    return texture->blends_levels ? level : (level + ONE / 2) / ONE * ONE;
}

__attribute__((cold)) static void refuse_anisotropy(const void *caller)
{
    char line[EMU_TEXT_SIZE];
    bool has_line = emu_source_line(caller, line, sizeof line);
    emu_stop("%s%sthe emulator does not support anisotropic filtering", line, has_line ? ": " : "");
}

EmuTexel emu_texture_sample(uint64_t handle, const EmuFetch *fetch)
{
    const EmuTexture *texture = emu_texture_of(handle, __builtin_return_address(0));
    if (texture->is_linear_memory)
        return (EmuTexel){0};
    if (texture->is_anisotropic && fetch->gradients)
        refuse_anisotropy(__builtin_return_address(0));
    Place place;
    find_place(texture, fetch, &place);
    int32_t level = texture->level_count > 1 ? choose_level(texture, fetch) : 0;
    const EmuImage *image = &texture->levels[level / ONE];
    if (!texture->filters && level % ONE == 0) {
        Span spans[3];
        find_spans(&place, image, false, spans);
        return emu_texel_value(texture->format,
                               texel_at(&place, image, spans[0].index[0], spans[1].index[0], spans[2].index[0]));
    }
    EmuBlend blend;
    blend.count = blend.group_count = 0;
    add_level(&place, image, ONE - level % ONE, &blend);
    if (level % ONE)
        add_level(&place, image + 1, level % ONE, &blend);
    return emu_blend_value(texture->format, &blend);
}

EmuTexel emu_texture_gather(uint64_t handle, const EmuFetch *fetch, uint32_t channel)
{
    const EmuTexture *texture = emu_texture_of(handle, __builtin_return_address(0));
    Place place;
    Span spans[3];
    find_place(texture, fetch, &place);
    find_spans(&place, texture->levels, true, spans);
    /* Anticlockwise from the lower left. */
    static const int x[] = {0, 1, 1, 0}, y[] = {1, 1, 0, 0};
    EmuTexel gathered;
    for (int i = 0; i < 4; i++)
        gathered[i] = emu_texel_value(texture->format, texel_at(&place, texture->levels, spans[0].index[x[i]],
                                                                spans[1].index[y[i]], spans[2].index[0]))[channel];
    return gathered;
}

EmuTexel emu_texture_load(uint64_t handle, bool is_flat, int32_t x, int32_t y, int32_t z, int32_t level)
{
    const EmuTexture *texture = emu_texture_of(handle, __builtin_return_address(0));
    if (texture->is_linear_memory != is_flat)
        return (EmuTexel){0};
    const EmuImage *image = &texture->levels[emu_clamp(level, 0, texture->level_count - 1)];
    if ((uint32_t)x >= (uint32_t)image->size[0] || (uint32_t)y >= (uint32_t)image->size[1] ||
        (uint32_t)z >= (uint32_t)image->size[2])
        return (EmuTexel){0};
    return emu_texel_value(texture->format, emu_stored_texel(texture->format, image, x, y, z));
}
