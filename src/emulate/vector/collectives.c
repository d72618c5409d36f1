#include "emulate/vector/collectives.h"

#include "emulate/vector/chunks.h"

static const char *const meeting_opcodes[] = {"bar", "shfl", "vote", "match", "redux", "elect"};

static const IrOperand *last_operand(const IrInstruction *instruction)
{
    return &instruction->operands[instruction->operand_count - 1];
}

static const IrOperand *first_result(Emitter *emitter)
{
    return emit_item(emitter, emit_operand(emitter, 0), 0);
}

/* A sink unless the results are d|p. */
static const IrOperand *second_result(Emitter *emitter)
{
    static const IrOperand sink = {IR_SINK};
    const IrOperand *results = emit_operand(emitter, 0);
    return results->kind == IR_PAIR ? emit_item(emitter, results, 1) : &sink;
}

/* The lanes that take part. */
static const char *take_members(Emitter *emitter)
{
    emit_take(emitter, "sync");
    emit_include(emitter, "vector/collectives.h");
    return emit_format(emitter, "(%s&G->met)", emit_source(emitter, emitter->instruction->operand_count - 1, IR_U32));
}

/* What all the lanes brought. */
static const char *take_exchanged(Emitter *emitter)
{
    const LaneValue *value = writer_of(emitter)->step->exchanged;
    emit_operand(emitter, 1);
    return value->type == IR_PRED ? scalar_name(value) : array_name(value);
}

static const char *in_capitals(Emitter *emitter, const char *modifier)
{
    if (!modifier)
        emit_refuse(emitter);
    g_autofree char *capitals = g_ascii_strup(modifier ? modifier : "", -1);
    return emit_format(emitter, "%s", capitals);
}

static const char *take_shuffle_mode(Emitter *emitter)
{
    emit_take(emitter, "b32");
    emit_take(emitter, "sync");
    emit_operand(emitter, 4);
    emit_include(emitter, "vector/collectives.h");
    return in_capitals(emitter, emit_take_any(emitter, "up", "down", "bfly", "idx"));
}

static const char *own_lane(const Emitter *emitter)
{
    return writer_of(emitter)->mode == ONCE_PER_LANE ? "L" : "0";
}

static void emit_shuffle(Emitter *emitter)
{
    emit_code(emitter, "s32 source=emu_shuffle_source(EMU_SHUFFLE_%s,%s,%s,%s);", take_shuffle_mode(emitter),
              own_lane(emitter), emit_source(emitter, 2, IR_U32), emit_source(emitter, 3, IR_U32));
    emit_write(emitter, first_result(emitter), IR_B32, "%s[source<0?%s:source]", take_exchanged(emitter),
               own_lane(emitter));
    emit_write(emitter, second_result(emitter), IR_PRED, "source>=0");
}

void emit_chunk_shuffle(Emitter *emitter)
{
    if (!ir_is(emitter->instruction, "shfl")) {
        emit_refuse(emitter);
        return;
    }
    emit_code(emitter, "EmuShuffled shuffled=emu_shuffle_chunk(EMU_SHUFFLE_%s,%s,K,%s,%s);", take_shuffle_mode(emitter),
              take_exchanged(emitter), chunk_read(emitter, emit_operand(emitter, 2), IR_U32, WHOLE_CHUNK),
              chunk_read(emitter, emit_operand(emitter, 3), IR_U32, WHOLE_CHUNK));
    chunk_write(emitter, first_result(emitter), IR_B32, "shuffled.values", NULL);
    chunk_write(emitter, second_result(emitter), IR_PRED, "shuffled.in_range", NULL);
}

static void emit_vote(Emitter *emitter)
{
    IrType type = emit_take_type(emitter);
    emit_code(emitter, "u32 lanes=%s,ayes=%s&lanes;", take_members(emitter), take_exchanged(emitter));
    if (emit_take(emitter, "ballot"))
        emit_result(emitter, type, "ayes");
    else if (emit_take(emitter, "any"))
        emit_result(emitter, type, "ayes!=0");
    else if (emit_take(emitter, "all"))
        emit_result(emitter, type, "ayes==lanes");
    else if (emit_take(emitter, "uni"))
        emit_result(emitter, type, "ayes==0||ayes==lanes");
}

static void emit_match(Emitter *emitter)
{
    guint bits = 8 * ir_type_size(emit_take_type(emitter));
    emit_code(emitter, "u32 lanes=%s,same=emu_same_lanes%u(%s,%s)&lanes;", take_members(emitter), bits,
              take_exchanged(emitter), own_lane(emitter));
    if (emit_take(emitter, "any")) {
        emit_result(emitter, IR_B32, "same");
    } else if (emit_take(emitter, "all")) {
        emit_write(emitter, first_result(emitter), IR_B32, "same==lanes?lanes:0");
        emit_write(emitter, second_result(emitter), IR_PRED, "same==lanes");
    }
}

static void emit_redux(Emitter *emitter)
{
    IrType type = emit_take_type(emitter);
    const char *operation = in_capitals(emitter, emit_take_any(emitter, "add", "and", "or", "xor", "min", "max"));
    if (*operation == 'M')
        operation = emit_format(emitter, "%s_%s", operation, type == IR_S32 ? "S32" : "U32");
    if (!ir_type_is_integer(type))
        emit_refuse(emitter);
    emit_result(emitter, IR_B32, "emu_redux_lanes(EMU_REDUX_%s,%s,%s)", operation, take_exchanged(emitter),
                take_members(emitter));
}

static void emit_elect(Emitter *emitter)
{
    emit_code(emitter, "u32 leader=__builtin_ctz(%s);", take_members(emitter));
    emit_write(emitter, first_result(emitter), IR_B32, "leader");
    emit_write(emitter, second_result(emitter), IR_PRED, "leader==%s", own_lane(emitter));
}

static void emit_activemask(Emitter *emitter)
{
    emit_result(emitter, emit_take_type(emitter), "G->met");
}

static void emit_barrier_reduction(Emitter *emitter)
{
    FOR_EACH_OF (modifier, "cta", "red", "aligned")
        emit_take(emitter, modifier);
    emit_operand(emitter, 1);
    emit_operand(emitter, 2);
    IrType type = emit_take_type(emitter);
    if (emit_take(emitter, "popc"))
        emit_result(emitter, type, "G->ayes");
    else if (emit_take(emitter, "and"))
        emit_result(emitter, type, "G->noes==0");
    else if (emit_take(emitter, "or"))
        emit_result(emitter, type, "G->ayes!=0");
}

/* It may sleep for no time at all. A loop around it gives way on its back edge. */
void emit_gang_nanosleep(Emitter *emitter)
{
    emit_take_type(emitter);
    emit_operand(emitter, 0);
}

bool collective_is_barrier(const IrInstruction *instruction)
{
    return ir_is(instruction, "bar") || ir_is(instruction, "barrier");
}

/* Only barrier 0, for the whole block. */
static bool parse_barrier(const VectorKernel *kernel, const IrInstruction *instruction, Collective *collective)
{
    static const char *const modifiers[] = {"cta", "sync", "aligned", NULL};
    bool reduces = ir_has_modifier(instruction, "red");
    guint64 number;
    if (instruction->operand_count != (reduces ? 3 : 1) ||
        !operand_constant(kernel, &instruction->operands[reduces], &number) || number != 0)
        return false;
    for (guint i = 0; i < instruction->modifier_count && !reduces; i++)
        if (!g_strv_contains(modifiers, instruction->modifiers[i]))
            return false;
    *collective = (Collective){STEP_BARRIER};
    if (reduces)
        *collective = (Collective){STEP_BARRIER, NULL, last_operand(instruction), IR_PRED, emit_barrier_reduction};
    return true;
}

/* With an index that is the same for all, such a shuffle gives all the same value. */
static bool is_broadcast(const VectorKernel *kernel, const IrInstruction *shuffle)
{
    guint64 bounds;
    return ir_has_modifier(shuffle, "idx") && operand_constant(kernel, &shuffle->operands[3], &bounds) && bounds == 31;
}

bool collective_parse(const VectorKernel *kernel, const IrInstruction *instruction, Collective *collective)
{
    if (ir_is(instruction, "activemask")) {
        *collective = (Collective){STEP_SITE, .result = emit_activemask};
        return true;
    }
    if (collective_is_barrier(instruction) && !ir_has_modifier(instruction, "warp"))
        return parse_barrier(kernel, instruction, collective);
    if (!ir_has_modifier(instruction, "sync") || instruction->operand_count == 0)
        return false;

    const IrOperand *members = last_operand(instruction), *value = instruction->operands + 1;
    guint count = instruction->operand_count;
    IrType matched = ir_has_modifier(instruction, "b64") ? IR_B64 : IR_B32;
    if (collective_is_barrier(instruction) && count == 1)
        *collective = (Collective){STEP_MEETING, members};
    else if (ir_is(instruction, "shfl") && count == 5)
        *collective =
            (Collective){STEP_MEETING, members, value, IR_B32, emit_shuffle, !is_broadcast(kernel, instruction)};
    else if (ir_is(instruction, "vote") && count == 3)
        *collective = (Collective){STEP_MEETING, members, value, IR_PRED, emit_vote};
    else if (ir_is(instruction, "match") && count == 3)
        *collective = (Collective){STEP_MEETING, members, value, matched, emit_match, true};
    else if (ir_is(instruction, "redux") && count == 3)
        *collective = (Collective){STEP_MEETING, members, value, IR_B32, emit_redux};
    else if (ir_is(instruction, "elect") && count == 2)
        *collective = (Collective){STEP_MEETING, members, .result = emit_elect, .is_per_thread = true};
    else
        return false;
    return true;
}

guint collective_operation(const IrInstruction *instruction)
{
    guint operation = 0;
    while (!g_str_has_prefix(instruction->opcode, meeting_opcodes[operation]))
        operation++;
    return 2 * operation + ir_has_modifier(instruction, "b64");
}
