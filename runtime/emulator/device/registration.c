#include "device/registration.h"
#include "device/fiber.h"
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { EXCHANGE_STACK_BYTES = 64 << 10, PIECE_BYTES = 16 << 20 };

#define SHARED_COPY_NAME "registered with the emulated device"

typedef struct {
    char *pages, *copy;
    size_t size;
    bool has_failed;
    EmuFiber caller;
} Exchange;

/* Counts the starts and the ends of exchanges, so it is odd during one. */
static _Atomic uint64_t exchange_clock;

/* The signal can come after the exchange has ended, so any since the thread's last try is reason for another. */
bool emu_wait_for_registration(void)
{
    static __thread __attribute__((tls_model("initial-exec"))) uint64_t last_try;
    uint64_t now;
    while ((now = exchange_clock) % 2)
        sched_yield();
    bool may_retry = now != last_try;
    last_try = now;
    return may_retry;
}

/* Other threads may be using the rest of the first and last pages, so they are held up while the copy is made. */
static void exchange_pieces(void *argument)
{
    Exchange *exchange = argument;
    for (size_t done = 0, size; done < exchange->size && !exchange->has_failed; done += size) {
        char *pages = exchange->pages + done, *copy = exchange->copy + done;
        size = exchange->size - done < PIECE_BYTES ? exchange->size - done : PIECE_BYTES;
        mprotect(pages, size, PROT_READ);
        memcpy(copy, pages, size);
        exchange->has_failed = mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, pages) == MAP_FAILED;
        if (exchange->has_failed)
            mprotect(pages, size, PROT_READ | PROT_WRITE);
    }
    EmuFiber ended;
    emu_fiber_switch(&ended, exchange->caller);
}

/* Moves the mapping `copy` over the pages, with their contents. They may be the caller's stack, so this uses another.
 */
static bool exchange_pages(EmuRange pages, void *copy)
{
    static char stack[EXCHANGE_STACK_BYTES];
    static Exchange exchange;
    if (copy == MAP_FAILED)
        return false;
    exchange = (Exchange){.pages = (char *)pages.start, .copy = copy, .size = pages.end - pages.start};
    exchange_clock++;
    emu_fiber_switch(&exchange.caller, emu_fiber_new(stack + sizeof stack, exchange_pieces, &exchange));
    exchange_clock++;
    return !exchange.has_failed;
}

typedef struct {
    EmuRange pages;
    bool is_readable, is_shared, is_our_copy;
} Mapping;

/* The first part of `pages` that is all of one kind. False if nothing is mapped at their start. */
static bool first_mapping(EmuRange pages, Mapping *mapping)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return false;
    bool is_found = false;
    for (char line[4352], access[5]; !is_found && fgets(line, sizeof line, maps);) {
        EmuRange range;
        is_found =
            sscanf(line, "%lx-%lx %4s", &range.start, &range.end, access) == 3 && emu_range_holds(range, pages.start);
        if (is_found)
            *mapping = (Mapping){.pages = {pages.start, range.end < pages.end ? range.end : pages.end},
                                 .is_readable = access[0] == 'r',
                                 .is_shared = access[3] == 's',
                                 .is_our_copy = strstr(line, SHARED_COPY_NAME)};
    }
    fclose(maps);
    return is_found;
}

uint64_t emu_registered_address(uint64_t host)
{
    EmuRange low = emu_arena(EMU_LOW_HOST_ARENA);
    return host < low.end - low.start ? low.start + host : host;
}

static bool is_reserved(const char *bytes)
{
    return emu_range_holds(emu_arena(EMU_GUARD_ARENA), (uint64_t)bytes) ||
           emu_range_holds(emu_arena(EMU_LOW_HOST_ARENA), emu_address(bytes));
}

static void *new_shared_copy(size_t size)
{
    int file = memfd_create(SHARED_COPY_NAME, MFD_CLOEXEC);
    if (file < 0)
        return MAP_FAILED;
    void *copy = ftruncate(file, size) ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return copy;
}

static bool share_mapping(const Mapping *mapping)
{
    size_t size = mapping->pages.end - mapping->pages.start;
    char *alias = emu_bytes(emu_registered_address(mapping->pages.start));
    return mapping->is_readable && (mapping->is_shared || exchange_pages(mapping->pages, new_shared_copy(size))) &&
           mremap((void *)mapping->pages.start, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, alias) != MAP_FAILED;
}

bool emu_share_pages(EmuRange pages)
{
    size_t size = pages.end - pages.start;
    char *alias = emu_bytes(emu_registered_address(pages.start));
    if (!is_reserved(alias) &&
        mmap(alias, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != alias)
        return false;
    Mapping mapping;
    for (EmuRange rest = pages; rest.start < rest.end; rest.start = mapping.pages.end) {
        if (!first_mapping(rest, &mapping) || !share_mapping(&mapping)) {
            emu_unshare_pages(pages);
            return false;
        }
    }
    return true;
}

void emu_unshare_pages(EmuRange pages)
{
    char *alias = emu_bytes(emu_registered_address(pages.start));
    if (is_reserved(alias))
        emu_reserve_again(alias, pages.end - pages.start);
    else
        munmap(alias, pages.end - pages.start);
    for (Mapping mapping; pages.start < pages.end && first_mapping(pages, &mapping); pages.start = mapping.pages.end) {
        size_t size = mapping.pages.end - mapping.pages.start;
        if (mapping.is_our_copy)
            exchange_pages(mapping.pages, mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    }
}
