#include "device/fault.h"
#include "textures/texture.h"

void *emu_surface_at(uint64_t handle, EmuBoundary boundary, uint32_t size, int32_t x, int32_t y, int32_t z)
{
    const void *caller = __builtin_return_address(0);
    const EmuTexture *surface = emu_texture_of(handle, caller);
    const EmuImage *image = &surface->levels[0];
    int32_t row_bytes = image->size[0] * emu_texel_bytes(surface->format);
    if (x & (size - 1))
        emu_fault_at(EMU_MISALIGNED_ADDRESS, caller, "a surface's x counts bytes, and %d is not a multiple of %u", x,
                     size);

    int32_t inside[] = {emu_clamp(x, 0, (row_bytes - size) & -size), emu_clamp(y, 0, image->size[1] - 1),
                        emu_clamp(surface->has_layers ? (int64_t)(uint32_t)z : z, 0, image->size[2] - 1)};
    bool is_outside = inside[0] != x || inside[1] != y || inside[2] != z || row_bytes < (int32_t)size;
    if (is_outside && boundary == EMU_BOUNDARY_TRAP)
        emu_fault_at(EMU_ILLEGAL_ADDRESS, caller, "(%d,%d,%d) is outside a surface of %d bytes by %d by %d", x, y, z,
                     row_bytes, image->size[1], image->size[2]);
    if (is_outside && (boundary == EMU_BOUNDARY_ZERO || row_bytes < (int32_t)size))
        return NULL;
    return image->bytes + ((size_t)inside[2] * image->size[1] + inside[1]) * image->pitch + inside[0];
}
