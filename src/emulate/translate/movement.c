#include "emulate/translate/movement.h"

/* What a load or a store moves. */
typedef struct {
    IrSpace space;
    IrType type;
    guint count;
    bool is_strong; /* another thread may be watching, so it happens in one piece and is never optimised away */
    bool is_ordered;
} Transfer;

static const IrOperand *element(Emitter *emitter, const IrOperand *operand, guint index, guint count)
{
    if (count > 1 && operand->count != count)
        emit_refuse(emitter);
    return count > 1 ? emit_item(emitter, operand, index) : operand;
}

static const char *vector_type(Emitter *emitter, IrType type, guint count)
{
    return emit_format(emitter, "VECTOR(%s,%u)", emit_c_type(type), count);
}

/* "{a,b}", also from a special register such as %tid. */
static const char *read_elements(Emitter *emitter, const IrOperand *vector, IrType type, guint count)
{
    const char *list = "";
    for (guint i = 0; i < count; i++) {
        IrOperand item = vector->kind == IR_SPECIAL ? (IrOperand){IR_INTEGER} : *element(emitter, vector, i, count);
        if (vector->kind == IR_SPECIAL && i < 3)
            item = (IrOperand){IR_SPECIAL, .name = emit_format(emitter, "%s.%c", vector->name, "xyz"[i])};
        list = emit_format(emitter, "%s%s%s", list, i ? "," : "", emit_read(emitter, &item, type));
    }
    return emit_format(emitter, "{%s}", list);
}

/* From the array or vector `moved`. */
static void write_elements(Emitter *emitter, IrType type, guint count)
{
    for (guint i = 0; i < count; i++)
        emit_write(emitter, element(emitter, emit_operand(emitter, 0), i, count), type, "moved[%u]", i);
}

static void emit_mov(Emitter *emitter)
{
    guint count = emit_take_vector(emitter);
    IrType type = emit_take_type(emitter);
    if (count == 1) {
        emit_result(emitter, type, "%s", emit_source(emitter, 1, type));
        return;
    }
    emit_code(emitter, "%s moved[]=%s;", emit_c_type(type),
              read_elements(emitter, emit_operand(emitter, 1), type, count));
    write_elements(emitter, type, count);
}

static Transfer take_transfer(Emitter *emitter)
{
    Transfer transfer = {.is_ordered = emit_take_any(emitter, "acquire", "release") != NULL};
    transfer.is_strong = transfer.is_ordered;
    while (emit_take_any(emitter, "volatile", "relaxed", "mmio", "cg", "cv", "wt"))
        transfer.is_strong = true;
    emit_take(emitter, "weak");
    emit_take_hints(emitter);
    transfer.space = emit_take_space(emitter);
    transfer.count = emit_take_vector(emitter);
    transfer.type = emit_take_type(emitter);
    if (transfer.type == IR_PRED || (transfer.type == IR_B128 && transfer.count > 1))
        emit_refuse(emitter);
    return transfer;
}

/* The compiler would move a u128 in two halves. */
static const char *c_type_of(Emitter *emitter, const Transfer *transfer)
{
    if (transfer->type == IR_B128)
        return vector_type(emitter, IR_B64, 2);
    return transfer->count > 1 ? vector_type(emitter, transfer->type, transfer->count) : emit_c_type(transfer->type);
}

static const char *memory_at(Emitter *emitter, const Transfer *transfer, const IrOperand *address, MemoryAccess access)
{
    const IrOperand *base = emit_item(emitter, address, 0);
    const char *type = c_type_of(emitter, transfer);
    if (transfer->space == IR_PARAM && base->kind == IR_SYMBOL && base->symbol.variable) {
        const char *bytes = emitter->form->parameter_bytes(emitter, base->symbol.variable);
        if (!bytes)
            emit_refuse(emitter);
        return emit_format(emitter, "UNALIGNED(%s,%s+%" G_GINT64_FORMAT ")", type, bytes ? bytes : "", address->offset);
    }
    guint size = ir_type_size(transfer->type) * transfer->count;
    return emit_format(emitter, "*(%s%s*)%s", transfer->is_strong ? "volatile " : "", type,
                       emit_pointer(emitter, address, transfer->space, size, access));
}

static void emit_load(Emitter *emitter)
{
    Transfer transfer = take_transfer(emitter);
    const char *memory = memory_at(emitter, &transfer, emit_operand(emitter, 1), ACCESS_READ);
    if (transfer.count == 1) {
        emit_result(emitter, transfer.type, "%s%s", transfer.type == IR_B128 ? "(u128)" : "", memory);
    } else {
        emit_code(emitter, "%s moved=%s;", c_type_of(emitter, &transfer), memory);
        write_elements(emitter, transfer.type, transfer.count);
    }
    if (transfer.is_ordered)
        emit_code(emitter, "__atomic_thread_fence(__ATOMIC_ACQUIRE);");
}

static void emit_store(Emitter *emitter)
{
    Transfer transfer = take_transfer(emitter);
    const IrOperand *source = emit_operand(emitter, 1);
    const char *value = transfer.count > 1 ? read_elements(emitter, source, transfer.type, transfer.count)
                                           : emit_read(emitter, source, transfer.type);
    if (transfer.count > 1 || transfer.type == IR_B128)
        value = emit_format(emitter, "(%s)%s", c_type_of(emitter, &transfer), value);
    if (transfer.is_ordered)
        emit_code(emitter, "__atomic_thread_fence(__ATOMIC_RELEASE);");
    emit_code(emitter, "%s=%s;", memory_at(emitter, &transfer, emit_operand(emitter, 0), ACCESS_WRITE), value);
}

/* Only shared addresses differ from generic ones. */
static void emit_cvta(Emitter *emitter)
{
    bool is_from_generic = emit_take(emitter, "to");
    IrSpace space = emit_take_space(emitter);
    if (!emit_take(emitter, "u64") || space == IR_GENERIC)
        emit_refuse(emitter);
    const char *address = emit_source(emitter, 1, IR_U64);
    if (space != IR_SHARED)
        emit_result(emitter, IR_U64, "%s", address);
    else if (is_from_generic)
        emit_result(emitter, IR_U64, "(u32)(%s-emu_address(%s->block->shared))", address, emit_thread(emitter));
    else
        emit_result(emitter, IR_U64, "emu_address(%s->block->shared)+(u32)%s", emit_thread(emitter), address);
}

static void emit_isspacep(Emitter *emitter)
{
    IrSpace space = emit_take_space(emitter);
    const char *address = emit_source(emitter, 1, IR_U64), *thread = emit_thread(emitter);
    if (space == IR_CONST)
        emit_result(emitter, IR_PRED, "emu_is_constant(%s)", address);
    else if (space == IR_PARAM)
        emit_result(emitter, IR_PRED,
                    "%s-emu_address(%s->block->grid.parameters)<%s->block->grid.kernel->parameter_bytes", address,
                    thread, thread);
    else if (space != IR_GENERIC)
        emit_result(emitter, IR_PRED, "emu_is_%s(%s->block,%s)", ir_space_name(space), thread, address);
    else
        emit_refuse(emitter);
}

static void take_everything(Emitter *emitter)
{
    for (guint i = 0; i < emitter->instruction->modifier_count; i++)
        emit_take(emitter, emitter->instruction->modifiers[i]);
    for (guint i = 0; i < emitter->instruction->operand_count; i++)
        emit_operand(emitter, i);
}

/* A policy is only ever a hint for a cache. */
static void emit_createpolicy(Emitter *emitter)
{
    take_everything(emitter);
    emit_result(emitter, IR_B64, "0");
}

static void emit_trap(Emitter *emitter)
{
    emit_code(emitter, "emu_fault(EMU_LAUNCH_FAILURE);");
}

const InstructionRule movement_rules[] = {
    {"mov", emit_mov},
    {"ld", emit_load},
    {"ldu", emit_load},
    {"st", emit_store},
    {"cvta", emit_cvta},
    {"isspacep", emit_isspacep},
    {"createpolicy", emit_createpolicy},
    {"trap", emit_trap},
    {"brkpt", emit_trap},
    /* These speak only to caches, the profiler and the scheduler. Grids never overlap in a stream here. */
    {"prefetch", take_everything},
    {"prefetchu", take_everything},
    {"applypriority", take_everything},
    {"discard", take_everything},
    {"pmevent", take_everything},
    {"setmaxnreg", take_everything},
    {"griddepcontrol", take_everything},
    {NULL},
};
