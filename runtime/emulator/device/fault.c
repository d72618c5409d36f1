#include "device/fault.h"
#include "device/block.h"
#include "device/output.h"
#include "device/source_line.h"
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

static _Atomic EmuFault sticky_fault;

EmuFault emu_sticky_fault(void)
{
    return sticky_fault;
}

bool emu_set_sticky_fault(EmuFault fault)
{
    EmuFault none = EMU_NO_FAULT;
    return atomic_compare_exchange_strong(&sticky_fault, &none, fault);
}

void emu_clear_sticky_fault(void)
{
    sticky_fault = EMU_NO_FAULT;
}

void emu_claim_stop(void)
{
    static pthread_mutex_t stopping = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    emu_block_note_interruption();
    pthread_mutex_lock(&stopping);
}

void emu_stop(const char *format, ...)
{
    emu_claim_stop();
    emu_flush_output();
    fflush(NULL);
    va_list arguments;
    va_start(arguments, format);
    fputs("cubuild: error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    fflush(stderr);
    _exit(1);
}

void emu_unsupported(const char *what)
{
    emu_stop("the emulator does not support %s", what);
}

/* The host may see the error, and exit, as soon as it is set. So the report comes first. */
void emu_fault_at(EmuFault fault, const void *return_address, const char *format, ...)
{
    static pthread_mutex_t reporting = PTHREAD_MUTEX_INITIALIZER;
    Block *block = emu_running_block;
    emu_block_note_interruption();
    pthread_mutex_lock(&reporting);
    if (!sticky_fault) {
        char what[2 * EMU_TEXT_SIZE], where[EMU_TEXT_SIZE];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(what, sizeof what, format, arguments);
        va_end(arguments);
        emu_describe_thread(&block->abi, block->running ? &block->running->abi : NULL, return_address, where,
                            sizeof where);
        fprintf(stderr, "cubuild: a kernel failed: %s\n  in %s\n", what, where);
        emu_set_sticky_fault(fault);
    }
    pthread_mutex_unlock(&reporting);
    emu_block_abandon(block);
}

static const char *words_for(EmuFault fault)
{
    switch (fault) {
    case EMU_ILLEGAL_ADDRESS:
        return "illegal address";
    case EMU_ILLEGAL_INSTRUCTION:
        return "illegal instruction";
    case EMU_INVALID_ADDRESS_SPACE:
        return "an address of the wrong state space";
    case EMU_INVALID_PROGRAM_COUNTER:
        return "a call through a pointer that is no device function's";
    default:
        return "it trapped";
    }
}

void emu_fault(EmuFault fault)
{
    emu_fault_at(fault, __builtin_return_address(0), "%s", words_for(fault));
}

void emu_misaligned(uint64_t address)
{
    emu_fault_at(EMU_MISALIGNED_ADDRESS, __builtin_return_address(0), "misaligned address %#lx", address);
}

void emu_stack_overflow(void)
{
    emu_fault_at(EMU_ILLEGAL_ADDRESS, __builtin_return_address(0),
                 "stack overflow. Recurse less deeply, or raise cudaLimitStackSize with cudaDeviceSetLimit()");
}

void emu_report_assertion(const EmuThread *thread, uint64_t message, uint64_t file, uint32_t line, uint64_t function)
{
    emu_block_note_interruption();
    EmuDim in_grid = thread->block->index, in_block = thread->index;
    char text[4 * EMU_TEXT_SIZE];
    snprintf(text, sizeof text, "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.",
             emu_bytes(file), line, function ? emu_bytes(function) : "", in_grid.x, in_grid.y, in_grid.z, in_block.x,
             in_block.y, in_block.z, emu_bytes(message));
    fprintf(stderr, "%s\n", text);
    emu_set_sticky_fault(EMU_ASSERTION_FAILED);
}

void emu_assert_failed(const EmuThread *thread, uint64_t message, uint64_t file, uint32_t line, uint64_t function)
{
    emu_report_assertion(thread, message, file, line, function);
    /* Nothing wakes it again, but the block's other threads get as far as they can. */
    Block *block = emu_running_block;
    if (block->running)
        emu_park(block->running);
    emu_block_abandon(block);
}
