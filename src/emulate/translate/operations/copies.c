/* cp.async and its groups, and cp.async.bulk without tensors. */
#include "emulate/translate/operations/rules.h"

/* How many bytes are read: the fourth operand is that number, or a predicate that says none. */
static const char *source_size(Emitter *emitter, guint size, bool has_hint)
{
    if (emitter->instruction->operand_count < 4 + (guint)has_hint)
        return emit_format(emitter, "%u", size);
    const IrOperand *operand = emit_operand(emitter, 3);
    if (operand->kind == IR_REGISTER && operand->reg->type == IR_PRED)
        return emit_format(emitter, "%s ? 0 : %u", emit_read(emitter, operand, IR_PRED), size);
    return emit_read(emitter, operand, IR_U32);
}

static void start_copy(Emitter *emitter)
{
    bool has_hint = ir_has_modifier(emitter->instruction, "L2::cache_hint");
    emit_take_hints(emitter);
    const IrOperand *constant = emit_operand(emitter, 2);
    if (emit_take_space(emitter) != IR_SHARED || !emit_take(emitter, "global") || constant->kind != IR_INTEGER ||
        (constant->bits != 4 && constant->bits != 8 && constant->bits != 16)) {
        emit_refuse(emitter);
        return;
    }
    guint size = constant->bits;
    const char *source = emit_address(emitter, emit_operand(emitter, 1), IR_GLOBAL);

    /* What lies beyond the source's size is not read, so it may be out of bounds. */
    emit_code(emitter, "u32 size = %s; const char *from = 0;", source_size(emitter, size, has_hint));
    emit_code(emitter, "if (size >= %u) from = %s;", size,
              emit_pointer_at(emitter, source, IR_GLOBAL, size, ACCESS_READ));
    emit_code(emitter, "else for (u32 left = size; left-- > 0;) from = %s;",
              emit_pointer_at(emitter, emit_format(emitter, "(emu_aligned(%s, %u) + left)", source, size), IR_GLOBAL, 1,
                              ACCESS_READ));
    emit_code(emitter, "emu_start_copy(%s, %s, %u, from, size);", emit_thread(emitter),
              emit_pointer(emitter, emit_operand(emitter, 0), IR_SHARED, size, ACCESS_WRITE), size);
}

static void emit_cp(Emitter *emitter)
{
    if (!emit_take(emitter, "async"))
        emit_refuse(emitter);
    emit_include(emitter, "instructions/copies.h");
    /* Only a thread with a fiber has a queue that the run time frees. */
    emitter->effects |= EFFECT_MEMORY | EFFECT_WAITS;
    const char *thread = emit_thread(emitter);
    if (emit_take(emitter, "commit_group"))
        emit_code(emitter, "emu_commit_copies(%s);", thread);
    else if (emit_take(emitter, "wait_group"))
        emit_code(emitter, "emu_wait_for_copies(%s, %s);", thread, emit_source(emitter, 0, IR_U32));
    else if (emit_take(emitter, "wait_all"))
        emit_code(emitter, "emu_commit_copies(%s); emu_finish_copies(%s);", thread, thread);
    else
        start_copy(emitter);
}

/* Bulk copies are made at once. A block is its own cluster here. */
static void emit_bulk_copy(Emitter *emitter)
{
    if (!emit_take(emitter, "async") || !emit_take(emitter, "bulk"))
        emit_refuse(emitter);
    if (emit_take(emitter, "commit_group"))
        return;
    if (emit_take(emitter, "wait_group")) {
        emit_take(emitter, "read");
        emit_operand(emitter, 0);
        return;
    }

    emit_take_hints(emitter);
    bool loads = emit_take(emitter, "mbarrier::complete_tx::bytes");
    if ((!loads && !emit_take(emitter, "bulk_group")) || !emit_take(emitter, "global") ||
        !emit_take_any(emitter, "shared", "shared::cta", "shared::cluster"))
        emit_refuse(emitter);
    const char *pieces[2], *size = emit_source(emitter, 2, IR_U32);
    for (guint i = 0; i < 2; i++) {
        IrSpace space = loads == (i == 0) ? IR_SHARED : IR_GLOBAL;
        const char *address =
            emit_format(emitter, "(%s + done)", emit_address(emitter, emit_operand(emitter, i), space));
        pieces[i] = emit_pointer_at(emitter, address, space, 16, i == 0 ? ACCESS_WRITE : ACCESS_READ);
    }
    emit_code(emitter, "if (%s %% 16) emu_fault(EMU_ILLEGAL_INSTRUCTION);", size);
    emit_code(emitter, "for (u32 done = 0; done < %s; done += 16) __builtin_memcpy(%s, %s, 16);", size, pieces[0],
              pieces[1]);
    if (loads) {
        emit_include(emitter, "device/mbarrier.h");
        emit_code(emitter, "emu_mbarrier_arrive(%s, 0, -%s, false);",
                  emit_pointer(emitter, emit_operand(emitter, 3), IR_SHARED, 8, ACCESS_ATOMIC), size);
    }
}

const InstructionRule copy_rules[] = {{"cp", emit_cp}, {"cp", emit_bulk_copy}, {NULL}};
