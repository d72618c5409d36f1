/* Stacks that take turns on one thread of the host. A fiber at rest is just its stack pointer. */
#pragma once

typedef void *EmuFiber;

/* Writes only the few words below `stack_top`. `main` must never return. */
EmuFiber emu_fiber_new(char *stack_top, void (*main)(void *), void *argument);
__attribute__((visibility("hidden"))) void emu_fiber_switch(EmuFiber *save, EmuFiber resume);
