"""Seeded random kernels with no races, in PTX, and a program that prints a digest of what each one writes."""

import random
from dataclasses import dataclass, field, replace

BLOCK_SHAPES = [(64, 1, 1), (45, 1, 1), (16, 5, 1), (7, 3, 2), (40, 3, 1), (1, 3, 1), (128, 1, 1)]
BLOCKS, MOST_THREADS, SLOTS, INPUT_WORDS = 2, 128, 48, 16384
SLOT_BYTES = 16 * BLOCKS * MOST_THREADS
EDGES = [0, 1, 2, 3, 5, 8, 16, 31, 32, 33, 255, 0x7FFFFFF0, 0x7FFFFFFF, 0x80000000, 0xFFFFFFEC, 0xFFFFFFFF, 0x3F800000]
RELATIONS = ["eq", "ne", "lt", "le", "gt", "ge"]

# The result's kind, the opcode and the sources' kinds. r, d, h, f and g are b32, b64, b16, f32 and f64.
OPERATIONS = [
    *(("r", f"{name}.{sign}32", "rr") for name in "add sub mul.lo mul.hi min max div rem shr".split() for sign in "su"),
    *(("r", f"{name}.b32", "rr") for name in "and or xor shl".split()),
    *(("r", name, "r") for name in "not.b32 neg.s32 abs.s32 popc.b32 clz.b32 brev.b32 mov.b32 cvt.s32.s8".split()),
    *(("r", name, "rrr") for name in "mad.lo.s32 bfe.u32 bfe.s32 prmt.b32 shf.l.wrap.b32 shf.r.clamp.b32".split()),
    *(("d", f"{name}.{sign}64", "dd") for name in "add sub mul.lo min max".split() for sign in "su"),
    *(("d", name, "dr") for name in "shl.b64 shr.u64 shr.s64".split()),
    *(("d", name, "r") for name in ("cvt.s64.s32", "cvt.u64.u32")),
    *(("d", f"{name}.wide.{sign}32", kinds) for name, kinds in (("mul", "rr"), ("mad", "rrd")) for sign in "su"),
    *(("h", name, "hh") for name in "add.s16 mul.lo.u16 min.s16 max.u16 xor.b16".split()),
    *(("h", name, "hr") for name in "shl.b16 shr.u16 shr.s16".split()),
    *(("f", f"{name}{ftz}.f32", "ff") for name in "add sub mul div.rn min max add.rz".split() for ftz in ("", ".ftz")),
    *(("f", f"{name}.f32", "f") for name in "neg abs sqrt.rn rsqrt.approx.ftz rcp.rn ex2.approx cvt.sat.f32".split()),
    *(("g", f"{name}.f64", "gg") for name in "add sub mul div.rn".split()),
    ("r", "cvt.u32.u64", "d"),
    ("r", "cvt.s32.s16", "h"),
    ("r", "mul.wide.u16", "hh"),
    ("r", "mov.b32", "f"),
    ("r", "cvt.rzi.s32.f32", "f"),
    ("r", "cvt.rzi.s32.f64", "g"),
    ("h", "cvt.u16.u32", "r"),
    ("f", "mov.b32", "r"),
    ("f", "cvt.rn.f32.s32", "r"),
    ("f", "cvt.rn.f32.u32", "r"),
    ("f", "fma.rn.f32", "fff"),
    ("f", "fma.rn.ftz.f32", "fff"),
    ("g", "cvt.rn.f64.s32", "r"),
    ("g", "fma.rn.f64", "ggg"),
]
TYPES = {"r": "b32", "d": "b64", "h": "b16", "f": "f32", "g": "f64", "p": "pred"}
# A type, how many elements, and the kind of their registers.
ACCESSES = [("u32", 1, "r")] * 6 + [
    *((name, 1, "r") for name in ("u8", "s8", "u16", "s16")),
    *(
        (name, count, kind)
        for name, kind in (("u32", "r"), ("f32", "f"), ("u16", "h"), ("u8", "h"))
        for count in (2, 4)
    ),
    ("s32", 1, "d"),
    ("u64", 1, "d"),
    ("u64", 2, "d"),
]


@dataclass(frozen=True)
class Scope:
    """What holds at a place in a kernel."""

    depth: int
    members: str | None  # The lanes of the warp that come here, if that is known.
    is_of_block: bool  # Every thread that has not exited comes here.
    ways_out: tuple[str, ...] = ()  # Labels that a thread may leave for.
    values: dict[str, list[str]] = field(default_factory=dict)  # The registers that are set, by kind.

    def inner(self, **changes):
        values = {kind: list(names) for kind, names in self.values.items()}
        return replace(self, depth=self.depth + 1, values=values, **changes)


class KernelWriter:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = []
        self.counts = dict.fromkeys([*TYPES, "L"], 0)
        self.variables = {}
        self.uses_warps = self.random.random() < 0.6

    def emit(self, *lines):
        self.lines += lines

    def fresh(self, kind):
        self.counts[kind] += 1
        return f"{kind}_{self.counts[kind] - 1}"

    def compute(self, kind, opcode, *sources):
        result = self.fresh(kind)
        self.emit(f"{opcode} {', '.join(map(str, (result, *sources)))};")
        return result

    def pick(self, scope, kind):
        names = scope.values[kind]
        return self.random.choice(names[-4:] if self.random.random() < 0.5 else names)

    def operand(self, scope, kind):
        if kind in "rd" and self.random.random() < 0.3:
            return self.random.choice(EDGES)
        return self.pick(scope, kind)

    def keep(self, scope, kind, name):
        """Makes a value available, and often part of the result."""
        scope.values[kind].append(name)
        if self.random.random() < 0.5:
            return
        if kind == "d":
            low, name, wide = self.fresh("r"), self.fresh("r"), name
            self.emit(f"mov.b64 {{{low}, {name}}}, {wide};", f"mad.lo.s32 sum, sum, 31, {low};")
        elif kind == "p":
            name = self.compute("r", "selp.b32", 1, 2, name)
        elif kind != "r":
            name = self.compute("r", {"h": "cvt.u32.u16", "f": "mov.b32", "g": "cvt.rzi.s32.f64"}[kind], name)
        self.emit(f"mad.lo.s32 sum, sum, 31, {name};")

    def condition(self, scope):
        choice, relation = self.random.random(), self.random.choice(RELATIONS)
        if choice < 0.3:
            bound = self.random.choice([0, 1, 8, 16, 20, 32, 40])
            return self.compute("p", f"setp.{relation}.s32", self.random.choice(["x", "rank", "index"]), bound)
        if choice < 0.55:
            return self.compute("p", "setp.ne.u32", self.compute("r", "and.b32", self.pick(scope, "r"), 5), 0)
        if choice < 0.65:
            name = self.random.choice(["and", "or", "xor"])
            return self.compute("p", f"{name}.pred", self.condition(scope), self.pick(scope, "p"))
        kind, name = self.random.choice(
            [("r", "s32"), ("r", "u32"), ("d", "s64"), ("d", "u64"), ("h", "s16"), ("f", "f32")]
        )
        relation += "u" if kind == "f" and self.random.random() < 0.5 else ""
        return self.compute("p", f"setp.{relation}.{name}", self.pick(scope, kind), self.operand(scope, kind))

    def arithmetic(self, scope):
        kind, opcode, kinds = self.random.choice(OPERATIONS)
        sources = [self.pick(scope, kinds[0]), *(self.operand(scope, other) for other in kinds[1:])]
        self.keep(scope, kind, self.compute(kind, opcode, *sources))

    def choice(self, scope):
        kind, condition = self.random.choice("rdfg"), self.condition(scope)
        sources = self.pick(scope, kind), self.pick(scope, kind)
        self.keep(scope, kind, self.compute(kind, f"selp.{TYPES[kind]}", *sources, condition))
        self.keep(scope, "p", condition)

    def carry(self, scope):
        self.keep(scope, "r", self.compute("r", "add.cc.u32", self.pick(scope, "r"), self.pick(scope, "r")))
        self.keep(scope, "r", self.compute("r", "addc.u32", self.pick(scope, "r"), 0))

    def assignment(self, scope):
        kind = self.random.choice("rrrdfp")
        variable = self.random.choice(self.variables[kind])
        guard = f"@{self.random.choice(['', '!'])}{self.condition(scope)} " if self.random.random() < 0.3 else ""
        if kind in "rd" and self.random.random() < 0.5:
            self.emit(f"{guard}add.s{TYPES[kind][1:]} {variable}, {variable}, {self.random.choice(EDGES)};")
        else:
            self.emit(f"{guard}mov.{TYPES[kind]} {variable}, {self.pick(scope, kind)};")

    def affine(self, scope):
        """An index that may wrap around among a warp's lanes, widened."""
        stride = self.random.choice([1, 1, -1, 3, -4, 1 << 20, 1 << 27])
        start = self.random.choice([*EDGES, "parameter"])
        narrow = self.compute("r", "mad.lo.s32", self.random.choice(["x", "index"]), stride, start)
        sign = self.random.choice("su")
        wide = self.compute("d", f"mul.wide.{sign}32", narrow, self.random.choice([1, 4, -8, 0]))
        self.keep(scope, "r", narrow)
        self.keep(
            scope, "d", self.compute("d", self.random.choice(["add.s64", "sub.s64"]), self.operand(scope, "d"), wide)
        )

    def bits_of_index(self, scope):
        x = self.compute("r", "mov.u32", "%%tid.x")
        opcode, constants = self.random.choice([("shr.u32", [4, 5, 6]), ("and.b32", [15, 31, 63, 96, -32])])
        self.keep(scope, "r", self.compute("r", opcode, x, self.random.choice(constants)))
        doubled = self.compute("r", "shl.b32", scope.values["r"][-1], self.random.randint(1, 2))
        self.keep(scope, "r", self.compute("r", "or.b32", doubled, self.random.randint(1, 4)))

    def transfer(self, scope, opcode, address, access, guard=""):
        name, count, kind = access
        stores = opcode.startswith("st")
        registers = [self.pick(scope, kind) if stores else self.fresh(kind) for _ in range(count)]
        if guard and not stores:
            self.emit(*(f"mov.{TYPES[kind]} {register}, {self.pick(scope, kind)};" for register in registers))
        data = f"{{{', '.join(registers)}}}" if count > 1 else registers[0]
        operands = f"[{address}], {data}" if stores else f"{data}, [{address}]"
        self.emit(f"{guard}{opcode}{f'.v{count}' if count > 1 else ''}.{name} {operands};")
        for register in [] if stores else registers:
            self.keep(scope, kind, register)

    def access(self):
        access = self.random.choice(ACCESSES)
        return access, int(access[0][1:]) // 8 * access[1]

    def element(self, base, index, size, sign="u"):
        return self.compute("d", "add.s64", base, self.compute("d", f"mul.wide.{sign}32", index, size))

    def load(self, scope):
        access, size = self.access()
        index = self.random.choice(
            ["index", "x", "parameter", self.compute("r", "and.b32", self.pick(scope, "r"), 511)]
        )
        address = self.element("input", index, size * self.random.choice([1, 1, 1, 2]))
        self.transfer(scope, self.random.choice(["ld.global", "ld.global.nc", "ld"]), f"{address}+32", access)

    def load_at_edge(self, scope):
        """The lanes that are left out would fault, at an end of the input, or where their index has wrapped around."""
        access, size = self.access()
        count, sign = INPUT_WORDS * 4 // size, self.random.choice("su")
        first = self.random.choice([-5, -32, count - 3, count - 40])
        bias = self.random.choice([0, 0 if first < 0 else 2 ** (31 + (sign == "u")) - count])
        index = self.compute("r", "add.s32", "index", first)
        inside = self.compute("p", "setp.lt.u32", index, count)
        base = self.compute("d", "sub.s64", "input", bias * size)
        address = self.element(base, self.compute("r", "add.s32", index, bias), size, sign)
        self.transfer(scope, "ld.global", address, access, f"@{inside} ")

    def own_memory(self, scope):
        """Each slot has one size of element, so that threads keep to their own bytes."""
        slot = self.random.randrange(1, SLOTS)
        name, _, _ = access = ACCESSES[slot % len(ACCESSES)]
        size = int(name[1:]) // 8 * access[1]
        index = self.compute("r", "xor.b32", "index", slot // len(ACCESSES) * 3) if slot >= len(ACCESSES) else "index"
        address = f"{self.element('output', index, size)}+{slot * SLOT_BYTES}"
        for opcode in self.random.choices(["st.global", "st.global", "st", "ld.global", "ld.global.nc"], k=3):
            self.transfer(scope, opcode, address, access)

    def local_memory(self, scope):
        for opcode in self.random.choices(["ld.local", "st.local"], k=2):
            index = self.random.choice([self.compute("r", "and.b32", self.pick(scope, "r"), 3), "zero"])
            self.transfer(scope, opcode, self.element("frame", index, 4), ("u32", 1, "r"))

    def atomic(self, scope):
        counter = self.element("output", self.compute("r", "and.b32", self.pick(scope, "r"), 7), 4)
        address, value = f"[{counter}+{SLOTS * SLOT_BYTES}]", self.pick(scope, "r")
        if self.random.random() < 0.5:
            self.compute("r", "atom.global.add.u32", address, value)
            return
        again, seen = self.fresh("L"), self.compute("r", "ld.volatile.global.u32", address)
        self.emit(f"{again}:")
        old = self.compute("r", "atom.global.cas.b32", address, seen, self.compute("r", "add.s32", seen, value))
        has_failed = self.compute("p", "setp.ne.u32", old, seen)
        self.emit(f"mov.b32 {seen}, {old};", f"@{has_failed} bra {again};")

    def lock(self, scope):
        """One lane of a warp holds it while the others spin."""
        again, lock = self.fresh("L"), SLOTS * SLOT_BYTES + 64
        self.emit(f"{again}:")
        is_held = self.compute("p", "setp.ne.u32", self.compute("r", "atom.global.exch.b32", f"[output+{lock}]", 1), 0)
        self.emit(f"@{is_held} bra {again};")
        total = self.compute("r", "ld.volatile.global.u32", f"[output+{lock + 4}]")
        total = self.compute("r", "add.s32", total, self.pick(scope, "r"))
        self.emit(f"st.volatile.global.u32 [output+{lock + 4}], {total};", "membar.gl;")
        self.compute("r", "atom.global.exch.b32", f"[output+{lock}]", 0)

    def shared_address(self, index, size):
        address = self.compute("r", "mad.lo.s32", index, size, "tile")
        if self.random.random() < 0.7:
            return ".shared", address
        return "", self.compute("d", "cvta.shared.u64", self.compute("d", "cvt.u64.u32", address))

    def exchange(self, scope):
        access, size = self.access()
        space, address = self.shared_address("rank", size)
        self.transfer(scope, f"st{space}", address, access)
        self.either_way(scope, lambda _: self.emit("barrier.sync 0;"))
        index = self.random.choice(["x", "zero", self.compute("r", "rem.u32", self.pick(scope, "r"), "threads")])
        access, size = self.access()
        space, address = self.shared_address(index, size)
        self.transfer(scope, f"ld{space}", address, access)
        name, kind = self.random.choice([("popc.u32", "r"), ("and.pred", "p"), ("or.pred", "p")])
        self.keep(scope, kind, self.compute(kind, f"barrier.red.{name}", 0, self.condition(scope)))

    def either_way(self, scope, write):
        """Sometimes, threads meet at two different instructions."""
        if self.random.random() < 0.7:
            write(scope)
            return
        other, end = self.fresh("L"), self.fresh("L")
        self.emit(f"@{self.condition(scope)} bra {other};")
        for last in (f"bra {end};\n{other}:", f"{end}:"):
            inner = scope.inner()
            self.assignment(inner)
            write(inner)
            self.arithmetic(inner)
            self.emit(last)

    def collective(self, scope):
        mode, width = self.random.choice(["up", "down", "bfly", "idx"]), self.random.choice([32, 32, 8])
        members = scope.members
        if width == 8 and self.random.random() < 0.5 and mode != "bfly":
            tile = self.compute("r", "shl.b32", 255, self.compute("r", "and.b32", "rank", 24))
            members = self.compute("r", "and.b32", tile, members)

        def shuffle(scope):
            value, in_range = self.fresh("r"), self.fresh("p")
            sources = f"{self.pick(scope, 'r')}, {self.operand(scope, 'r')}, {(32 - width) << 8 | 31 * (mode != 'up')}"
            self.emit(f"shfl.sync.{mode}.b32 {value}|{in_range}, {sources}, {members};")
            self.keep(scope, "r", value)
            self.keep(scope, "p", in_range)

        def tally(scope):
            self.keep(scope, kind, self.compute(kind, opcode, self.pick(scope, source), members))

        kind, opcode, source = self.random.choice(
            [("r", "vote.sync.ballot.b32", "p"), ("r", "match.any.sync.b32", "r"), ("r", "match.any.sync.b64", "d")]
            + [("p", f"vote.sync.{name}.pred", "p") for name in ("any", "all", "uni")]
            + [("r", f"redux.sync.{name}", "r") for name in ("add.u32", "min.s32", "xor.b32")]
        )
        self.either_way(scope, self.random.choice([shuffle, tally]))

    def lanes_where(self, scope, condition):
        return scope.members and self.compute("r", "vote.sync.ballot.b32", condition, scope.members)

    def branch(self, scope):
        is_uniform = self.random.random() < 0.25
        condition = self.compute("p", "setp.eq.u32", "block", 1) if is_uniform else self.condition(scope)
        sides = [self.lanes_where(scope, side) for side in (condition, f"!{condition}")]
        other, end = self.fresh("L"), self.fresh("L")
        self.emit(f"@!{condition} bra {other};")
        self.statements(scope.inner(members=sides[0], is_of_block=scope.is_of_block and is_uniform))
        self.emit(f"bra {end};", f"{other}:")
        if self.random.random() < 0.5:
            self.statements(scope.inner(members=sides[1], is_of_block=scope.is_of_block and is_uniform))
        self.emit(f"{end}:")

    def loop(self, scope):
        is_uniform = self.random.random() < 0.4
        turns = self.compute("r", "and.b32", "parameter" if is_uniform else self.pick(scope, "r"), 3)
        counter, members = (
            self.compute("r", "mov.b32", 0),
            scope.members and self.compute("r", "mov.b32", scope.members),
        )
        head, end = self.fresh("L"), self.fresh("L")
        self.emit(f"{head}:", f"add.s32 {counter}, {counter}, 1;")
        goes_on = self.compute("p", "setp.le.u32", counter, turns)
        if members:
            self.emit(f"vote.sync.ballot.b32 {members}, {goes_on}, {members};")
        self.emit(f"@!{goes_on} bra {end};")
        scope.values["r"].append(counter)
        if self.random.random() < 0.3:
            self.emit("add.s32 sum, sum, threads;")  # As a grid-stride loop advances.
        self.statements(scope.inner(members=members, is_of_block=scope.is_of_block and is_uniform))
        self.emit(f"bra {head};", f"{end}:")

    def tangle(self, scope):
        """A loop with two ways in, and several out."""
        counter = self.compute("r", "and.b32", self.pick(scope, "r"), 3)
        first, second, end = self.fresh("L"), self.fresh("L"), self.fresh("L")
        if self.random.random() < 0.5:
            self.emit(f"@{self.condition(scope)} bra {second};")
        for label in first, second:
            self.emit(f"{label}:", f"add.s32 {counter}, {counter}, 1;")
            self.emit(f"@{self.compute('p', 'setp.gt.u32', counter, 6)} bra {end};")
            self.statements(
                scope.inner(members=None, is_of_block=False, ways_out=(*scope.ways_out, first, second, end))
            )
        self.emit(f"bra {first};", f"{end}:")
        self.keep(scope, "r", counter)

    def switch(self, scope):
        table, end, *cases = (self.fresh("L") for _ in range(5))
        index = self.compute("r", "rem.u32", self.pick(scope, "r"), len(cases))
        self.emit(f"{table}: .branchtargets {', '.join(cases)};", f"brx.idx {index}, {table};")
        for case in cases:
            self.emit(f"{case}:")
            self.statements(scope.inner(members=None, is_of_block=False))
            self.emit(f"bra {end};" if self.random.random() < 0.7 else "")
        self.emit(f"{end}:")

    def leave(self, scope):
        rarely = self.compute("p", "and.pred", self.condition(scope), self.condition(scope))
        if scope.ways_out:
            self.emit(f"@{rarely} bra {self.random.choice(scope.ways_out)};")
        else:
            self.emit(
                "st.global.u32 [result], sum;", self.random.choice([f"@{rarely} exit;", f"@{rarely} bra finish;"])
            )

    def statements(self, scope):
        weights = {
            self.arithmetic: 24,
            self.choice: 4,
            self.assignment: 10,
            self.affine: 5,
            self.load: 4,
            self.carry: 1,
        }
        weights |= {self.load_at_edge: 3, self.own_memory: 5, self.local_memory: 2, self.atomic: 0.5, self.lock: 0.1}
        weights |= {self.bits_of_index: 2, self.leave: 6 if scope.ways_out else 1}
        if scope.depth < 3:
            weights |= {self.branch: 6, self.loop: 4, self.tangle: 1.5, self.switch: 0.7}
        weights |= {self.collective: 8} if scope.members else {}
        weights |= {self.exchange: 4} if scope.is_of_block else {}
        count = 24 if scope.depth == 0 else self.random.randint(1, 6)
        for write in self.random.choices(list(weights), list(weights.values()), k=count):
            write(scope)

    def start(self):
        """Sets the named registers, and gives every kind some values."""
        specials = [self.compute("r", "mov.u32", f"%%{name}.{axis}") for name in ("tid", "ntid") for axis in "xyz"]
        x, y, z, width, height, depth = specials
        row, area = self.compute("r", "mad.lo.s32", z, height, y), self.compute("r", "mul.lo.s32", width, height)
        self.emit("cvta.to.global.u64 output, %0;", "cvta.to.global.u64 input, %1;", "mov.b32 parameter, %2;")
        self.emit(f"mov.b32 x, {x};", f"mad.lo.s32 rank, {row}, {width}, x;", f"mul.lo.s32 threads, {area}, {depth};")
        self.emit("mov.u32 block, %%ctaid.x;", "mad.lo.s32 index, block, threads, rank;", "mov.b32 zero, 0;")
        self.emit("mov.b32 sum, 0;", "mov.u32 tile, shared_bytes;", "mov.u64 frame, local_bytes;")
        self.emit("mad.wide.u32 result, index, 4, output;", "st.local.v4.u32 [frame], {x, rank, x, block};")
        mine = self.compute("r", "mad.lo.s32", "rank", 16, "tile")
        self.emit(f"st.shared.v4.u32 [{mine}], {{x, rank, x, block}};", "barrier.sync 0;")
        values = {kind: [] for kind in TYPES}
        loaded = self.compute("r", "ld.global.u32", f"[{self.element('input', 'index', 4)}]")
        for number in "parameter", "index", loaded, y:
            values["r"].append(self.compute("r", "mov.b32", number))
            values["p"].append(self.compute("p", "setp.lt.s32", number, 7))
            for kind, opcode in ("d", "s64.s32"), ("h", "u16.u32"), ("f", "rn.f32.s32"), ("g", "rn.f64.s32"):
                values[kind].append(self.compute(kind, f"cvt.{opcode}", number))
        for kind in "rdfp":
            self.variables[kind] = [self.compute(kind, f"mov.{TYPES[kind]}", name) for name in values[kind]]
            values[kind] += self.variables[kind]
        return Scope(0, "-1" if self.uses_warps else None, True, values=values)

    def text(self):
        self.statements(self.start())
        self.emit("finish:")
        for kind, names in self.variables.items():
            for name in names:
                self.keep(Scope(0, None, False, values={kind: []}), kind, name)
        self.emit("st.global.u32 [result], sum;")
        declarations = [f".reg .{name} {kind}_<{self.counts[kind]}>;" for kind, name in TYPES.items()]
        declarations += [".reg .b32 x, rank, threads, block, index, zero, sum, tile, parameter;"]
        declarations += [".reg .b64 input, output, result, frame;", ".local .align 16 .b8 local_bytes[16];"]
        declarations += [f".shared .align 16 .b8 shared_bytes[{16 * MOST_THREADS}];"]
        return "\n".join(["{", *declarations, *self.lines, "}"])


MAIN = """
int main()
{
    static unsigned words[INPUT_WORDS + OUTPUT_WORDS];
    for (unsigned i = 0; i < INPUT_WORDS; i++)
        words[i] = i % 3 ? i * 2654435761u : i % 41;
    unsigned *input, *output, *results = words + INPUT_WORDS;
    cudaMalloc(&input, 4 * INPUT_WORDS);
    cudaMalloc(&output, 4 * OUTPUT_WORDS);
    cudaMemcpy(input, words, 4 * INPUT_WORDS, cudaMemcpyHostToDevice);
    for (auto [seed, kernel] : kernels) {
        unsigned parameter = 0;
        for (dim3 shape : shapes) {
            cudaMemset(output, 0, 4 * OUTPUT_WORDS);
            kernel<<<BLOCKS, shape>>>(output, input, ++parameter);
            int status = cudaMemcpy(results, output, 4 * OUTPUT_WORDS, cudaMemcpyDeviceToHost);
            unsigned long long digest = 0;
            for (unsigned i = 0; i < OUTPUT_WORDS; i++)
                digest = (digest + results[i]) * 0x9e3779b97f4a7c15 + (digest >> 40);
            printf("seed %d, block %u x %u x %u: %llx\\n", seed, shape.x, shape.y, shape.z, digest);
            if (status)
                return 1;
        }
    }
}
"""


def program(seeds):
    parameters = "(unsigned *output, const unsigned *input, unsigned parameter)"
    lines = ["#include <stdio.h>"]
    lines += [
        f"enum {{ BLOCKS = {BLOCKS}, INPUT_WORDS = {INPUT_WORDS}, OUTPUT_WORDS = {SLOTS * SLOT_BYTES // 4 + 32} }};"
    ]
    for seed in seeds:
        body = f'R"({KernelWriter(seed).text()})" :: "l"(output), "l"(input), "r"(parameter) : "memory"'
        lines += [f"__global__ void kernel{seed}{parameters} {{ asm volatile({body}); }}"]
    rows = ", ".join(f"{{{seed}, kernel{seed}}}" for seed in seeds)
    lines += [f"struct {{ int seed; void (*kernel){parameters}; }} kernels[] = {{{rows}}};"]
    lines += [f"dim3 shapes[] = {{{', '.join(f'{{{x}, {y}, {z}}}' for x, y, z in BLOCK_SHAPES)}}};"]
    return "\n".join(lines) + MAIN
