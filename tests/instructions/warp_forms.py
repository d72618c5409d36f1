"""The cases of the instructions that a warp runs together."""

from collections.abc import Iterator

from form import Form, registers, snippet, spell

ELEMENT_BITS = {"b1": 1, "s4": 4, "u4": 4, "s8": 8, "u8": 8, "e4m3": 8, "e5m2": 8, "f16": 16, "bf16": 16}
ELEMENT_BITS |= {"tf32": 32, "f32": 32, "s32": 32, "f64": 64}
SYNC = "bar.warp.sync -1;"
FILL = " ".join(f"st.SPACE.b64 [$SPACE+{8 * index}], $x{index};" for index in range(8)) + f" {SYNC}"
READ = f"{SYNC} " + " ".join(f"ld.volatile.SPACE.b64 $r{index}, [$SPACE+{8 * index}];" for index in range(8))
CLEAR = " ".join(f"st.SPACE.b64 [$SPACE+{8 * index}], 0;" for index in range(8)) + f" {SYNC}"


def collectives() -> Iterator[Form]:
    """A shuffle from a lane outside the mask is undefined, so only a chosen lane is tried with a partial mask."""
    for name in spell("shfl.sync", "up|down|bfly|idx", "b32"):
        code = f"{name} $r0|$r1, $x0, $x1, $x2, -1;"
        yield snippet(name, code, "b32 pred", "noise count segments")
        yield snippet(f"{name} with any bounds", code, "b32 pred", "noise noise noise")
    yield snippet(
        "shfl.sync.idx.b32 in groups", "shfl.sync.idx.b32 $r0, $x0, $x1, 31, $x2;", "b32", "noise fellow members"
    )
    for name in spell("vote.sync", "all.pred|any.pred|uni.pred|ballot.b32"):
        yield snippet(name, f"{name} $r0, $x0, $x1;", name.rsplit(".", 1)[1], "ballot members")
        yield snippet(f"{name} !a", f"{name} $r0, !$x0, $x1;", name.rsplit(".", 1)[1], "ballot members")
    for kind, values in (("b32", "few"), ("b64", "few64")):
        yield snippet(f"match.any.sync.{kind}", f"match.any.sync.{kind} $r0, $x0, $x1;", "b32", f"{values} members")
        code = f"match.all.sync.{kind} $r0|$r1, $x0, $x1;"
        yield snippet(f"match.all.sync.{kind}", code, "b32 pred", f"{values} members")
    for name in spell("redux.sync", "add|min|max", "s32|u32") + spell("redux.sync", "and|or|xor", "b32"):
        yield snippet(name, f"{name} $r0, $x0, $x1;", "b32", "u32 members")
    yield snippet("elect.sync", "elect.sync $r0|$r1, $x0;", "b32 pred", "members")
    for name, result in (("bar.red.popc.u32", "u32"), ("bar.red.and.pred", "pred"), ("bar.red.or.pred", "pred")):
        yield snippet(name, f"{name} $r0, 0, $x0;", result, "ballot")


def dimensions(shape: str) -> tuple[int, int, int]:
    m, n, k = shape[1:].replace("n", " ").replace("k", " ").split()
    return int(m), int(n), int(k)


def fragment(kind: str, elements: int) -> list[str]:
    """The kinds of the registers in which each lane holds its share of a matrix."""
    floating = {"tf32": "f32"}.get(kind, kind)
    name = {"s32": "s32"}.get(kind, "noise") if kind[0] in "su" or kind == "b1" else f"matrix.{floating}"
    return [name] * (elements * ELEMENT_BITS[kind] // 32 // max(ELEMENT_BITS[kind], 32))


def product(name: str, d: list[str], a: list[str], b: list[str], c: list[str]) -> Form:
    operands = [registers("r", len(d)), registers("x", len(a)), registers("x", len(b), len(a))]
    code = f"{name} {', '.join(operands)}, {registers('x', len(c), len(a) + len(b))};"
    return snippet(name, code, " ".join(d), " ".join(a + b + c), 256)


def mma() -> Iterator[Form]:
    names = spell("m16n8k8|m16n8k16", "row.col", "f16.f16.f16.f16|f32.f16.f16.f32|f32.bf16.bf16.f32")
    names += spell("m16n8k4|m16n8k8", "row.col.f32.tf32.tf32.f32")
    names += spell("m8n8k4|m16n8k4|m16n8k8|m16n8k16", "row.col", "|rz|rm|rp", "f64.f64.f64.f64")
    names += spell("m8n8k16|m16n8k16|m16n8k32", "row.col", "|satfinite", "s32", "s8|u8", "s8|u8", "s32")
    names += spell("m8n8k32|m16n8k32|m16n8k64", "row.col", "|satfinite", "s32", "s4.s4|u4.u4|s4.u4", "s32")
    names += spell("m8n8k128|m16n8k128|m16n8k256", "row.col.s32.b1.b1.s32", "xor|and", "popc")
    for sums in ("f32", "f16"):
        names += spell("m16n8k16|m16n8k32", "row.col", sums, "e4m3|e5m2", "e4m3|e5m2", sums)
    for name in names:
        m, n, k = dimensions(name.split(".")[0])
        d, a, b, c = [word for word in name.split(".") if word in ELEMENT_BITS]
        fragments = fragment(d, m * n), fragment(a, m * k), fragment(b, k * n), fragment(c, m * n)
        yield product(f"mma.sync.aligned.{name}", *fragments)
    for count in (1, 2, 4):
        for name in spell(f"sync.aligned.m8n8.x{count}", "|trans", "shared.b16"):
            row = "{ .reg .b32 row; mad.lo.u32 row, $x8, 48, $warp_shared;"
            code = f"{FILL} {row} ldmatrix.{name} {registers('r', count)}, [row]; }}".replace("SPACE", "shared")
            yield snippet(f"ldmatrix.{name}", code, "b32 " * count, "noise64 " * 8 + "lane", 256)
            row = "{ .reg .b32 row; mov.u32 row, %laneid; xor.b32 row, row, 5; mad.lo.u32 row, row, 48, $warp_shared;"
            code = f"{CLEAR} {row} stmatrix.{name} [row], {registers('x', count)}; }} {READ}".replace("SPACE", "shared")
            yield snippet(f"stmatrix.{name}", code, "b64 " * 8, "noise " * count, 256)
    name = "movmatrix.sync.aligned.m8n8.trans.b16"
    yield snippet(name, f"{name} $r0, $x0;", "b32", "noise", 256)


def asynchronous_copies() -> Iterator[Form]:
    start = f"{CLEAR.replace('SPACE', 'shared')} {FILL.replace('SPACE', 'global')} fence.sc.gpu;"
    for level, size in (("ca", 4), ("ca", 8), ("ca", 16), ("cg", 16)):
        name = f"cp.async.{level}.shared.global"
        code = f"{start} {name} [$shared], [$global+16], {size}; cp.async.commit_group;"
        code += f" {{ .reg .b32 part; rem.u32 part, $x8, {size + 1}; {name} [$shared+16], [$global], {size}, part; }}"
        code += f" {name} [$shared+32], [$global+32], {size}, $x9; cp.async.wait_group 1; cp.async.wait_all;"
        code += f" {READ.replace('SPACE', 'shared')}"
        yield snippet(f"{name} {size}", code, "b64 " * 8, "noise64 " * 8 + "noise pred", 256)

    start += " fence.proxy.async;"
    name = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
    code = f"{start} .reg .pred done; mbarrier.init.shared.b64 [$shared+48], 1; fence.proxy.async;"
    code += " mbarrier.arrive.expect_tx.shared.b64 _, [$shared+48], 32;"
    code += f" {name} [$shared], [$global+16], 32, [$shared+48];"
    code += " again: mbarrier.try_wait.parity.shared.b64 done, [$shared+48], 0; @!done bra again;"
    code += " mbarrier.inval.shared.b64 [$shared+48]; st.shared.b64 [$shared+48], 0;"
    yield snippet(name, f"{code} {READ.replace('SPACE', 'shared')}", "b64 " * 8, "noise64 " * 8, 256)

    name = "cp.async.bulk.global.shared::cta.bulk_group"
    code = f"{CLEAR.replace('SPACE', 'global')} {FILL.replace('SPACE', 'shared')} fence.sc.gpu; fence.proxy.async;"
    code += f" {name} [$global+16], [$shared], 48; cp.async.bulk.commit_group;"
    code += " cp.async.bulk.wait_group.read 0; cp.async.bulk.wait_group 0;"
    yield snippet(name, f"{code} {READ.replace('SPACE', 'global')}", "b64 " * 8, "noise64 " * 8, 256)


def wmma() -> Iterator[Form]:
    square = ["m16n16k16", "m8n32k16", "m32n8k16"]
    families = [(shape, kind, "f32") for shape in square for kind in ("f16", "bf16")]
    families += [(shape, kind, "s32") for shape in square for kind in ("s8", "u8")]
    families += [("m16n16k8", "tf32", "f32"), ("m8n8k4", "f64", "f64")]
    families += [("m8n8k32", "s4", "s32"), ("m8n8k32", "u4", "s32"), ("m8n8k128", "b1", "s32")]
    for shape, kind, sums in families:
        m, n, k = dimensions(shape)
        # A fragment of f16 has eight registers whatever its shape.
        a, b = (fragment(kind, 512 if kind == "f16" else elements) for elements in (m * k, k * n))
        layouts = ["row.col"] if ELEMENT_BITS[kind] < 8 else spell("row|col", "row|col")
        for layout in dict.fromkeys(layout[:3] for layout in layouts):
            yield wmma_load(f"a.sync.aligned.{layout}.{shape}", kind, a, k if layout == "row" else m)
        for layout in dict.fromkeys(layout[4:] for layout in layouts):
            yield wmma_load(f"b.sync.aligned.{layout}.{shape}", kind, b, n if layout == "row" else k)
        for name in spell("wmma.mma.sync.aligned", layouts, shape):
            c = fragment(sums, m * n)
            if kind == "f16":
                for types in spell("f16|f32", "f16|f32"):
                    yield product(f"{name}.{types}", fragment(types[:3], m * n), a, b, fragment(types[4:], m * n))
                continue
            types = f"{sums}.{kind}.{kind}.{sums}"
            variants = spell(name, types, "|satfinite" if sums == "s32" else "")
            if kind == "b1":
                variants = [
                    name.replace("mma.sync", f"mma.{logic}.popc.sync") + f".{types}" for logic in ("xor", "and")
                ]
            if kind == "f64":
                variants = spell(name, "|rn|rz|rm|rp", types)
            yield from (product(variant, c, a, b, c) for variant in variants)
    accumulators = [(shape, sums) for shape, _, sums in families] + [(shape, "f16") for shape in square]
    for shape, kind in dict.fromkeys(accumulators):
        m, n, _ = dimensions(shape)
        c = fragment(kind, m * n)
        for layout, width in (("row", n), ("col", m)):
            yield wmma_load(f"c.sync.aligned.{layout}.{shape}", kind, c, width)
            name = f"wmma.store.d.sync.aligned.{layout}.{shape}.global.{kind}"
            code = f"{CLEAR} {name} [$warp_global], {registers('x', len(c))}, {2 * width}; {READ}"
            values = "noise64 " if kind == "f64" else "noise "
            yield snippet(name, code.replace("SPACE", "global"), "b64 " * 8, values * len(c), 256)


def wmma_load(what: str, kind: str, results: list[str], width: int) -> Form:
    name = f"wmma.load.{what}.shared.{kind}"
    code = f"{FILL} {name} {registers('r', len(results))}, [$warp_shared], {2 * width};"
    return snippet(name, code.replace("SPACE", "shared"), " ".join(results), "noise64 " * 8, 256)
