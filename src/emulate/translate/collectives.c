#include "emulate/translate/collectives.h"

static const char *waiting_thread(Emitter *emitter)
{
    emitter->effects |= EFFECT_WAITS;
    return emit_thread(emitter);
}

/* The thread and the mask, which start a collective's arguments. The mask is the last operand. The forms from before
 * Volta have none, and take the lanes that are in step. */
static const char *warp_arguments(Emitter *emitter)
{
    emit_include(emitter, "device/warp.h");
    const char *thread = waiting_thread(emitter);
    if (!emit_take(emitter, "sync"))
        return emit_format(emitter, "%s,%s->active_lanes", thread, thread);
    return emit_format(emitter, "%s,%s", thread, emit_source(emitter, emitter->instruction->operand_count - 1, IR_U32));
}

/* The second half of d|p, if there is one. */
static void write_predicate(Emitter *emitter, const char *value)
{
    const IrOperand *results = emit_operand(emitter, 0);
    if (results->kind == IR_PAIR)
        emit_write(emitter, emit_item(emitter, results, 1), IR_PRED, "%s", value);
}

static const IrOperand *first_result(Emitter *emitter)
{
    const IrOperand *results = emit_operand(emitter, 0);
    return results->kind == IR_PAIR ? emit_item(emitter, results, 0) : results;
}

static void emit_barrier_reduction(Emitter *emitter)
{
    guint count = emitter->instruction->operand_count;
    const char *reduction = emit_take_constant(emitter, "popc", "and", "or");
    emit_result(emitter, emit_take_type(emitter), "emu_barrier_reduce(%s,%s,%s,EMU_BARRIER_%s,%s)",
                waiting_thread(emitter), emit_source(emitter, 1, IR_U32),
                count > 3 ? emit_source(emitter, 2, IR_U32) : "0", reduction, emit_source(emitter, count - 1, IR_PRED));
}

static void emit_barrier(Emitter *emitter)
{
    if (emit_take(emitter, "warp")) {
        emit_code(emitter, "emu_sync_warp(%s);", warp_arguments(emitter));
        return;
    }
    emit_take(emitter, "cta");
    emit_take(emitter, "aligned");
    if (emit_take(emitter, "red")) {
        emit_barrier_reduction(emitter);
        return;
    }
    bool only_arrives = emit_take(emitter, "arrive");
    emit_take(emitter, "sync");
    emit_code(emitter, "%s(%s,%s,%s);", only_arrives ? "emu_barrier_arrive" : "emu_barrier", waiting_thread(emitter),
              emit_source(emitter, 0, IR_U32),
              emitter->instruction->operand_count > 1 ? emit_source(emitter, 1, IR_U32) : "0");
}

static void emit_shuffle(Emitter *emitter)
{
    emit_take(emitter, "b32");
    emit_code(emitter, "s32 source=emu_shuffle_source(EMU_SHUFFLE_%s,%s->rank%%32,%s,%s);",
              emit_take_constant(emitter, "up", "down", "bfly", "idx"), emit_thread(emitter),
              emit_source(emitter, 2, IR_U32), emit_source(emitter, 3, IR_U32));
    emit_write(emitter, first_result(emitter), IR_B32, "emu_shuffle(%s,%s,source)", warp_arguments(emitter),
               emit_source(emitter, 1, IR_B32));
    write_predicate(emitter, "source>=0");
}

static void emit_vote(Emitter *emitter)
{
    IrType type = emit_take_type(emitter);
    emit_code(emitter, "EmuVote vote=emu_vote(%s,%s);", warp_arguments(emitter), emit_source(emitter, 1, IR_PRED));
    if (emit_take(emitter, "ballot"))
        emit_result(emitter, type, "vote.ayes");
    else if (emit_take(emitter, "any"))
        emit_result(emitter, type, "vote.ayes!=0");
    else if (emit_take(emitter, "all"))
        emit_result(emitter, type, "vote.ayes==vote.lanes");
    else if (emit_take(emitter, "uni"))
        emit_result(emitter, type, "vote.ayes==0||vote.ayes==vote.lanes");
}

static void emit_match(Emitter *emitter)
{
    emit_code(emitter, "EmuVote vote=emu_match(%s,%s);", warp_arguments(emitter),
              emit_source(emitter, 1, emit_take_type(emitter)));
    if (emit_take(emitter, "any")) {
        emit_result(emitter, IR_B32, "vote.ayes");
    } else if (emit_take(emitter, "all")) {
        emit_write(emitter, first_result(emitter), IR_B32, "vote.ayes==vote.lanes?vote.lanes:0");
        write_predicate(emitter, "vote.ayes==vote.lanes");
    }
}

static void emit_redux(Emitter *emitter)
{
    IrType type = emit_take_type(emitter);
    const char *operation = emit_take_constant(emitter, "add", "and", "or", "xor", "min", "max");
    if (g_str_equal(operation, "MIN") || g_str_equal(operation, "MAX"))
        operation = emit_format(emitter, "%s_%s", operation, type == IR_S32 ? "S32" : "U32");
    if (!ir_type_is_integer(type))
        emit_refuse(emitter);
    emit_result(emitter, IR_B32, "emu_redux(%s,EMU_REDUX_%s,%s)", warp_arguments(emitter), operation,
                emit_source(emitter, 1, IR_B32));
}

static void emit_elect(Emitter *emitter)
{
    emit_code(emitter, "u32 leader=__builtin_ctz(emu_vote(%s,0).lanes);", warp_arguments(emitter));
    emit_write(emitter, first_result(emitter), IR_B32, "leader");
    write_predicate(emitter, emit_format(emitter, "leader==%s->rank%%32", emit_thread(emitter)));
}

/* It is a site, and convergence.c has made the lanes meet. */
static void emit_activemask(Emitter *emitter)
{
    emit_result(emitter, emit_take_type(emitter), "%s->active_lanes", waiting_thread(emitter));
}

static void emit_nanosleep(Emitter *emitter)
{
    emit_code(emitter, "emu_nanosleep(%s,%s);", waiting_thread(emitter),
              emit_source(emitter, 0, emit_take_type(emitter)));
}

const InstructionRule collective_rules[] = {
    {"bar", emit_barrier},         {"barrier", emit_barrier},
    {"shfl", emit_shuffle},        {"vote", emit_vote},
    {"match", emit_match},         {"redux", emit_redux},
    {"elect", emit_elect},         {"activemask", emit_activemask},
    {"nanosleep", emit_nanosleep}, {NULL},
};
