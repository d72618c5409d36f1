#include "emulate/translate/emitter.h"

#include "base/text.h"
#include "emulate/ptx/constants.h"

enum { MAX_OPERANDS = 32 };

static const IrOperand sink = {IR_SINK};

void emitter_init(Emitter *emitter, const EmitterForm *form, void *context, const IrFunction *function)
{
    *emitter = (Emitter){.form = form,
                         .context = context,
                         .function = function,
                         .includes = strlist_new(),
                         .code = g_string_new(NULL),
                         .strings = g_string_chunk_new(1024)};
}

void emitter_clear(Emitter *emitter)
{
    g_ptr_array_unref(emitter->includes);
    g_free(emitter->bits_are_seen);
    g_string_free(emitter->code, true);
    g_string_chunk_free(emitter->strings);
}

static bool is_all_taken(guint32 taken, guint count)
{
    return count <= MAX_OPERANDS && taken == (1ULL << count) - 1;
}

bool emitter_apply(Emitter *emitter, const IrInstruction *instruction, void (*emit)(Emitter *emitter))
{
    emitter->instruction = instruction;
    emitter->effects = emitter->modifiers_taken = emitter->operands_taken = 0;
    emitter->is_refused = false;
    g_string_truncate(emitter->code, 0);
    g_string_chunk_clear(emitter->strings);
    emit(emitter);
    return !emitter->is_refused && is_all_taken(emitter->modifiers_taken, instruction->modifier_count) &&
           is_all_taken(emitter->operands_taken, instruction->operand_count);
}

void emit_refuse(Emitter *emitter)
{
    emitter->is_refused = true;
}

static const char *or_refuse(Emitter *emitter, const char *text)
{
    emitter->is_refused |= !text;
    return text ? text : "0";
}

const char *emit_format(Emitter *emitter, const char *format, ...)
{
    g_autofree char *text = FORMAT_ARGUMENTS(format);
    return g_string_chunk_insert(emitter->strings, text);
}

void emit_code(Emitter *emitter, const char *format, ...)
{
    g_autofree char *text = FORMAT_ARGUMENTS(format);
    g_string_append(emitter->code, text);
}

void emit_include(Emitter *emitter, const char *header)
{
    strlist_add_once(emitter->includes, header);
}

const char *emit_thread(Emitter *emitter)
{
    emitter->effects |= EFFECT_THREAD;
    return "t";
}

const char *emit_carry(Emitter *emitter)
{
    return or_refuse(emitter, emitter->form->carry);
}

static const char *take_first(Emitter *emitter, bool (*fits)(const char *modifier, const void *data), const void *data)
{
    const IrInstruction *instruction = emitter->instruction;
    for (guint i = 0; i < instruction->modifier_count; i++) {
        if (!(emitter->modifiers_taken >> i & 1) && fits(instruction->modifiers[i], data)) {
            emitter->modifiers_taken |= 1U << i;
            return instruction->modifiers[i];
        }
    }
    return NULL;
}

static bool is_listed(const char *modifier, const void *list)
{
    return g_strv_contains(list, modifier);
}

static bool is_type(const char *modifier, G_GNUC_UNUSED const void *data)
{
    return ir_type_named(modifier) != IR_NO_TYPE;
}

static bool is_space(const char *modifier, G_GNUC_UNUSED const void *data)
{
    return ir_space_named(modifier) != IR_GENERIC;
}

const char *emit_take_one_of(Emitter *emitter, const char *const *modifiers)
{
    return take_first(emitter, is_listed, modifiers);
}

bool emit_take(Emitter *emitter, const char *modifier)
{
    return emit_take_any(emitter, modifier) != NULL;
}

const char *emit_capitals(Emitter *emitter, const char *modifier)
{
    g_autofree char *capitals = g_ascii_strup(or_refuse(emitter, modifier), -1);
    return emit_format(emitter, "%s", capitals);
}

IrType emit_take_type(Emitter *emitter)
{
    const char *name = take_first(emitter, is_type, NULL);
    emitter->is_refused |= !name;
    return name ? ir_type_named(name) : IR_B32;
}

IrSpace emit_take_space(Emitter *emitter)
{
    const char *name = take_first(emitter, is_space, NULL);
    return name ? ir_space_named(name) : IR_GENERIC;
}

guint emit_take_vector(Emitter *emitter)
{
    const char *name = emit_take_any(emitter, "v2", "v4", "v8");
    return name ? name[1] - '0' : 1;
}

void emit_take_hints(Emitter *emitter)
{
    static const char *const hints[] = {"cta",
                                        "cluster",
                                        "gpu",
                                        "sys",
                                        "ca",
                                        "cg",
                                        "cs",
                                        "lu",
                                        "cv",
                                        "wb",
                                        "wt",
                                        "nc",
                                        "L1::evict_normal",
                                        "L1::evict_unchanged",
                                        "L1::evict_first",
                                        "L1::evict_last",
                                        "L1::no_allocate",
                                        "L2::evict_normal",
                                        "L2::evict_first",
                                        "L2::evict_last",
                                        "L2::64B",
                                        "L2::128B",
                                        "L2::256B",
                                        NULL};
    while (emit_take_one_of(emitter, hints))
        continue;
    if (emit_take(emitter, "L2::cache_hint"))
        emit_operand(emitter, emitter->instruction->operand_count - 1);
}

const IrOperand *emit_operand(Emitter *emitter, guint index)
{
    if (index >= MIN(emitter->instruction->operand_count, MAX_OPERANDS)) {
        emit_refuse(emitter);
        return &sink;
    }
    emitter->operands_taken |= 1U << index;
    return &emitter->instruction->operands[index];
}

const IrOperand *emit_item(Emitter *emitter, const IrOperand *operand, guint index)
{
    bool has_items = operand->kind == IR_VECTOR || operand->kind == IR_PAIR || operand->kind == IR_ADDRESS;
    if (index >= (has_items ? operand->count : 1)) {
        emit_refuse(emitter);
        return &sink;
    }
    return has_items ? &operand->items[index] : operand;
}

const char *emit_c_type(IrType type)
{
    if (type == IR_PRED)
        return "bool";
    if (ir_type_is_signed(type) || type == IR_F32 || type == IR_F64)
        return ir_type_name(type);
    return type == IR_B128 ? "u128" : ir_type_name(ir_bits_type(ir_type_size(type)) - IR_B8 + IR_U8);
}

static bool is_real(IrType type)
{
    return type == IR_F32 || type == IR_F64;
}

IrType emit_storage_type(const IrRegister *reg)
{
    return reg->type == IR_PRED || is_real(reg->type) ? reg->type : ir_bits_type(ir_type_size(reg->type));
}

/* The same bits as another type. An integer is cut or extended as C does. */
static const char *reinterpret(Emitter *emitter, const char *value, IrType from, IrType to)
{
    if (g_str_equal(emit_c_type(from), emit_c_type(to)))
        return value;
    if (is_real(from))
        return reinterpret(emitter, emit_format(emitter, "AS_U%d(%s)", from == IR_F32 ? 32 : 64, value),
                           from == IR_F32 ? IR_U32 : IR_U64, to);
    if (is_real(to))
        return emit_format(emitter, "AS_F%d(%s)", to == IR_F32 ? 32 : 64, value);
    return emit_format(emitter, "((%s)%s)", emit_c_type(to), value);
}

static const char *read_register(Emitter *emitter, const IrOperand *operand, IrType type)
{
    const char *name = or_refuse(emitter, emitter->form->register_name(emitter, operand->reg));
    if (operand->selector || (operand->is_negated && operand->reg->type != IR_PRED))
        emit_refuse(emitter);
    if (operand->is_negated)
        name = emit_format(emitter, "(!%s)", name);
    return reinterpret(emitter, name, emit_storage_type(operand->reg), type);
}

static const char *read_constant(Emitter *emitter, const IrOperand *operand, IrType type)
{
    guint64 bits;
    if (!constant_bits(operand, type, &bits))
        emit_refuse(emitter);
    if (ir_type_size(type) <= 4)
        return reinterpret(emitter, emit_format(emitter, "%uu", (guint32)bits), IR_U32, type);
    return reinterpret(emitter, emit_format(emitter, "%" G_GUINT64_FORMAT "ul", bits), IR_U64, type);
}

static const char *plus_offset(Emitter *emitter, const char *address, gint64 offset)
{
    if (offset == 0)
        return address;
    guint64 distance = offset < 0 ? -(guint64)offset : (guint64)offset;
    return emit_format(emitter, "(%s%c%" G_GUINT64_FORMAT "ul)", address, offset < 0 ? '-' : '+', distance);
}

static bool is_shared_variable(IrSymbol symbol)
{
    return symbol.variable && symbol.variable->space == IR_SHARED;
}

static const char *read_symbol(Emitter *emitter, const IrOperand *operand, IrType type)
{
    /* Only shared addresses fit in 32 bits here. */
    if (ir_type_size(type) < 8 && !is_shared_variable(operand->symbol))
        emit_refuse(emitter);
    const char *address = or_refuse(emitter, emitter->form->symbol_address(emitter, operand->symbol));
    return reinterpret(emitter, plus_offset(emitter, address, operand->offset), IR_U64, type);
}

/* The type of each element of a vector that is packed into `whole`. */
static IrType part_type(Emitter *emitter, const IrOperand *vector, IrType whole)
{
    IrType part = vector->count ? ir_bits_type(ir_type_size(whole) / vector->count) : IR_NO_TYPE;
    emitter->is_refused |= !part;
    return part ? part : IR_B8;
}

static const char *read_packed(Emitter *emitter, const IrOperand *vector, IrType type)
{
    IrType whole = ir_bits_type(ir_type_size(type)), part = part_type(emitter, vector, type);
    const char *packed = "";
    for (guint i = 0; i < vector->count && !emitter->is_refused; i++)
        packed = emit_format(emitter, "%s%s(%s)%s<<%u", packed, i ? "|" : "", emit_c_type(whole),
                             emit_read(emitter, &vector->items[i], part), i * 8 * ir_type_size(part));
    return reinterpret(emitter, emit_format(emitter, "((%s)(%s))", emit_c_type(whole), packed), whole, type);
}

const char *emit_read(Emitter *emitter, const IrOperand *operand, IrType type)
{
    if (operand->is_negated && operand->kind != IR_REGISTER)
        emit_refuse(emitter);
    switch (operand->kind) {
    case IR_REGISTER:
        return read_register(emitter, operand, type);
    case IR_SPECIAL: {
        const char *value = or_refuse(emitter, emitter->form->special_register(emitter, operand->name));
        return reinterpret(emitter, emit_format(emitter, "((u64)%s)", value), IR_U64, type);
    }
    case IR_INTEGER:
    case IR_SINGLE:
    case IR_DOUBLE:
        return read_constant(emitter, operand, type);
    case IR_SYMBOL:
        return read_symbol(emitter, operand, type);
    case IR_VECTOR:
        return read_packed(emitter, operand, type);
    default:
        return or_refuse(emitter, NULL);
    }
}

const char *emit_source(Emitter *emitter, guint index, IrType type)
{
    return emit_read(emitter, emit_operand(emitter, index), type);
}

static void write_register(Emitter *emitter, const IrOperand *operand, IrType type, const char *value)
{
    if (operand->selector || operand->is_negated)
        emit_refuse(emitter);
    const char *name = or_refuse(emitter, emitter->form->register_name(emitter, operand->reg));
    IrType storage = emit_storage_type(operand->reg);
    if (!g_str_equal(emit_c_type(type), emit_c_type(storage)))
        value = reinterpret(emitter, emit_format(emitter, "(%s)(%s)", emit_c_type(type), value), type, storage);
    emit_code(emitter, "%s=%s;", name, value);
}

static void write_unpacked(Emitter *emitter, const IrOperand *vector, IrType type, const char *value)
{
    IrType whole = ir_bits_type(ir_type_size(type)), part = part_type(emitter, vector, type);
    value = reinterpret(emitter, emit_format(emitter, "(%s)(%s)", emit_c_type(type), value), type, whole);
    emit_code(emitter, "{%s packed_=%s;", emit_c_type(whole), value);
    for (guint i = 0; i < vector->count && !emitter->is_refused; i++)
        if (vector->items[i].kind != IR_SINK)
            emit_write(emitter, &vector->items[i], part, "packed_>>%u", i * 8 * ir_type_size(part));
    emit_code(emitter, "}");
}

void emit_write(Emitter *emitter, const IrOperand *operand, IrType type, const char *format, ...)
{
    g_autofree char *value = FORMAT_ARGUMENTS(format);
    if (operand->kind == IR_REGISTER)
        write_register(emitter, operand, type, value);
    else if (operand->kind == IR_VECTOR)
        write_unpacked(emitter, operand, type, value);
    else if (operand->kind == IR_SINK)
        emit_code(emitter, "(void)(%s);", value);
    else
        emit_refuse(emitter);
}

const char *emit_address(Emitter *emitter, const IrOperand *operand, IrSpace space)
{
    if (operand->kind != IR_ADDRESS || operand->count != 1)
        return or_refuse(emitter, NULL);
    const IrOperand *base = operand->items;
    if (base->kind == IR_REGISTER && space != IR_SHARED && ir_type_size(base->reg->type) < 8)
        emit_refuse(emitter);
    const char *address = emit_read(emitter, base, IR_U64);
    if (space == IR_GENERIC && base->kind == IR_SYMBOL && is_shared_variable(base->symbol))
        address = emit_format(emitter, "(emu_address(%s->block->shared)+%s)", emit_thread(emitter), address);
    return plus_offset(emitter, address, operand->offset);
}

const char *emit_pointer_at(Emitter *emitter, const char *address, IrSpace space, guint size, MemoryAccess access)
{
    emitter->effects |= EFFECT_MEMORY;
    return or_refuse(emitter, emitter->form->pointer(emitter, space, address, size, access));
}

const char *emit_pointer(Emitter *emitter, const IrOperand *operand, IrSpace space, guint size, MemoryAccess access)
{
    return emit_pointer_at(emitter, emit_address(emitter, operand, space), space, size, access);
}
