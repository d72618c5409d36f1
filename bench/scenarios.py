"""What is timed: each project's cold build, and then its scenarios, one after another in the same folders."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import workloads
from tools import Tool

Prepare = Callable[[Tool], None]
Steps = Callable[[int], list[tuple[str, Prepare]]]

# Successive ones differ in their shape and in their number of lines. None changes a result, or adds much to a
# compile even where it is unrolled, since a peer may be timed on only one of the texts.
KERNEL_STATEMENTS = [
    "if ({variable} > {number}e6f) {variable} = 0;",
    "if ({variable} < -{number}e6f)\n    {variable} *= 0.5f;",
]
HOST_STATEMENTS = [
    "if ({variable} > {number}000000) cudaDeviceSynchronize();",
    "for (int pass = {number}000000; pass < {variable}; pass += 1000000)\n    cudaStreamSynchronize(nullptr);",
]


@dataclass
class Scenario:
    name: str
    title: str
    kind: str  # as in results.Row
    steps: Steps  # from the number of runs, each run's variant and what is done before it
    without: str = ""  # a peer that cannot take part


@dataclass
class Project:
    name: str  # of its cold build, as a scenario
    title: str  # likewise; empty if that is not reported
    files: Callable[[], dict[str, str]]
    tools: str  # "cmake", "nvcc", "launcher", "setup.py" or "load"
    scenarios: list[Scenario] = field(default_factory=list)
    peers: tuple[str, ...] = ("ninja", "ccache", "sccache")  # of those that CMake drives
    takes_three_archs: bool = False
    fills_the_cores: bool = False  # by itself, so that nvcc's --threads would only add overhead
    is_short: bool = False  # its cold build needs more runs


def change(tool: Tool, name: str, new_text: Callable[[str], str]) -> None:
    tool.write({name: new_text((tool.sources / name).read_text())})


def edits(name: str, marker: str, constant: str, variable: str) -> Steps:
    """Gives the marked line constants that no build has seen, and then puts new statements before it."""
    statements = KERNEL_STATEMENTS if marker == "KERNEL_EDIT" else HOST_STATEMENTS
    added = f" // BEFORE_{marker.partition('_')[0]}\n"

    def constant_of(run: int) -> str:
        return f"{constant[:-1]}{run + 1}1f" if constant.endswith("f") else str(int(constant) + run + 1)

    def set_constant(run: int, text: str) -> str:
        old, lines = constant_of(run - 1) if run else constant, text.splitlines(keepends=True)
        return "".join(line.replace(old, constant_of(run)) if marker in line else line for line in lines)

    def set_statement(run: int, text: str) -> str:
        statement = statements[run % len(statements)].format(variable=variable, number=run + 1)
        new = "".join(f"    {line}{added}" for line in statement.splitlines())
        kept = (line for line in text.splitlines(keepends=True) if not line.endswith(added))
        return "".join(new + line if marker in line else line for line in kept)

    def steps(runs: int) -> list[tuple[str, Prepare]]:
        texts = [("constant" if run else "first", partial(set_constant, run)) for run in range(runs + 1)]
        texts += [("statement", partial(set_statement, run)) for run in range(runs)]
        return [(variant, partial(change, name=name, new_text=new_text)) for variant, new_text in texts]

    return steps


def kernel_and_host(prefix: str, title: str, name: str, in_kernel: str, on_host: str, constant: str) -> list[Scenario]:
    return [
        Scenario(f"{prefix}-kernel", f"{title}, kernel edit", "edit", edits(name, "KERNEL_EDIT", "1.25f", in_kernel)),
        Scenario(f"{prefix}-host", f"{title}, host edit", "edit", edits(name, "HOST_EDIT", constant, on_host)),
    ]


def insertions(name: str, before: str, text: str) -> Steps:
    def insert(run: int, old: str) -> str:
        return old.replace(before, text.format(run) + before, 1)

    return lambda runs: [("", partial(change, name=name, new_text=partial(insert, run))) for run in range(runs)]


def repeats(times: int, prepare: Prepare) -> Steps:
    """For builds so short that they need many runs."""
    return lambda runs: [("", prepare)] * times * runs


def tree(count: int) -> Project:
    name, title = f"tree{count}", f"{count:,} tiny C++ files"
    scenarios = [
        Scenario(f"{name}-edit", f"{title}, one edited", "edit", insertions("group_0/part_0.cpp", '0"); }', "{}")),
        Scenario(f"{name}-nothing", f"{title}, nothing to do", "again", repeats(10, lambda _: None)),
    ]
    return Project(f"{name}-cold", f"{title}, cold", partial(workloads.tree, count), "cmake", scenarios, ("ninja",))


def launcher_hit(stem: str) -> Project:
    hit = Scenario(f"{stem}-hit", f"Launcher, cache hit on {stem}.cu", "again", repeats(10, lambda tool: tool.clean()))
    return Project("", "", lambda: {"k.cu": workloads.stored("speed")[f"{stem}.cu"]}, "launcher", [hit])


ON_SPEED = [
    *kernel_and_host("thrust", "thrust.cu", "thrust.cu", "s", "n", "1000"),
    Scenario("thrust-comment", "thrust.cu, new comment", "edit", insertions("thrust.cu", "struct scale", "// {}\n")),
    *kernel_and_host("heavy", "heavy.cu", "heavy.cu", "acc[i][j]", "n", "1000"),
    Scenario("clean", "bench/speed, from a warm cache", "again", repeats(3, lambda tool: tool.clean()), "ninja"),
]
PROJECTS = [
    Project(
        "torch-cold",
        "PyTorch extension, cold",
        partial(workloads.stored, "extension"),
        "setup.py",
        kernel_and_host("torch", "PyTorch extension", "leaky.cu", "slope", "input.numel()", "0.25f"),
    ),
    Project(
        "load-cold",
        "PyTorch's load, cold",
        partial(workloads.stored, "extension"),
        "load",
        [
            *kernel_and_host("load", "PyTorch's load", "leaky.cu", "slope", "input.numel()", "0.25f"),
            Scenario(
                "load-binding", "PyTorch's load, binding edit", "edit", insertions("bindings.cpp", "Scales", "{} ")
            ),
            Scenario("load-nothing", "PyTorch's load, nothing to do", "again", repeats(2, lambda _: None)),
        ],
    ),
    Project(
        "headers-cold",
        "Heavy headers, cold",
        partial(workloads.stored, "headers"),
        "cmake",
        kernel_and_host("headers", "Heavy headers", "headers.cu", "value", "count", "1000"),
        takes_three_archs=True,
    ),
    Project("cold", "bench/speed, cold", partial(workloads.stored, "speed"), "cmake", ON_SPEED, takes_three_archs=True),
    Project(
        "many",
        "40 files that share their includes, cold",
        partial(workloads.small_files, 40),
        "cmake",
        takes_three_archs=True,
        fills_the_cores=True,
    ),
    Project(
        "one",
        "One small file, cold",
        workloads.one_file,
        "nvcc",
        kernel_and_host("one", "One small file", "one.cu", "value", "count", "1000"),
        is_short=True,
    ),
    tree(200),
    tree(2000),
    launcher_hit("tiny"),
    launcher_hit("thrust"),
]
NAMES = [name for project in PROJECTS for name in (project.name, *(each.name for each in project.scenarios)) if name]
