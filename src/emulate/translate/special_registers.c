#include "emulate/translate/special_registers.h"

#include <glib.h>

#define DIMENSIONS(name, value)                                                                                        \
    {name ".x", value ".x"}, {name ".y", value ".y"},                                                                  \
    {                                                                                                                  \
        name ".z", value ".z"                                                                                          \
    }
#define ALIKE(name, value)                                                                                             \
    {name ".x", value}, {name ".y", value},                                                                            \
    {                                                                                                                  \
        name ".z", value                                                                                               \
    }

static const struct {
    const char *name, *value;
} registers[] = {
    DIMENSIONS("%tid", "t->index"),
    DIMENSIONS("%ntid", "t->block->grid.block_size"),
    DIMENSIONS("%ctaid", "t->block->index"),
    DIMENSIONS("%nctaid", "t->block->grid.size"),
    {"%laneid", "(t->rank%32)"},
    {"%warpid", "(t->rank/32)"},
    {"%nwarpid", "64"},
    {"%lanemask_eq", "(1u<<t->rank%32)"},
    {"%lanemask_lt", "((1u<<t->rank%32)-1)"},
    {"%lanemask_le", "((2u<<t->rank%32)-1)"},
    {"%lanemask_ge", "(~0u<<t->rank%32)"},
    {"%lanemask_gt", "(~1u<<t->rank%32)"},
    {"%smid", "t->block->processor"},
    {"%nsmid", "emu_processor_count()"},
    {"%gridid", "t->block->grid.id"},
    {"%clock", "(u32)emu_clock()"},
    {"%clock_hi", "(emu_clock()>>32)"},
    {"%clock64", "emu_clock()"},
    {"%globaltimer", "emu_global_timer()"},
    {"%globaltimer_lo", "(u32)emu_global_timer()"},
    {"%globaltimer_hi", "(emu_global_timer()>>32)"},
    {"%envreg1", "(t->block->grid.workspace>>32)"},
    {"%envreg2", "(u32)t->block->grid.workspace"},
    {"%dynamic_smem_size", "t->block->grid.dynamic_shared_bytes"},
    {"%total_smem_size", "(t->block->grid.kernel->shared_bytes+t->block->grid.dynamic_shared_bytes)"},
    {"%reserved_smem_offset_begin", "0"},
    {"%reserved_smem_offset_0", "0"},
    {"%reserved_smem_offset_1", "64"},
    {"%reserved_smem_offset_end", "1024"},
    {"%reserved_smem_offset_cap", "1024"},
    /* A launch without clusters has one block in each. */
    DIMENSIONS("%clusterid", "t->block->index"),
    DIMENSIONS("%nclusterid", "t->block->grid.size"),
    ALIKE("%cluster_ctaid", "0"),
    ALIKE("%cluster_nctaid", "1"),
    {"%cluster_ctarank", "0"},
    {"%cluster_nctarank", "1"},
    {"%is_explicit_cluster", "0"},
};

const char *special_register_value(const char *name)
{
    for (guint i = 0; i < G_N_ELEMENTS(registers); i++)
        if (g_str_equal(registers[i].name, name))
            return registers[i].value;
    return NULL;
}
