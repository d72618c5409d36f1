/* Stopping the program at a call that is not emulated. */
#include "cudart/api.h"
#include "device/fault.h"
#include "device/source_line.h"

#include <execinfo.h>
#include <string.h>

void cubuild_refuse_call(const char *what)
{
    void *frames[16];
    int count = backtrace(frames, COUNT_OF(frames));
    for (int i = 0; i < count; i++) {
        char line[EMU_TEXT_SIZE];
        /* The toolkit's header wraps many calls in templates. */
        if (!emu_is_library_code(frames[i]) && emu_source_line(frames[i], line, sizeof line) &&
            !strstr(line, "cuda_runtime.h:"))
            emu_stop("%s: the emulator does not support %s", line, what);
    }
    emu_stop("the emulator does not support %s", what);
}
