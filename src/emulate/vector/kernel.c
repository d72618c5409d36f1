#include "emulate/vector/kernel.h"

static void block_free(void *data)
{
    BasicBlock *block = data;
    g_ptr_array_unref(block->steps);
    g_free(block->live);
    g_free(block->waiting);
    g_free(block);
}

static void step_free(void *data)
{
    FlowStep *step = data;
    g_ptr_array_unref(step->reads);
    g_ptr_array_unref(step->writes);
    g_free(step);
}

VectorKernel *vector_kernel_new(const DeviceProgram *program, Routine *routine)
{
    VectorKernel *kernel = heap_copy((VectorKernel){.program = program,
                                                    .routine = routine,
                                                    .values = g_ptr_array_new_with_free_func(g_free),
                                                    .live_values = g_ptr_array_new(),
                                                    .blocks = g_ptr_array_new_with_free_func(block_free),
                                                    .steps = g_ptr_array_new_with_free_func(step_free)});
    FOR_EACH (IrRegister, reg, routine->function->registers)
        kernel_add_value(kernel, emit_storage_type(reg))->reg = reg;
    kernel->carry = kernel_add_value(kernel, IR_B32);
    return kernel;
}

void vector_kernel_free(VectorKernel *kernel)
{
    g_ptr_array_unref(kernel->values);
    g_ptr_array_unref(kernel->live_values);
    g_ptr_array_unref(kernel->blocks);
    g_ptr_array_unref(kernel->steps);
    g_free(kernel);
}

LaneValue *kernel_add_value(VectorKernel *kernel, IrType type)
{
    LaneValue *value = heap_copy(
        (LaneValue){.index = kernel->values->len, .type = type, .live_index = BITSET_NONE, .first_phase = G_MAXUINT});
    g_ptr_array_add(kernel->values, value);
    return value;
}

BasicBlock *kernel_add_block(VectorKernel *kernel)
{
    BasicBlock *block = heap_copy((BasicBlock){.index = kernel->blocks->len, .steps = g_ptr_array_new()});
    g_ptr_array_add(kernel->blocks, block);
    return block;
}

FlowStep *kernel_new_step(VectorKernel *kernel, FlowStepKind kind, const IrInstruction *instruction)
{
    FlowStep *step = heap_copy((FlowStep){kind, instruction, 1, g_ptr_array_new(), g_ptr_array_new()});
    g_ptr_array_add(kernel->steps, step);
    return step;
}

void block_end(VectorKernel *kernel, BasicBlock *block, FlowStepKind kind, const IrInstruction *instruction,
               BasicBlock *next)
{
    block->end = kernel_new_step(kernel, kind, instruction);
    block->next = next;
}

bool block_only_exits(const BasicBlock *block)
{
    return block->steps->len == 0 && block->end->kind == STEP_EXIT;
}

void step_add_read(FlowStep *step, LaneValue *value)
{
    if (value->is_constant || g_ptr_array_find(step->reads, value, NULL))
        return;
    g_ptr_array_add(step->reads, value);
    value->read_count++;
}

void step_add_write(FlowStep *step, LaneValue *value)
{
    if (!g_ptr_array_find(step->writes, value, NULL))
        g_ptr_array_add(step->writes, value);
}

bool step_is_stop(const FlowStep *step)
{
    return step->kind >= STEP_BARRIER;
}

LaneValue *operand_value(const VectorKernel *kernel, const IrOperand *operand)
{
    return operand->kind == IR_REGISTER ? kernel->values->pdata[operand->reg->index] : NULL;
}

bool operand_constant(const VectorKernel *kernel, const IrOperand *operand, guint64 *bits)
{
    const LaneValue *value = operand_value(kernel, operand);
    if (value)
        *bits = value->constant;
    else if (operand->kind == IR_INTEGER)
        *bits = operand->bits;
    return value ? value->is_constant : operand->kind == IR_INTEGER;
}

const IrVariable *operand_local_variable(const IrOperand *operand)
{
    const IrVariable *variable = operand->kind == IR_SYMBOL ? operand->symbol.variable : NULL;
    return variable && variable->space == IR_LOCAL ? variable : NULL;
}

guint64 local_offset(const IrFunction *function, const IrVariable *wanted)
{
    guint64 offset = 0, alignment = 1;
    FOR_EACH (IrVariable, variable, function->variables) {
        if (variable->space != IR_LOCAL)
            continue;
        alignment = MAX(alignment, variable->alignment);
        offset = (offset + alignment - 1) / alignment * alignment;
        if (variable == wanted)
            return offset;
        offset += variable->size;
    }
    return (offset + alignment - 1) / alignment * alignment;
}

bool shape_is_uniform(LaneShape shape)
{
    return !shape.is_varying && shape.stride == 0 && shape.jump == 0;
}

bool value_is_wide(const LaneValue *value)
{
    return ir_type_size(value->type) == 8;
}

bool value_has_lanes(const LaneValue *value)
{
    return value->shape.is_varying && value->type != IR_PRED;
}

bool value_is_mask(const LaneValue *value)
{
    return value->shape.is_varying && value->type == IR_PRED;
}
