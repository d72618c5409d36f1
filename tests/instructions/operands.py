"""The values that an instruction is tried on: edges first, then seeded random ones.

A change here changes the inputs, so the results must then be recorded again.
"""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

WARP = 32


@dataclass(frozen=True)
class Kind:
    """What an operand holds. An instruction with fewer operands gets more of the edges, so the best ones come first."""

    bits: int
    draw: Callable[[Random, int], int]  # A value for the thread with this number.
    edges: Sequence[int] = ()


def between(random: Random, low: int, high: int) -> int:
    """Python promises the same sequence in every release only for random(), and getrandbits() shares its stream."""
    return low + random.getrandbits(32) % (high - low + 1)


def pick(random: Random, values: Sequence[int]) -> int:
    return values[between(random, 0, len(values) - 1)]


def bit_pattern(random: Random, bits: int) -> int:
    """Random bits, which in half of the cases end in a tie or next to one."""
    value = random.getrandbits(bits)
    if random.getrandbits(1):
        return value
    tail = between(random, 1, bits)
    half = 1 << (tail - 1)
    return (value >> tail << tail | pick(random, [0, half, half, half - 1, half | 1, 2 * half - 1])) % (1 << bits)


def integer(bits: int) -> Kind:
    top, half = 1 << (bits - 1), 1 << (bits // 2)
    edges = [0, 1, -1, top, top - 1, 2, -2, half, half - 1, top + 1, 3, -3, 127, 128, 255, 256, -128, -129, -half]
    edges += [half // 2, 0x7FFFFF, 0x800000, 0xFFFFFF, 0x1000001, 2049, 65504, 65519, 65520, (1 << 53) + 1]

    def draw(random: Random, _: int) -> int:
        value = bit_pattern(random, pick(random, [bits, between(random, 1, bits)]))
        return pick(random, [value, -value]) % (1 << bits)

    return Kind(bits, draw, list(dict.fromkeys(edge % (1 << bits) for edge in edges)))


@dataclass(frozen=True)
class Format:
    exponent_bits: int
    fraction_bits: int

    @property
    def bits(self) -> int:
        return 1 + self.exponent_bits + self.fraction_bits

    @property
    def bias(self) -> int:
        return (1 << (self.exponent_bits - 1)) - 1

    @property
    def sign(self) -> int:
        return 1 << (self.bits - 1)

    @property
    def infinity(self) -> int:
        return self.sign - (1 << self.fraction_bits)

    def join(self, exponent: int, fraction: int) -> int:
        """A finite magnitude, with the nearest exponent that the format has."""
        return min(max(exponent + self.bias, 0), 2 * self.bias) << self.fraction_bits | fraction

    def near(self, value: float) -> int:
        significand, exponent = math.frexp(value)
        return self.join(exponent - 1, int((2 * significand - 1) * (1 << self.fraction_bits)))

    def decode(self, bits: int) -> float:
        magnitude = bits & (self.sign - 1)
        exponent, fraction = divmod(magnitude, 1 << self.fraction_bits)
        if magnitude >= self.infinity:
            value = math.nan if fraction else math.inf
        else:
            significand = fraction + (bool(exponent) << self.fraction_bits)
            value = math.ldexp(significand, max(exponent, 1) - self.bias - self.fraction_bits)
        return -value if bits & self.sign else value


FORMATS = {
    "e4m3": Format(4, 3),
    "e5m2": Format(5, 2),
    "f16": Format(5, 10),
    "bf16": Format(8, 7),
    "f32": Format(8, 23),
    "f64": Format(11, 52),
}

# Where an integer type or a narrower format ends, and ties.
POWERS = [7, 8, 15, 16, 31, 32, 63, 64, 126, 128, -6, -9, -10, -14, -16, -17, -24, -25, -126, -127, -134, -149, -150]
LANDMARKS = [2.0**power for power in POWERS] + [0.5, 1.5, 2.5, 448, 464, 57344, 61440, 65504, 65520]


def floating(form: Format) -> Kind:
    sign, infinity, normal, one = form.sign, form.infinity, 1 << form.fraction_bits, form.near(1)
    quiet, signalling = infinity | normal >> 1 | 1, sign | infinity | 1
    edges = [0, sign, one, infinity, sign | infinity, quiet, signalling, sign | 1, sign | one, infinity - 1, normal]
    edges += [1, normal - 1, one - 1, one + 1, sign | normal, sign | (infinity - 1), sign | (normal + 1)]
    edges += [form.near(0.5), form.near(2), form.near(3), sign | form.near(1.5), sign - 1, sign | (one - 1)]
    for landmark, step, negative in itertools.product(LANDMARKS, [-1, 0, 1], [0, sign]):
        edges.append(max(form.near(landmark) + step, 0) | negative)
    ranges = [(-3, 3), (-3, 3), (-28, 18), (-2, 66), (-form.bias - 2, 4 - form.bias), (-form.bias, form.bias)]
    ranges += [(-152, -120), (form.bias - 3, form.bias)]

    def draw(random: Random, _: int) -> int:
        exponent = between(random, *ranges[between(random, 0, len(ranges) - 1)])
        return form.join(exponent, bit_pattern(random, form.fraction_bits)) | sign * random.getrandbits(1)

    return Kind(form.bits, draw, list(dict.fromkeys(edges)))


def packed(element: Kind, count: int) -> Kind:
    def draw(random: Random, thread: int) -> int:
        return sum(edge_or_random(element, random, thread) << (index * element.bits) for index in range(count))

    repeat = sum(1 << (index * element.bits) for index in range(count))
    return Kind(element.bits * count, draw, [edge * repeat for edge in element.edges])


def matrix(form: Format) -> Kind:
    """A register of a matrix fragment. Each warp has magnitudes of its own, since one NaN would hide a whole sum."""
    specials = [0, 0, form.infinity, form.sign - 1, form.infinity - 1]
    ranges = [(0, 0), (-2, 2), (-7, 5), (-form.bias - 1, 2 - form.bias), (-form.bias // 2 - 8, -form.bias // 2)]
    ranges += [(form.bias // 2 - 2, form.bias // 2), (-form.bias, form.bias // 2), (-1, 1)]

    def draw(random: Random, thread: int) -> int:
        regime = thread // WARP % len(ranges)
        value = form.join(between(random, *ranges[regime]), random.getrandbits(form.fraction_bits))
        if regime == 7 and between(random, 0, 23) == 0:
            value = pick(random, specials)
        if regime in (4, 6) and between(random, 0, 2) == 0:
            value = 0
        return value | form.sign * random.getrandbits(1)

    return packed(Kind(form.bits, draw), max(32 // form.bits, 1))


def around(form: Format, values: Sequence[float]) -> Kind:
    """A few steps from one of the values, with either sign."""
    centres = [form.near(value) for value in values]

    def draw(random: Random, _: int) -> int:
        return pick(random, centres) + between(random, -3, 3) | form.sign * random.getrandbits(1)

    return Kind(form.bits, draw)


def members(thread: int) -> int:
    """Each warp falls into two groups of lanes. This is the mask of the thread's group."""
    random = Random(thread // WARP)
    mask = random.getrandbits(WARP) & pick(random, [0, 0xFFFF, 0xFFFFFFFF, random.getrandbits(WARP), 0xFFFFFFFF])
    return mask if mask >> (thread % WARP) & 1 else mask ^ 0xFFFFFFFF


def fellow(random: Random, thread: int) -> int:
    mask = members(thread)
    return pick(random, [lane for lane in range(WARP) if mask >> lane & 1])


def segments(_: Random, thread: int) -> int:
    """The last operand of a shuffle, as the intrinsics make it for each width."""
    warp = thread // WARP
    return (WARP - (WARP >> warp % 6)) << 8 | [31, 0][warp // 6 % 2]


KINDS = {f"{letter}{bits}": integer(bits) for letter in "bsu" for bits in (8, 16, 32, 64)}
KINDS |= {name: floating(form) for name, form in FORMATS.items()}
KINDS |= {f"{name}x2": packed(KINDS[name], 2) for name in ("f16", "bf16", "e4m3", "e5m2", "s16", "u16")}
KINDS |= {f"matrix.{name}": matrix(form) for name, form in FORMATS.items()}
KINDS |= {f"one.{name}": around(form, [0.5, 1, 1, 2]) for name, form in FORMATS.items()}
KINDS |= {
    f"least.{name}": around(form, [2.0 ** (1 - form.bias), 2.0 ** (2 - form.bias)]) for name, form in FORMATS.items()
}
KINDS |= {
    "u8x4": packed(KINDS["u8"], 4),
    "pred": Kind(1, lambda random, _: random.getrandbits(1), [0, 1]),
    "pred32": Kind(32, lambda random, _: random.getrandbits(1), [0, 1]),
    "count": Kind(32, lambda random, _: between(random, 0, 70), [0, 1, 31, 32, 33, 64, 256, 0xFFFFFFFF, 16, 63, 257]),
    "offset": Kind(32, lambda random, _: between(random, -12, 12) % (1 << 32), [0, 1, 0xFFFFFFFF, 32]),
    "lane": Kind(32, lambda random, _: between(random, 0, 31), [0, 31]),
    "noise": Kind(32, lambda random, _: random.getrandbits(32)),
    "noise64": Kind(64, lambda random, _: random.getrandbits(64)),
    "few": Kind(32, lambda random, thread: between(random, 0, thread // WARP % 5)),
    "few64": Kind(64, lambda random, thread: between(random, 0, thread // WARP % 5) << 31),
    "ballot": Kind(1, lambda random, thread: [0, 1, random.getrandbits(1)][thread // WARP % 3]),
    "members": Kind(32, lambda _, thread: members(thread)),
    "fellow": Kind(32, fellow),
    "segments": Kind(32, segments),
    "special": Kind(32, lambda random, _: pick(random, [0, 1, 0x7F800000, 0x7FC00001]) | random.getrandbits(1) << 31),
    "angle": Kind(32, lambda random, _: FORMATS["f32"].near(random.random() * 6.3) | random.getrandbits(1) << 31),
}


def edge_or_random(kind: Kind, random: Random, thread: int) -> int:
    if kind.edges and random.getrandbits(3) == 0:
        return pick(random, kind.edges[:24])
    return kind.draw(random, thread)


@functools.cache
def input_rows(names: tuple[str, ...], threads: int) -> list[tuple[int, ...]]:
    """The operands of each thread: every combination of the best edges, for over half of them, then random values."""
    kinds = [KINDS[name] for name in names]
    depth = int((threads * 0.57) ** (1 / len(kinds)))
    rows = list(itertools.product(*(kind.edges[:depth] for kind in kinds)))
    random = Random(" ".join(names))
    return rows + [tuple(edge_or_random(kind, random, row) for kind in kinds) for row in range(len(rows), threads)]
