#include "emulate/translate/textures.h"

typedef struct {
    const char *modifier, *constant;
    guint dimensions;
    bool is_layered; /* the layer comes before the coordinates */
} Geometry;

/* What [handle, {coordinates}] and the geometry's modifier say together. */
typedef struct {
    const Geometry *geometry;
    const char *handle;
    const IrOperand *coordinates;
} ImagePlace;

static const Geometry geometries[] = {
    {"1d", "EMU_1D", 1},
    {"2d", "EMU_2D", 2},
    {"3d", "EMU_3D", 3},
    {"cube", "EMU_CUBE", 3},
    {"a1d", "EMU_1D", 1, true},
    {"a2d", "EMU_2D", 2, true},
    {"acube", "EMU_CUBE", 3, true},
};

/* Texture references and separate samplers have no object behind them. */
static const char *read_handle(Emitter *emitter, const IrOperand *address, guint item_count)
{
    emit_include(emitter, "textures/instructions.h");
    emitter->effects |= EFFECT_MEMORY;
    const IrOperand *handle = emit_item(emitter, address, 0);
    if (address->count != item_count || handle->kind != IR_REGISTER)
        emit_refuse(emitter);
    return emit_read(emitter, handle, IR_U64);
}

static ImagePlace take_place(Emitter *emitter, guint operand)
{
    const IrOperand *address = emit_operand(emitter, operand);
    ImagePlace place = {geometries, read_handle(emitter, address, 2), emit_item(emitter, address, 1)};
    for (guint i = 0; i < G_N_ELEMENTS(geometries); i++) {
        place.geometry = &geometries[i];
        if (emit_take(emitter, geometries[i].modifier))
            return place;
    }
    emit_refuse(emitter);
    return place;
}

/* "a,b,c" */
static const char *read_items(Emitter *emitter, const IrOperand *vector, guint first, guint count, IrType type)
{
    const char *list = "";
    for (guint i = 0; i < count; i++)
        list = emit_format(emitter, "%s%s%s", list, i ? "," : "",
                           emit_read(emitter, emit_item(emitter, vector, first + i), type));
    return list;
}

/* "x,y,z", with the layer as z. `offsets` may be NULL. */
static const char *whole_coordinates(Emitter *emitter, const ImagePlace *place, const IrOperand *offsets)
{
    const char *xyz[] = {"0", "0", "0"};
    guint first = place->geometry->is_layered;
    if (first)
        xyz[2] = read_items(emitter, place->coordinates, 0, 1, IR_S32);
    for (guint i = 0; i < place->geometry->dimensions; i++)
        xyz[i] = emit_format(emitter, "%s+%s", read_items(emitter, place->coordinates, first + i, 1, IR_S32),
                             offsets ? read_items(emitter, offsets, i, 1, IR_S32) : "0");
    return emit_format(emitter, "%s,%s,%s", xyz[0], xyz[1], xyz[2]);
}

/* They follow the operands that the instruction must have. A depth to compare with stays untaken, and so unsupported.
 */
static const IrOperand *take_offsets(Emitter *emitter, guint index)
{
    const IrInstruction *instruction = emitter->instruction;
    bool has_offsets = index < instruction->operand_count && instruction->operands[index].kind == IR_VECTOR;
    return has_offsets ? emit_operand(emitter, index) : NULL;
}

static void declare_fetch(Emitter *emitter, const ImagePlace *place, const IrOperand *offsets)
{
    const Geometry *geometry = place->geometry;
    emit_code(emitter, "EmuFetch fetch={%s,%s,{%s},{%s}};", geometry->constant,
              geometry->is_layered ? read_items(emitter, place->coordinates, 0, 1, IR_U32) : "0",
              read_items(emitter, place->coordinates, geometry->is_layered, geometry->dimensions, IR_F32),
              offsets ? read_items(emitter, offsets, 0, geometry->dimensions, IR_S32) : "0");
}

/* From the variable `texel`. All texels are resident. */
static void write_texel(Emitter *emitter, IrType type)
{
    const IrOperand *results = emit_operand(emitter, 0);
    if (!emit_take(emitter, "v4") || ir_type_size(type) != 4)
        emit_refuse(emitter);
    if (results->kind == IR_PAIR) {
        emit_write(emitter, emit_item(emitter, results, 1), IR_PRED, "1");
        results = emit_item(emitter, results, 0);
    }
    for (guint i = 0; i < 4; i++)
        emit_write(emitter, emit_item(emitter, results, i), IR_B32, "texel[%u]", i);
}

static void emit_tex(Emitter *emitter)
{
    ImagePlace place = take_place(emitter, 1);
    IrType result_type = emit_take_type(emitter), coordinate_type = emit_take_type(emitter);
    emit_take(emitter, "base");
    bool has_level = emit_take(emitter, "level"), has_gradients = emit_take(emitter, "grad");
    const IrOperand *offsets = take_offsets(emitter, has_gradients ? 4 : has_level ? 3 : 2);
    const char *level = has_level ? emit_source(emitter, 2, coordinate_type) : "0";

    if (coordinate_type == IR_F32) {
        declare_fetch(emitter, &place, offsets);
        if (has_gradients)
            emit_code(emitter, "f32 gradients[2][3]={{%s},{%s}};fetch.gradients=gradients;",
                      read_items(emitter, emit_operand(emitter, 2), 0, place.geometry->dimensions, IR_F32),
                      read_items(emitter, emit_operand(emitter, 3), 0, place.geometry->dimensions, IR_F32));
        emit_code(emitter, "fetch.has_level=%d;fetch.level=%s;EmuTexel texel=emu_texture_sample(%s,&fetch);", has_level,
                  level, place.handle);
    } else {
        emit_code(emitter, "EmuTexel texel=emu_texture_load(%s,%d,%s,%s);", place.handle,
                  place.geometry->dimensions == 1 && !place.geometry->is_layered,
                  whole_coordinates(emitter, &place, offsets), level);
    }
    write_texel(emitter, result_type);
}

static void emit_tld4(Emitter *emitter)
{
    static const char channels[] = "rgba";
    const char *channel = emit_take_any(emitter, "r", "g", "b", "a");
    ImagePlace place = take_place(emitter, 1);
    IrType result_type = emit_take_type(emitter);
    if (!channel || emit_take_type(emitter) != IR_F32) {
        emit_refuse(emitter);
        return;
    }
    declare_fetch(emitter, &place, take_offsets(emitter, 2));
    emit_code(emitter, "EmuTexel texel=emu_texture_gather(%s,&fetch,%td);", place.handle,
              strchr(channels, *channel) - channels);
    write_texel(emitter, result_type);
}

static void emit_query(Emitter *emitter)
{
    const char *level = emit_take(emitter, "level") ? emit_source(emitter, 2, IR_U32) : "0";
    emit_result(emitter, emit_take_type(emitter), "emu_texture_query(%s,EMU_QUERY_%s,%s)",
                read_handle(emitter, emit_operand(emitter, 1), 1),
                emit_take_constant(emitter, "width", "height", "depth"), level);
}

/* Declares `cell`, which points to the elements or is NULL. Returns their type. */
static IrType declare_cell(Emitter *emitter, guint operand, guint count)
{
    ImagePlace place = take_place(emitter, operand);
    if (!emit_take(emitter, "b"))
        emit_refuse(emitter);
    emit_take_hints(emitter);
    IrType type = emit_take_type(emitter);
    emit_code(emitter, "%s*cell=emu_surface_at(%s,EMU_BOUNDARY_%s,%u,%s);", emit_c_type(type), place.handle,
              emit_take_constant(emitter, "trap", "clamp", "zero"), count * ir_type_size(type),
              whole_coordinates(emitter, &place, NULL));
    return type;
}

static void emit_suld(Emitter *emitter)
{
    guint count = emit_take_vector(emitter);
    IrType type = declare_cell(emitter, 1, count);
    for (guint i = 0; i < count; i++)
        emit_write(emitter, emit_item(emitter, emit_operand(emitter, 0), i), type, "cell?cell[%u]:0", i);
}

static void emit_sust(Emitter *emitter)
{
    guint count = emit_take_vector(emitter);
    IrType type = declare_cell(emitter, 0, count);
    for (guint i = 0; i < count; i++)
        emit_code(emitter, "if(cell)cell[%u]=%s;", i, read_items(emitter, emit_operand(emitter, 1), i, 1, type));
}

const InstructionRule texture_rules[] = {
    {"tex", emit_tex},
    {"tld4", emit_tld4},
    {"txq", emit_query},
    {"suq", emit_query},
    {"suld", emit_suld},
    {"sust", emit_sust},
    {NULL},
};
