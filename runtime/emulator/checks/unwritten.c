/* initcheck. Copying a struct reads its padding, so a read may take in bytes that were never written, as long as no
 * whole value that it uses is made of them. */
#include "checks/bounds.h"
#include <string.h>

static bool is_unwritten(const uint8_t *written, uint32_t size)
{
    return !memchr(written, 0xff, size);
}

static void check_read(const EmuThread *thread, const EmuSite *site, uint64_t address, const uint8_t *written)
{
    uint32_t offset = 0;
    bool is_faulty = is_unwritten(written, site->size);
    for (uint32_t i = 0; site->used_elements >> i && !is_faulty; i++) {
        offset = i * site->element_size;
        is_faulty = site->used_elements >> i & 1 && is_unwritten(written + offset, site->element_size);
    }
    const EmuSite *blamed = emu_blamed_site(thread, site);
    if (!is_faulty || !emu_report_is_new(blamed, NULL))
        return;
    Words access = emu_words_for_access(thread->block, thread->rank, site->kind, site->size, blamed);
    Words where = emu_words_for_address(thread, address + offset);
    emu_report(thread->block, "read of memory that was never written", "  %s\n  the address is %s\n", access.text,
               where.text);
}

void emu_check_unwritten(const EmuThread *thread, const EmuSite *site, uint64_t address, uint8_t *written)
{
    if (site->kind & EMU_READS)
        check_read(thread, site, address, written);
    if (site->kind & EMU_WRITES)
        memset(written, 0xff, site->size);
}
