#include "emulate/ptx/ir.h"

enum { BLOCK_SIZE = 64 * 1024 };

static void function_clear(void *data)
{
    IrFunction *function = data;
    g_ptr_array_unref(function->parameters);
    g_ptr_array_unref(function->results);
    g_ptr_array_unref(function->variables);
    g_ptr_array_unref(function->registers);
    g_ptr_array_unref(function->instructions);
}

static void variable_clear(void *data)
{
    IrVariable *variable = data;
    g_clear_pointer(&variable->initial, g_byte_array_unref);
    g_clear_pointer(&variable->relocations, g_array_unref);
}

static void section_free(void *data)
{
    IrSection *section = data;
    g_byte_array_unref(section->bytes);
    g_hash_table_unref(section->names);
    g_free(section);
}

IrModule *ir_module_new(void)
{
    IrModule *module = g_new0(IrModule, 1);
    module->functions = g_ptr_array_new_with_free_func(function_clear);
    module->variables = g_ptr_array_new();
    module->all_variables = g_ptr_array_new_with_free_func(variable_clear);
    module->sections = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, section_free);
    module->labels = g_hash_table_new(g_str_hash, g_str_equal);
    module->storage = g_ptr_array_new_with_free_func(g_free);
    return module;
}

void ir_module_free(IrModule *module)
{
    g_ptr_array_unref(module->functions);
    g_ptr_array_unref(module->variables);
    g_ptr_array_unref(module->all_variables);
    g_hash_table_unref(module->sections);
    g_hash_table_unref(module->labels);
    g_ptr_array_unref(module->storage);
    g_free(module);
}

void *ir_allocate(IrModule *module, gsize size)
{
    size = (size + 7) & ~(gsize)7;
    if (!module->free_space || size > (gsize)(module->free_end - module->free_space)) {
        gsize block_size = MAX(size, BLOCK_SIZE);
        module->free_space = g_malloc0(block_size);
        module->free_end = module->free_space + block_size;
        g_ptr_array_add(module->storage, module->free_space);
    }
    void *memory = module->free_space;
    module->free_space += size;
    return memory;
}

IrFunction *ir_function_new(IrModule *module, const char *name)
{
    IrFunction *function = ir_allocate(module, sizeof *function);
    *function = (IrFunction){
        .name = name,
        .module = module,
        .index = module->functions->len,
        .parameters = g_ptr_array_new(),
        .results = g_ptr_array_new(),
        .variables = g_ptr_array_new(),
        .registers = g_ptr_array_new(),
        .instructions = g_ptr_array_new(),
    };
    g_ptr_array_add(module->functions, function);
    return function;
}

IrSection *ir_section(IrModule *module, const char *name)
{
    if (!g_hash_table_contains(module->sections, name))
        g_hash_table_insert(module->sections, (void *)name,
                            heap_copy((IrSection){g_byte_array_new(), g_hash_table_new(NULL, NULL)}));
    return g_hash_table_lookup(module->sections, name);
}

IrVariable *ir_variable_new(IrModule *module, const IrVariable *pattern)
{
    IrVariable *variable = ir_allocate(module, sizeof *variable);
    *variable = *pattern;
    variable->module = module;
    variable->index = module->all_variables->len;
    g_ptr_array_add(module->all_variables, variable);
    return variable;
}

bool ir_is(const IrInstruction *instruction, const char *opcode)
{
    return g_str_equal(instruction->opcode, opcode);
}

bool ir_has_modifier(const IrInstruction *instruction, const char *modifier)
{
    for (guint i = 0; i < instruction->modifier_count; i++)
        if (g_str_equal(instruction->modifiers[i], modifier))
            return true;
    return false;
}

char *ir_instruction_name(const IrInstruction *instruction)
{
    GString *name = g_string_new(instruction->opcode);
    for (guint i = 0; i < instruction->modifier_count; i++)
        g_string_append_printf(name, ".%s", instruction->modifiers[i]);
    return g_string_free(name, false);
}

bool ir_call(const IrInstruction *instruction, IrCall *call)
{
    if (!ir_is(instruction, "call"))
        return false;
    const IrOperand *next = instruction->operands, *end = next + instruction->operand_count;
    *call = (IrCall){0};
    if (next < end && next->kind == IR_LIST)
        call->results = next++;
    if (next == end)
        return false;
    call->callee = next++;
    if (next < end && next->kind == IR_LIST)
        call->arguments = next;
    return true;
}
