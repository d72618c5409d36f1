#include "emulate/translate/calls.h"

enum { MAX_SERVICE_PARAMETERS = 5 };

/* The functions that the driver supplies. In `call`, $0 is the first argument. IR_B8 stands for a pointer to
 * a structure's bytes. */
typedef struct {
    const char *name, *call;
    IrType result, parameters[MAX_SERVICE_PARAMETERS];
} DeviceService;

static const DeviceService services[] = {
    {"vprintf", "emu_vprintf($0,$1)", IR_S32, {IR_U64, IR_U64}},
    {"malloc", "emu_malloc($0)", IR_U64, {IR_U64}},
    {"__cuda_syscall_aligned_malloc", "emu_aligned_malloc($0,$1)", IR_U64, {IR_U64, IR_U64}},
    {"free", "emu_free($0)", IR_NO_TYPE, {IR_U64}},
    {"__assertfail", "emu_assert_failed(t,$0,$1,$2,$3)", IR_NO_TYPE, {IR_U64, IR_U64, IR_U32, IR_U64, IR_U64}},
    {"cudaGraphSetConditional", "UNALIGNED(u32,emu_bytes($0))=$1", IR_NO_TYPE, {IR_U64, IR_U32}},
    /* Nested launches run in the order in which they were made, so their streams and events have nothing to do. */
    {"__cudaCDP2GetParameterBufferV2", "emu_nested_buffer(t,$0,$1,$2,$3)", IR_U64, {IR_U64, IR_B8, IR_B8, IR_U32}},
    {"__cudaCDP2LaunchDeviceV2", "emu_nested_launch(t,$0,$1)", IR_U32, {IR_U64, IR_U64}},
    {"__cudaCDP2MemcpyAsync", "emu_nested_copy(t,$0,$1,$2,$4)", IR_U32, {IR_U64, IR_U64, IR_U64, IR_U32, IR_U64}},
    {"__cudaCDP2MemsetAsync", "emu_nested_fill(t,$0,$1,$2,$3)", IR_U32, {IR_U64, IR_U32, IR_U64, IR_U64}},
    {"__cudaCDP2Malloc", "emu_nested_malloc(t,$0,$1)", IR_U32, {IR_U64, IR_U64}},
    {"__cudaCDP2Free", "(emu_free($0),0)", IR_U32, {IR_U64}},
    {"__cudaCDP2StreamCreateWithFlags", "emu_nested_stream(t,$0,$1)", IR_U32, {IR_U64, IR_U32}},
    {"__cudaCDP2EventCreateWithFlags", "emu_nested_event(t,$0,$1)", IR_U32, {IR_U64, IR_U32}},
    {"__cudaCDP2StreamDestroy", "0", IR_U32, {IR_NO_TYPE}},
    {"__cudaCDP2StreamWaitEvent", "0", IR_U32, {IR_NO_TYPE}},
    {"__cudaCDP2EventRecord", "0", IR_U32, {IR_NO_TYPE}},
    {"__cudaCDP2EventRecordWithFlags", "0", IR_U32, {IR_NO_TYPE}},
    {"__cudaCDP2EventDestroy", "0", IR_U32, {IR_NO_TYPE}},
    {"__cudaCDP2GetLastError", "emu_nested_last_error(t,true)", IR_U32, {IR_NO_TYPE}},
    {"__cudaCDP2PeekAtLastError", "emu_nested_last_error(t,false)", IR_U32, {IR_NO_TYPE}},
    {"__cudaCDP2GetErrorName", "emu_nested_error_text(t,$0,true)", IR_U64, {IR_U32}},
    {"__cudaCDP2GetErrorString", "emu_nested_error_text(t,$0,false)", IR_U64, {IR_U32}},
    {"__cudaCDP2GetDevice", "UNALIGNED(u32,emu_bytes($0))=0", IR_U32, {IR_U64}},
    {"__cudaCDP2GetDeviceCount", "(UNALIGNED(u32,emu_bytes($0))=1,0)", IR_U32, {IR_U64}},
    {"__cudaCDP2DeviceGetAttribute", "emu_nested_attribute(t,$0,$1,$2)", IR_U32, {IR_U64, IR_U32, IR_U32}},
};

static guint count_of(const IrOperand *list)
{
    return list ? list->count : 0;
}

/* NULL unless it names a .param variable. */
static const char *named_bytes(Emitter *emitter, const IrOperand *operand)
{
    if (operand->kind != IR_SYMBOL || !operand->symbol.variable || operand->symbol.variable->space != IR_PARAM)
        return NULL;
    return emitter->form->parameter_bytes(emitter, operand->symbol.variable);
}

static const char *argument_value(Emitter *emitter, const IrOperand *argument, IrType type)
{
    const char *bytes = named_bytes(emitter, argument);
    if (bytes && type == IR_B8)
        return bytes;
    return bytes ? emit_format(emitter, "UNALIGNED(%s,%s)", emit_c_type(type), bytes)
                 : emit_read(emitter, argument, type);
}

static void call_service(Emitter *emitter, const DeviceService *service, const IrCall *call)
{
    g_autoptr(GString) text = g_string_new(service->call);
    if (g_str_has_prefix(service->call, "emu_nested_"))
        emit_include(emitter, "cudart/nested.h");
    for (guint i = 0; i < MAX_SERVICE_PARAMETERS && service->parameters[i]; i++) {
        if (i >= count_of(call->arguments)) {
            emit_refuse(emitter);
            return;
        }
        g_string_replace(text, emit_format(emitter, "$%u", i),
                         argument_value(emitter, &call->arguments->items[i], service->parameters[i]), 1);
    }
    const IrOperand *result = service->result && count_of(call->results) ? call->results->items : NULL;
    const char *bytes = result ? named_bytes(emitter, result) : NULL;
    if (bytes)
        emit_code(emitter, "UNALIGNED(%s,%s)=%s;", emit_c_type(service->result), bytes, text->str);
    else if (result)
        emit_write(emitter, result, service->result, "%s", text->str);
    else
        emit_code(emitter, "%s;", text->str);
}

static void call_undefined(Emitter *emitter, const IrCall *call)
{
    for (guint i = 0; i < G_N_ELEMENTS(services) && call->callee->symbol.function; i++) {
        const char *name = call->callee->symbol.function->name;
        if (g_str_equal(services[i].name, name) ||
            g_str_equal(emit_format(emitter, "%s_ptsz", services[i].name), name)) {
            call_service(emitter, &services[i], call);
            return;
        }
    }
    emit_refuse(emitter);
}

/* The type in which a register or a constant is passed. */
static IrType passed_type(const IrOperand *operand, const IrVariable *parameter)
{
    if (operand->kind == IR_REGISTER)
        return emit_storage_type(operand->reg);
    if (parameter)
        return parameter->type;
    return operand->kind == IR_SINGLE ? IR_F32 : IR_B64;
}

/* Registers and constants go through temporaries, named by their place in the C call. */
static void pass(Emitter *emitter, const IrOperand *list, const GPtrArray *declared, GPtrArray *pointers)
{
    for (guint i = 0; i < count_of(list); i++) {
        const char *bytes = named_bytes(emitter, &list->items[i]);
        if (!bytes) {
            IrType type = passed_type(&list->items[i], ptr_array_at(declared, i));
            emit_code(emitter, "%s passed_%u=%s;", emit_c_type(type), pointers->len,
                      emit_read(emitter, &list->items[i], type));
            bytes = emit_format(emitter, "(char*)&passed_%u", pointers->len);
        }
        g_ptr_array_add(pointers, (void *)bytes);
    }
}

static const char *callee_expression(Emitter *emitter, const IrCall *call, const Routine *callee, guint pointer_count)
{
    if (callee->function)
        return callee->c_name;
    g_autoptr(GString) types = g_string_new("EmuThread*");
    for (guint i = 0; i < pointer_count; i++)
        g_string_append(types, ",char*");
    return emit_format(emitter, "((void(*)(%s))emu_bytes(%s))", types->str, emit_read(emitter, call->callee, IR_U64));
}

static void call_routine(Emitter *emitter, const IrCall *call, const Routine *callee)
{
    const IrFunction *function = callee->function;
    if (function && (function->is_kernel || function->results->len != count_of(call->results) ||
                     function->parameters->len < count_of(call->arguments))) {
        emit_refuse(emitter);
        return;
    }
    g_autoptr(GPtrArray) pointers = g_ptr_array_new();
    pass(emitter, call->results, function ? function->results : NULL, pointers);
    pass(emitter, call->arguments, function ? function->parameters : NULL, pointers);
    emit_code(emitter, "%s(t", callee_expression(emitter, call, callee, pointers->len));
    FOR_EACH (const char, pointer, pointers)
        emit_code(emitter, ",%s", pointer);
    /* A variadic function's last parameter may be left out. */
    for (guint i = count_of(call->arguments); function && i < function->parameters->len; i++)
        emit_code(emitter, ",0");
    emit_code(emitter, ");");
    for (guint i = 0; i < count_of(call->results); i++)
        if (call->results->items[i].kind == IR_REGISTER)
            emit_write(emitter, &call->results->items[i], passed_type(&call->results->items[i], NULL), "passed_%u", i);
}

void emit_call(Emitter *emitter)
{
    const ThreadContext *context = emitter->context;
    IrCall call;
    if (!ir_call(emitter->instruction, &call)) {
        emit_refuse(emitter);
        return;
    }
    emit_take(emitter, "uni");
    for (guint i = 0; i < emitter->instruction->operand_count; i++)
        emit_operand(emitter, i);
    emit_thread(emitter);
    emitter->effects |= EFFECT_MEMORY;

    const Routine *callee = program_callee(context->program, emitter->instruction);
    if (callee)
        call_routine(emitter, &call, callee);
    else
        call_undefined(emitter, &call);
    if (callee && callee->traits & ROUTINE_WAITS)
        emitter->effects |= EFFECT_WAITS;
}

void append_signature(const DeviceProgram *program, const Routine *routine, GString *code)
{
    const IrFunction *function = routine->function;
    g_string_append_printf(code, "%s void %s(EmuThread*t", program->options->is_for_debugger ? "static" : "HIDDEN",
                           routine->c_name);
    if (!function->is_kernel) {
        FOR_EACH (IrVariable, result, function->results)
            g_string_append_printf(code, ",char*v%u", result->index);
        FOR_EACH (IrVariable, parameter, function->parameters)
            g_string_append_printf(code, ",char*v%u", parameter->index);
    }
    g_string_append_c(code, ')');
}
