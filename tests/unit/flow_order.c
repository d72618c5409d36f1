#include "emulate/translate/flow_order.h"
#include "emulate/ptx/parser.h"

/* A random structured program, whose steps are numbered in the order that its source would have. */
typedef struct {
    GRand *random;
    GPtrArray *blocks; /* of text, each with a label and a final branch, so that they can be shuffled */
    guint step_count, label_count;
} Sketch;

static void add_block(Sketch *sketch, guint label, const char *condition_target, guint next)
{
    g_ptr_array_add(sketch->blocks, g_strdup_printf("L%u: mov.u32 %%r, %u; %s bra L%u;\n", label, sketch->step_count++,
                                                    condition_target, next));
}

/* Goes from the label `entry` to `exit`. */
static void add_statement(Sketch *sketch, guint entry, guint exit, guint depth)
{
    guint first = sketch->label_count++, second = sketch->label_count++;
    g_autofree char *skip = g_strdup_printf("@%%p bra L%u;", exit);
    switch (depth ? g_rand_int_range(sketch->random, 0, 3) : 3) {
    case 0: /* one after the other */
        add_statement(sketch, entry, first, depth - 1);
        add_statement(sketch, first, exit, depth - 1);
        break;
    case 1: /* if */
        add_block(sketch, entry, skip, first);
        add_statement(sketch, first, exit, depth - 1);
        break;
    case 2: /* while */
        add_block(sketch, entry, "", second);
        add_block(sketch, second, skip, first);
        add_statement(sketch, first, second, depth - 1);
        break;
    default:
        add_block(sketch, entry, "", exit);
    }
}

static IrModule *shuffled_module(Sketch *sketch)
{
    g_autoptr(GString) text = g_string_new(".version 8.0 .target sm_80 .address_size 64\n"
                                           ".entry k() { .reg .pred %p; .reg .b32 %r; bra L0;\n");
    while (sketch->blocks->len) {
        g_autofree char *block =
            g_ptr_array_steal_index_fast(sketch->blocks, g_rand_int_range(sketch->random, 0, sketch->blocks->len));
        g_string_append(text, block);
    }
    g_string_append_printf(text, "L1: mov.u32 %%r, %u; ret; }", sketch->step_count++);
    return ir_parse(text->str, text->len, NULL);
}

static void check_back_edge(const IrInstruction *branch, const FlowPlace *places)
{
    const FlowPlace *from = &places[branch->position], *to = &places[branch->operands[0].label->position];
    if (to->order > from->order)
        return;
    g_assert_true(from->is_in_loop);
    g_assert_cmpuint(from->order, <, to->turn_order);
    g_assert_cmpuint(to->loop_marks, ==, 1);
}

static void test_order_is_the_sources(void)
{
    for (guint seed = 0; seed < 200; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GPtrArray) blocks = g_ptr_array_new();
        Sketch sketch = {random, blocks, .label_count = 2};
        add_statement(&sketch, 0, 1, 6);
        g_autoptr(IrModule) module = shuffled_module(&sketch);
        const IrFunction *kernel = module->functions->pdata[0];

        g_autofree guint8 *marks = g_new0(guint8, kernel->instructions->len);
        FOR_EACH (IrInstruction, instruction, kernel->instructions)
            marks[instruction->position] = ir_is(instruction, "bra");
        g_autofree FlowPlace *places = flow_order(kernel, marks);
        g_autofree guint *orders = g_new0(guint, sketch.step_count);
        FOR_EACH (IrInstruction, instruction, kernel->instructions) {
            if (ir_is(instruction, "mov"))
                orders[instruction->operands[1].bits] = places[instruction->position].order;
            if (ir_is(instruction, "bra"))
                check_back_edge(instruction, places);
        }
        for (guint step = 1; step < sketch.step_count; step++)
            g_assert_cmpuint(orders[step - 1], <, orders[step]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/flow-order/is-the-sources", test_order_is_the_sources);
    return g_test_run();
}
