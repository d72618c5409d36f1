#include "emulate/translate/instructions.h"

#include "emulate/translate/collectives.h"
#include "emulate/translate/mbarriers.h"
#include "emulate/translate/movement.h"
#include "emulate/translate/operations/rules.h"
#include "emulate/translate/textures.h"

static const InstructionRule *const tables[] = {
    movement_rules, collective_rules, mbarrier_rules, texture_rules, integer_rules, bit_rules,    comparison_rules,
    real_rules,     conversion_rules, video_rules,    atomic_rules,  copy_rules,    tensor_rules,
};

/* The rules for each opcode, in the order of the tables. */
static GHashTable *rules_by_opcode(void)
{
    static GHashTable *index;
    if (index)
        return index;
    index = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const InstructionRule *rule = tables[i]; rule->opcode; rule++)
            g_hash_table_insert(index, (void *)rule->opcode,
                                g_slist_append(g_hash_table_lookup(index, rule->opcode), (void *)rule));
    return index;
}

bool instruction_emit(Emitter *emitter, const IrInstruction *instruction)
{
    for (GSList *at = g_hash_table_lookup(rules_by_opcode(), instruction->opcode); at; at = at->next)
        if (emitter_apply(emitter, instruction, ((const InstructionRule *)at->data)->emit))
            return true;
    return emitter_apply(emitter, instruction, emit_refuse);
}
