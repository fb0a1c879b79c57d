"""k-means for a fixed number of iterations from the same start, on overlapping blobs."""

import sys
from collections.abc import Iterator
from functools import partial

from races.harness import STEPS, Bench, median, medians, reported, require
from races.table import Row

#: Rows, columns, k, and the targets with `--algorithm lloyd` and by default. Nothing was tuned to the last.
SHAPES = [(2_000_000, 16, 64, 2.5, 4), (10_000_000, 3, 8, 0, 6), (500_000, 128, 256, 1.3, 2), (3_000_001, 7, 10, 0, 2)]
ALGORITHMS = ["lloyd", "elkan"]


def prepare(bench: Bench, path: str, rows: int, columns: int, k: int) -> tuple[str, list[object]]:
    """Writes the points and start.npy. Gives the shape in words, and Yoke's arguments."""
    rows = max(k, bench.scaled(rows))
    for name, count in ((path, rows), ("start.npy", k)):
        bench.generate("points", "-n", count, "-d", columns, "-k", k, "--spread", 8, "-o", name)
    job: list[object] = ["kmeans", path, "-k", k, "--init", "start.npy", "--max-iter", STEPS, "--tol", 0]
    return f"k-means, {rows:,} x {columns}, k = {k}", job


def require_same_work(bench: Bench, inertias: list[float], iterations: set[int]) -> None:
    require(max(inertias) / min(inertias) < 1.001, f"the inertias differ: {inertias}")
    # A shrunken input may settle early.
    require(iterations == {STEPS} or bench.options.scale < 1, f"k-means ended early: {iterations}")


def in_memory(bench: Bench) -> Iterator[Row]:
    for rows, columns, k, *targets in SHAPES:
        shape, job = prepare(bench, "points.npy", rows, columns, k)
        peer = partial(bench.peer, "kmeans", "points.npy", "start.npy", STEPS)
        ours, peers = bench.contest(
            [partial(bench.yoke_with_report, *job, *flags) for flags in (["--algorithm", "lloyd"], [])],
            {f"scikit-learn, {algorithm}": partial(peer, algorithm) for algorithm in ALGORITHMS},
        )
        reports = [run.report["result"] | run.report for runs in ours for run in runs]
        reports += [run.report for runs in peers.values() for run in runs]
        require_same_work(bench, [one["inertia"] for one in reports], {one["iterations"] for one in reports})
        for work, runs, target in zip((f"{shape}, `lloyd`", shape), ours, targets, strict=True):
            run = median(runs, lambda run: run.report["seconds"]["compute"])
            # This shows whether the warm-ups were enough to build the kernels.
            print(
                f"{work}: records mapped:",
                *(f"{one['kind']} {one['records']}" for one in run.report["devices"]),
                file=sys.stderr,
            )
            yield Row(work, run, medians(peers, reported("seconds")), target)


def from_csv(bench: Bench) -> Iterator[Row]:
    shape, job = prepare(bench, "points.csv", *SHAPES[0][:3])
    peer = partial(bench.peer, "kmeans_csv", "points.csv", "start.npy", STEPS)
    (ours,), peers = bench.contest(
        [partial(bench.yoke_with_report, *job, "-o", "ours")],
        {f"polars + scikit-learn, {algorithm}": partial(peer, algorithm, algorithm) for algorithm in ALGORITHMS},
    )
    # The centroids are judged apart, so that the check adds to no side's time.
    inertias = bench.peer("inertias", "points.csv", "ours", *ALGORITHMS).report["inertias"]
    require_same_work(bench, inertias, {run.report["iterations"] for runs in (ours, *peers.values()) for run in runs})
    yield Row(f"{shape}, CSV to centroids", median(ours), medians(peers), 3)
