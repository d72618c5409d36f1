#include "device/fiber.h"
#include <stdint.h>

/* Where a new fiber's first switch returns to. It has no caller, and says so, which ends a debugger's backtrace. */
__attribute__((visibility("hidden"))) void emu_fiber_start(void);

#define BEGIN(name)                                                                                                    \
    ".pushsection .text\n.p2align 4\n.globl " #name "\n.hidden " #name "\n.type " #name ", %function\n" #name          \
    ":\n.cfi_startproc\n"
#define END(name) ".cfi_endproc\n.size " #name ", .-" #name "\n.popsection\n"

/* clang-format off */
#if defined(__x86_64__)

typedef struct {
    void *r15, *r14, *argument, *main, *rbx, *rbp, *resume_at;
} SavedRegisters;

#define PUSH(reg) "push %" #reg "\n.cfi_adjust_cfa_offset 8\n.cfi_rel_offset %" #reg ", 0\n"
#define POP(reg) "pop %" #reg "\n.cfi_adjust_cfa_offset -8\n.cfi_restore %" #reg "\n"

__asm__(BEGIN(emu_fiber_switch)
        PUSH(rbp) PUSH(rbx) PUSH(r12) PUSH(r13) PUSH(r14) PUSH(r15)
        "mov %rsp, (%rdi)\n"
        "mov %rsi, %rsp\n"
        POP(r15) POP(r14) POP(r13) POP(r12) POP(rbx) POP(rbp)
        "ret\n"
        END(emu_fiber_switch)

        BEGIN(emu_fiber_start)
        ".cfi_undefined %rip\n"
        "mov %r13, %rdi\n"
        "call *%r12\n"
        "ud2\n"
        END(emu_fiber_start));

#elif defined(__aarch64__)

typedef struct {
    void *main, *argument, *x21_to_x29[9], *resume_at;
    double d8_to_d15[8];
} SavedRegisters;

#define EACH_PAIR(op)                                                                                      \
    op " x19, x20, [sp]\n"       op " x21, x22, [sp, #16]\n"  op " x23, x24, [sp, #32]\n"                  \
    op " x25, x26, [sp, #48]\n"  op " x27, x28, [sp, #64]\n"  op " x29, x30, [sp, #80]\n"                  \
    op " d8, d9, [sp, #96]\n"    op " d10, d11, [sp, #112]\n" op " d12, d13, [sp, #128]\n"                 \
    op " d14, d15, [sp, #144]\n"

__asm__(BEGIN(emu_fiber_switch)
        "sub sp, sp, #160\n"
        ".cfi_adjust_cfa_offset 160\n"
        EACH_PAIR("stp")
        "mov x2, sp\n"
        "str x2, [x0]\n"
        "mov sp, x1\n"
        EACH_PAIR("ldp")
        "add sp, sp, #160\n"
        ".cfi_adjust_cfa_offset -160\n"
        "ret\n"
        END(emu_fiber_switch)

        BEGIN(emu_fiber_start)
        ".cfi_undefined x30\n"
        "mov x0, x20\n"
        "blr x19\n"
        "brk #0\n"
        END(emu_fiber_start));

#else
#error "Emulation needs an x86-64 or AArch64 processor."
#endif
/* clang-format on */

EmuFiber emu_fiber_new(char *stack_top, void (*main)(void *), void *argument)
{
    SavedRegisters *saved = (SavedRegisters *)((uintptr_t)stack_top & ~(uintptr_t)15) - 1;
    *saved = (SavedRegisters){.main = (void *)main, .argument = argument, .resume_at = (void *)emu_fiber_start};
    return saved;
}
