#include "emulate/vector/decode.h"

#include "emulate/ptx/constants.h"
#include "emulate/translate/convergence.h"
#include "emulate/vector/calls.h"
#include "emulate/vector/collectives.h"

enum { MAX_LOCAL_BYTES = 64 * 1024, MAX_CASES = 64 };

typedef struct {
    GangWriter *writer;
    VectorKernel *kernel;
    const GPtrArray *instructions;
    const guint8 *traits; /* of ConvergenceTraits, by position */
    BasicBlock **targets; /* by position */
    BasicBlock *block;    /* the one being filled */
} Decoder;

static const IrInstruction *instruction_at(const Decoder *decoder, guint position)
{
    return decoder->instructions->pdata[position];
}

static BasicBlock *block_at(Decoder *decoder, guint position)
{
    if (!decoder->targets[position])
        decoder->targets[position] = kernel_add_block(decoder->kernel);
    return decoder->targets[position];
}

/* Ends the block, and goes on in a new one. */
static FlowStep *end_with(Decoder *decoder, FlowStepKind kind, const IrInstruction *instruction)
{
    BasicBlock *block = decoder->block;
    decoder->block = kernel_add_block(decoder->kernel);
    block_end(decoder->kernel, block, kind, instruction, kind == STEP_EXIT ? NULL : decoder->block);
    return block->end;
}

static void go_on_in(Decoder *decoder, BasicBlock *next, const IrInstruction *instruction)
{
    block_end(decoder->kernel, decoder->block, STEP_JUMP, instruction, next);
    decoder->block = next;
}

/* The registers of its first operand, unless that is only read. */
static void find_results(const VectorKernel *kernel, const IrInstruction *instruction, GPtrArray *results)
{
    IrCall call;
    const IrOperand *first = instruction->operand_count ? instruction->operands : NULL;
    if (ir_call(instruction, &call))
        first = call.results;
    if (!first || first->kind == IR_ADDRESS || ir_is(instruction, "nanosleep") || ir_is(instruction, "brx") ||
        (collective_is_barrier(instruction) && !ir_has_modifier(instruction, "red")))
        return;
    for (guint i = 0; i < MAX(first->count, 1); i++) {
        LaneValue *value = operand_value(kernel, first->count ? &first->items[i] : first);
        if (value)
            g_ptr_array_add(results, value);
    }
}

static void find_definitions(const Decoder *decoder)
{
    g_autoptr(GPtrArray) results = g_ptr_array_new();
    FOR_EACH (IrInstruction, instruction, decoder->instructions) {
        g_ptr_array_set_size(results, 0);
        find_results(decoder->kernel, instruction, results);
        FOR_EACH (LaneValue, value, results)
            value->definition = value->write_count++ ? NULL : instruction;
    }
    FOR_EACH (LaneValue, value, decoder->kernel->values) {
        const IrInstruction *move = value->definition;
        if (!move || !ir_is(move, "mov") || move->modifier_count != 1 || move->operand_count != 2 ||
            move->operands[0].kind != IR_REGISTER || value->type == IR_B128)
            continue;
        IrOperandKind kind = move->operands[1].kind;
        value->is_constant = (kind == IR_INTEGER || kind == IR_SINGLE || kind == IR_DOUBLE) &&
                             constant_bits(&move->operands[1], ir_type_named(move->modifiers[0]), &value->constant);
    }
}

/* Whether an operand tells the threads of a gang apart. */
static bool names_thread(VectorKernel *kernel, const IrOperand *operands, guint count)
{
    bool does = false;
    for (const IrOperand *operand = operands; operand < operands + count; operand++) {
        const char *name = operand->kind == IR_SPECIAL ? operand->name : "";
        bool is_of_warp = g_str_has_prefix(name, "%lane") || g_str_equal(name, "%warpid");
        kernel->needs_warps |= is_of_warp;
        does |= g_str_has_prefix(name, "%lane") || g_str_equal(name, "%tid") || g_str_equal(name, "%tid.x");
        does |= operand_local_variable(operand) || names_thread(kernel, operand->items, operand->count);
    }
    return does;
}

/* Another thread may be watching, or the order matters for some other reason. */
static bool is_ordered(const Emitter *emitter, const FlowStep *step)
{
    const IrInstruction *instruction = emitter->instruction;
    FOR_EACH_OF (modifier, "volatile", "relaxed", "acquire", "release", "mmio", "cv")
        if (ir_has_modifier(instruction, modifier))
            return true;
    const IrOperand *source = instruction->operand_count == 2 ? &instruction->operands[1] : NULL;
    if (source && source->kind == IR_SPECIAL)
        return g_str_has_prefix(source->name, "%clock") || g_str_has_prefix(source->name, "%globaltimer");
    bool is_plain = ir_is(instruction, "ld") || ir_is(instruction, "ldu") || ir_is(instruction, "st");
    return !is_plain && (emitter->effects & EFFECT_MEMORY || step->writes->len == 0);
}

/* Learns what an instruction reads and does by translating it. */
static bool describe(Decoder *decoder, FlowStep *step, const IrInstruction *instruction, StepRule *rule)
{
    GangWriter *writer = decoder->writer;
    g_autoptr(GPtrArray) mentions = g_ptr_array_new();
    g_autoptr(GPtrArray) results = g_ptr_array_new();
    writer->mentions = mentions;
    bool is_supported = writer_apply(writer, step, instruction, ONCE_PER_LANE, rule);
    writer->mentions = NULL;

    find_results(decoder->kernel, instruction, results);
    FOR_EACH (LaneValue, result, results) {
        g_ptr_array_remove(mentions, result);
        step_add_write(step, result);
    }
    FOR_EACH (LaneValue, value, mentions)
        step_add_read(step, value);
    if (ir_is(instruction, "addc") || ir_is(instruction, "subc") || ir_is(instruction, "madc"))
        step_add_read(step, decoder->kernel->carry);
    if (ir_has_modifier(instruction, "cc"))
        step_add_write(step, decoder->kernel->carry);

    const Emitter *emitter = &writer->emitter;
    step->effects |= emitter->effects;
    step->is_ordered |= is_ordered(emitter, step);
    step->is_per_thread |= names_thread(decoder->kernel, instruction->operands, instruction->operand_count);
    bool only_acts = emitter->effects & EFFECT_MEMORY && results->len == 0 && instruction->operand_count > 0;
    step->is_per_thread |= (step->stores || only_acts) && !ir_is(instruction, "st");
    step->traits |= instruction->position < decoder->instructions->len ? decoder->traits[instruction->position] : 0;
    step->is_ordered |= step->traits & CONVERGENCE_SITES;
    return is_supported && !(emitter->effects & EFFECT_WAITS);
}

static FlowStep *add_step(Decoder *decoder, FlowStepKind kind, const IrInstruction *instruction)
{
    FlowStep *step = kernel_new_step(decoder->kernel, kind, instruction);
    g_ptr_array_add(decoder->block->steps, step);
    return step;
}

static LaneValue *add_copy(Decoder *decoder, const IrInstruction *instruction, const IrOperand *source, IrType type)
{
    FlowStep *copy = add_step(decoder, STEP_COPY, instruction);
    LaneValue *value = kernel_add_value(decoder->kernel, type);
    value->is_never_affine = true;
    copy->source = source;
    if (source->kind == IR_REGISTER)
        step_add_read(copy, operand_value(decoder->kernel, source));
    step_add_write(copy, value);
    return value;
}

static bool is_plain_operand(const IrOperand *operand)
{
    return !operand || operand->kind == IR_REGISTER || operand->kind == IR_INTEGER || operand->kind == IR_SINGLE;
}

static bool decode_collective(Decoder *decoder, const IrInstruction *instruction, const Collective *collective)
{
    if (!is_plain_operand(collective->value) || !is_plain_operand(collective->members))
        return false;
    LaneValue *exchanged = NULL, *members = NULL;
    if (collective->value) {
        exchanged = add_copy(decoder, instruction, collective->value, collective->value_type);
        exchanged->shape.is_varying = exchanged->has_shape = true;
    }
    guint64 constant;
    if (collective->members && !operand_constant(decoder->kernel, collective->members, &constant))
        members = add_copy(decoder, instruction, collective->members, IR_B32);

    FlowStep *stop = end_with(decoder, collective->stop, instruction);
    stop->source = collective->members;
    stop->exchanged = exchanged;
    stop->members = members;
    if (exchanged)
        step_add_read(stop, exchanged);
    if (members)
        step_add_read(stop, members);
    decoder->kernel->needs_warps |= collective->stop != STEP_BARRIER;
    decoder->kernel->counts_votes |= collective->stop == STEP_BARRIER && exchanged;
    if (!collective->result)
        return true;

    FlowStep *step = add_step(decoder, STEP_INSTRUCTION, instruction);
    step->exchanged = collective->stop == STEP_MEETING ? exchanged : NULL;
    step->scalar_rule = collective->result;
    step->is_per_thread = collective->is_per_thread;
    if (step->exchanged)
        step_add_read(step, exchanged);
    return describe(decoder, step, instruction, step->scalar_rule);
}

/* A warp that is several gangs comes together at a site. */
static void add_after_site(Decoder *decoder, FlowStep *step)
{
    if (step->traits & CONVERGENCE_SITES) {
        end_with(decoder, STEP_SITE, step->instruction);
        decoder->kernel->needs_warps = true;
    }
    g_ptr_array_add(decoder->block->steps, step);
}

static bool passes_argument(const IrInstruction *instruction)
{
    for (guint i = 0; i < instruction->operand_count; i++) {
        const IrOperand *operand = &instruction->operands[i];
        const IrOperand *base = operand->kind == IR_ADDRESS ? operand->items : operand;
        if (base->kind == IR_SYMBOL && base->symbol.variable && base->symbol.variable->role == IR_ARGUMENT)
            return true;
    }
    return false;
}

/* All lanes use the same bytes for arguments, so each must make its whole call before the next starts. */
static bool decode_call(Decoder *decoder, guint *position)
{
    FlowStep *step = kernel_new_step(decoder->kernel, STEP_CALL, instruction_at(decoder, *position));
    guint first = *position;
    for (bool has_called = false;; ++*position) {
        const IrInstruction *instruction = instruction_at(decoder, *position);
        bool is_call = ir_is(instruction, "call");
        if (*position > first && (instruction->is_target || instruction->guard))
            return false;
        const Routine *callee = is_call ? program_callee(decoder->kernel->program, instruction) : NULL;
        if ((callee && callee->traits & ~ROUTINE_CALLS_POINTER) ||
            !describe(decoder, step, instruction, is_call ? emit_lane_call : NULL))
            return false;
        decoder->kernel->needs_warps |= callee != NULL;
        has_called |= is_call;
        const IrInstruction *next = instruction_at(decoder, *position + 1);
        if (has_called && !(ir_is(next, "ld") && passes_argument(next)))
            break;
    }
    step->instruction_count = *position - first + 1;
    step->is_per_thread = step->is_ordered = true;
    add_after_site(decoder, step);
    if (is_failed_assertion(instruction_at(decoder, *position))) {
        end_with(decoder, STEP_FAILURE, step->instruction);
        end_with(decoder, STEP_EXIT, step->instruction);
    }
    return !step->instruction->guard || step->instruction_count == 1;
}

static bool decode_plain(Decoder *decoder, const IrInstruction *instruction)
{
    const LaneValue *result = instruction->operand_count ? operand_value(decoder->kernel, instruction->operands) : NULL;
    if (result && result->is_constant && result->definition == instruction)
        return true;
    FlowStep *step = kernel_new_step(decoder->kernel, STEP_INSTRUCTION, instruction);
    step->scalar_rule = ir_is(instruction, "nanosleep") ? emit_gang_nanosleep : NULL;
    if (!describe(decoder, step, instruction, step->scalar_rule))
        return false;
    add_after_site(decoder, step);
    return true;
}

/* Goes on in a new block where the guard fails. Returns the block that branches, which lacks its target. */
static BasicBlock *branch_on(Decoder *decoder, const IrInstruction *instruction, const IrOperand *guard)
{
    BasicBlock *branching = decoder->block;
    FlowStep *branch = end_with(decoder, STEP_BRANCH, instruction);
    branch->source = guard;
    step_add_read(branch, operand_value(decoder->kernel, guard));
    return branching;
}

/* `setp.eq.u32 p, index, number`, with a register of its own. */
static const IrInstruction *new_case_test(VectorKernel *kernel, const IrInstruction *branch, guint number)
{
    static const char *modifiers[] = {"eq", "u32"};
    IrModule *module = kernel->routine->function->module;
    LaneValue *outcome = kernel_add_value(kernel, IR_PRED);
    IrRegister *reg = ir_allocate(module, sizeof *reg);
    *reg = (IrRegister){"case", IR_PRED, outcome->index};
    outcome->reg = reg;
    IrOperand *operands = ir_allocate(module, 3 * sizeof *operands);
    operands[0] = (IrOperand){IR_REGISTER, .reg = reg};
    operands[1] = branch->operands[0];
    operands[2] = (IrOperand){IR_INTEGER, .bits = number};
    IrInstruction *test = ir_allocate(module, sizeof *test);
    *test = (IrInstruction){
        "setp", modifiers, G_N_ELEMENTS(modifiers), operands, 3, .location = branch->location, .position = G_MAXUINT};
    return test;
}

/* `bra`, or `brx` as a test for each target but the last. */
static bool decode_branch(Decoder *decoder, const IrInstruction *instruction)
{
    const IrOperand *targets = &instruction->operands[instruction->operand_count - 1];
    guint count = MAX(targets->count, 1);
    for (guint i = 0; i < count; i++) {
        const IrOperand *target = targets->count ? &targets->items[i] : targets;
        if (target->kind != IR_LABEL || count > MAX_CASES)
            return false;
        BasicBlock *block = block_at(decoder, target->label->position);
        if (i == count - 1) {
            go_on_in(decoder, block, instruction);
            decoder->block = kernel_add_block(decoder->kernel);
            break;
        }
        const IrInstruction *test = new_case_test(decoder->kernel, instruction, i);
        if (!decode_plain(decoder, test))
            return false;
        branch_on(decoder, test, test->operands)->taken = block;
    }
    return true;
}

static bool decode_unguarded(Decoder *decoder, guint *position)
{
    const IrInstruction *instruction = instruction_at(decoder, *position);
    Collective collective;
    if (ir_is(instruction, "ret") || ir_is(instruction, "exit")) {
        end_with(decoder, STEP_EXIT, instruction);
        return true;
    }
    if (ir_is(instruction, "bra") || ir_is(instruction, "brx"))
        return instruction->operand_count > 0 && decode_branch(decoder, instruction);
    if (ir_is(instruction, "call") || passes_argument(instruction))
        return decode_call(decoder, position);
    if (collective_parse(decoder->kernel, instruction, &collective))
        return decode_collective(decoder, instruction, &collective);
    return decode_plain(decoder, instruction);
}

static bool decode_guarded(Decoder *decoder, guint *position)
{
    const IrInstruction *instruction = instruction_at(decoder, *position);
    BasicBlock *branching = branch_on(decoder, instruction, instruction->guard);
    branching->taken = branching->next;
    branching->next = kernel_add_block(decoder->kernel);
    bool is_supported = decode_unguarded(decoder, position);
    go_on_in(decoder, branching->next, instruction);
    return is_supported;
}

bool decode_kernel(GangWriter *writer)
{
    VectorKernel *kernel = writer->kernel;
    const IrFunction *function = kernel->routine->function;
    if (local_offset(function, NULL) > MAX_LOCAL_BYTES)
        return false;
    kernel->local_bytes = local_offset(function, NULL);
    g_autofree BasicBlock **targets = g_new0(BasicBlock *, function->instructions->len);
    g_autofree guint8 *traits = convergence_instruction_traits(function);
    Decoder decoder = {writer, kernel, function->instructions, traits, targets, kernel_add_block(kernel)};
    find_definitions(&decoder);

    for (guint position = 0; position < function->instructions->len; position++) {
        const IrInstruction *instruction = instruction_at(&decoder, position);
        if (instruction->is_target)
            go_on_in(&decoder, block_at(&decoder, position), instruction);
        if (!(instruction->guard ? decode_guarded(&decoder, &position) : decode_unguarded(&decoder, &position)))
            return false;
    }
    block_end(kernel, decoder.block, STEP_EXIT, NULL, NULL);
    return true;
}
