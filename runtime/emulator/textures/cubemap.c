#include "textures/cubemap.h"
#include "textures/texture.h"
#include <math.h>

/* The axis along which each of a face's coordinates runs, and which way. */
static const struct {
    int axis, sign;
} faces[6][2] = {
    {{2, -1}, {1, -1}}, {{2, 1}, {1, -1}}, {{0, 1}, {2, 1}}, {{0, 1}, {2, -1}}, {{0, 1}, {1, -1}}, {{0, -1}, {1, -1}},
};

static int face_of(const float direction[3])
{
    float x = fabsf(direction[0]), y = fabsf(direction[1]), z = fabsf(direction[2]);
    int axis = z >= x && z >= y ? 2 : y >= x ? 1 : 0;
    return 2 * axis + (direction[axis] < 0);
}

int32_t emu_cube_face(const float direction[3], float at[2])
{
    int face = face_of(direction);
    float scale = 1 / fabsf(direction[face / 2]);
    for (int i = 0; i < 2; i++)
        at[i] = (faces[face][i].sign * direction[faces[face][i].axis] * scale + 1) / 2;
    return face;
}

void emu_cube_gradient(const float direction[3], const float step[3], float moved[3])
{
    float next[] = {direction[0] + step[0], direction[1] + step[1], direction[2] + step[2]};
    float depth = fabsf(direction[face_of(direction) / 2]), next_depth = fabsf(next[face_of(next) / 2]);
    for (int axis = 0; axis < 3; axis++)
        moved[axis] = (next[axis] / next_depth - direction[axis] / depth) / 2;
}

void emu_cross_cube_edge(int32_t size, int32_t *x, int32_t *y, int32_t *slice)
{
    if ((uint32_t)*x < (uint32_t)size && (uint32_t)*y < (uint32_t)size)
        return;
    int face = *slice % 6;
    float direction[3], at[2];
    direction[face / 2] = face % 2 ? -size : size;
    direction[faces[face][0].axis] = faces[face][0].sign * (2.f * *x + 1 - size);
    direction[faces[face][1].axis] = faces[face][1].sign * (2.f * *y + 1 - size);
    *slice += emu_cube_face(direction, at) - face;
    *x = emu_clamp(at[0] * size, 0, size - 1);
    *y = emu_clamp(at[1] * size, 0, size - 1);
}
