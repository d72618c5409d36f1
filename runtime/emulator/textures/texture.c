#include "textures/texture.h"
#include "device/address_space.h"
#include "device/fault.h"

static EmuTexture *table;

EmuTexture *emu_texture_entry(uint32_t handle)
{
    if (!table)
        table = emu_map_private(EMU_MOST_TEXTURES * sizeof *table);
    return &table[handle];
}

const EmuTexture *emu_texture_of(uint64_t handle, const void *caller)
{
    /* On a GPU, fetching from no texture is harmless. */
    static const EmuTexture none = {.address_modes = {EMU_BORDER, EMU_BORDER, EMU_BORDER}, .level_count = 1};
    if (!handle)
        return &none;
    if (!table || handle >= EMU_MOST_TEXTURES || !table[handle].level_count)
        emu_fault_at(EMU_ILLEGAL_ADDRESS, caller, "%#lx is not the handle of a texture or a surface", handle);
    return &table[handle];
}

uint32_t emu_texture_query(uint64_t handle, EmuQuery query, uint32_t level)
{
    const EmuTexture *texture = emu_texture_of(handle, __builtin_return_address(0));
    if ((query == EMU_QUERY_HEIGHT && texture->is_linear_memory) || (query == EMU_QUERY_DEPTH && !texture->has_depth))
        return 0;
    return level < texture->level_count ? texture->levels[level].size[query] : 0;
}
