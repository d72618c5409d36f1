/* Where cubuild keeps a user's files. The paths are absolute, live as long as the process, and may not exist yet. */
#pragma once

/* $CUBUILD_CACHE_DIR, else $XDG_CACHE_HOME/cubuild: all of it may be deleted at any time. */
const char *folder_for_cache(void);
/* $XDG_DATA_HOME/cubuild: installed toolkits, fetched dependencies, and the links that other tools' build folders point
 * to. */
const char *folder_for_data(void);
/* $XDG_CONFIG_HOME/cubuild */
const char *folder_for_config(void);
/* The running cubuild. */
const char *path_of_self(void);
