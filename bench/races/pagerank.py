"""PageRank for a fixed number of steps on an R-MAT graph."""

import re
import statistics
from collections.abc import Iterator
from functools import partial

from races.harness import STEPS, Bench, Run, Runner, median, medians, require
from races.table import Row


def job_for(path: str) -> list[object]:
    return ["pagerank", path, "--max-iter", STEPS, "--tol", 0]


def prepare(bench: Bench) -> tuple[str, list[object]]:
    """Writes graph.el. Gives the work in words, and Yoke's arguments."""
    edges = bench.scaled(1 << 25)
    bench.generate("graph", "-n", edges, "--distinct", bench.scaled(1 << 21), "-o", "graph.el")
    return f"PageRank, {edges:,} edges", job_for("graph.el")


def gap_step(run: Run) -> float:
    """GAP times only a whole trial, which leaves out reading and building the graph."""
    return float(re.findall(r"Trial Time:\s*(\S+)", run.output)[0]) / STEPS


def race(bench: Bench, work: str, path: str, targets: tuple[float, float], ids: str = "numbers") -> Iterator[Row]:
    """`targets` are for one step and for the whole process. GAP reads only numbers, and only it times its steps."""
    job = job_for(path)
    gap = partial(bench.run, bench.options.gap, "-f", path, "-i", STEPS, "-t", 0, "-n", 1)
    runners: dict[str, Runner] = {"NetworKit": partial(bench.peer, "pagerank", path, STEPS, ids)}
    if bench.options.gap and ids == "numbers":
        runners["GAP"] = gap
    (ours,), peers = bench.contest([partial(bench.yoke_with_report, *job, "-o", "ranks")], runners)
    with (bench.folder / "ranks").open() as ranks:
        highest = [next(ranks).split()[0] for _ in range(10)]
    require(peers["NetworKit"][-1].report["highest"] == highest, "NetworKit ranks other vertices highest")
    if "GAP" in runners:
        # GAP drops repeated edges and self-loops, so only Yoke's first vertex is sought among its highest.
        listed = re.findall(r"^(\d+):", gap("-a").output, re.MULTILINE)
        require(highest[0] in listed, "GAP ranks other vertices highest")
        step = median(ours, lambda run: statistics.median(run.report["iteration_seconds"]))
        yield Row(f"{work}, one step", step, {"GAP": median(peers["GAP"], gap_step)}, targets[0])
    yield Row(f"{work}, text to ranks", median(ours), medians(peers), targets[1])


def rows(bench: Bench) -> Iterator[Row]:
    work, _ = prepare(bench)
    yield from race(bench, work, "graph.el", (2.5, 4))
