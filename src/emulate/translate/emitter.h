/* What the translation of one instruction is written with. A rule takes the modifiers that it knows, reads its operands
 * as C expressions, and writes statements:
 *
 *     static void emit_popc(Emitter *emitter)
 *     {
 *         IrType type = emit_take_type(emitter);
 *         emit_result(emitter, IR_U32, "__builtin_popcountll(%s)", emit_source(emitter, 1, type));
 *     }
 *
 * A rule never checks for failure. If it leaves a modifier or an operand, asks for one that is not there, or calls
 * emit_refuse(), all that it wrote is dropped and the instruction is unsupported. The guard is not its business.
 * Every string that is returned here lasts until the next instruction. */
#pragma once
#include "emulate/ptx/ir.h"

typedef struct Emitter Emitter;

typedef enum { ACCESS_READ, ACCESS_WRITE, ACCESS_ATOMIC } MemoryAccess;

/* What an instruction does besides computing registers from registers. */
typedef enum {
    EFFECT_MEMORY = 1, /* set by emit_pointer() */
    EFFECT_THREAD = 2, /* its code names the running thread: set by emit_thread() */
    EFFECT_WAITS = 4,  /* it may wait for other threads, so its kernel needs fibers */
} InstructionEffect;

/* Where the thread form and the vector form differ. A hook returns NULL to refuse the instruction. */
typedef struct {
    /* An lvalue of the type emit_c_type(emit_storage_type(reg)). */
    const char *(*register_name)(Emitter *emitter, const IrRegister *reg);
    /* An unsigned integer. */
    const char *(*special_register)(Emitter *emitter, const char *name);
    /* A u64: the address in the symbol's own space. */
    const char *(*symbol_address)(Emitter *emitter, IrSymbol symbol);
    /* A host pointer to `size` bytes at an address of the space, which is a u64. */
    const char *(*pointer)(Emitter *emitter, IrSpace space, const char *address, guint size, MemoryAccess access);
    /* A host `char *` to the bytes of a parameter, result or argument. */
    const char *(*parameter_bytes)(Emitter *emitter, const IrVariable *variable);
    const char *carry;    /* an lvalue of type u32, for CC.CF */
    bool checks_accesses; /* else a pointer that is not used need not be asked for */
} EmitterForm;

struct Emitter {
    const EmitterForm *form;
    void *context; /* the form's own */
    const IrFunction *function;
    GPtrArray *includes; /* of strings; grows from one instruction to the next */
    bool *bits_are_seen; /* for each register; operations/nans.c fills it when it is first asked */

    const IrInstruction *instruction;
    GString *code; /* statements, on one line */
    guint effects; /* of InstructionEffect: a rule adds EFFECT_WAITS itself */
    guint32 modifiers_taken, operands_taken;
    bool is_refused;
    GStringChunk *strings;
};

/* A table of rules ends with {NULL}. Each is named in instructions.c. If several rules have one opcode, the first that
 * does not refuse the instruction translates it. */
typedef struct {
    const char *opcode;
    void (*emit)(Emitter *emitter);
} InstructionRule;

void emitter_init(Emitter *emitter, const EmitterForm *form, void *context, const IrFunction *function);
void emitter_clear(Emitter *emitter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Emitter, emitter_clear)
/* Runs one rule. False if that leaves the instruction unsupported. */
bool emitter_apply(Emitter *emitter, const IrInstruction *instruction, void (*emit)(Emitter *emitter));

/* Modifiers, without their dots. Each call takes the first one that fits and is not taken yet. */
bool emit_take(Emitter *emitter, const char *modifier);
/* The one that was there, or NULL. */
#define emit_take_any(emitter, ...) emit_take_one_of(emitter, (const char *const[]){__VA_ARGS__, NULL})
const char *emit_take_one_of(Emitter *emitter, const char *const *modifiers);
/* The same in capitals, as the end of a C constant's name. Refuses if there is none. */
#define emit_take_constant(emitter, ...) emit_capitals(emitter, emit_take_any(emitter, __VA_ARGS__))
const char *emit_capitals(Emitter *emitter, const char *modifier);
/* Refuses if no type is left, and then gives IR_B32. */
IrType emit_take_type(Emitter *emitter);
/* IR_GENERIC if none is named. */
IrSpace emit_take_space(Emitter *emitter);
/* 2, 4 or 8 for .v2, .v4 or .v8; else 1. */
guint emit_take_vector(Emitter *emitter);
/* Takes what cannot change a result here: scopes, cache operators, eviction priorities, prefetch sizes, and
 * .L2::cache_hint with its operand, which is the last. */
void emit_take_hints(Emitter *emitter);

/* Takes an operand. Refuses if there is none, and then gives a sink. */
const IrOperand *emit_operand(Emitter *emitter, guint index);
/* An element of {a, b, ...}, of a|b, or of a texture's [a, b]. Any other operand is its own element 0. Refuses
 * likewise. */
const IrOperand *emit_item(Emitter *emitter, const IrOperand *operand, guint index);

/* "bool", "u32", "s64", "f32" and so on, from runtime/emulator/scalars.h. A type that C lacks is its bits: "u16". */
const char *emit_c_type(IrType type);
/* IR_PRED, IR_F32, IR_F64 or one of IR_B8 to IR_B128. */
IrType emit_storage_type(const IrRegister *reg);

/* An operand's value as emit_c_type(type), safe to put beside any operator and free of side effects. Bits are kept,
 * never converted: a wider register is cut, and {a, b} is packed with `a` lowest. !p is applied; a selector or -r is
 * refused, so a video instruction reads a copy of the operand without them. */
const char *emit_read(Emitter *emitter, const IrOperand *operand, IrType type);
const char *emit_source(Emitter *emitter, guint index, IrType type);
/* Assigns an expression, which is first converted to emit_c_type(type) as C does. A wider register gets it extended,
 * with its sign if the type has one; {a, b} is unpacked; for a sink it is only evaluated. An instruction with several
 * results computes them all before it writes any, since a result may also be a source. */
void emit_write(Emitter *emitter, const IrOperand *operand, IrType type, const char *format, ...) G_GNUC_PRINTF(4, 5);
#define emit_result(emitter, type, ...) emit_write(emitter, emit_operand(emitter, 0), type, __VA_ARGS__)

/* The u64 that [base + offset] stands for. */
const char *emit_address(Emitter *emitter, const IrOperand *operand, IrSpace space);
/* A `void *` on the host for one access of `size` bytes at [base + offset], which must be aligned to `size`. It carries
 * the checks of --sanitize, so evaluate it exactly once, and only if the access happens. */
const char *emit_pointer(Emitter *emitter, const IrOperand *operand, IrSpace space, guint size, MemoryAccess access);
/* The same for an address that the rule has computed. */
const char *emit_pointer_at(Emitter *emitter, const char *address, IrSpace space, guint size, MemoryAccess access);

/* The running thread, as the run time's functions take it. */
const char *emit_thread(Emitter *emitter);
const char *emit_carry(Emitter *emitter);

/* Appends whole statements, without a newline. They get a scope of their own, so they may declare variables, whose
 * names must not be `t` or a single letter followed by digits. For what a collective takes by address there
 * are the 160 bytes of `operands`, since thousands of such variables would take the host's compiler minutes. */
void emit_code(Emitter *emitter, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *emit_format(Emitter *emitter, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The code needs this header of runtime/emulator/, such as "instructions/half.h". */
void emit_include(Emitter *emitter, const char *header);
void emit_refuse(Emitter *emitter);
