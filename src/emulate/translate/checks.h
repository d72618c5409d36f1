/* What --sanitize adds to translated code. See runtime/emulator/checks/checks.h. */
#pragma once
#include "emulate/translate/thread_form.h"

/* Stands for the thread form's hook of that name. */
const char *checked_pointer(Emitter *emitter, IrSpace space, const char *address, guint size, MemoryAccess access);
/* A pointer to the EmuSite of an access. */
const char *checks_site(Emitter *emitter, guint size, MemoryAccess access);
/* For ThreadContext.register_uses. To be freed. */
guint8 *find_register_uses(const IrFunction *function);

/* A pointer to the EmuSite of a barrier that synccheck watches, or NULL. */
const char *checks_barrier_site(Emitter *emitter, const IrInstruction *instruction);

/* Whether the kernel has shared memory for racecheck to watch. */
bool checks_watch_races(const DeviceProgram *program, const Routine *kernel);
/* Whether checking accesses to global and shared memory, barriers and meetings is all that the kernel needs. */
bool checks_suit_vector_form(const DeviceProgram *program, const Routine *kernel);

/* Declares what checked_pointer() names. */
void checks_declare_bases(const ThreadContext *context, GString *code);
/* Does that and the rest for the thread form, after the declarations of the function's variables. */
void checks_append_frame(const ThreadContext *context, GString *code);
/* Adds to emitter->code, which holds an instruction without its guard. */
void checks_emit(Emitter *emitter);
/* Switches the check on when the module is loaded. */
void checks_append_start(const DeviceProgram *program, GString *code);
