#include "emulate/vector/transfers.h"

#include "emulate/translate/checks.h"
#include "emulate/vector/chunks.h"

enum { WARP_SIZE = 32, MAX_ACCESS_BYTES = 16, MAX_SHARED_STRIDE = 1 << 24 };

typedef struct {
    bool stores;
    IrSpace space;
    IrType type;
    guint count; /* of elements */
    guint size;  /* of all that one lane moves */
    guint words; /* that it takes in a buffer */
    const IrOperand *data, *address;
    LaneShape shape;
    const LaneValue *base; /* NULL for a symbol */
    guint number;          /* names its pointer, pN, and its buffer, bN */
} ChunkTransfer;

static bool take_transfer(Emitter *emitter, ChunkTransfer *transfer)
{
    const IrInstruction *instruction = emitter->instruction;
    bool stores = ir_is(instruction, "st");
    if (!stores && !ir_is(instruction, "ld"))
        return false;
    emit_take_any(emitter, "weak", "volatile");
    emit_take_hints(emitter);
    *transfer = (ChunkTransfer){stores, emit_take_space(emitter), .number = instruction->position};
    transfer->count = emit_take_vector(emitter);
    transfer->type = emit_take_type(emitter);
    transfer->size = transfer->count * ir_type_size(transfer->type);
    transfer->words = (transfer->size + 3) / 4;
    transfer->data = emit_operand(emitter, stores ? 1 : 0);
    transfer->address = emit_operand(emitter, stores ? 0 : 1);
    const IrOperand *base = emit_item(emitter, transfer->address, 0);
    transfer->base = operand_value(writer_of(emitter)->kernel, base);
    transfer->shape = transfer->base ? transfer->base->shape : (LaneShape){0};
    if (transfer->space == IR_SHARED)
        transfer->shape = (LaneShape){transfer->shape.is_varying, (gint32)transfer->shape.stride};
    return transfer->size <= MAX_ACCESS_BYTES && transfer->type != IR_B128 && !operand_local_variable(base) &&
           (transfer->base || transfer->space != IR_PARAM) &&
           (!transfer->base || ir_type_size(transfer->base->type) >= 4) &&
           (transfer->space != IR_SHARED || ABS(transfer->shape.stride) < MAX_SHARED_STRIDE);
}

/* Where lane 0 is, or would be. That may be just before the start of shared memory. */
static const char *first_place(Emitter *emitter, const ChunkTransfer *transfer)
{
    const char *address = emit_address(emitter, transfer->address, transfer->space);
    return emit_format(emitter, transfer->space == IR_SHARED ? "shared+(s32)%s" : "emu_bytes(%s)", address);
}

/* A call of emu_VERB_strided() or its kin, with the lanes' addresses after the first arguments. */
static const char *lanes_call(Emitter *emitter, const ChunkTransfer *transfer, const char *verb, const char *first)
{
    LaneShape shape = transfer->shape;
    if (!shape.is_varying)
        return emit_format(emitter, "emu_%s_strided(%s,%s,%" G_GUINT64_FORMAT "ul,%s,%" G_GUINT64_FORMAT "ul)", verb,
                           first, first_place(emitter, transfer), (guint64)shape.stride,
                           shape.jump ? wrapped_name(transfer->base) : "0", (guint64)shape.jump);
    const char *addresses = array_name(transfer->base);
    if (transfer->space != IR_SHARED)
        return emit_format(emitter, "emu_%s_generic(%s,%s,%" G_GUINT64_FORMAT "ul)", verb, first, addresses,
                           (guint64)transfer->address->offset);
    return emit_format(emitter, "emu_%s_shared(%s,(u32*)%s,%uu,shared,%d)", verb, first, addresses,
                       (guint32)transfer->address->offset, value_is_wide(transfer->base) ? 2 : 1);
}

/* The call that fills or empties the buffer. */
static const char *buffer_call(Emitter *emitter, const ChunkTransfer *transfer)
{
    return lanes_call(emitter, transfer, transfer->stores ? "scatter" : "gather",
                      emit_format(emitter, "b%u,M,%u", transfer->number, transfer->size));
}

static bool is_logged(const Emitter *emitter, const ChunkTransfer *transfer)
{
    return writer_of(emitter)->thread.logs_accesses && (transfer->space == IR_SHARED || transfer->space == IR_GENERIC);
}

/* A statement, which is empty without --sanitize. */
static const char *check_call(Emitter *emitter, const ChunkTransfer *transfer, const char *buffer)
{
    if (!writer_of(emitter)->kernel->program->options->check)
        return "";
    const char *site = checks_site(emitter, transfer->size, transfer->stores ? ACCESS_WRITE : ACCESS_READ);
    const char *first = emit_format(emitter, "t,%s,G->rank,M", site);
    if (!is_logged(emitter, transfer))
        return emit_format(emitter, "%s;", lanes_call(emitter, transfer, "check", first));
    first = emit_format(emitter, "%s,%s", first, transfer->stores ? buffer : "0");
    return emit_format(emitter, "%s;", lanes_call(emitter, transfer, "log", first));
}

/* What must hold, besides a dense mask, for the loop to use memory itself. NULL if it never can. */
static const char *direct_condition(Emitter *emitter, const ChunkTransfer *transfer)
{
    if (transfer->shape.is_varying || transfer->shape.stride != transfer->size || transfer->size < 4)
        return NULL;
    /* Without most of the offset, accesses from one base share their test. */
    return emit_format(emitter, "!((%s+%u)&%u|%s)", scalar_name(transfer->base),
                       (guint)transfer->address->offset % transfer->size, transfer->size - 1,
                       transfer->shape.jump ? wrapped_name(transfer->base) : "0");
}

static void declare_buffer(GString *code, const ChunkTransfer *transfer)
{
    g_string_append_printf(code, "_Alignas(32) char b%u[%u];", transfer->number, WARP_SIZE * 4 * transfer->words);
}

/* Shared memory has room around it, so inactive lanes can be read there. */
static void prepare_load(Emitter *emitter, const ChunkTransfer *transfer)
{
    GString *before = writer_of(emitter)->before;
    const char *condition = direct_condition(emitter, transfer);
    if (condition && transfer->space == IR_SHARED) {
        g_string_append_printf(before, "if(!%s)emu_misaligned(%s);const char*p%u=%s;", condition,
                               emit_address(emitter, transfer->address, IR_SHARED), transfer->number,
                               first_place(emitter, transfer));
        return;
    }
    declare_buffer(before, transfer);
    g_string_append_printf(before, "const char*p%u=", transfer->number);
    if (condition)
        g_string_append_printf(before, "EMU_LIKELY(D&&%s)?%s:", condition, first_place(emitter, transfer));
    g_string_append_printf(before, "%s;", buffer_call(emitter, transfer));
}

/* A thread's stores must keep their order, so once one goes through a buffer, the rest of the phase's do too. */
static void prepare_store(Emitter *emitter, const ChunkTransfer *transfer)
{
    const GangWriter *writer = writer_of(emitter);
    const char *condition = is_logged(emitter, transfer) ? NULL : direct_condition(emitter, transfer);
    guint number = transfer->number;
    declare_buffer(writer->before, transfer);
    if (condition) {
        g_string_append_printf(writer->before, "bool d%u=S=S&&%s;char*p%u=EMU_LIKELY(S)?%s:b%u;", number, condition,
                               number, first_place(emitter, transfer), number);
        g_string_append_printf(writer->after, "if(EMU_UNLIKELY(!d%u))", number);
    } else {
        g_string_append_printf(writer->before, "S=0;char*p%u=b%u;", number, number);
    }
    g_string_append_printf(writer->after, "%s;", buffer_call(emitter, transfer));
}

/* A chunk's elements fill as many vectors as one lane has words. */
static const char *vector_at(Emitter *emitter, const ChunkTransfer *transfer, guint index)
{
    return emit_format(emitter, "EMU_VECTOR_AT(p%u,K,%u,%u)", transfer->number, transfer->words, index);
}

static const IrOperand *element(Emitter *emitter, const ChunkTransfer *transfer, guint index)
{
    return transfer->count > 1 ? emit_item(emitter, transfer->data, index) : transfer->data;
}

static const char *picked(Emitter *emitter, const char *a, const char *b, const char *width, bool is_odd)
{
    return emit_format(emitter, "EMU_PICK(%s,%s,%s%s)", a, b, width, is_odd ? "ODDS" : "EVENS");
}

static const char *paired(Emitter *emitter, const char *a, const char *b, const char *width, bool is_upper)
{
    return emit_format(emitter, "EMU_PICK(%s,%s,%s%s_PAIRS)", a, b, width, is_upper ? "UPPER" : "LOWER");
}

/* One of the words of each lane, from the vectors in `v`. */
static const char *loaded_word(Emitter *emitter, const char *const *v, guint words, guint word)
{
    if (words < 4)
        return words == 1 ? v[0] : picked(emitter, v[0], v[1], "", word);
    return picked(emitter, picked(emitter, v[0], v[1], "", word % 2), picked(emitter, v[2], v[3], "", word % 2), "",
                  word / 2);
}

static void emit_load(Emitter *emitter, const ChunkTransfer *transfer)
{
    const char *v[4] = {"v_0", "v_1", "v_2", "v_3"};
    for (guint i = 0; i < transfer->words; i++)
        emit_code(emitter, "vu32 %s=%s;", v[i], vector_at(emitter, transfer, i));
    guint bytes = ir_type_size(transfer->type);
    for (guint i = 0; i < transfer->count; i++) {
        const char *lower = v[0], *upper = v[1];
        if (bytes < 8) {
            lower = loaded_word(emitter, v, transfer->words, i * bytes / 4);
            lower = i * bytes % 4 ? emit_format(emitter, "%s>>%u", lower, i * bytes % 4 * 8) : lower;
            upper = NULL;
        } else if (transfer->count == 2) {
            lower = picked(emitter, v[0], v[1], "WIDE_", i);
            upper = picked(emitter, v[2], v[3], "WIDE_", i);
        }
        chunk_write(emitter, element(emitter, transfer, i), transfer->type, lower, upper);
    }
}

static void declare_stored_words(Emitter *emitter, const ChunkTransfer *transfer)
{
    guint bytes = ir_type_size(transfer->type), per_word = MIN(4 / bytes, transfer->count);
    IrType type = transfer->type == IR_F32 ? IR_F32 : ir_bits_type(bytes);
    for (guint word = 0; word < transfer->words; word++) {
        emit_code(emitter, "vu32 v_%u=", word);
        for (guint i = 0; i < per_word; i++)
            emit_code(emitter, "%s(vu32)%s<<%u", i ? "|" : "",
                      chunk_read(emitter, element(emitter, transfer, word * per_word + i), type, WHOLE_CHUNK),
                      i * bytes * 8);
        emit_code(emitter, ";");
    }
}

static const char *stored_vector(Emitter *emitter, const ChunkTransfer *transfer, guint index)
{
    if (ir_type_size(transfer->type) == 8) {
        int half = index / transfer->count;
        const char *first = chunk_read(emitter, element(emitter, transfer, 0), transfer->type, half);
        if (transfer->count == 1)
            return first;
        return paired(emitter, first, chunk_read(emitter, element(emitter, transfer, 1), transfer->type, half), "WIDE_",
                      index % 2);
    }
    if (transfer->words < 4)
        return transfer->words == 1 ? "v_0" : paired(emitter, "v_0", "v_1", "", index);
    return paired(emitter, paired(emitter, "v_0", "v_2", "", index / 2), paired(emitter, "v_1", "v_3", "", index / 2),
                  "", index % 2);
}

static void emit_store(Emitter *emitter, const ChunkTransfer *transfer)
{
    if (ir_type_size(transfer->type) < 8)
        declare_stored_words(emitter, transfer);
    for (guint i = 0; i < transfer->words; i++)
        emit_code(emitter, "%s=(vu32)%s;", vector_at(emitter, transfer, i), stored_vector(emitter, transfer, i));
}

void emit_chunk_transfer(Emitter *emitter)
{
    ChunkTransfer transfer;
    if (!take_transfer(emitter, &transfer)) {
        emit_refuse(emitter);
        return;
    }
    /* A store's varying addresses, and the values that are logged, are complete only after the loop. */
    const GangWriter *writer = writer_of(emitter);
    bool is_checked_after = transfer.stores && (transfer.shape.is_varying || is_logged(emitter, &transfer));
    g_string_append(is_checked_after ? writer->after : writer->before,
                    check_call(emitter, &transfer, emit_format(emitter, "b%u", transfer.number)));
    if (transfer.stores) {
        prepare_store(emitter, &transfer);
        emit_store(emitter, &transfer);
    } else {
        prepare_load(emitter, &transfer);
        emit_load(emitter, &transfer);
    }
}

/* Whether the value's array has the layout of the transfer's buffer. */
static bool can_be_buffer(const LaneValue *value, const ChunkTransfer *transfer)
{
    bool extends_sign = !transfer->stores && ir_type_is_signed(transfer->type) && transfer->size < 4;
    return value && value_has_lanes(value) && transfer->count == 1 && !extends_sign &&
           transfer->words == (value_is_wide(value) ? 2 : 1);
}

void emit_array_transfer(Emitter *emitter)
{
    ChunkTransfer transfer = {0};
    const LaneValue *value =
        take_transfer(emitter, &transfer) ? operand_value(writer_of(emitter)->kernel, transfer.data) : NULL;
    if (!can_be_buffer(value, &transfer) || direct_condition(emitter, &transfer)) {
        emit_refuse(emitter);
        return;
    }
    const char *first =
        emit_format(emitter, "(char*)%s,M,%u%s", array_name(value), transfer.size, transfer.stores ? "" : "|EMU_FILL");
    emit_code(emitter, "%s%s;", check_call(emitter, &transfer, array_name(value)),
              lanes_call(emitter, &transfer, transfer.stores ? "scatter" : "gather", first));
}
