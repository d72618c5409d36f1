#include "emulate/translate/thread_form.h"

#include "emulate/translate/shared_layout.h"
#include "emulate/translate/special_registers.h"

static const char *register_name(Emitter *emitter, const IrRegister *reg)
{
    return emit_format(emitter, "r%u", reg->index);
}

static const char *special_register(Emitter *emitter, const char *name)
{
    emit_thread(emitter);
    return special_register_value(name);
}

static const char *parameter_bytes(Emitter *emitter, const IrVariable *variable)
{
    if (variable->function != emitter->function || (variable->space != IR_PARAM && variable->space != IR_LOCAL))
        return NULL;
    if (variable->role == IR_PARAMETER && variable->function->is_kernel)
        return emit_format(emitter, "(parameters+%" G_GUINT64_FORMAT ")", variable->offset);
    return emit_format(emitter, "v%u", variable->index);
}

static const char *shared_address(Emitter *emitter, const IrVariable *definition)
{
    const ThreadContext *context = emitter->context;
    guint64 offset;
    if (!shared_layout_offset(context->program, context->routine, definition, &offset)) {
        if (!emitter->function->is_kernel)
            return emit_format(emitter, "(u64)%s->block->grid.kernel->dynamic_shared_offset", emit_thread(emitter));
        offset = context->routine->dynamic_shared_offset;
    }
    return emit_format(emitter, "%" G_GUINT64_FORMAT "ul", offset);
}

static const char *symbol_address(Emitter *emitter, IrSymbol symbol)
{
    const ThreadContext *context = emitter->context;
    if (symbol.variable && symbol.variable->space == IR_SHARED)
        return shared_address(emitter, program_resolve(context->program, symbol).variable);
    const char *bytes = symbol.variable ? parameter_bytes(emitter, symbol.variable) : NULL;
    if (bytes)
        return emit_format(emitter, "emu_address(%s)", bytes);
    g_autofree char *address = program_address(context->program, symbol);
    return address ? emit_format(emitter, "%s", address) : NULL;
}

static const char *pointer(Emitter *emitter, IrSpace space, const char *address, guint size,
                           G_GNUC_UNUSED MemoryAccess access)
{
    if (size > 1 && space != IR_LOCAL)
        address = emit_format(emitter, "emu_aligned(%s,%u)", address, size);
    return emit_format(emitter, space == IR_SHARED ? "(void*)(shared+(u32)%s)" : "(void*)emu_bytes(%s)", address);
}

const EmitterForm thread_form = {
    .register_name = register_name,
    .special_register = special_register,
    .symbol_address = symbol_address,
    .pointer = pointer,
    .parameter_bytes = parameter_bytes,
    .carry = "carry",
};

void thread_form_declare_bases(GString *code)
{
    g_string_append(code, "char*const shared=t->block->shared,*const parameters=(char*)t->block->grid.parameters;"
                          "_Alignas(16) char operands[160];");
}

void thread_form_declare_variable(const IrVariable *variable, GString *code)
{
    if (variable->space == IR_LOCAL || variable->role == IR_ARGUMENT)
        g_string_append_printf(code, "_Alignas(%u) char v%u[%" G_GUINT64_FORMAT "];", variable->alignment,
                               variable->index, variable->size);
}
