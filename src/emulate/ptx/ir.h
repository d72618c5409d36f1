/* A PTX module as data. Names are resolved and scopes flattened, but instructions are not interpreted: an opcode or a
 * modifier is a word, which whoever translates it must know. All of it belongs to the IrModule. */
#pragma once
#include "base/strlist.h"
#include "binary/ptx.h"
#include "emulate/ptx/types.h"

typedef struct IrModule IrModule;
typedef struct IrFunction IrFunction;
typedef struct IrVariable IrVariable;
typedef struct IrOperand IrOperand;
typedef struct IrLocation IrLocation;

/* A place in the source, from .loc. Instructions of one .loc share one. */
struct IrLocation {
    const char *file; /* NULL if .file does not name it */
    guint file_index, line, column;
    const IrLocation *inlined_at; /* the call, if this code was inlined */
};

/* Always a scalar: a vector register is one of these for each element. Only those that are used exist. */
typedef struct {
    const char *name; /* not unique, since scopes nest */
    IrType type;
    guint index; /* in the function's registers */
} IrRegister;

typedef struct {
    const char *name;
    guint position; /* the index of the instruction that follows it, which always exists */
} IrLabel;

/* A variable or a function. Exactly one is set. */
typedef struct {
    IrVariable *variable;
    IrFunction *function;
} IrSymbol;

/* An address in an initialiser. */
typedef struct {
    guint64 offset;
    guint size;  /* how many of the address's bytes go there */
    guint shift; /* of the address, to the right, in bits: a packed struct holds it byte by byte */
    IrSymbol symbol;
    gint64 addend;
    bool is_generic; /* else it is an address in the variable's own space */
} IrRelocation;

typedef enum {
    IR_ORDINARY,
    IR_PARAMETER, /* of its function or kernel */
    IR_RESULT,    /* of its function */
    IR_ARGUMENT,  /* a .param in a body, for an argument or the result of a call */
} IrRole;

struct IrVariable {
    const char *name;
    IrModule *module;
    IrFunction *function; /* NULL at the module's level */
    guint index;          /* in the module's all_variables */
    PtxLinkage linkage;
    IrSpace space;
    IrRole role;
    IrType type;    /* of an element */
    guint64 size;   /* in bytes; 0 for `name[]` */
    guint64 offset; /* of a kernel's parameter, among the others */
    guint alignment;
    bool is_managed;
    bool is_address_taken; /* it is named otherwise than as the base of [ ] or in a call's lists */
    IrRegister *reg;       /* for a parameter or result that is declared as .reg */
    GByteArray *initial;   /* the first bytes, with zeros to follow; NULL without an initialiser */
    GArray *relocations;   /* of IrRelocation; NULL if there is none */
};

typedef enum {
    IR_REGISTER, /* reg, is_negated, selector */
    IR_SPECIAL,  /* name, such as "%tid.x" or "%laneid" */
    IR_INTEGER,  /* bits */
    IR_SINGLE,   /* bits, of a float: 0f3F800000 */
    IR_DOUBLE,   /* bits, of a double: 0d3FF0000000000000 or 1.0 */
    IR_SYMBOL,   /* symbol, offset */
    IR_LABEL,    /* label */
    IR_SINK,     /* _ */
    IR_ADDRESS,  /* [items[0] + offset, items[1], ...]. items[0] is a register, symbol or integer; textures have more */
    IR_VECTOR,   /* {items} */
    IR_PAIR,     /* items[0]|items[1] */
    IR_LIST,     /* (items) of a call; also what the label of .branchtargets stands for */
    IR_PROTOTYPE, /* the label of .callprototype or .calltargets */
} IrOperandKind;

struct IrOperand {
    IrOperandKind kind;
    bool is_negated; /* !p, or -r in vmad */
    guint count;     /* of items */
    union {
        IrRegister *reg;
        const char *name;
        guint64 bits;
        IrSymbol symbol;
        IrLabel *label;
        IrOperand *items;
    };
    gint64 offset;
    const char *selector; /* of a video instruction, without the dot: "b0", "h10"; else NULL */
};

enum { IR_MAX_MODIFIERS = 32 };

typedef struct {
    const char *opcode;     /* "ld" */
    const char **modifiers; /* "global", "L1::evict_last", "v2", "f32": in order, and types too */
    guint modifier_count;
    IrOperand *operands;
    guint operand_count;
    IrOperand *guard;           /* the register of @p or @!p, or NULL */
    const IrLocation *location; /* NULL without line information */
    guint ptx_line;
    guint position; /* in the function's instructions */
    bool is_target; /* of a branch */
} IrInstruction;

struct IrFunction {
    const char *name;
    IrModule *module;
    guint index; /* in the module's functions */
    PtxLinkage linkage;
    bool is_kernel;
    bool has_body;
    bool is_address_taken;          /* in this module */
    IrFunction *alias_of;           /* from .alias */
    GPtrArray *parameters;          /* of IrVariable; these lists are empty without a body */
    GPtrArray *results;             /* of IrVariable */
    GPtrArray *variables;           /* of IrVariable: those of the body, from all its scopes */
    GPtrArray *registers;           /* of IrRegister */
    GPtrArray *instructions;        /* of IrInstruction. The last is always a `ret` without a guard */
    guint64 parameter_size;         /* of a kernel */
    guint max_threads[3];           /* .maxntid; zeros if absent */
    guint required_threads[3];      /* .reqntid */
    guint required_cluster_size[3]; /* .reqnctapercluster */
    bool needs_cluster;             /* .explicitcluster, or a cluster's size */
};

/* Data for a debugger. */
typedef struct {
    GByteArray *bytes;
    GHashTable *names; /* offset -> the name whose address is to be added there */
} IrSection;

struct IrModule {
    int major, minor; /* of the PTX language */
    int sm;
    char suffix;
    bool is_debug;            /* compiled with -G */
    GPtrArray *functions;     /* of IrFunction, one for each name, defined or only declared */
    GPtrArray *variables;     /* of IrVariable, at the module's level */
    GPtrArray *all_variables; /* with those of the functions, by index */
    GHashTable *sections;     /* name, without the dot -> IrSection; only with -G */
    GHashTable *labels;       /* name -> position in its function; only with -G */
    GPtrArray *storage;       /* blocks that hold the rest */
    char *free_space, *free_end;
};

IrModule *ir_module_new(void);
void ir_module_free(IrModule *module);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(IrModule, ir_module_free)
/* Zeroed memory that lives as long as the module. */
void *ir_allocate(IrModule *module, gsize size);
IrFunction *ir_function_new(IrModule *module, const char *name);
IrSection *ir_section(IrModule *module, const char *name);
/* It is in no list but all_variables yet. */
IrVariable *ir_variable_new(IrModule *module, const IrVariable *pattern);

bool ir_is(const IrInstruction *instruction, const char *opcode);
bool ir_has_modifier(const IrInstruction *instruction, const char *modifier);
/* "ld.global.f32", to be freed. */
char *ir_instruction_name(const IrInstruction *instruction);

/* The parts of a `call`. The lists are NULL where it has none. */
typedef struct {
    const IrOperand *results, *callee, *arguments;
} IrCall;
/* False if the instruction is no call. */
bool ir_call(const IrInstruction *instruction, IrCall *call);
