#include "base/strlist.h"
#include "emulate/translate/translate.h"
#include "fuzz.h"

void fuzz_one(const char *data, size_t size)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_add(texts, g_bytes_new(data, size));
    TranslationOptions options = {.name = "input",
                                  .prefix = "module",
                                  .check = size % (CHECK_SYNCHRONISATION + 1),
                                  .is_for_debugger = size % 3 == 0};
    GPtrArray *files = translate_ptx(texts, &options, NULL);
    g_clear_pointer(&files, g_ptr_array_unref);
}
