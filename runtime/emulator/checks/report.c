#include "checks/report.h"
#include "device/output.h"
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MAX_REPORTS = 100 };

static const char *check_name;
static pid_t checked_process;
static _Atomic uint32_t error_count;
static _Atomic bool has_faulted;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* Only ever appended to, so that a race in a hot loop takes no lock. The files' names are copies. */
static EmuSite reported[MAX_REPORTS][2];
static _Atomic uint32_t reported_count;

void emu_report_start(EmuCheck check)
{
    static const char *const names[] = {"", "memcheck", "racecheck", "initcheck", "synccheck"};
    check_name = names[check];
    checked_process = getpid();
}

/* The run time is unloaded after the program's own exit handlers have run. */
__attribute__((destructor)) static void sum_up(void)
{
    if (getpid() != checked_process)
        return;
    emu_flush_output();
    fflush(NULL);
    uint32_t count = error_count ? error_count : has_faulted;
    if (!count) {
        fprintf(stderr, "cubuild: %s found no errors\n", check_name);
        return;
    }
    fprintf(stderr, "cubuild: %s found %u error%s%s\n", check_name, count, count == 1 ? "" : "s",
            reported_count == MAX_REPORTS ? ", and then stopped reporting" : "");
    fflush(stderr);
    _exit(1);
}

void emu_report_count_fault(void)
{
    has_faulted = true;
}

void emu_report_last_fault(void)
{
    error_count++;
    sum_up();
}

static bool is_same_line(const EmuSite *kept, const EmuSite *site)
{
    return kept->line == site->line && !strcmp(kept->file, site->file ? site->file : "");
}

static bool was_reported(const EmuSite *first, const EmuSite *second)
{
    uint32_t count = reported_count;
    for (uint32_t i = 0; i < count; i++)
        for (int side = 0; side < 2; side++)
            if (is_same_line(&reported[i][side], first) && is_same_line(&reported[i][!side], second))
                return true;
    return count == MAX_REPORTS;
}

static EmuSite copy_of(const EmuSite *site)
{
    const char *file = site->file ? strdup(site->file) : NULL;
    return (EmuSite){.file = file ? file : "", .line = site->line};
}

bool emu_report_is_new(const EmuSite *first, const EmuSite *second)
{
    if (!second)
        second = first;
    if (was_reported(first, second))
        return false;
    pthread_mutex_lock(&lock);
    bool is_new = !was_reported(first, second);
    if (is_new) {
        reported[reported_count][0] = copy_of(first);
        reported[reported_count][1] = copy_of(second);
        reported_count++;
    }
    pthread_mutex_unlock(&lock);
    return is_new;
}

void emu_report(const EmuBlock *block, const char *problem, const char *format, ...)
{
    Words kernel;
    emu_describe_thread(block, NULL, NULL, kernel.text, sizeof kernel.text);
    va_list arguments;
    va_start(arguments, format);
    flockfile(stderr);
    fprintf(stderr, "cubuild: %s: %s\n  in %s\n", check_name, problem, kernel.text);
    vfprintf(stderr, format, arguments);
    funlockfile(stderr);
    va_end(arguments);
    error_count++;
}

void emu_report_call(const char *line, const char *error, const char *reason)
{
    if (!emu_report_is_new(&(EmuSite){.file = line}, NULL))
        return;
    fprintf(stderr, "cubuild: %s: the call at %s fails with %s\n  %s\n", check_name, line, error, reason);
    error_count++;
}

Words emu_words_for_thread(const EmuBlock *block, uint32_t rank, const char *action, const EmuSite *site)
{
    char place[EMU_TEXT_SIZE * 3 / 4] = "an unknown line";
    if (site->file)
        snprintf(place, sizeof place, "%s:%u%s%s%s%s", emu_short_path(site->file), site->line,
                 site->header ? ", in " : "", site->header ? site->header : "", site->call ? ", called from " : "",
                 site->call ? site->call : "");
    EmuDim size = block->grid.block_size;
    Words words;
    snprintf(words.text, sizeof words.text, "thread (%u,%u,%u) %.64s at %s", rank % size.x, rank / size.x % size.y,
             rank / size.x / size.y, action, place);
    return words;
}

Words emu_words_for_access(const EmuBlock *block, uint32_t rank, uint32_t kind, uint32_t size, const EmuSite *site)
{
    const char *verb = kind & EMU_WRITES ? "writes" : "reads";
    if (kind & EMU_WRITES && kind & EMU_READS)
        verb = "atomically updates";
    char action[64];
    snprintf(action, sizeof action, "%s %u byte%s", verb, size, size == 1 ? "" : "s");
    return emu_words_for_thread(block, rank, action, site);
}
