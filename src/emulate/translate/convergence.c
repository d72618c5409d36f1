#include "emulate/translate/convergence.h"

#include "emulate/translate/flow_order.h"

/* Keeps apart the sites of functions that one indirect call leads to. */
enum { SITES_PER_ROUTINE = 1 << 20, DISTINCT_ROUTINES = 2048 };
/* In instructions: a loop that does nothing but wait, with a pause that grows. */
enum { LONGEST_PURE_WAIT = 40 };

struct ConvergencePlan {
    guint8 *traits;    /* of each instruction */
    FlowPlace *places; /* NULL if none has any */
    guint first_site;
};

static void mark_read(const IrOperand *operand, bool *is_read)
{
    if (operand->kind == IR_REGISTER)
        is_read[operand->reg->index] = true;
    for (guint i = 0; i < operand->count; i++)
        mark_read(&operand->items[i], is_read);
}

static void mark_reads(const IrInstruction *instruction, bool *is_read)
{
    /* Only atomics' results matter, so any first operand that is a plain register is taken for a result. */
    for (guint i = 0; i < instruction->operand_count; i++)
        if (i > 0 || instruction->operands[0].kind != IR_REGISTER)
            mark_read(&instruction->operands[i], is_read);
}

static bool has_any_modifier(const IrInstruction *instruction, const char *const *modifiers)
{
    for (guint i = 0; i < instruction->modifier_count; i++)
        if (g_strv_contains(modifiers, instruction->modifiers[i]))
            return true;
    return false;
}

/* Some old code has __threadfence_block() between its steps, and no `volatile`. */
static bool is_site(const IrInstruction *instruction, bool has_block_fence)
{
    IrCall call;
    if (ir_call(instruction, &call))
        return call.callee->kind == IR_SYMBOL && call.callee->symbol.function &&
               g_str_equal(call.callee->symbol.function->name, "vprintf");
    if (ir_is(instruction, "ld") || ir_is(instruction, "st"))
        return (ir_has_modifier(instruction, "volatile") && !ir_has_modifier(instruction, "local")) ||
               (has_block_fence && ir_has_modifier(instruction, "shared"));
    if (ir_is(instruction, "shfl") || ir_is(instruction, "vote"))
        return !ir_has_modifier(instruction, "sync");
    return ir_is(instruction, "activemask");
}

static bool reads_clock(const IrInstruction *instruction)
{
    const IrOperand *source = instruction->operand_count == 2 ? &instruction->operands[1] : NULL;
    return source && source->kind == IR_SPECIAL &&
           (g_str_has_prefix(source->name, "%clock") || g_str_has_prefix(source->name, "%globaltimer"));
}

static bool is_poll(const IrInstruction *instruction, const bool *is_read)
{
    static const char *const uncached[] = {"volatile", "relaxed", "acquire", "mmio", "cg", "cv", NULL};
    static const char *const tests[] = {"test_wait", "try_wait", NULL};
    const IrOperand *result = instruction->operands;
    if (ir_is(instruction, "ld"))
        return has_any_modifier(instruction, uncached) && !ir_has_modifier(instruction, "local");
    if (ir_is(instruction, "atom") && instruction->operand_count)
        return result->kind == IR_REGISTER ? is_read[result->reg->index] : result->kind != IR_SINK;
    if (ir_is(instruction, "mbarrier"))
        return has_any_modifier(instruction, tests);
    /* After a fence, a plain load sees new values too. */
    return ir_is(instruction, "membar") || ir_is(instruction, "fence") || ir_is(instruction, "nanosleep") ||
           reads_clock(instruction);
}

guint8 *convergence_instruction_traits(const IrFunction *function)
{
    g_autofree bool *is_read = g_new0(bool, function->registers->len + 1);
    bool has_block_fence = false;
    FOR_EACH (IrInstruction, instruction, function->instructions) {
        mark_reads(instruction, is_read);
        has_block_fence |= ir_is(instruction, "membar") && ir_has_modifier(instruction, "cta");
    }
    guint8 *traits = g_new0(guint8, function->instructions->len);
    FOR_EACH (IrInstruction, instruction, function->instructions)
        traits[instruction->position] = (is_site(instruction, has_block_fence) ? CONVERGENCE_SITES : 0) |
                                        (is_poll(instruction, is_read) ? CONVERGENCE_POLLS : 0);
    return traits;
}

guint convergence_traits(const IrFunction *function)
{
    g_autofree guint8 *each = convergence_instruction_traits(function);
    guint traits = 0;
    for (guint i = 0; i < function->instructions->len; i++)
        traits |= each[i];
    return traits;
}

ConvergencePlan *convergence_plan_new(const DeviceProgram *program, Routine *routine)
{
    const guint both = CONVERGENCE_SITES | CONVERGENCE_POLLS;
    const IrFunction *function = routine->function;
    ConvergencePlan *plan = g_new0(ConvergencePlan, 1);
    if (!(routine->traits & both))
        return plan;

    plan->traits = convergence_instruction_traits(function);
    FOR_EACH (IrInstruction, instruction, function->instructions) {
        const Routine *callee = ir_is(instruction, "call") ? program_callee(program, instruction) : NULL;
        if (callee)
            plan->traits[instruction->position] = callee->traits & both;
    }
    plan->places = flow_order(function, plan->traits);
    plan->first_site = routine->number % DISTINCT_ROUTINES * SITES_PER_ROUTINE;

    if (routine->traits & CONVERGENCE_SITES)
        routine_add_traits(routine, ROUTINE_WAITS);
    for (guint i = 0; i < function->instructions->len; i++)
        if (plan->places[i].turn_order && plan->places[i].loop_marks & CONVERGENCE_POLLS)
            routine_add_traits(routine, ROUTINE_WAITS | ROUTINE_SPINS);
    return plan;
}

void convergence_plan_free(ConvergencePlan *plan)
{
    g_free(plan->traits);
    g_free(plan->places);
    g_free(plan);
}

void convergence_emit_loop_head(const ConvergencePlan *plan, const IrInstruction *instruction, GString *code)
{
    const FlowPlace *place = plan->places ? &plan->places[instruction->position] : NULL;
    if (!place || !place->turn_order || !place->loop_marks)
        return;
    guint site = place->loop_marks & CONVERGENCE_SITES ? plan->first_site + place->turn_order : 0;
    if (place->loop_marks & CONVERGENCE_POLLS)
        g_string_append_printf(code, "emu_loop(t,%u,%d);", site, place->turn_order - place->order > LONGEST_PURE_WAIT);
    else
        g_string_append_printf(code, "emu_converge(t,%u);", site);
}

/* The sum of the registers in an operand, each after a "+". */
static const char *sum_of(Emitter *emitter, const IrOperand *operand)
{
    if (operand->kind == IR_REGISTER)
        return emit_format(emitter, "+%s", emit_read(emitter, operand, IR_U64));
    const char *sum = "";
    for (guint i = 0; i < operand->count; i++)
        sum = emit_format(emitter, "%s%s", sum, sum_of(emitter, &operand->items[i]));
    return sum;
}

/* Where it read, and what. Time always changes, so a loop that reads only a clock counts as getting nowhere. */
static void note_poll(Emitter *emitter)
{
    const IrInstruction *instruction = emitter->instruction;
    if (instruction->operand_count < 2 || instruction->operands[1].kind != IR_ADDRESS)
        emit_code(emitter, "emu_poll(t,0);");
    else
        emit_code(emitter, "emu_poll(t,(0%s)*257%s);", sum_of(emitter, &instruction->operands[1]),
                  sum_of(emitter, &instruction->operands[0]));
}

void convergence_emit(const ConvergencePlan *plan, Emitter *emitter)
{
    const IrInstruction *instruction = emitter->instruction;
    if (!plan->places)
        return;
    guint traits = plan->traits[instruction->position];
    const FlowPlace *place = &plan->places[instruction->position];
    bool is_call = ir_is(instruction, "call");

    if (traits & CONVERGENCE_SITES) {
        g_string_prepend(emitter->code, emit_format(emitter, "emu_converge(t,%u);%s", plan->first_site + place->order,
                                                    is_call ? "t->call_depth++;" : ""));
        if (is_call)
            emit_code(emitter, "t->call_depth--;");
    }
    if (traits & CONVERGENCE_POLLS && !is_call && (place->is_in_loop || !emitter->function->is_kernel))
        note_poll(emitter);
}
