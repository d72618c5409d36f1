/* How the checks word what they find. */
#pragma once
#include "checks/checks.h"
#include "device/source_line.h"

typedef struct {
    char text[EMU_TEXT_SIZE];
} Words;

void emu_report_start(EmuCheck check);
/* Whether these lines have not been reported together before. `second` may be NULL. */
bool emu_report_is_new(const EmuSite *first, const EmuSite *second);
/* Prints the problem, the kernel and the block, and then the lines of `format`. */
__attribute__((format(printf, 3, 4))) void emu_report(const EmuBlock *block, const char *problem, const char *format,
                                                      ...);
void emu_report_call(const char *line, const char *error, const char *reason);
/* For a fault that the device has reported itself. */
void emu_report_count_fault(void);
/* Likewise, and ends the program. */
void emu_report_last_fault(void);

/* The user's call, if the site is in a library's function. */
static inline const EmuSite *emu_blamed_site(const EmuThread *thread, const EmuSite *site)
{
    const EmuSite *caller = site->is_in_library ? emu_checked_thread(thread)->caller : NULL;
    return caller ? caller : site;
}

/* "thread (5,0,0) waits at main.cu:12" */
Words emu_words_for_thread(const EmuBlock *block, uint32_t rank, const char *action, const EmuSite *site);
/* "thread (5,0,0) reads 4 bytes at main.cu:12" */
Words emu_words_for_access(const EmuBlock *block, uint32_t rank, uint32_t kind, uint32_t size, const EmuSite *site);
