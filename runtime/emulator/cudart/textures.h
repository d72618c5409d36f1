/* Texture objects and surface objects. */
#pragma once

void textures_reset(void);
