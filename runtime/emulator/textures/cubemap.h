/* The six faces of a cubemap, in the order +x, -x, +y, -y, +z, -z. */
#pragma once
#include <stdint.h>

/* Returns the face that a direction points at, and gives the normalized coordinates there. */
int32_t emu_cube_face(const float direction[3], float at[2]);
/* How far that point moves in space, in widths of a face, when the direction moves by `step`. */
void emu_cube_gradient(const float direction[3], const float step[3], float moved[3]);
/* Takes a texel that lies just beyond its face to the face next to it. `slice` counts the faces of all layers. */
void emu_cross_cube_edge(int32_t size, int32_t *x, int32_t *y, int32_t *slice);
