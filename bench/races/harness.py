"""Runs Yoke and its peers as processes, in turns, on the same threads and files."""

import argparse
import filecmp
import json
import math
import os
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

PACKAGES = ["scikit-learn", "faiss-cpu", "networkit", "polars", "duckdb", "pyarrow"]
BENCH = Path(__file__).resolve().parent.parent
STEPS = 20


@dataclass
class Run:
    seconds: float
    peak_mb: float
    output: str
    #: What the process said of itself.
    report: dict[str, Any] = field(default_factory=dict)


Runner = Callable[[], Run]
Clock = Callable[[Run], float]


def require(condition: bool, message: str) -> None:
    if not condition:
        sys.exit(f"peers.py: {message}")


def whole_process(run: Run) -> float:
    return run.seconds


def reported(name: str) -> Clock:
    return lambda run: run.report[name]


def median(runs: Iterable[Run], clock: Clock = whole_process) -> Run:
    """The run of median time, with that time as its seconds."""
    timed = sorted((replace(run, seconds=clock(run)) for run in runs), key=lambda run: run.seconds)
    return timed[(len(timed) - 1) // 2]


def medians(peers: dict[str, tuple[Run, ...]], clock: Clock = whole_process) -> dict[str, Run]:
    return {name: median(runs, clock) for name, runs in peers.items()}


def require_checksums(ours: Iterable[Run], peers: dict[str, tuple[Run, ...]]) -> None:
    """Integers must be equal. Floats may have been added in another order."""
    for name, runs in peers.items():
        for our_run, their_run in zip(ours, runs, strict=True):
            mine, theirs = our_run.report["checksum"], their_run.report["checksum"]
            pairs = zip(mine, theirs, strict=True)
            same = all(math.isclose(a, b) if isinstance(b, float) else a == b for a, b in pairs)
            require(same, f"{name} gives the checksum {theirs}, and Yoke {mine}")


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

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.options.scale))

    def run(self, *command: object) -> Run:
        with tempfile.TemporaryFile("w+") as output:
            began = time.perf_counter()
            process = subprocess.Popen(list(map(str, command)), cwd=self.folder, env=self.environment, stdout=output)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - began
            require(status == 0, f"{command} failed")
            output.seek(0)
            return Run(seconds, usage.ru_maxrss / 1024, output.read())

    def run_json(self, *command: object) -> Run:
        run = self.run(*command)
        return replace(run, report=json.loads(run.output))

    def generate(self, *arguments: object) -> None:
        self.run(self.options.yoke, "generate", *arguments)

    def yoke(self, *arguments: object) -> Run:
        return self.run(self.options.yoke, *arguments, "--quiet", "--threads", self.options.threads)

    def yoke_with_report(self, *arguments: object) -> Run:
        run = self.yoke(*arguments, "--report", "report.json")
        return replace(run, report=json.loads((self.folder / "report.json").read_text()))

    def library(self, job: str, path: str) -> Run:
        return self.run_json(self.options.library, job, self.options.threads, path)

    def peer(self, job: str, *arguments: object) -> Run:
        return self.run_json(self.python, BENCH / "peer_jobs.py", job, self.options.threads, *arguments)

    def same_files(self, first: str, second: str) -> bool:
        return filecmp.cmp(self.folder / first, self.folder / second, shallow=False)

    def turns(self, runners: Iterable[Runner]) -> list[tuple[Run, ...]]:
        """Each runner's runs. They take turns, so that a busy minute slows them all."""
        runners = list(runners)
        return list(zip(*([runner() for runner in runners] for _ in range(self.options.runs)), strict=True))

    def race(self, *runners: Runner) -> list[Run]:
        """Runs the first once to warm its caches, then all in turns. Gives each one's run of median time."""
        runners[0]()
        return [median(runs) for runs in self.turns(runners)]

    def contest(
        self, ours: list[Runner], peers: dict[str, Runner]
    ) -> tuple[list[tuple[Run, ...]], dict[str, tuple[Run, ...]]]:
        """All the runs of each side. Ours warm up first: `auto` builds a kernel only once earlier runs would repay it."""
        for runner in ours * self.options.warm_ups:
            runner()
        runs = self.turns([*ours, *peers.values()])
        return runs[: len(ours)], dict(zip(peers, runs[len(ours) :], strict=True))
