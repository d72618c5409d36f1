#include "device/signals.h"
#include "device/address_space.h"
#include "device/block.h"
#include "device/fault.h"
#include "device/hooks.h"
#include "device/memory.h"
#include "device/registration.h"
#include "device/source_line.h"
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>

static struct sigaction earlier_handler;

static const char *program_counter(const ucontext_t *context)
{
#ifdef __x86_64__
    return (const char *)context->uc_mcontext.gregs[REG_RIP];
#else
    return (const char *)context->uc_mcontext.pc;
#endif
}

/* The access may be in a library, such as memcpy() or the emulator's own, so this is the nearest caller that has a
 * line in the program. In the form of a return address. */
static const void *culprit(const char *instruction)
{
    void *frames[16];
    char line[EMU_TEXT_SIZE];
    int count = backtrace(frames, 16), i = 0;
    while (i < count && frames[i] != instruction)
        i++;
    for (; i < count; i++) {
        const void *place = frames[i] == instruction ? instruction + 1 : frames[i];
        if (!emu_is_library_code(place) && emu_source_line(place, line, sizeof line))
            return place;
    }
    return NULL;
}

__attribute__((noreturn)) static void fail_kernel(const siginfo_t *signal, const char *instruction)
{
    const EmuBlock *block = &emu_running_block->abi;
    if (signal->si_addr == instruction)
        emu_fault_at(EMU_ILLEGAL_ADDRESS, NULL, "a call through %#lx, which is not the address of a device function",
                     emu_address(instruction));
    const void *place = culprit(instruction);
    /* The processor does not tell an address that is beyond all that it can map. */
    if (signal->si_code == SI_KERNEL)
        emu_fault_at(EMU_ILLEGAL_ADDRESS, place, "illegal address");
    uint64_t shared_offset = (char *)signal->si_addr - block->shared;
    if (shared_offset <= UINT32_MAX)
        emu_fault_at(EMU_ILLEGAL_ADDRESS, place, "illegal address %d in shared memory", (int32_t)shared_offset);

    uint64_t address = emu_address(signal->si_addr);
    char meaning[EMU_TEXT_SIZE];
    emu_describe_address(address, meaning, sizeof meaning);
    emu_fault_at(EMU_ILLEGAL_ADDRESS, place, "illegal address %#lx, which is %s", address, meaning);
}

static void explain_host_access(uint64_t address, const char *instruction)
{
    char meaning[EMU_TEXT_SIZE], line[EMU_TEXT_SIZE];
    emu_describe_address(address, meaning, sizeof meaning);
    bool has_line = emu_source_line(culprit(instruction), line, sizeof line);
    EmuAllocation allocation;
    bool is_live = emu_find_allocation(address, &allocation);
    fprintf(stderr, "cubuild: error: host code used the device pointer %#lx%s%s\n  It is %s.\n%s", address,
            has_line ? " at " : "", line, meaning,
            is_live ? "  Copy the data with cudaMemcpy(), or allocate it with cudaMallocManaged().\n" : "");
}

static void pass_on(int number, siginfo_t *signal, void *context)
{
    /* The earlier handler may raise the signal again, for the one that it had replaced in turn. */
    static __thread __attribute__((tls_model("initial-exec"))) bool is_passing_on;
    const struct sigaction *earlier = &earlier_handler;
    if (earlier->sa_handler == SIG_DFL || earlier->sa_handler == SIG_IGN || (is_passing_on && signal->si_code <= 0)) {
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        /* A fault happens again on return. */
        if (signal->si_code <= 0)
            raise(number);
        return;
    }
    is_passing_on = true;
    if (earlier->sa_flags & SA_SIGINFO)
        earlier->sa_sigaction(number, signal, context);
    else
        earlier->sa_handler(number);
    is_passing_on = false;
}

static void handle(int number, siginfo_t *signal, void *context)
{
    bool is_fault = signal->si_code > 0;
    if (signal->si_code == SEGV_ACCERR && emu_wait_for_registration())
        return;
    if (is_fault && emu_running_block)
        fail_kernel(signal, program_counter(context));
    if (is_fault && emu_is_device_address((uint64_t)signal->si_addr)) {
        explain_host_access((uint64_t)signal->si_addr, program_counter(context));
        if (emu_hooks.host_faulted)
            emu_hooks.host_faulted();
    }

    pass_on(number, signal, context);
}

void emu_catch_bad_accesses(void)
{
    /* The signal stays unblocked, since the handler does not return to a kernel. */
    struct sigaction action = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO | SA_NODEFER}, earlier;
    if (sigaction(SIGSEGV, &action, &earlier) == 0 && earlier.sa_sigaction != handle)
        earlier_handler = earlier;
}
