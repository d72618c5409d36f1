#include "emulate/ptx/parser.h"

#include "support/unit.h"

#include <string.h>

#define HEAD ".version 8.0\n.target sm_80\n.address_size 64\n"

static IrModule *parse(const char *text)
{
    g_autoptr(GError) error = NULL;
    IrModule *module = ir_parse(text, strlen(text), &error);
    g_assert_no_error(error);
    return module;
}

static IrModule *parse_body(const char *body)
{
    g_autofree char *text = g_strconcat(HEAD ".entry k() { .reg .b64 %r<4>; .reg .pred p;", body, "}", NULL);
    return parse(text);
}

static const IrInstruction *instruction_at(const IrModule *module, guint position)
{
    const IrFunction *last = module->functions->pdata[module->functions->len - 1];
    return last->instructions->pdata[position];
}

static void test_constants(void)
{
    static const struct {
        const char *text;
        IrOperandKind kind;
        guint64 bits;
    } cases[] = {
        {"0x1F", IR_INTEGER, 31},
        {"017", IR_INTEGER, 15},
        {"0b101U", IR_INTEGER, 5},
        {"-9223372036854775808", IR_INTEGER, 1ULL << 63},
        {"1 + 2 * 3 << 1 | 1", IR_INTEGER, 15},
        {"0xe+1", IR_INTEGER, 15},
        {"-8 >> 1", IR_INTEGER, -4},
        {"(.u64)-8 >> 60", IR_INTEGER, 15},
        {"-1 < 1U ? 5 : WARP_SZ", IR_INTEGER, 32},
        {"-7 / 2", IR_INTEGER, -3},
        {"0fBF800000", IR_SINGLE, 0xbf800000},
        {"-0F3F800000", IR_SINGLE, 0xbf800000},
        {"0d3FF0000000000000", IR_DOUBLE, 0x3ff0000000000000},
        {"2.5e-1 * 4", IR_DOUBLE, 0x3ff0000000000000},
        {".5", IR_DOUBLE, 0x3fe0000000000000},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *body = g_strdup_printf("mov.b64 %%r0, %s;", cases[i].text);
        g_autoptr(IrModule) module = parse_body(body);
        const IrOperand *value = &instruction_at(module, 0)->operands[1];
        if (value->kind != cases[i].kind || value->bits != cases[i].bits)
            g_test_fail_printf("%s", cases[i].text);
    }
}

static void test_operands(void)
{
    g_autoptr(IrModule) module = parse_body("@!p ld.global.L2::128B.v2.b64 {%r0, _}, [%r1+-8];"
                                            "tex.2d.v4.f32.s32 {%r0,%r1,%r2,%r3}|p, [%r0, {%r1, 0}];"
                                            "vmad.s32.s32.s32 %r0, -%r1.h1, %tid.x, 1;");
    const IrInstruction *load = instruction_at(module, 0), *fetch = instruction_at(module, 1);
    g_autofree char *name = ir_instruction_name(load);
    g_assert_cmpstr(name, ==, "ld.global.L2::128B.v2.b64");
    g_assert_true(load->guard->is_negated);
    g_assert_cmpint(load->operands[0].items[1].kind, ==, IR_SINK);
    g_assert_cmpint(load->operands[1].offset, ==, -8);
    g_assert_true(ir_has_modifier(fetch, "2d"));
    g_assert_cmpint(fetch->operands[0].kind, ==, IR_PAIR);
    g_assert_cmpuint(fetch->operands[1].items[1].count, ==, 2);
    const IrOperand *video = instruction_at(module, 2)->operands;
    g_assert_true(video[1].is_negated);
    g_assert_cmpstr(video[1].selector, ==, "h1");
    g_assert_cmpstr(video[2].name, ==, "%tid.x");
    g_assert_cmpstr(instruction_at(module, 3)->opcode, ==, "ret");
}

static void test_scopes(void)
{
    g_autoptr(IrModule) module = parse_body("L: mov.b64 %r1, 0;"
                                            "{ .reg .b32 %r<2>; bra L; mov.b32 %r1, %r3; L: bra END; }"
                                            "bra L; END:");
    g_assert_cmpuint(instruction_at(module, 1)->operands[0].label->position, ==, 3);
    g_assert_cmpuint(instruction_at(module, 3)->operands[0].label->position, ==, 5);
    g_assert_cmpuint(instruction_at(module, 4)->operands[0].label->position, ==, 0);
    g_assert_true(instruction_at(module, 5)->is_target && !instruction_at(module, 2)->is_target);
    g_assert_cmpint(instruction_at(module, 2)->operands[0].reg->type, ==, IR_B32);
    g_assert_cmpint(instruction_at(module, 2)->operands[1].reg->type, ==, IR_B64);
}

static void test_initialisers(void)
{
    g_autoptr(IrModule) module =
        parse(HEAD ".extern .global .s16 a[];"
                   ".global .s16 a[][2] = {{1}, {-2, 3}};"
                   ".const .f32 b = 1.0;"
                   ".global .u8 c[4] = {7, 0xFF(generic(b)+4), 0xFF00(generic(b)+4), 0xFF00(513)};");
    const IrVariable *a = module->variables->pdata[0], *b = module->variables->pdata[1];
    const IrVariable *c = module->variables->pdata[2];
    g_assert_cmpuint(a->size, ==, 8);
    g_assert_cmpmem(a->initial->data, a->initial->len, "\1\0\0\0\xfe\xff\3\0", 8);
    g_assert_cmpmem(b->initial->data, b->initial->len, "\0\0\x80\x3f", 4);
    g_assert_cmpmem(c->initial->data, c->initial->len, "\7\0\0\2", 4);
    const IrRelocation *second = &g_array_index(c->relocations, IrRelocation, 1);
    g_assert_true(second->symbol.variable == b && second->is_generic);
    g_assert_true(second->offset == 2 && second->size == 1 && second->shift == 8 && second->addend == 4);
}

static void test_kernel(void)
{
    g_autoptr(IrModule) module = parse(HEAD ".visible .entry k(.param .u8 a, .param .u64 .ptr .global .align 1 b,\r\n"
                                            ".param .align 16 .b8 c[20]) .maxntid 64, 2 .minnctapersm 1 {\r\n"
                                            ".loc 1 9 1\n.loc 2 20 3, function_name $L+4, inlined_at 1 9 1\n"
                                            ".loc 2 30 5, function_name $L, inlined_at 2 20 3\nret; }\n"
                                            ".file 1 \"a \\\"b\\\".cu\", 1, 2\n.section .debug_str { $L: .b8 1,0 }");
    const IrFunction *kernel = module->functions->pdata[0];
    g_assert_cmpuint(((IrVariable *)kernel->parameters->pdata[1])->offset, ==, 8);
    g_assert_cmpuint(kernel->parameter_size, ==, 36);
    g_assert_true(kernel->max_threads[1] == 2 && kernel->max_threads[2] == 1);
    g_assert_cmpuint(kernel->instructions->len, ==, 1);
    g_assert_cmpstr(instruction_at(module, 0)->location->inlined_at->inlined_at->file, ==, "a \"b\".cu");
}

static void test_errors(void)
{
    g_autofree char *brackets = g_strnfill(100000, '{');
    g_autofree char *deep = g_strconcat(HEAD ".entry k()", brackets, NULL);
    const char *const cases[][2] = {
        {"", "line 1: expected .version, but found the end"},
        {".version 8.0\n.address_size 32", "line 2: expected 64, but found 32"},
        {HEAD ".entry k() { bra L; }", "line 4: L is not declared"},
        {HEAD ".global .b8 a[2] = {1, 2, 3};", "line 4: the initialiser does not fit a"},
        {HEAD ".global .b8 a[1 << 40][1 << 40];", "line 4: a is too large"},
        {HEAD ".global .u32 a = 1 / 0;", "line 4: a constant is divided by zero"},
        {HEAD ".func f() {} .func f() {}", "line 4: f cannot be defined here"},
        {deep, "line 4: this is nested more than 200 deep"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(ir_parse(cases[i][0], strlen(cases[i][0]), &error));
        g_assert_cmpstr(error->message, ==, cases[i][1]);
    }
}

int main(int argc, char **argv)
{
    unit_init(&argc, &argv);
    g_test_add_func("/ptx/constants", test_constants);
    g_test_add_func("/ptx/operands", test_operands);
    g_test_add_func("/ptx/scopes", test_scopes);
    g_test_add_func("/ptx/initialisers", test_initialisers);
    g_test_add_func("/ptx/kernel", test_kernel);
    g_test_add_func("/ptx/errors", test_errors);
    return g_test_run();
}
