/* Where the thread form brings a warp's lanes back together, and where it lets other threads run.
 *
 * Lanes run one after another, but `activemask`, printf and reductions through volatile memory show whether they move
 * in step. Such an instruction is a *site*. So is a call that leads to one, and the head of a loop around either. A
 * loop that reads what another thread may change *polls*, and must give way to that thread. */
#pragma once
#include "emulate/translate/emitter.h"
#include "emulate/translate/program.h"

typedef enum { CONVERGENCE_SITES = 1, CONVERGENCE_POLLS = 2 } ConvergenceTraits;

/* For each instruction, leaving aside what it calls. To be freed. */
guint8 *convergence_instruction_traits(const IrFunction *function);
/* All those together. */
guint convergence_traits(const IrFunction *function);

typedef struct ConvergencePlan ConvergencePlan;
/* Every routine must have its ConvergenceTraits. This adds ROUTINE_WAITS and ROUTINE_SPINS. */
ConvergencePlan *convergence_plan_new(const DeviceProgram *program, Routine *routine);
void convergence_plan_free(ConvergencePlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ConvergencePlan, convergence_plan_free)

/* Appends what belongs after an instruction's label and before its guard. */
void convergence_emit_loop_head(const ConvergencePlan *plan, const IrInstruction *instruction, GString *code);
/* Adds to emitter->code, which holds an instruction without its guard. */
void convergence_emit(const ConvergencePlan *plan, Emitter *emitter);
