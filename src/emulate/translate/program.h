/* The modules of one translation, linked: what each name means, and what each kernel can reach. */
#pragma once
#include "emulate/ptx/ir.h"
#include "emulate/translate/translate.h"

/* Each holds for a routine if it holds for anything that it may call. The two lowest bits are ConvergenceTraits. */
typedef enum {
    ROUTINE_WAITS = 4, /* known once the functions are translated, which is before the kernels */
    ROUTINE_EXITS = 8, /* a function, not a kernel, ends its thread */
    ROUTINE_CALLS_POINTER = 16,
    ROUTINE_SPINS = 32, /* one of its loops polls; known as early as ROUTINE_WAITS */
    ROUTINE_USES_RESERVED_SHARED = 64,
} RoutineTrait;

/* A kernel, or a function that one can reach. */
typedef struct {
    const IrFunction *function; /* NULL for the stand-in for all that a pointer can call */
    guint number;
    char *c_name;
    GPtrArray *callees, *callers; /* of Routine */
    GPtrArray *named;             /* of Routine: all that it calls by name or takes the address of */
    GPtrArray *shared_variables;  /* of IrVariable: the definitions that it names itself */
    guint traits;
    guint64 frame_bytes; /* at least what one call takes of the host's stack */

    /* For a kernel. */
    GHashTable *shared_offsets; /* IrVariable -> offset, for those that only kernels name */
    guint64 shared_bytes;       /* the sizes of its static shared variables */
    guint64 dynamic_shared_offset;
} Routine;

typedef struct {
    const TranslationOptions *options;
    GPtrArray *modules;         /* of IrModule */
    GPtrArray *routines;        /* of Routine, with the kernels */
    GPtrArray *kernels;         /* of Routine */
    GPtrArray *variables;       /* of IrVariable: the global and constant ones, in the order of the EmuModule */
    Routine *pointer_target;    /* calls every function whose address is taken; not among the routines */
    GHashTable *shared_offsets; /* IrVariable -> offset, for those that a function names */
    GHashTable *debugging;      /* IrModule -> Dwarf, for a debugger */
    GHashTable *definitions, *routine_of, *variable_numbers;
} DeviceProgram;

/* Takes the modules. */
DeviceProgram *program_link(GPtrArray *modules, const TranslationOptions *options);
void program_free(DeviceProgram *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DeviceProgram, program_free)

/* The definition that a symbol of any module stands for, or else the symbol itself. */
IrSymbol program_resolve(const DeviceProgram *program, IrSymbol symbol);
/* NULL if no module defines it. */
Routine *program_routine(const DeviceProgram *program, const IrFunction *function);
/* What a `call` goes to: pointer_target for a register, and NULL for what no module defines. */
Routine *program_callee(const DeviceProgram *program, const IrInstruction *call);
/* A u64 in C for a function or a global or constant variable; NULL if there is none. To be freed. */
char *program_address(const DeviceProgram *program, IrSymbol symbol);

/* The routine, and all that it may call, each once. */
GPtrArray *routine_reach(Routine *routine);
/* Gives the traits to its callers too. */
void routine_add_traits(Routine *routine, guint traits);
