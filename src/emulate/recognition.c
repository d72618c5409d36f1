#include "emulate/recognition.h"

#include "base/strlist.h"
#include "binary/dynamic.h"
#include "binary/fatbin.h"

RunsOn file_runs_on(const char *path)
{
    g_autoptr(ElfFile) file = elf_file_read(path, NULL);
    if (!file || file->header.e_type == ET_REL)
        return RUNS_ON_HOST_ALONE;
    g_autoptr(DynamicInfo) info = dynamic_info_of(file);
    if (strlist_has(info->needed, EMULATOR_LIBRARY))
        return RUNS_ON_EMULATOR;
    return elf_section_named(file, SECTION_FATBIN) ? RUNS_ON_GPU : RUNS_ON_HOST_ALONE;
}
