"""k-means for a fixed number of iterations from the same start, on overlapping blobs."""

import shutil
import sys
from collections.abc import Iterator
from functools import partial

from races.harness import STEPS, Bench, Run, Runner, median, medians, reported, require
from races.table import Row

#: Rows, columns, k, and the targets with `--algorithm lloyd` and by default.
SHAPES = [(2_000_000, 16, 64, 2.5, 4), (10_000_000, 3, 8, 0, 6), (500_000, 128, 256, 1.3, 2)]
#: Rows, columns and k.
OTHER_SHAPES = [(3_000_001, 7, 10), (3_000_000, 1, 2), (20_000, 2000, 10), (40_000, 8, 10_000), (20_000, 16, 8)]
#: Some of those settle before 20 iterations, and rounding then decides when.
FEWER_STEPS = 10
ALGORITHMS = ["lloyd", "elkan"]
#: Elkan's method keeps a bound for each point and centre.
MOST_BOUNDS = 200_000_000


def prepare(bench: Bench, path: str, rows: int, columns: int, k: int, steps: int = STEPS) -> tuple[str, list[object]]:
    """Writes the points and start.npy. Gives the shape in words, and Yoke's arguments."""
    rows = max(k, bench.scaled(rows))
    for name, count in ((path, rows), ("start.npy", k)):
        bench.generate("points", "-n", count, "-d", columns, "-k", k, "--spread", 8, "-o", name)
    job: list[object] = ["kmeans", path, "-k", k, "--init", "start.npy", "--max-iter", steps, "--tol", 0]
    return f"k-means, {rows:,} x {columns}, k = {k:,}", job


def require_same_work(bench: Bench, inertias: list[float], iterations: set[int]) -> None:
    require(max(inertias) / min(inertias) < 1.001, f"the inertias differ: {inertias}")
    # A shrunken input may settle on another near-tie.
    require(len(iterations) == 1 or bench.options.scale < 1, f"the numbers of iterations differ: {iterations}")


def computing(run: Run) -> float:
    return run.report["seconds"]["compute"]


def peers_of(bench: Bench, bounds: int, steps: int = STEPS, with_faiss: bool = True) -> dict[str, Runner]:
    task = ("points.npy", "start.npy", steps)
    peers: dict[str, Runner] = {
        f"scikit-learn, {algorithm}": partial(bench.peer, "kmeans", *task, algorithm)
        for algorithm in (ALGORITHMS if bounds <= MOST_BOUNDS else ALGORITHMS[:1])
    }
    return peers | ({"faiss": partial(bench.peer, "kmeans_faiss", *task)} if with_faiss else {})


def race(bench: Bench, variants: dict[str, tuple[Runner, float]], peers: dict[str, Runner]) -> Iterator[Row]:
    """`variants` gives Yoke's runner and the target for each row."""
    ours, theirs = bench.contest([runner for runner, _ in variants.values()], peers)
    reports = [run.report["result"] | run.report for runs in ours for run in runs]
    reports += [run.report for name, runs in theirs.items() if name != "faiss" for run in runs]
    require_same_work(bench, [one["inertia"] for one in reports], {one["iterations"] for one in reports})
    # faiss refills an empty cluster in another way, and then ends elsewhere.
    for run in theirs.get("faiss", ()):
        require(abs(run.report["inertia"] / reports[0]["inertia"] - 1) < 0.1, "faiss ends far from the others")
    for (work, (_, target)), runs in zip(variants.items(), ours, strict=True):
        run = median(runs, computing)
        # This shows whether the warm-ups were enough to build the kernels.
        mapped = (f"{one['kind']} {one['records']}" for one in run.report["devices"])
        print(f"{work}: records mapped:", *mapped, file=sys.stderr)
        yield Row(work, run, medians(theirs, reported("seconds")), target)


def cold(bench: Bench, *job: object) -> Run:
    """Without Yoke's kernels and history, or the driver's own cache."""
    cache = bench.folder / "cold"
    shutil.rmtree(cache, ignore_errors=True)
    warm = bench.environment
    bench.environment = warm | {"YOKE_CACHE_DIR": str(cache / "yoke"), "POCL_CACHE_DIR": str(cache / "pocl")}
    run = bench.yoke_with_report(*job)
    bench.environment = warm
    return run


def in_memory(bench: Bench) -> Iterator[Row]:
    for rows, columns, k, lloyd_target, target in SHAPES:
        shape, job = prepare(bench, "points.npy", rows, columns, k)
        yoke = partial(bench.yoke_with_report, *job)
        variants: dict[str, tuple[Runner, float]] = {
            f"{shape}, `lloyd`": (partial(yoke, "--algorithm", "lloyd"), lloyd_target),
            shape: (yoke, target),
            f"{shape}, host alone": (partial(yoke, "--device", "host"), 0),
        }
        if rows == SHAPES[0][0]:
            variants[f"{shape}, cold"] = (partial(cold, bench, *job), 0)
        yield from race(bench, variants, peers_of(bench, rows * k))


def survey(bench: Bench) -> Iterator[Row]:
    for rows, columns, k in OTHER_SHAPES:
        shape, job = prepare(bench, "points.npy", rows, columns, k, FEWER_STEPS)
        ours = partial(bench.yoke_with_report, *job)
        yield from race(
            bench, {f"{shape}, {FEWER_STEPS} iterations": (ours, 1)}, peers_of(bench, rows * k, FEWER_STEPS)
        )

    rows, columns, k = 500_000, 24, 40
    shape, job = prepare(bench, "points.npy", rows, columns, k)
    peer = partial(bench.peer, "kmeans_plus_plus", "points.npy", k, STEPS)
    (seeded,), peers = bench.contest(
        [partial(bench.yoke_with_report, *job, "--init", "kmeans++")],
        {f"scikit-learn, {algorithm}": partial(peer, algorithm) for algorithm in ALGORITHMS},
    )
    best = min(run.report["inertia"] for runs in peers.values() for run in runs)
    require(seeded[0].report["result"]["inertia"] < 1.02 * best, "scikit-learn's start ends in a lower inertia")
    yield Row(f"{shape}, k-means++", median(seeded, computing), medians(peers, reported("seconds")), 1)

    bench.peer("to_double", "points.npy", "start.npy")
    ours = partial(bench.yoke_with_report, *job)
    yield from race(bench, {f"{shape}, double": (ours, 1)}, peers_of(bench, rows * k, with_faiss=False))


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
