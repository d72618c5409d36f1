"""The cases of the instructions that a thread runs by itself."""

from collections.abc import Iterator
from dataclasses import replace

from form import Form, Tolerance, plain, registers, snippet, spell, uniform
from operands import KINDS

INTEGERS = ["s16", "u16", "s32", "u32", "s64", "u64"]
BITS = ["b16", "b32", "b64"]
ROUNDINGS = "rn|rz|rm|rp"
ORDERED = "eq|ne|lt|le|gt|ge"
COMPARISONS = ORDERED + "|equ|neu|ltu|leu|gtu|geu|num|nan"


def type_of(name: str) -> str:
    return name.rsplit(".", 1)[1]


def each(count: int, *parts: str | list[str]) -> Iterator[Form]:
    return (uniform(name, count) for name in spell(*parts))


def integers() -> Iterator[Form]:
    yield from each(2, "add|sub|mul.lo|mul.hi|div|rem|min|max", INTEGERS)
    yield from each(3, "mad.lo|mad.hi|sad", INTEGERS)
    yield from each(1, "abs|neg", "s16|s32|s64")
    yield from each(2, "add.sat|sub.sat|min.relu|max.relu", "s32")
    yield from each(2, "add|min|max", "s16x2|u16x2")
    yield from each(2, "min|max", "relu.s16x2")
    yield from each(2, "mul24", "lo|hi", "s32|u32")
    yield from each(3, "mad24", "lo|hi", "s32|u32")
    yield from each(3, "mad|mad24", "hi.sat.s32")
    for narrow, wide in zip(INTEGERS, INTEGERS[2:], strict=False):
        yield plain(f"mul.wide.{narrow}", wide, f"{narrow} {narrow}")
        yield plain(f"mad.wide.{narrow}", wide, f"{narrow} {narrow} {wide}")
    for name in spell("dp4a|dp2a.lo|dp2a.hi", "s32|u32", "s32|u32"):
        yield plain(name, "u32", "u8x4 u8x4 u32")
    yield from carries()
    yield from bits()


def carries() -> Iterator[Form]:
    adding = ("add.cc.u32 $r1, $x0, -1;", "addc.u32 $r1, 0, 0;")
    subtracting = ("sub.cc.u32 $r1, 0, $x0;", "subc.u32 $r1, 0, 0;")

    def chained(label: str, name: str, flag: tuple[str, str]) -> Form:
        count = 3 if name.startswith("mad") else 2
        code = f"{flag[0]} {name} $r0, {registers('x', count, 1)[1:-1]}; {flag[1]}"
        return snippet(label, code, f"{type_of(name)} u32", "pred32 " + f"{type_of(name)} " * count)

    for name in spell("add.cc|addc|addc.cc|mad.lo.cc|mad.hi.cc|madc.lo|madc.hi|madc.lo.cc|madc.hi.cc", INTEGERS[2:]):
        yield chained(name, name, adding)
    for name in spell("sub.cc|subc|subc.cc", INTEGERS[2:]):
        yield chained(name, name, subtracting)
    yield chained("subc.cc.u32 between additions", "subc.cc.u32", adding)
    yield chained("addc.cc.u32 between subtractions", "addc.cc.u32", subtracting)


def bits() -> Iterator[Form]:
    yield from each(2, "and|or|xor", [*BITS, "pred"])
    yield from each(1, "not", [*BITS, "pred"])
    yield from each(1, "cnot", BITS)
    yield from each(1, "brev", "b32|b64")
    for name in spell("popc|clz", "b32|b64") + spell("bfind", "|shiftamt", INTEGERS[2:]):
        yield plain(name, "u32", type_of(name))
    for name in spell("shl", BITS) + spell("shr", BITS + INTEGERS) + spell("szext", "clamp|wrap", "s32|u32"):
        yield plain(name, type_of(name), f"{type_of(name)} count")
    for name in spell("shf", "l|r", "clamp|wrap", "b32"):
        yield plain(name, "b32", "b32 b32 count")
    for name in spell("bmsk", "clamp|wrap", "b32"):
        yield plain(name, "b32", "count count")
    for kind in INTEGERS[2:]:
        yield plain(f"bfe.{kind}", kind, f"{kind} count count")
    for kind in BITS[1:]:
        yield plain(f"bfi.{kind}", kind, f"{kind} {kind} count count")
    yield plain("fns.b32", "b32", "b32 lane offset")
    for name in spell("prmt.b32", "|f4e|b4e|rc8|ecl|ecr|rc16"):
        yield plain(name, "b32", "noise noise noise")
    for table in (0x00, 0x01, 0x1A, 0x80, 0x96, 0xCA, 0xE8, 0xEA, 0xFE, 0xFF):
        yield snippet(f"lop3.b32 {table:#x}", f"lop3.b32 $r0, $x0, $x1, $x2, {table};", "b32", "b32 b32 b32")
    for name in spell("lop3", "and|or", "b32"):
        yield snippet(name, f"{name} $r0|$r1, $x0, $x1, $x2, 0x80, $x3;", "b32 pred", "b32 b32 b32 pred")


def comparisons() -> Iterator[Form]:
    names = spell("eq|ne", BITS) + spell(ORDERED, INTEGERS) + spell("lo|ls|hi|hs", "u16|u32|u64")
    for name in names + spell(COMPARISONS, "f32|ftz.f32|f64|f16|ftz.f16|bf16"):
        yield plain(f"setp.{name}", "pred", f"{type_of(name)} " * 2)
    for name in spell("setp", COMPARISONS, "f16x2|bf16x2") + spell("setp.lt", "s32|f32|ftz.f16x2"):
        yield snippet(f"{name} p|q", f"{name} $r0|$r1, $x0, $x1;", "pred pred", f"{type_of(name)} " * 2)
    for name in spell("setp.lt", "and|or|xor", "s32|f32|f64|f16x2"):
        inputs = f"{type_of(name)} {type_of(name)} pred"
        yield snippet(f"{name} p|q", f"{name} $r0|$r1, $x0, $x1, $x2;", "pred pred", inputs)
        yield snippet(f"{name} !c", f"{name} $r0|$r1, $x0, $x1, !$x2;", "pred pred", inputs)
    pairs = spell("u32|s32|f32", "s16|u32|s64|f32|f64") + spell("f16|bf16", "s32|f32|f64|f16")
    pairs += spell("u16|s16|u32|s32", "f16|bf16") + spell("f16x2|u32|s32", "f16x2") + spell("bf16x2|u32|s32", "bf16x2")
    for pair in pairs:
        result, source = pair.split(".")
        yield plain(f"set.le.{pair}", result, f"{source} {source}")
        yield plain(f"set.gt.xor.{pair}", result, f"{source} {source} pred")
    for name in spell("set", "neu|eq", "ftz", "u32.f32|f16.f16|f16x2.f16x2"):
        yield plain(name, name.split(".")[-2], f"{type_of(name)} " * 2)
    for kind in [*BITS, *INTEGERS, "f32", "f64"]:
        yield plain(f"selp.{kind}", kind, f"{kind} {kind} pred")
    for name in spell("slct", "b16|u32|f32|s64|f64", "s32|f32") + ["slct.ftz.b32.f32"]:
        kind = name.split(".")[-2]
        yield plain(name, kind, f"{kind} {kind} {type_of(name)}")
    for name in spell("testp", "finite|infinite|number|notanumber|normal|subnormal", "f32|f64"):
        yield plain(name, "pred", type_of(name))


def video() -> Iterator[Form]:
    def selected(name: str, operands: str, inputs: str) -> Form:
        return snippet(f"{name} {operands.replace('$', '').replace(' ', '')}", f"{name} {operands};", "u32", inputs)

    signs = "u32.u32.u32|s32.s32.s32|u32.s32.u32|s32.u32.s32"
    for width, inputs in (("2", "u16x2 u16x2 u32"), ("4", "u8x4 u8x4 u32")):
        operations = [operation + width for operation in ("vadd", "vsub", "vavrg", "vabsdiff", "vmin", "vmax")]
        for name in spell(operations, signs, "|sat|add") + spell(f"vset{width}", "u32.u32|s32.s32", ORDERED, "|add"):
            yield plain(name, "u32", inputs)
    for name in spell("vadd2.s32.s32.s32|vmax2.u32.u32.u32|vset2.u32.s32.lt", "|add"):
        yield selected(name, "$r0.h1, $x0.h02, $x1.h31, $x2", "u16x2 u16x2 u32")
    for name in spell("vsub4.s32.s32.s32|vabsdiff4.u32.u32.u32|vset4.u32.s32.lt", "|add"):
        yield selected(name, "$r0.b20, $x0.b0527, $x1.b3344, $x2", "u8x4 u8x4 u32")
    arithmetic = spell("vadd|vsub|vabsdiff|vmin|vmax", signs + "|s32.s32.s32.sat|s32.u32.s32.sat")
    shifts = spell("vshl|vshr", "u32.u32.u32|s32.s32.u32", "clamp|wrap") + spell("vshr.s32.s32.u32.sat", "clamp|wrap")
    for name in arithmetic + shifts + spell("vset", "u32.u32|s32.u32", ORDERED):
        inputs = "u32 count" if name in shifts else "u32 u32"
        yield plain(name, "u32", inputs)
        yield plain(f"{name}.add", "u32", f"{inputs} u32")
    for name in spell("vadd.s32.s32.s32|vmin.s32.u32.s32", "|sat") + ["vabsdiff.u32.u32.u32"]:
        yield selected(name, "$r0, $x0.b1, $x1.h1", "u8x4 u16x2")
        yield from (plain(f"{name}.{second}", "u32", "u32 u32 u32") for second in ("min", "max"))


def floats() -> Iterator[Form]:
    yield from each(2, "add|sub|mul", "|" + ROUNDINGS, "f32|ftz.f32|sat.f32|ftz.sat.f32|f64")
    yield from each(3, "fma", ROUNDINGS, "f32|ftz.f32|sat.f32|ftz.sat.f32|f64")
    yield from each(3, "mad", "rn|rz", "f32|ftz.sat.f32|f64")
    yield from each(2, "div", ROUNDINGS, "f32|ftz.f32|f64")
    yield from each(1, "rcp|sqrt", ROUNDINGS, "f32|ftz.f32|f64")
    yield from each(1, "abs|neg", "f32|ftz.f32|f64|f16|ftz.f16|f16x2|ftz.f16x2|bf16|bf16x2")
    yield from each(2, "copysign", "f32|f64")
    yield from each(2, "min|max", "f64")
    yield from each(2, "min|max", "|ftz", "|NaN", "|xorsign.abs", "f32|f16|f16x2")
    yield from each(2, "min|max", "|NaN", "|xorsign.abs", "bf16|bf16x2")
    yield from each(2, "add|sub|mul", "|rn", "|ftz", "|sat", "f16|f16x2")
    yield from each(2, "add|sub|mul", "|rn", "bf16|bf16x2")
    yield from each(3, "fma.rn", "|ftz", "|sat|relu", "f16|f16x2")
    yield from each(3, "fma.rn", "|relu", "bf16|bf16x2")
    yield from approximations()


def approximations() -> Iterator[Form]:
    """Each tolerance is about the error that the PTX manual allows. For sin and cos it has room for ours too."""
    for name in spell("rcp|sqrt|rsqrt|ex2", "approx", "|ftz", "f32"):
        yield uniform(name, 1, Tolerance(2))
    for name in spell("div", "approx|full", "|ftz", "f32"):
        yield uniform(name, 2, Tolerance(2))
    for name in spell("lg2.approx", "|ftz", "f32"):
        yield uniform(name, 1, Tolerance(3, 2**-22))
    for name in spell("sin|cos", "approx", "|ftz", "f32"):
        yield plain(name, "f32", "angle", Tolerance(0, 2**-20))
        yield replace(plain(name, "f32", "special", Tolerance(0)), name=f"{name} of special values")
    yield uniform("tanh.approx.f32", 1, Tolerance(2**13))
    for name in spell("tanh.approx", "f16|f16x2|bf16|bf16x2") + spell("ex2.approx", "f16|f16x2|ftz.bf16|ftz.bf16x2"):
        yield uniform(name, 1, Tolerance(1))
    yield uniform("rsqrt.approx.f64", 1, Tolerance(2))
    for name in spell("rcp|rsqrt", "approx.ftz.f64"):
        yield uniform(name, 1, Tolerance(2**33))


def conversions() -> Iterator[Form]:
    whole = ["s8", "u8", *INTEGERS]
    to_whole = "rni|rzi|rmi|rpi"

    def holds(result: str, source: str) -> bool:
        wider = int(result[1:]) - int(source[1:])
        return wider >= 0 if result[0] == source[0] else result[0] == "s" and wider > 0

    names = spell(whole, whole) + [f"sat.{to}.{source}" for to in whole for source in whole if not holds(to, source)]
    names += spell(to_whole, whole, "f16|f32|f64") + spell(to_whole, INTEGERS, "bf16")
    names += spell(to_whole, "ftz", "s32|u32|s64|u64", "f32") + spell("rzi.sat", "s8|u16|s32|u64", "f32|f64")
    names += spell(ROUNDINGS, "f16|f32|f64", whole) + spell(ROUNDINGS, "bf16", INTEGERS)
    names += spell("rn.sat", "f16|f32|f64", "s32") + ["rn.ftz.f32.s32"]
    names += spell(to_whole, "f16.f16|bf16.bf16|f32.f32|ftz.f32.f32|sat.f32.f32|f64.f64")
    names += spell("|sat", "f16.f16|f64.f64|f64.f16") + spell("|ftz", "|sat", "f32.f32|f32.f16|f64.f32")
    names += ["f32.bf16", "ftz.f32.bf16", "f64.bf16", "bf16.f16", "f16.bf16"]
    names += spell(ROUNDINGS, "f16.f32|ftz.f16.f32|sat.f16.f32|f16.f64|f32.f64|ftz.f32.f64|sat.f32.f64")
    names += spell(ROUNDINGS, "bf16.f32|ftz.bf16.f32|bf16.f64|bf16.f16|f16.bf16")
    names += spell("rn|rz", "relu|satfinite|relu.satfinite", "f16|bf16", "f32")
    names += spell("rn.satfinite", "|relu", "e4m3x2|e5m2x2", "f16x2") + spell("rn", "|relu", "f16x2", "e4m3x2|e5m2x2")
    for name in names:
        yield plain(f"cvt.{name}", name.split(".")[-2], type_of(name))
    for name in spell("cvt", "rna|rna.satfinite|rn|rz|rn.relu|rz.relu", "tf32.f32"):
        yield plain(name, "f32", "f32")
    pairs = spell("cvt", "rn|rz", "|relu", "|satfinite", "f16x2|bf16x2", "f32")
    for name in pairs + spell("cvt.rn.satfinite", "|relu", "e4m3x2|e5m2x2", "f32"):
        yield plain(name, name.split(".")[-2], "f32 f32")
    for name in spell("cvt.pack.sat", "u16|s16", "s32"):
        yield plain(name, "u32", "s32 s32")
    for name in spell("cvt.pack.sat", "u2|s2|u4|s4|u8|s8", "s32.b32"):
        yield plain(name, "u32", "s32 s32 b32")
    for name in spell("cvt", "s8.s32|u8.s32|s16.u32|u16.s8|s32.s8|u32.s16|sat.s8.s32|rn.f32.s8|rn.f32.u16"):
        yield replace(plain(name, "b32", "b32"), name=f"{name} in 32-bit registers")
    for name in spell("cvt", "s8.s16|s32.u32|u32.s32|s64.s32|u64.u16|s64.s8"):
        yield replace(plain(name, "b64", "b64"), name=f"{name} in 64-bit registers")
    for name in spell("cvt.rzi", "s8|u8|s16|u16", "f32"):
        yield replace(plain(name, "b32", "f32"), name=f"{name} in 32-bit registers")


def sequences() -> Iterator[Form]:
    """What one instruction on registers does not show: constants, and where the bits of a NaN come to light."""
    steps = {
        "mov": "mov.f32 t, s; mov.f32 $r0, t;",
        "selp": "setp.lt.f32 p, $x0, 0f3F800000; selp.f32 $r0, s, $x1, p;",
        "xor": "xor.b32 $r0, s, 0x1234;",
        "mul.rn": "mul.rn.f32 $r0, s, 0fC0400000;",
        "copysign": "copysign.f32 $r0, s, 0f3F800000;",
        "max.xorsign.abs": "max.xorsign.abs.f32 $r0, s, 0f3F800000;",
        "cvt.f32.f32": "cvt.f32.f32 $r0, s;",
        "cvt.f64.f32": "cvt.f64.f32 d, s; mov.b64 {t, $r0}, d;",
        "cvt.rna": "cvt.rna.tf32.f32 $r0, s;",
        "cvt.rn.f16x2": "cvt.rn.f16x2.f32 $r0, s, s;",
        "st": "st.shared.f32 [$shared], s; ld.volatile.shared.f32 $r0, [$shared];",
    }
    for name, code in steps.items():
        start = ".reg .b32 s, t; .reg .f64 d; .reg .pred p; add.rn.f32 s, $x0, $x1;"
        yield snippet(f"add.rn.f32, then {name}", f"{start} {code}", "f32", "f32 f32")
    constants = [(name, "-1|0|7|-8") for name in spell("mul.lo|mul.hi|min|sub", "s16|u32|s64")]
    constants += [(name, "-1|1|7|-8") for name in spell("div|rem", INTEGERS)]
    constants += [(name, "0|5|16|32|64") for name in spell("shl", BITS) + spell("shr", INTEGERS)]
    constants += [(name, "0f80000000|0f7F800000|0f00000001|0f40400000") for name in spell("mul.rn|div.rn|min", "f32")]
    for name, values in constants:
        results = type_of(name) + " "
        code = " ".join(f"{name} $r{index}, $x0, {value};" for index, value in enumerate(values.split("|")))
        yield snippet(f"{name} by constants", code, results * len(values.split("|")), results, 512)

    for name in spell("mul|div", ROUNDINGS, "ftz.f32") + ["mul.ftz.f16"]:
        kind = type_of(name)
        yield replace(plain(name, kind, f"least.{kind} one.{kind}"), name=f"{name} near the least normal number")
    for name in spell("fma", ROUNDINGS, "ftz.f32") + ["fma.rn.ftz.f16"]:
        kind = type_of(name)
        inputs = f"least.{kind} one.{kind} least.{kind}"
        yield replace(plain(name, kind, inputs), name=f"{name} near the least normal number")


SPACES = (("global", "$global"), ("shared", "$shared"), ("", "$global"), ("", "$generic"))


def update(opcode: str, space: str, address: str, operation: str) -> Form:
    """Each thread works on memory of its own, and reports what it left there and what it got."""
    kind, name = type_of(operation), ".".join(filter(None, [opcode, space, operation]))
    count = 2 if operation.startswith("cas") else 1
    access = ".".join(filter(None, [space, f"b{KINDS[kind].bits}"]))
    result = "$r1, " if opcode.startswith("atom") else ""
    operands = f"{result}[{address}], {registers('x', count, 1)[1:-1]}"
    code = f"st.{access} [{address}], $x0; {name} {operands}; ld.volatile.{access} $r0, [{address}];"
    if kind.endswith("x2"):
        # ptxas 13.0 takes the upper half from the wrong word if the operand was cut from a 64-bit register.
        detour = ".reg .b32 pair; st.global.b32 [$global+8], $x1; ld.volatile.global.b32 pair, [$global+8]; "
        code = detour + code.replace("$x1", "pair")
    label = name if space else f"{name} at {address[1:]}"
    return snippet(label, code, f"{kind} " * (2 if result else 1), f"{kind} " * (count + 1), 768)


def vector_update(opcode: str, operation: str, count: int, kind: str) -> Form:
    name = f"{opcode}.global.{operation}.v{count}.{kind}"
    access = f"global.v{count}.b{KINDS[kind].bits}"
    result = f"{registers('r', count, count)}, " if opcode == "atom" else ""
    code = f"st.{access} [$global], {registers('x', count)};"
    code += f" {name} {result}[$global], {registers('x', count, count)};"
    code += f" ld.volatile.{access} {registers('r', count)}, [$global];"
    return snippet(name, code, f"{kind} " * count * (2 if result else 1), f"{kind} " * count * 2, 256)


def atomics() -> Iterator[Form]:
    operations = spell("and|or|xor", "b32|b64") + spell("min|max", INTEGERS[2:]) + ["inc.u32", "dec.u32"]
    operations += spell("add", "u32|s32|u64|f32|f64") + spell("add.noftz", "f16|f16x2|bf16|bf16x2")
    for space, address in SPACES:
        for operation in operations + spell("exch", "b32|b64") + spell("cas", BITS):
            yield update("atom", space, address, operation)
        for operation in operations:
            yield update("red", space, address, operation)
    orders = spell("atom", "relaxed|acquire|release|acq_rel", "cta|gpu|sys") + spell("red", "relaxed|release", "gpu")
    for opcode in orders:
        yield update(opcode, "global", "$global", "add.u32")
    for opcode in ("atom", "red"):
        yield from (vector_update(opcode, "add", count, "f32") for count in (2, 4))
        for operation in spell("add|min|max", "noftz"):
            for count, kind in ((2, "f16"), (4, "bf16"), (2, "f16x2"), (4, "bf16x2")):
                yield vector_update(opcode, operation, count, kind)
    for space in ("global", "shared"):
        for operation, operands in (("exch", "a"), ("cas", "a, b")):
            name, address = f"atom.{space}.{operation}.b128", f"[${space}]"
            code = ".reg .b128 a, b; mov.b128 a, {$x2, $x3}; mov.b128 b, {$x4, $x5};"
            code += f" st.{space}.v2.b64 {address}, {{$x0, $x1}}; {name} a, {address}, {operands};"
            code += f" mov.b128 {{$r0, $r1}}, a; ld.volatile.{space}.v2.b64 {{$r2, $r3}}, {address};"
            yield snippet(name, code, "b64 " * 4, "few64 " * 4 + "noise64 " * 2, 256)
    fences = spell("fence", "sc|acq_rel|acquire|release", "cta|cluster|gpu|sys") + spell("membar", "cta|gl|sys")
    for name in fences + spell("fence.proxy", "alias|async|async.global") + ["fence.mbarrier_init.release.cluster"]:
        code = f"st.global.b32 [$global], $x0; {name}; ld.volatile.global.b32 $r0, [$global];"
        yield snippet(name, code, "b32", "noise", 256)
