"""Prints a data file of run.py as the Markdown table of docs/performance.md, and draws its chart."""

import argparse
import math
from html import escape
from pathlib import Path
from statistics import median

from results import Results, Row, Run
from scenarios import NAMES

COLUMNS = {
    "Plain nvcc": ("ninja", "nvcc", "setup.py", "load"),
    "with ccache": ("ccache",),
    "with sccache": ("sccache",),
}
VARIANTS = {"first": "first edit", "constant": "a constant", "statement": "a statement", "": ""}
# The chart has no background, and these stand out from both a white and a nearly black one.
TEXT, BAR, MARK = "#747c87", "#2f81f7", "#d9730d"


def in_order(results: Results) -> list[Row]:
    order = {name: index for index, name in enumerate(NAMES)}
    return sorted(results.rows, key=lambda row: (row.archs, order.get(row.scenario, len(order))))


def middle(runs: list[Run]) -> float:
    return median(run.seconds for run in runs)


def own_runs(row: Row) -> dict[str, list[Run]]:
    runs = {name: [run for run in row.runs if (run.tool, run.variant) == ("cubuild", name)] for name in VARIANTS}
    return {name: some for name, some in runs.items() if some}


def best_peer_seconds(row: Row) -> float:
    """A peer does the same work for each variant of an edit, so its runs are taken together."""
    peers = {run.tool for run in row.runs} - {"cubuild"}
    return min(middle([run for run in row.runs if run.tool == peer]) for peer in peers)


def figure(value: float, digits: int = 3) -> str:
    return f"{float(f'{value:.{digits}g}'):g}"


def cell(runs: list[Run]) -> str:
    if not runs:
        return ""
    scale, unit = (1000, "ms") if middle(runs) < 0.1 else (1, "s")
    times = [scale * run.seconds for run in runs]
    text = f"{figure(median(times))} {unit}"
    if len(runs) > 1:
        text += f" ({figure(min(times))}-{figure(max(times))})"
    if peaks := [run.peak_bytes / 2**20 for run in runs if run.peak_bytes is not None]:
        text += f", {max(peaks) / 1024:.1f} GB" if max(peaks) >= 995 else f", {figure(max(peaks), 2)} MB"
    afterwards = median(run.background_seconds for run in runs)
    return f"{text}, then {figure(afterwards, 2)} s" if afterwards >= 0.5 else text


def table(results: Results) -> str:
    lines = [f"| Scenario | Edit | Ratio | cubuild | {' | '.join(COLUMNS)} |", "|---" * (4 + len(COLUMNS)) + "|"]
    for row in in_order(results):
        title = row.title if row.archs == 1 else f"{row.title}, {row.archs} architectures"
        peers = [cell([run for run in row.runs if run.tool in tools]) for tools in COLUMNS.values()]
        for variant, runs in own_runs(row).items():
            ratio = f"**{figure(best_peer_seconds(row) / middle(runs))}**"
            lines.append("| " + " | ".join([title, VARIANTS[variant], ratio, cell(runs), *peers]) + " |")
            title, peers = "", [""] * len(peers)
    return "\n".join([results.machine, "", *(line.replace("|  ", "| ") for line in lines)])


def chart(results: Results) -> str:
    """One bar for each edit and cold build, on a scale of doublings. Of an edit's variants it takes the slower."""
    rows = [row for row in in_order(results) if row.archs == 1]
    groups = {"After an edit": "edit", "From nothing": "cold"}
    ratios = [
        best_peer_seconds(row) / middle(runs) for row in rows if row.kind != "again" for runs in own_runs(row).values()
    ]
    least, most = min(math.floor(math.log2(min(ratios))), 0), max(math.ceil(math.log2(max(ratios))), 1)
    left, right, width, pitch = 290, 660, 860, 22

    def x_of(ratio: float) -> float:
        return round(left + (math.log2(ratio) - least) / (most - least) * (right - left), 1)

    def text(x: float, y: float, words: str, anchor: str = "start", bold: bool = False) -> str:
        weight = ' font-weight="bold"' if bold else ""
        return f'<text x="{x}" y="{y + 4.5}" text-anchor="{anchor}"{weight}>{escape(words)}</text>'

    def bar(start: float, end: float, y: float) -> str:
        return (
            f'<rect x="{min(start, end)}" y="{y - 6}" width="{max(abs(end - start), 1):.1f}" height="12" fill="{BAR}"/>'
        )

    def diamond(x: float, y: float) -> str:
        return f'<path d="M{x} {y - 5.5}l5.5 5.5l-5.5 5.5l-5.5 -5.5z" fill="{MARK}"/>'

    heading = "How many times as fast cubuild is as the fastest of the other tools"
    shapes, top = [text(8, 16, heading, bold=True)], 44
    y = top
    for group, kind in groups.items():
        members = [row for row in rows if row.kind == kind]
        if members:
            shapes.append(text(8, y + 6, group, bold=True))
            y += pitch + 6
        for row in members:
            peer, own = best_peer_seconds(row), {name: middle(runs) for name, runs in own_runs(row).items()}
            first = own.pop("first", None)
            ours = max(own.values())
            shapes += [text(8, y, row.title.removesuffix(", cold")), bar(x_of(1), x_of(peer / ours), y)]
            shapes += [diamond(x_of(peer / first), y)] if first else []
            shapes.append(text(right + 56, y, f"{figure(peer / ours, 2)}×", "end", bold=True))
            shapes.append(text(right + 68, y, f"{figure(peer, 2)} s → {figure(ours, 2)} s"))
            y += pitch
    grid = []
    for ratio in (2.0**power for power in range(least, most + 1)):
        opacity = 1 if ratio == 1 else 0.3
        grid.append(f'<path d="M{x_of(ratio)} {top}V{y - 8}" stroke="{TEXT}" stroke-opacity="{opacity}"/>')
        grid.append(text(x_of(ratio), y + 4, f"{ratio:g}×", "middle"))
    y += 32
    shapes += [bar(8, 28, y), text(34, y, "later edits: the slower of a changed constant and a new statement")]
    shapes += [diamond(520, y), text(532, y, "the first edit")]
    shapes.append(text(8, y + pitch, results.machine.partition(",")[0]))
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {y + pitch + 14}" width="{width}" role="img" '
        f'font-family="sans-serif" font-size="13" fill="{TEXT}">'
    )
    return "\n".join([opening, f"<title>{heading}</title>", *grid, *shapes, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--chart", type=Path, metavar="FILE.svg")
    options = parser.parse_args()
    results = Results.load(options.results)
    print(table(results))
    if options.chart:
        options.chart.write_text(chart(results), encoding="utf-8")


if __name__ == "__main__":
    main()
