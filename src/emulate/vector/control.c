#include "emulate/vector/control.h"

#include "emulate/translate/checks.h"
#include "emulate/translate/source_lines.h"
#include "emulate/vector/collectives.h"
#include "emulate/vector/divergence.h"
#include "emulate/vector/liveness.h"
#include "emulate/vector/phases.h"

typedef struct {
    GangWriter *writer;
    GString *code;
    const char **masks; /* by block: the name of its waiting mask */
    GString *cases;     /* of the switch that resumes a gang */
    guint resume_count;
} ControlText;

static Bitset *saved_masks(const VectorKernel *kernel)
{
    Bitset *saved = bitset_new(kernel->blocks->len);
    FOR_EACH (BasicBlock, block, kernel->blocks)
        if (step_is_stop(block->end))
            bitset_add_all(saved, block->waiting, NULL);
    return saved;
}

guint count_saved_masks(const VectorKernel *kernel)
{
    g_autofree Bitset *saved = saved_masks(kernel);
    guint count = 0;
    FOR_EACH_MEMBER (index, saved)
        count++;
    return count;
}

static guint add_resume_point(ControlText *control, char label, guint block)
{
    g_string_append_printf(control->cases, "case %u:goto %c%u;", ++control->resume_count, label, block);
    return control->resume_count;
}

static void declare_masks(ControlText *control, GString *code)
{
    const VectorKernel *kernel = control->writer->kernel;
    g_autofree Bitset *saved = saved_masks(kernel);
    FOR_EACH (BasicBlock, block, kernel->blocks) {
        if (bitset_has(saved, block->index)) {
            control->masks[block->index] =
                intern_printf("F->waiting[%u]", add_resume_point(control, 'T', block->index) - 1);
        } else if (block->is_awaited) {
            control->masks[block->index] = intern_printf("m%u", block->index);
            g_string_append_printf(code, "u32 m%u=0;", block->index);
        }
    }
}

/* `first` is the earliest block where lanes may be waiting. */
static const char *turn_to(guint first)
{
    return first == BITSET_NONE ? "return EMU_GANG_ENDED;" : intern_printf("goto T%u;", first);
}

static const char *edge_to(const ControlText *control, const BasicBlock *target, guint first_waiting)
{
    if (!target || block_only_exits(target))
        return intern_printf("%s%s", first_waiting == BITSET_NONE ? "" : "G->lanes&=~M;", turn_to(first_waiting));
    if (target->index < first_waiting)
        return intern_printf("goto B%u;", target->index);
    return intern_printf("%s|=M;%s", control->masks[target->index], turn_to(first_waiting));
}

static void append_branch(const ControlText *control, const BasicBlock *block, guint first_waiting)
{
    const IrOperand *guard = block->end->source;
    const char *condition = scalar_name(operand_value(control->writer->kernel, guard));
    Parting parting;
    if (!block_parts_lanes(block, &parting)) {
        g_string_append_printf(control->code, "if(%s%s){%s}%s", guard->is_negated ? "!" : "", condition,
                               edge_to(control, block->taken, first_waiting),
                               edge_to(control, block->next, first_waiting));
        return;
    }
    bool exits = block_only_exits(parting.far);
    if (!exits)
        first_waiting = MIN(first_waiting, parting.far->index);
    g_string_append_printf(control->code, "{u32 far=M&%s%s;%s^=far;M^=far;}if(!M){%s}%s",
                           guard->is_negated == (parting.far == block->taken) ? "~" : "", condition,
                           exits ? "G->lanes" : control->masks[parting.far->index], turn_to(first_waiting),
                           edge_to(control, parting.near, first_waiting));
}

/* NULL if they vary. */
static const char *uniform_members(const VectorKernel *kernel, const FlowStep *stop)
{
    guint64 constant;
    if (operand_constant(kernel, stop->source, &constant))
        return intern_printf("%uu", (guint32)constant);
    return stop->members->shape.is_varying ? NULL : scalar_name(stop->members);
}

/* The arguments of emu_gang_must_meet() after the mask. */
static char *meeting_arguments(const VectorKernel *kernel, const FlowStep *stop)
{
    const char *uniform = uniform_members(kernel, stop), *values = "0,0";
    const char *members = uniform ? intern_printf("%s,0", uniform) : intern_printf("0,%s", array_name(stop->members));
    if (stop->exchanged)
        values = value_is_mask(stop->exchanged)
                     ? intern_printf("&%s,1", scalar_name(stop->exchanged))
                     : intern_printf("%s,%u", array_name(stop->exchanged), ir_type_size(stop->exchanged->type));
    return g_strdup_printf("%u,%s,%s", collective_operation(stop->instruction), members, values);
}

static void append_stop(ControlText *control, const BasicBlock *block)
{
    const FlowStep *stop = block->end;
    GString *code = control->code;
    const char *state = "state";
    const IrLocation *no_line = NULL;
    if (stop->instruction)
        append_line_directive(stop->instruction, &no_line, code);
    if (stop->kind == STEP_BARRIER) {
        const char *site = checks_barrier_site(&control->writer->emitter, stop->instruction);
        if (site)
            g_string_append_printf(code, "emu_lanes_reach_barrier(block,%s,G->rank,M);", site);
        g_string_append(code, "EMU_GANG_NOTE_PLACE(G);");
        if (stop->exchanged)
            g_string_append_printf(code, "G->ayes=%s;", scalar_name(stop->exchanged));
        state = "EMU_GANG_AT_BARRIER";
    } else if (stop->kind == STEP_MEETING) {
        g_autofree char *arguments = meeting_arguments(control->writer->kernel, stop);
        g_string_append(code, "G->met=M;if(");
        /* A whole warp has no one to wait for, but racecheck must hear of it. */
        if (!control->writer->thread.logs_accesses)
            g_string_append_printf(code, "(M&%s)!=~0u&&", uniform_members(control->writer->kernel, stop) ?: "M");
        g_string_append_printf(code, "emu_gang_must_meet(block,G,M,%s))", arguments);
        state = "EMU_GANG_AT_MEETING";
    } else if (stop->kind == STEP_SITE) {
        g_string_append(code, "G->met=M;if(EMU_UNLIKELY(G->others))");
        state = "EMU_GANG_AT_SITE";
    } else if (stop->kind == STEP_TURN) {
        state = "EMU_GANG_READY";
    } else if (stop->kind == STEP_FAILURE) {
        state = "EMU_GANG_FAILED";
    } else {
        g_string_append_printf(code, "if(state=emu_gang_poll(G,M,%d))",
                               loop_has_state(control->writer->kernel, block->next));
    }
    g_string_append_printf(code, "return EMU_GANG_STOP(G,M,%u,%s);goto B%u;",
                           add_resume_point(control, 'B', block->next->index), state, block->next->index);
}

static void append_block(ControlText *control, const BasicBlock *block)
{
    GString *code = control->code;
    guint first_waiting = bitset_next(block->waiting, 0);
    if (block->is_awaited)
        g_string_append_printf(code, "T%1$u:M=%2$s;if(!M){%3$s}%2$s=0;", block->index, control->masks[block->index],
                               turn_to(first_waiting));
    g_string_append_printf(code, "B%u:;", block->index);
    append_phases(control->writer, block, code);
    if (step_is_stop(block->end))
        append_stop(control, block);
    else if (block->end->kind == STEP_BRANCH)
        append_branch(control, block, first_waiting);
    else
        g_string_append(code, edge_to(control, block->next, first_waiting));
}

void append_control_flow(GangWriter *writer, GString *code)
{
    const VectorKernel *kernel = writer->kernel;
    g_autoptr(GString) blocks = g_string_new(NULL);
    g_autoptr(GString) cases = g_string_new(NULL);
    g_autofree const char **masks = g_new0(const char *, kernel->blocks->len);
    ControlText control = {writer, blocks, masks, cases};
    declare_masks(&control, code);
    bool has_saved_masks = control.resume_count > 0;
    FOR_EACH (BasicBlock, block, kernel->blocks)
        append_block(&control, block);

    g_string_append_printf(code, "u32 M=G->active;u64 N;bool D;EmuGangState state;switch(G->resume){%s}", cases->str);
    if (has_saved_masks)
        g_string_append(code, "__builtin_memset(F->waiting,0,sizeof F->waiting);");
    g_string_append(code, blocks->str);
}
