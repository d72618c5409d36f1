#include "emulate/code.h"

#include "base/strlist.h"

EmulatedCode *emulated_code_new(void)
{
    return heap_copy((EmulatedCode){g_array_new(false, false, sizeof(DeviceObject)),
                                    g_array_new(false, false, sizeof(LibraryCall))});
}

void emulated_code_free(EmulatedCode *code)
{
    g_array_unref(code->objects);
    g_array_unref(code->calls);
    g_free(code);
}

const LibraryCall *emulated_code_calls(const EmulatedCode *code, const char *library)
{
    FOR_EACH_VALUE (const LibraryCall, call, code->calls)
        if (g_str_equal(call->library, library))
            return call;
    return NULL;
}
