/* An order of a function's instructions that follows its control flow, whatever their order in the text. Each comes
 * after all that lead to it in the same turn of a loop, and a loop's instructions are next to each other. */
#pragma once
#include "emulate/ptx/ir.h"

typedef struct {
    guint order; /* from 1 */
    bool is_in_loop;
    /* For the head of a loop. */
    guint turn_order; /* after all of the loop and before what follows it; zero for other instructions */
    guint loop_marks; /* those of the loop's instructions, together */
} FlowPlace;

/* `marks` and the result have an element for each instruction. To be freed. */
FlowPlace *flow_order(const IrFunction *function, const guint8 *marks);
