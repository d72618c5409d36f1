#include "emulate/translate/mbarriers.h"

static const char *barrier_at(Emitter *emitter, guint operand)
{
    emit_include(emitter, "device/mbarrier.h");
    emit_take_any(emitter, "release", "acquire", "relaxed");
    emit_take_any(emitter, "cta", "cluster");
    emit_take(emitter, "b64");
    IrSpace space = emit_take_space(emitter);
    bool is_init = ir_has_modifier(emitter->instruction, "init");
    return emit_pointer(emitter, emit_operand(emitter, operand), space, 8, is_init ? ACCESS_WRITE : ACCESS_ATOMIC);
}

static void emit_arrival(Emitter *emitter, bool drops)
{
    bool expects_bytes = emit_take(emitter, "expect_tx");
    const char *number = emitter->instruction->operand_count > 2 ? emit_source(emitter, 2, IR_U32) : "1";
    emit_take(emitter, "noComplete");
    emit_result(emitter, IR_B64, "emu_mbarrier_arrive(%s,%s,%s,%d)", barrier_at(emitter, 1),
                expects_bytes ? "1" : number, expects_bytes ? number : "0", drops);
}

/* try_wait may give up at once, and its loop polls. */
static void emit_test(Emitter *emitter)
{
    const char *phase = emit_take(emitter, "parity")
                            ? emit_source(emitter, 2, IR_U32)
                            : emit_format(emitter, "emu_mbarrier_state(%s).phase", emit_source(emitter, 2, IR_B64));
    if (emitter->instruction->operand_count > 3)
        emit_operand(emitter, 3);
    emit_result(emitter, IR_PRED, "emu_mbarrier_has_completed(%s,%s)", barrier_at(emitter, 1), phase);
}

static void emit_mbarrier(Emitter *emitter)
{
    if (emit_take(emitter, "init")) {
        emit_code(emitter, "emu_mbarrier_init(%s,%s);", barrier_at(emitter, 0), emit_source(emitter, 1, IR_U32));
    } else if (emit_take(emitter, "inval")) {
        emit_code(emitter, "emu_mbarrier_init(%s,0);", barrier_at(emitter, 0));
    } else if (emit_take(emitter, "arrive")) {
        emit_arrival(emitter, false);
    } else if (emit_take(emitter, "arrive_drop")) {
        emit_arrival(emitter, true);
    } else if (emit_take(emitter, "expect_tx")) {
        emit_code(emitter, "emu_mbarrier_arrive(%s,0,%s,0);", barrier_at(emitter, 0), emit_source(emitter, 1, IR_U32));
    } else if (emit_take(emitter, "complete_tx")) {
        emit_code(emitter, "emu_mbarrier_arrive(%s,0,-%s,0);", barrier_at(emitter, 0), emit_source(emitter, 1, IR_U32));
    } else if (emit_take_any(emitter, "test_wait", "try_wait")) {
        emit_test(emitter);
    } else if (emit_take(emitter, "pending_count") && emit_take(emitter, "b64")) {
        emit_include(emitter, "device/mbarrier.h");
        emit_result(emitter, IR_U32, "emu_mbarrier_state(%s).pending", emit_source(emitter, 1, IR_B64));
    }
}

/* cp.async.mbarrier.arrive. Without .noinc it adds an arrival to wait for, and makes it, which cancels out. */
static void emit_arrival_of_copies(Emitter *emitter)
{
    if (!emit_take(emitter, "async") || !emit_take(emitter, "mbarrier") || !emit_take(emitter, "arrive")) {
        emit_refuse(emitter);
        return;
    }
    emit_include(emitter, "instructions/copies.h");
    emit_code(emitter, "emu_finish_copies(%s);", emit_thread(emitter));
    emit_code(emitter, "emu_mbarrier_arrive(%s,%d,0,0);", barrier_at(emitter, 0), emit_take(emitter, "noinc"));
}

const InstructionRule mbarrier_rules[] = {
    {"mbarrier", emit_mbarrier},
    {"cp", emit_arrival_of_copies},
    {NULL},
};
