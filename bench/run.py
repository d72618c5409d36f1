"""Times cubuild beside CMake with Ninja, ccache and sccache. It adds to a data file, and prints that as a table."""

import argparse
import os
import shutil
import signal
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import emulation
import processes
import report
import same_code
from load import Load
from results import Results, Row
from scenarios import NAMES, PROJECTS, Prepare, Project
from tools import BareNvcc, CMake, Cubuild, Launched, SetupPy, Tool, call, install_peers, install_torch

ROOT = Path(__file__).resolve().parent.parent
ARCHS = {1: [90], 3: [80, 86, 90]}
SCENARIOS = [*NAMES, "emulation"]
PEERS = ["ninja", "ccache", "sccache"]


def tools_for(project: Project, folder: Path, archs: list[int], options: argparse.Namespace) -> list[Tool]:
    """cubuild comes first."""
    cubuild, ours, theirs = options.cubuild, folder / "cubuild", folder / "peer"
    if project.tools in ("setup.py", "load"):
        python = options.python or install_torch(options.peers_folder / "torch")
        way = Load if project.tools == "load" else SetupPy
        return [way(cubuild, python, ours, archs), way(None, python, theirs, archs)]
    if project.tools == "launcher":
        return [Launched(cubuild, ours), Launched(None, theirs)]
    if project.tools == "nvcc":
        return [Cubuild(cubuild, ours, archs), BareNvcc("nvcc", theirs, archs)]
    threads = len(archs) > 1 and not project.fills_the_cores
    peers = [name for name in project.peers if name in options.peers] or project.peers
    return [Cubuild(cubuild, ours, archs), *(CMake(name, folder / name, archs, threads) for name in peers)]


def compare(row: Row, tools: list[Tool], steps: list[tuple[str, Prepare]], peer_runs: int) -> None:
    """Every run starts with another tool, so that a drift in the machine's speed falls on all alike. The peers build
    only after the last steps, and so end with the same sources."""
    for index, (variant, prepare) in enumerate(steps):
        for tool in tools[index % len(tools) :] + tools[: index % len(tools)]:
            prepare(tool)
            if tool is not tools[0] and index < len(steps) - peer_runs:
                continue
            others = [other.background for other in tools if other is not tool]
            before = sum(other.cpu_seconds() for other in others)
            run = tool.measured_build(variant)
            stolen = sum(other.cpu_seconds() for other in others) - before
            if stolen > 0.05 + run.seconds / 50:
                sys.exit(f"{row.scenario}: another tool worked for {stolen:.2f} s while {tool.name} was timed")
            row.runs.append(run)
            print(f"{row.title or 'first build'}: {tool.name} {run.seconds:.3g} s {variant}".strip(), file=sys.stderr)
    for peer in tools[1:]:
        if fault := same_code.difference(tools[0].program(), peer.program()):
            sys.exit(f"{row.scenario}: cubuild and {peer.name}: {fault}")
    tools[0].check()


def measure(project: Project, archs: list[int], options: argparse.Namespace, results: Results) -> None:
    def record(row: Row, tools: list[Tool], steps: list[tuple[str, Prepare]], peer_runs: int = 0) -> None:
        compare(row, tools, steps, peer_runs or len(steps))
        if row.scenario:
            results.put(row)
            results.save(options.results)

    with tempfile.TemporaryDirectory(prefix="cubuild-bench-") as folder, ExitStack() as stack:
        tools = tools_for(project, Path(folder), archs, options)
        for tool in tools:
            stack.callback(tool.stop)
            tool.write(project.files())
        tools[0].warm_up()
        # The scenarios need a cold build anyway, so it is always timed.
        cold_runs = options.cold_runs if project.name in options.scenarios else 1
        cold: list[tuple[str, Prepare]] = [("", lambda tool: tool.forget())]
        record(
            Row(project.name, project.title, "cold", len(archs)),
            tools,
            cold * (3 * options.runs if project.is_short else cold_runs),
        )
        for scenario in (scenario for scenario in project.scenarios if scenario.name in options.scenarios):
            taking_part = [tool for tool in tools if tool.name != scenario.without]
            if len(taking_part) > 1:
                row = Row(scenario.name, scenario.title, scenario.kind, len(archs))
                record(row, taking_part, scenario.steps(options.runs), options.peer_runs if row.kind == "edit" else 0)


def describe_machine() -> str:
    model = Path("/proc/cpuinfo").read_text().partition("model name")[2].partition("\n")[0].strip(" \t:")
    present = filter(shutil.which, ("cmake", "ccache", "sccache", "g++"))
    versions = [call([name, "--version"], ROOT, dict(os.environ)) for name in present]
    nvcc = call(["nvcc", "--version"], ROOT, dict(os.environ)).split("release ")[1].split(",")[0]
    names = ", ".join(version.splitlines()[0] for version in versions)
    return f"{len(os.sched_getaffinity(0))} cores of {model}; CUDA {nvcc}, {names}"


def count(text: str) -> int:
    if not text.isdigit() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a count of 1 or more")
    return int(text)


def absolute(text: str) -> Path:
    return Path(text).resolve()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help=f"{', '.join(SCENARIOS)}; all by default")
    parser.add_argument("--archs", type=int, choices=ARCHS, help="how many architectures; both by default")
    parser.add_argument("--runs", type=count, default=3, help="of each kind of edit; short scenarios take more")
    parser.add_argument("--peer-runs", type=count, help="time the peers on only this many of a scenario's edits")
    parser.add_argument("--cold-runs", type=count, default=1)
    parser.add_argument("--peers", type=lambda text: text.split(","), default=PEERS, help=f"of {','.join(PEERS)}")
    parser.add_argument("--results", type=absolute, default=ROOT / "build" / "bench.json", help="the data file")
    parser.add_argument("--cubuild", type=absolute, default=ROOT / "build" / "cubuild")
    parser.add_argument("--peers-folder", type=absolute, default=ROOT / "build" / "peers", help="to install them in")
    parser.add_argument(
        "--python",
        type=lambda name: Path(shutil.which(name) or name).absolute(),
        help="one that has PyTorch; else it is installed",
    )
    options = parser.parse_intermixed_args()
    for kind, given, known in (("scenario", options.scenarios, SCENARIOS), ("peer", options.peers, PEERS)):
        if unknown := set(given) - set(known):
            parser.error(f"no {kind} is named {', '.join(sorted(unknown))}")
    options.scenarios = options.scenarios or SCENARIOS
    return options


def main() -> None:
    options = parse_options()
    if "emulation" in options.scenarios:
        print(emulation.table(options.cubuild, options.peers_folder), end="\n\n", flush=True)
    if options.scenarios == ["emulation"]:
        return
    install_peers(options.peers_folder)
    machine = describe_machine()
    results = Results.load(options.results) if options.results.exists() else Results(machine)
    if results.machine != machine:
        sys.exit(f"{options.results} is from {results.machine}\n  name another file with --results")
    processes.adopt_orphans()
    # So that the tools' processes are ended then too.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    for archs in [ARCHS[options.archs]] if options.archs else ARCHS.values():
        for project in PROJECTS:
            names = {project.name, *(scenario.name for scenario in project.scenarios)}
            if names & set(options.scenarios) and (len(archs) == 1 or project.takes_three_archs):
                measure(project, archs, options, results)
    print(report.table(results))


if __name__ == "__main__":
    main()
