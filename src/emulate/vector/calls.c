#include "emulate/vector/calls.h"

#include "emulate/translate/calls.h"

bool is_failed_assertion(const IrInstruction *instruction)
{
    IrCall call;
    return ir_call(instruction, &call) && call.callee->kind == IR_SYMBOL && call.callee->symbol.function &&
           !call.callee->symbol.function->has_body && g_str_equal(call.callee->symbol.function->name, "__assertfail");
}

void emit_lane_call(Emitter *emitter)
{
    emit_call(emitter);
    if (is_failed_assertion(emitter->instruction))
        g_string_replace(emitter->code, "emu_assert_failed(", "emu_report_assertion(", 1);
}
