#!/usr/bin/env python3
"""Times the yoke command beside its peers on generated data, checks that the answers agree, and prints a table.

The peers are installed from PyPI into a throwaway environment. The exit status is 1 if a target is missed.
"""

import argparse
import filecmp
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

PACKAGES = ["scikit-learn", "networkit", "polars", "duckdb"]
BENCH = Path(__file__).resolve().parent
STEPS = 20
BUDGET_MB = 40
OVERHEAD_MB = 64


@dataclass
class Run:
    seconds: float
    peak_mb: float
    output: str


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder
        self.missed = False
        threads = str(options.threads)
        self.environment = os.environ | {"OMP_NUM_THREADS": threads, "POLARS_MAX_THREADS": threads}
        self.environment["YOKE_CACHE_DIR"] = str(folder / "cache")
        # Each peer's BLAS should choose its own kernels.
        self.environment = {name: value for name, value in self.environment.items() if not name.startswith("OPENBLAS")}
        self.python = options.python or folder / "peers/bin/python"
        if not options.python:
            venv.create(folder / "peers", with_pip=True)
            self.run(self.python, "-m", "pip", "install", "--quiet", *PACKAGES)

    def run(self, *command: object) -> Run:
        with tempfile.TemporaryFile("w+") as output:
            began = time.perf_counter()
            process = subprocess.Popen(list(map(str, command)), cwd=self.folder, env=self.environment, stdout=output)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - began
            require(status == 0, f"{command} failed")
            output.seek(0)
            return Run(seconds, usage.ru_maxrss / 1024, output.read())

    def generate(self, *arguments: object) -> None:
        self.run(self.options.yoke, "generate", *arguments)

    def yoke(self, *arguments: object) -> Run:
        return self.run(self.options.yoke, *arguments, "--quiet", "--threads", self.options.threads)

    def peer(self, job: str, *arguments: object) -> Run:
        return self.run(self.python, BENCH / "peer_jobs.py", job, self.options.threads, *arguments)

    def same_files(self, first: str, second: str) -> bool:
        return filecmp.cmp(self.folder / first, self.folder / second, shallow=False)

    def race(self, *runners: Callable[[], Run]) -> list[Run]:
        """Runs the first once to warm its caches, then all in turns. Gives each one's run of median time."""
        runners[0]()
        turns = [[runner() for runner in runners] for _ in range(self.options.runs)]
        columns = list(zip(*turns, strict=True))
        medians = [statistics.median_low(run.seconds for run in runs) for runs in columns]
        return [
            next(run for run in runs if run.seconds == median) for runs, median in zip(columns, medians, strict=True)
        ]

    def row(self, work: str, ours: Run, peer: str, theirs: Run, target: float) -> None:
        ratio = theirs.seconds / ours.seconds
        self.missed |= ratio < target
        verdict = (f"{target:.2g}x" if target else "none") + (", missed" if ratio < target else "")
        cells = [
            work,
            f"{ours.seconds:.2f}",
            f"{ours.peak_mb:.0f}",
            peer,
            f"{theirs.seconds:.2f}",
            f"{theirs.peak_mb:.0f}",
        ]
        print("|", " | ".join([*cells, f"{ratio:.2f}x", verdict]), "|", flush=True)

    def spill_row(self, work: str, arguments: list[object], flag: str, target: float) -> None:
        """The same job within a small budget, beside itself in memory."""
        small, roomy = self.race(
            lambda: self.yoke(*arguments, flag, "small", "--device", "host", "--memory", f"{BUDGET_MB}M"),
            lambda: self.yoke(*arguments, flag, "roomy", "--device", "host"),
        )
        require(self.same_files("small", "roomy"), f"{work} depends on the budget")
        self.missed |= small.peak_mb > BUDGET_MB + OVERHEAD_MB
        self.row(f"{work}, `--memory {BUDGET_MB}M`", small, "Yoke in memory", roomy, target)


def require(condition: bool, message: str) -> None:
    if not condition:
        sys.exit(f"peers.py: {message}")


def kmeans_shape(bench: Bench, rows: int, columns: int, k: int, target: float) -> None:
    for name, count in (("points.npy", rows), ("start.npy", k)):
        bench.generate("points", "-n", count, "-d", columns, "-k", k, "--spread", 8, "-o", name)
    inertias: list[float] = []

    def ours() -> Run:
        settings = ["--init", "start.npy", "--max-iter", STEPS, "--tol", 0, "--algorithm", "lloyd", "--device", "cpu"]
        run = bench.yoke("kmeans", "points.npy", "-k", k, *settings, "--report", "report.json")
        report = json.loads((bench.folder / "report.json").read_text())
        require(report["iterations"] == STEPS, "k-means ended early")
        inertias.append(report["result"]["inertia"])
        return Run(report["seconds"]["compute"], run.peak_mb, "")

    def theirs() -> Run:
        run = bench.peer("kmeans", "points.npy", "start.npy", STEPS)
        report = json.loads(run.output)
        require(report["iterations"] == STEPS, "scikit-learn ended early")
        inertias.append(report["inertia"])
        return Run(report["seconds"], run.peak_mb, "")

    yoke, peer = bench.race(ours, theirs)
    require(max(inertias) / min(inertias) < 1.001, f"the inertias differ: {inertias}")
    bench.row(f"k-means, {rows:,} x {columns}, k = {k}", yoke, "scikit-learn", peer, target)


def kmeans(bench: Bench) -> None:
    for shape in ((2_000_000, 16, 64, 2), (10_000_000, 3, 8, 2), (500_000, 128, 256, 1), (3_000_001, 7, 10, 2)):
        kmeans_shape(bench, *shape)


def pagerank(bench: Bench) -> None:
    bench.generate("graph", "-n", 1 << 25, "--distinct", 1 << 21, "-o", "graph.el")
    job: list[object] = ["pagerank", "graph.el", "--max-iter", STEPS, "--tol", 0]
    runners = [lambda: bench.yoke(*job, "-o", "ranks"), lambda: bench.peer("pagerank", "graph.el", STEPS)]
    gap = [bench.options.gap, "-f", "graph.el", "-i", STEPS, "-t", 0, "-n", 1]
    ours, networkit, *others = bench.race(*runners, *([lambda: bench.run(*gap)] if bench.options.gap else []))
    with (bench.folder / "ranks").open() as ranks:
        highest = [next(ranks).split()[0] for _ in range(10)]
    require(networkit.output.split() == highest, "NetworKit ranks other vertices highest")
    bench.row("PageRank, 33.6M edges, text to ranks", ours, "NetworKit", networkit, 1)
    for other in others:
        # GAP drops repeated edges and self-loops, so only its first vertex is compared.
        require(
            highest[0] in re.findall(r"^(\d+):", bench.run(*gap, "-a").output, re.MULTILINE),
            "GAP ranks other vertices highest",
        )
        bench.row("The same", ours, "GAP", other, 1)
    bench.spill_row("PageRank", job, "-o", 0)


def bayes(bench: Bench) -> None:
    for name, rows, seed in (("train.svm", 1_000_000, 0), ("test.svm", 10_000, 1)):
        bench.generate("libsvm", "-n", rows, "-k", 20, "--seed", seed, "-o", name)
    job: list[object] = ["bayes", "train", "train.svm"]
    ours, theirs = bench.race(lambda: bench.yoke(*job, "--model", "model"), lambda: bench.peer("bayes", "train.svm"))
    labels = bench.yoke("bayes", "predict", "test.svm", "--model", "model").output
    require(labels == bench.peer("bayes", "train.svm", "test.svm").output, "scikit-learn predicts other labels")
    bench.row("Naive Bayes, 50M non-zeros, LIBSVM to model", ours, "scikit-learn", theirs, 1)
    bench.spill_row("Naive Bayes", job, "--model", 0)


def wordcount(bench: Bench) -> None:
    bench.generate("words", "-n", 5_600_000, "--distinct", 1_000_000, "-o", "words.txt")
    job: list[object] = ["wordcount", "words.txt"]
    ours, theirs = bench.race(
        lambda: bench.yoke(*job, "-o", "ours"), lambda: bench.peer("wordcount", "words.txt", "theirs")
    )
    require(bench.same_files("ours", "theirs"), "DuckDB counts otherwise")
    bench.row("Word count, 67M words of 1M, text to sorted counts", ours, "DuckDB", theirs, 1)
    bench.generate("words", "-n", 5_600_000, "--distinct", 5_000_000, "-o", "words.txt")
    bench.spill_row("Word count, 67M words of 5M", job, "-o", 1 / 3)


def main() -> int:
    jobs = {job.__name__: job for job in (kmeans, pagerank, bayes, wordcount)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=jobs, default=list(jobs))
    parser.add_argument("--yoke", type=os.path.abspath, default=BENCH.parent / "build/release/yoke")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--gap", type=os.path.abspath, help="the GAP Benchmark Suite's pr_spmv, to time it too")
    parser.add_argument("--python", type=os.path.abspath, help="an interpreter that already has the peers")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="yoke-peers-") as folder:
        bench = Bench(options, Path(folder))
        print("| Work | Yoke s | Yoke MB | Peer | Peer s | Peer MB | Speed-up | Target |")
        print("| --- | ---: | ---: | --- | ---: | ---: | ---: | --- |")
        for name in options.jobs:
            jobs[name](bench)
        return int(bench.missed)


if __name__ == "__main__":
    sys.exit(main())
