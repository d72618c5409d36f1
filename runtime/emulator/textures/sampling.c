/* From coordinates to texels and their weights, which a GPU holds in fixed point with eight bits of fraction. */
#include "textures/cubemap.h"
#include "textures/filter.h"
#include <math.h>

enum { ONE = EMU_WHOLE_WEIGHT, OUTSIDE = -1 };

/* A fetch, with a cube's direction turned into a face and a place on it. */
typedef struct {
    const EmuTexture *texture;
    int dimensions;
    float at[3];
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

static inline Span span_at(const Place *place, const EmuImage *image, int axis, bool filters)
{
    const EmuTexture *texture = place->texture;
    const float farthest = 0x1p30f;
    float given = place->at[axis];
    double at = fabsf(given) < farthest ? given : given > 0 ? farthest : given < 0 ? -farthest : 0;
    if (texture->has_normalized_coordinates)
        at *= image->size[axis];
    int64_t fixed = filters ? floor_of(at * ONE + 0.5) - ONE / 2 : floor_of(at) * ONE;
    int64_t first = (fixed >> 8) + place->offset[axis];
    if (place->is_seamless && filters)
        return (Span){{first, first + 1}, fixed & (ONE - 1)};
    EmuAddressMode mode = texture->address_modes[axis];
    return (Span){{address(mode, first, image->size[axis]), filters ? address(mode, first + 1, image->size[axis]) : 0},
                  fixed & (ONE - 1)};
}

static inline void find_spans(const Place *place, const EmuImage *image, bool filters, Span spans[3])
{
    spans[0] = span_at(place, image, 0, filters);
    spans[1] = place->dimensions > 1 ? span_at(place, image, 1, filters) : (Span){0};
    spans[2] = place->dimensions > 2 ? span_at(place, image, 2, filters) : (Span){{place->slice}};
}

static inline EmuTexel texel_at(const Place *place, const EmuImage *image, int32_t x, int32_t y, int32_t z)
{
    if (place->is_seamless)
        emu_cross_cube_edge(image->size[0], &x, &y, &z);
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
        int32_t right = scaled(plane, spans[0].weight), lower = scaled(plane, spans[1].weight);
        int32_t both = scaled(right, spans[1].weight);
        int32_t corners[] = {plane - right - lower + both, right - both, lower - both, both};
        for (int i = 0; i < 4 && plane; i++)
            if (corners[i])
                emu_blend_add(blend, corners[i],
                              texel_at(place, image, spans[0].index[i & 1], spans[1].index[i >> 1], spans[2].index[z]));
    }
}

static inline void find_place(const EmuTexture *texture, const EmuFetch *fetch, Place *place)
{
    place->texture = texture;
    place->offset = fetch->offset;
    bool is_cube = fetch->geometry == EMU_CUBE;
    place->dimensions = is_cube ? 2 : fetch->geometry;
    place->is_seamless = is_cube && texture->is_seamless;
    uint32_t slices = texture->levels[0].size[2], faces = is_cube ? 6 : 1;
    uint32_t last = slices < faces ? 0 : slices / faces - 1;
    place->slice = (fetch->layer < last ? fetch->layer : last) * faces;
    for (int axis = 0; axis < 3; axis++)
        place->at[axis] = fetch->at[axis];
    if (is_cube)
        place->slice = emu_clamp(place->slice + emu_cube_face(fetch->at, place->at), 0, slices - 1);
}

static float level_of_gradients(const EmuTexture *texture, const EmuFetch *fetch)
{
    float longest = 0;
    for (int i = 0; i < 2; i++) {
        float step[3] = {fetch->gradients[i][0], fetch->gradients[i][1], fetch->gradients[i][2]}, squares = 0;
        if (fetch->geometry == EMU_CUBE)
            emu_cube_gradient(fetch->at, fetch->gradients[i], step);
        for (int axis = 0; axis < 3; axis++) {
            step[axis] *= texture->levels[0].size[axis];
            squares += step[axis] * step[axis];
        }
        longest = fmaxf(longest, squares);
    }
    return log2f(longest) / 2;
}

/* In fixed point. */
static int32_t choose_level(const EmuTexture *texture, const EmuFetch *fetch)
{
    float level = texture->level_bias + (fetch->gradients ? level_of_gradients(texture, fetch) : fetch->level);
    level = fminf(fmaxf(level, texture->least_level), texture->most_level);
    int32_t fixed = fminf(fmaxf(level, 0), texture->level_count - 1) * ONE;
    return texture->blends_levels ? fixed : (fixed + ONE / 2) / ONE * ONE;
}

EmuTexel emu_texture_sample(uint64_t handle, const EmuFetch *fetch)
{
    const EmuTexture *texture = emu_texture_of(handle, __builtin_return_address(0));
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
    blend.count = 0;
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

EmuTexel emu_texture_load(uint64_t handle, int32_t x, int32_t y, int32_t z, int32_t level)
{
    const EmuTexture *texture = emu_texture_of(handle, __builtin_return_address(0));
    const EmuImage *image = &texture->levels[emu_clamp(level, 0, texture->level_count - 1)];
    if ((uint32_t)x >= (uint32_t)image->size[0] || (uint32_t)y >= (uint32_t)image->size[1] ||
        (uint32_t)z >= (uint32_t)image->size[2])
        return (EmuTexel){0};
    return emu_texel_value(texture->format, emu_stored_texel(texture->format, image, x, y, z));
}
