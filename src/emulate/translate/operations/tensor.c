/* wmma, mma and the instructions that move their matrices. Each lane puts its registers into a struct, and the warp
 * then runs one collective of instructions/fragments.h or instructions/products.h. */
#include "emulate/translate/operations/rules.h"
#include "emulate/translate/operations/words.h"

typedef enum { REAL, DOUBLE, INTEGER } Arithmetic;

typedef struct {
    const char *word;
    guint bits;
    Arithmetic arithmetic;
    const char *format; /* an EmuFormat */
} Element;

static const Element elements[] = {
    {"f16", 16, REAL, "EMU_F16"},
    {"bf16", 16, REAL, "EMU_BF16"},
    {"tf32", 32, REAL, "EMU_TF32"},
    {"e4m3", 8, REAL, "EMU_E4M3"},
    {"e5m2", 8, REAL, "EMU_E5M2"},
    {"f32", 32, REAL},
    {"f64", 64, DOUBLE},
    {"s32", 32, INTEGER},
    {"s8", 8, INTEGER},
    {"u8", 8, INTEGER},
    {"s4", 4, INTEGER},
    {"u4", 4, INTEGER},
    {"b1", 1, INTEGER},
};

typedef struct {
    guint m, n, k;
    /* The hardware has no shape with more columns than rows but 16x16, so it computes the transposed product. */
    bool is_transposed;
} ProductShape;

/* As EmuFragment. */
typedef struct {
    guint lines, length, element_bits, run, stack;
} Fragment;

/* Takes the modifiers in their order, since that tells whose type each is. */
static const Element *take_element(Emitter *emitter)
{
    const char *words[G_N_ELEMENTS(elements) + 1] = {};
    for (guint i = 0; i < G_N_ELEMENTS(elements); i++)
        words[i] = elements[i].word;
    const char *word = emit_take_one_of(emitter, words);
    for (guint i = 0; word && i < G_N_ELEMENTS(elements); i++)
        if (g_str_equal(word, elements[i].word))
            return &elements[i];
    emit_refuse(emitter);
    return elements;
}

static ProductShape take_shape(Emitter *emitter)
{
    const char *word =
        emit_take_any(emitter, "m8n8k4", "m8n8k16", "m8n8k32", "m8n8k128", "m16n8k4", "m16n8k8", "m16n8k16", "m16n8k32",
                      "m16n8k64", "m16n8k128", "m16n8k256", "m16n16k8", "m16n16k16", "m32n8k16", "m8n32k16");
    if (!word) {
        emit_refuse(emitter);
        word = "m16n8k16";
    }
    char *end;
    guint m = g_ascii_strtoull(word + 1, &end, 10), n = g_ascii_strtoull(end + 1, &end, 10);
    return (ProductShape){MAX(m, n), MIN(m, n), g_ascii_strtoull(end + 1, NULL, 10), .is_transposed = m < n};
}

static bool take_row_layout(Emitter *emitter)
{
    return g_strcmp0(emit_take_any(emitter, "row", "col"), "row") == 0;
}

/* `role` is 'a', 'b' or 'c', in the hardware's product. */
static Fragment fragment_of(ProductShape shape, char role, const Element *element)
{
    guint stack = MIN(shape.m / 8, 2), run = MAX(32 / element->bits, 1);
    if (role == 'a')
        return (Fragment){shape.m, shape.k, element->bits, run, stack};
    if (role == 'b')
        return (Fragment){shape.n, shape.k, element->bits, run, 1};
    return (Fragment){shape.m, shape.n, element->bits, 2, stack};
}

static const char *initialiser(Emitter *emitter, Fragment fragment)
{
    return emit_format(emitter, "{%u, %u, %u, %u, %u}", fragment.lines, fragment.length, fragment.element_bits,
                       fragment.run, fragment.stack);
}

static IrType register_type(Fragment fragment)
{
    return fragment.element_bits == 64 ? IR_B64 : IR_B32;
}

static const char *group_type(IrType type)
{
    return type == IR_B64 ? "EmuU64x2" : "EmuU32x4";
}

/* Refuses unless the operand has these. wmma's f16 operands have eight whatever their shape, and repeat themselves. */
static guint register_count(Emitter *emitter, const IrOperand *operand, Fragment fragment)
{
    guint count = fragment.lines * fragment.length * fragment.element_bits / 32 / width_of(register_type(fragment));
    guint given = operand->kind == IR_VECTOR ? operand->count : 1;
    if (count > 0 && count <= 8 && (given == count || (given == 8 && ir_is(emitter->instruction, "wmma"))))
        return count;
    emit_refuse(emitter);
    return 1;
}

/* Kernels unroll thousands of these instructions. Words go four at a time, so that the host compiler can keep a
 * fragment whole from one instruction to the next. */
static void pass_registers(Emitter *emitter, guint index, Fragment fragment, const char *field)
{
    const IrOperand *operand = emit_operand(emitter, index);
    IrType type = register_type(fragment);
    guint count = register_count(emitter, operand, fragment), group = 16 / ir_type_size(type);
    for (guint i = 0; i < count; i++) {
        if (i % group == 0)
            emit_code(emitter, "((%s*)lane->%s)[%u]=(%s){", group_type(type), field, i / group, group_type(type));
        emit_code(emitter, "%s%s", emit_read(emitter, emit_item(emitter, operand, i), type),
                  i % group == group - 1 || i == count - 1 ? "};" : ",");
    }
}

static void fetch_registers(Emitter *emitter, Fragment fragment, const char *field)
{
    const IrOperand *operand = emit_operand(emitter, 0);
    IrType type = register_type(fragment);
    guint count = register_count(emitter, operand, fragment), group = 16 / ir_type_size(type);
    for (guint i = 0; i * group < count; i++)
        emit_code(emitter, "%s got%u=((%s*)lane->%s)[%u];", group_type(type), i, group_type(type), field, i);
    for (guint i = 0; i < MAX(operand->count, 1); i++)
        emit_write(emitter, emit_item(emitter, operand, i), type, "got%u[%u]", i % count / group, i % count % group);
}

static void run_collective(Emitter *emitter, const char *function)
{
    emit_take(emitter, "sync");
    emit_take(emitter, "aligned");
    emit_code(emitter, "emu_collective(%s, ~0U, %s, lane);", emit_thread(emitter), function);
    emitter->effects |= EFFECT_WAITS;
}

/* The fields of an EmuProduct that depend on the arithmetic. */
static const char *arithmetic_fields(Emitter *emitter, ProductShape shape, const Element *a, const Element *b)
{
    static const Spelling roundings[] = {
        {"rn", "EMU_RN"}, {"rz", "EMU_RZ"}, {"rm", "EMU_RM"}, {"rp", "EMU_RP"}, {NULL}};
    static const Spelling counts[] = {{"and", "EMU_COUNT_AND"}, {"xor", "EMU_COUNT_XOR"}, {NULL}};
    if (a->arithmetic == DOUBLE) {
        const char *rounding = take_spelling(emitter, roundings);
        return emit_format(emitter, ".rounding = %s", rounding ? rounding : "EMU_RN");
    }
    if (a->arithmetic == INTEGER) {
        const char *sum = emit_take(emitter, "satfinite") ? "EMU_SATURATE" : "EMU_WRAP";
        if (a->bits == 1 && emit_take(emitter, "popc"))
            sum = need_spelling(emitter, counts);
        return emit_format(emitter, ".integer = {%d, %d, %s}", a->word[0] == 's', b->word[0] == 's', sum);
    }
    if (!a->format || !b->format) {
        emit_refuse(emitter);
        return "";
    }
    bool takes_two_steps = a->bits == 8 || (a->bits == 32 && ir_is(emitter->instruction, "wmma"));
    return emit_format(emitter, ".real = {%s, %s, %u}", a->format, b->format, takes_two_steps ? shape.k / 2 : shape.k);
}

static void emit_mma(Emitter *emitter)
{
    static const char *const collectives[] = {
        [REAL] = "emu_mma_real", [DOUBLE] = "emu_mma_f64", [INTEGER] = "emu_mma_integer"};
    bool is_wmma = ir_is(emitter->instruction, "wmma");
    ProductShape shape = take_shape(emitter);
    /* wmma's fragments are the same whatever their layout was in memory. */
    bool a_has_rows = take_row_layout(emitter), b_has_rows = take_row_layout(emitter);
    if (is_wmma ? !emit_take(emitter, "mma") : !a_has_rows || b_has_rows)
        emit_refuse(emitter);

    /* For factors of f16, wmma names only the types of D and C. */
    const Element *d = take_element(emitter), *a = elements, *b = elements;
    const IrInstruction *instruction = emitter->instruction;
    if (!is_wmma || d->arithmetic != REAL || ir_has_modifier(instruction, "bf16") ||
        ir_has_modifier(instruction, "tf32")) {
        a = take_element(emitter);
        b = take_element(emitter);
    }
    const Element *c = take_element(emitter);

    Fragment fragments[] = {fragment_of(shape, 'a', a), fragment_of(shape, 'b', b), fragment_of(shape, 'c', c),
                            fragment_of(shape, 'c', d)};
    emit_include(emitter, "instructions/products.h");
    emit_code(emitter, "static const EmuProduct product = {");
    for (guint i = 0; i < G_N_ELEMENTS(fragments); i++)
        emit_code(emitter, "%s, ", initialiser(emitter, fragments[i]));
    emit_code(emitter, "%s}; EmuFactors *lane = (void *)operands; lane->product = &product;",
              arithmetic_fields(emitter, shape, a, b));
    pass_registers(emitter, shape.is_transposed ? 2 : 1, fragments[0], "a");
    pass_registers(emitter, shape.is_transposed ? 1 : 2, fragments[1], "b");
    pass_registers(emitter, 3, fragments[2], "c");
    run_collective(emitter, collectives[a->arithmetic]);
    fetch_registers(emitter, fragments[3], "c");
}

static const char *lane_number(Emitter *emitter)
{
    return emit_format(emitter, "(%s->rank %% 32)", emit_thread(emitter));
}

/* A GPU moves rows of 16 bytes from shared memory, and words from elsewhere. For the checks, the lanes share out those
 * pieces, and the first lane ends with the first. */
static void point_at_matrix(Emitter *emitter, guint index, guint line_count, guint line_size, MemoryAccess access)
{
    IrSpace space = emit_take_space(emitter);
    const char *address = emit_address(emitter, emit_operand(emitter, index), space);
    guint piece = MIN(space == IR_SHARED ? 16 : 4, line_size), pieces_in_line = line_size / piece;
    guint pieces = line_count * pieces_in_line;
    if (emitter->form->checks_accesses) {
        emit_code(emitter, "for (u32 turn = %u; turn-- > 0;)", MAX(pieces / 32, 1));
        const char *number = emit_format(emitter, "((32 * turn + %s) %% %u)", lane_number(emitter), pieces);
        address = emit_format(emitter, "(%s + %s / %u * lane->stride + %s %% %u * %u)", address, number, pieces_in_line,
                              number, pieces_in_line, piece);
    } else {
        address = emit_format(emitter, "(%s + lane->stride %% %u)", address, piece); /* Each line must be aligned. */
    }
    emit_code(emitter, "lane->memory = %s;", emit_pointer_at(emitter, address, space, piece, access));
}

static void emit_wmma_transfer(Emitter *emitter)
{
    bool loads = emit_take(emitter, "load");
    const char *name = emit_take_any(emitter, "a", "b", "c", "d");
    if (!name || (!loads && !emit_take(emitter, "store"))) {
        emit_refuse(emitter);
        return;
    }
    ProductShape shape = take_shape(emitter);
    char role = *name;
    bool lines_are_rows = role == 'a' || (role != 'b' && !shape.is_transposed);
    if (shape.is_transposed && role < 'c')
        role = role == 'a' ? 'b' : 'a';
    Fragment fragment = fragment_of(shape, role, take_element(emitter));
    bool is_transposed = take_row_layout(emitter) != lines_are_rows;
    guint line_count = is_transposed ? fragment.length : fragment.lines;
    guint line_length = is_transposed ? fragment.lines : fragment.length;
    if (line_length * fragment.element_bits < 64 || (is_transposed && fragment.element_bits < 8)) {
        emit_refuse(emitter);
        return;
    }

    bool has_stride = emitter->instruction->operand_count > 2;
    const char *stride = has_stride ? emit_source(emitter, 2, IR_U32) : emit_format(emitter, "%u", line_length);
    emit_include(emitter, "instructions/fragments.h");
    emit_code(
        emitter,
        "static const EmuFragment fragment = %s; EmuTransfer *lane = (void *)operands; lane->fragment = &fragment;",
        initialiser(emitter, fragment));
    emit_code(emitter, "lane->is_transposed = %d; lane->stride = (u64)%s * %u / 8;", is_transposed, stride,
              fragment.element_bits);
    point_at_matrix(emitter, loads ? 1 : 0, line_count, line_length * fragment.element_bits / 8,
                    loads ? ACCESS_READ : ACCESS_WRITE);
    if (!loads)
        pass_registers(emitter, 1, fragment, "words");
    run_collective(emitter, loads ? "emu_wmma_load" : "emu_wmma_store");
    if (loads)
        fetch_registers(emitter, fragment, "words");
}

/* Takes the shape and type of ldmatrix, stmatrix or movmatrix, and declares its operands. */
static Fragment start_row_transfer(Emitter *emitter)
{
    const char *word = emit_take_any(emitter, "x1", "x2", "x4");
    guint count = word ? word[1] - '0' : 1;
    if (!emit_take(emitter, "m8n8") || !emit_take(emitter, "b16"))
        emit_refuse(emitter);
    emit_include(emitter, "instructions/fragments.h");
    emit_code(emitter, "EmuTransfer *lane = (void *)operands; lane->count = %u; lane->is_transposed = %d;", count,
              emit_take(emitter, "trans"));
    return (Fragment){8 * count, 8, 16, 2, 1};
}

static void point_at_row(Emitter *emitter, guint index, Fragment fragment, MemoryAccess access)
{
    emit_code(emitter, "if (%s < %u) lane->memory = %s;", lane_number(emitter), fragment.lines,
              emit_pointer(emitter, emit_operand(emitter, index), emit_take_space(emitter), 16, access));
}

static void emit_ldmatrix(Emitter *emitter)
{
    Fragment fragment = start_row_transfer(emitter);
    point_at_row(emitter, 1, fragment, ACCESS_READ);
    run_collective(emitter, "emu_ldmatrix");
    fetch_registers(emitter, fragment, "words");
}

static void emit_stmatrix(Emitter *emitter)
{
    Fragment fragment = start_row_transfer(emitter);
    point_at_row(emitter, 0, fragment, ACCESS_WRITE);
    pass_registers(emitter, 1, fragment, "words");
    run_collective(emitter, "emu_stmatrix");
}

static void emit_movmatrix(Emitter *emitter)
{
    Fragment fragment = start_row_transfer(emitter);
    pass_registers(emitter, 1, fragment, "words");
    run_collective(emitter, "emu_movmatrix");
    fetch_registers(emitter, fragment, "words");
}

const InstructionRule tensor_rules[] = {
    {"mma", emit_mma},
    {"wmma", emit_wmma_transfer},
    {"wmma", emit_mma},
    {"ldmatrix", emit_ldmatrix},
    {"stmatrix", emit_stmatrix},
    {"movmatrix", emit_movmatrix},
    {NULL},
};
