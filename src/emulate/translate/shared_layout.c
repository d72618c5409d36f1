#include "emulate/translate/shared_layout.h"

/* Dynamic shared memory is often cast to a wider type than it was declared with. */
enum { DYNAMIC_ALIGNMENT = 16 };
/* Follows each variable under --sanitize, so that an index that is a row too large is not in the next one. */
enum { CHECKED_GAP = 256 };

static bool is_dynamic(const IrVariable *definition)
{
    return definition->linkage == PTX_EXTERN;
}

static guint64 aligned(guint64 offset, guint64 alignment)
{
    return (offset + alignment - 1) / alignment * alignment;
}

/* Until the layout is complete, a kernel's dynamic_shared_offset is the end of what has been placed. */
static guint64 place(const DeviceProgram *program, const IrVariable *variable, Routine *const *kernels, guint count)
{
    guint64 offset = 0;
    for (guint i = 0; i < count; i++)
        offset = MAX(offset, aligned(kernels[i]->dynamic_shared_offset, variable->alignment));
    for (guint i = 0; i < count; i++) {
        kernels[i]->dynamic_shared_offset = offset + variable->size + (program->options->check ? CHECKED_GAP : 0);
        kernels[i]->shared_bytes += variable->size;
    }
    return offset;
}

/* A function is translated once, so a variable that it names has one offset in all the kernels that use it. */
static void place_for_functions(DeviceProgram *program)
{
    g_autoptr(GPtrArray) variables = g_ptr_array_new();
    g_autoptr(GHashTable) users = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    FOR_EACH (Routine, routine, program->routines)
        FOR_EACH (IrVariable, variable, routine->shared_variables)
            if (!routine->function->is_kernel && !is_dynamic(variable) && !g_hash_table_contains(users, variable)) {
                g_hash_table_insert(users, variable, g_ptr_array_new());
                g_ptr_array_add(variables, variable);
            }
    FOR_EACH (Routine, kernel, program->kernels) {
        g_autoptr(GPtrArray) reached = routine_reach(kernel);
        FOR_EACH (Routine, routine, reached)
            FOR_EACH (IrVariable, variable, routine->shared_variables) {
                GPtrArray *kernels = g_hash_table_lookup(users, variable);
                if (kernels && ptr_array_at(kernels, kernels->len - 1) != kernel)
                    g_ptr_array_add(kernels, kernel);
            }
    }
    FOR_EACH (IrVariable, variable, variables) {
        const GPtrArray *kernels = g_hash_table_lookup(users, variable);
        guint64 offset = place(program, variable, (Routine **)kernels->pdata, kernels->len);
        g_hash_table_insert(program->shared_offsets, variable, GSIZE_TO_POINTER(offset));
    }
}

static int by_declaration(const void *left, const void *right)
{
    const IrVariable *a = *(IrVariable *const *)left, *b = *(IrVariable *const *)right;
    return (a->index > b->index) - (a->index < b->index);
}

static void place_for_kernel(const DeviceProgram *program, Routine *kernel)
{
    guint64 offset;
    g_ptr_array_sort(kernel->shared_variables, by_declaration);
    FOR_EACH (IrVariable, variable, kernel->shared_variables)
        if (!is_dynamic(variable) && !shared_layout_offset(program, kernel, variable, &offset))
            g_hash_table_insert(kernel->shared_offsets, variable,
                                GSIZE_TO_POINTER(place(program, variable, &kernel, 1)));

    guint64 alignment = DYNAMIC_ALIGNMENT;
    g_autoptr(GPtrArray) reached = routine_reach(kernel);
    FOR_EACH (Routine, routine, reached)
        FOR_EACH (IrVariable, variable, routine->shared_variables)
            if (is_dynamic(variable))
                alignment = MAX(alignment, variable->alignment);
    kernel->dynamic_shared_offset = aligned(kernel->dynamic_shared_offset, alignment);
}

void shared_layout_assign(DeviceProgram *program)
{
    FOR_EACH (Routine, kernel, program->kernels)
        kernel->dynamic_shared_offset = RESERVED_SHARED_BYTES;
    place_for_functions(program);
    FOR_EACH (Routine, kernel, program->kernels)
        place_for_kernel(program, kernel);
}

bool shared_layout_offset(const DeviceProgram *program, const Routine *routine, const IrVariable *definition,
                          guint64 *offset)
{
    void *found = NULL;
    bool is_placed = g_hash_table_lookup_extended(program->shared_offsets, definition, NULL, &found) ||
                     g_hash_table_lookup_extended(routine->shared_offsets, definition, NULL, &found);
    *offset = GPOINTER_TO_SIZE(found);
    return is_placed;
}
