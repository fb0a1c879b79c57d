#!/usr/bin/env python3
"""Times a k-means pass and a PageRank step in Yoke, and in each of PyTorch, CuPy and cuML that is installed.

All get the same data, start and number of iterations, and keep the data on the device. The peers run on CUDA device 0,
or PyTorch on the CPU if --device is no GPU. The exit status is 1 if a peer fails or gives another answer.
"""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

STEPS = 10
DAMPING = 0.85
#: Rows whose distances a peer holds at once.
CHUNK = 1 << 20

Array = Any


@dataclass
class Job:
    """`run(steps)` returns once the device has finished. `answer` turns its result into numbers to compare."""

    run: Callable[[int], Array]
    answer: Callable[[Array], Array]


@dataclass
class Graph:
    """The transition matrix in CSR form, with a row for each target."""

    starts: Array
    sources: Array
    weights: Array
    sinks: Array


def read_graph(path: Path) -> Graph:
    numpy = import_module("numpy")
    ids, ends = numpy.unique(numpy.fromfile(path, dtype=numpy.int64, sep=" "), return_inverse=True)
    degrees = numpy.bincount(ends[0::2], minlength=len(ids))
    cells, repeats = numpy.unique(ends[1::2] * len(ids) + ends[0::2], return_counts=True)
    targets, sources = numpy.divmod(cells, len(ids))
    starts = numpy.searchsorted(targets, numpy.arange(len(ids) + 1))
    return Graph(starts.astype("int32"), sources.astype("int32"), repeats / degrees[sources], (degrees == 0) * 1.0)


def power_method(matrix: Array, sinks: Array, steps: int) -> Array:
    ranks = sinks * 0 + 1 / len(sinks)
    for _ in range(steps):
        before, ranks = ranks, DAMPING * (matrix @ ranks) + (1 - DAMPING + DAMPING * (sinks @ ranks)) / len(sinks)
        float(abs(ranks - before).sum())  # Yoke's step also tells the host how much changed.
    return ranks


def nearest(points: Array, centres: Array) -> Array:
    return ((centres * centres).sum(1) / 2 - points @ centres.T).argmin(1)


def inertia(points: Array, centres: Array) -> list[float]:
    chunks = (points[first : first + CHUNK] for first in range(0, len(points), CHUNK))
    return [sum(float(((chunk - centres[nearest(chunk, centres)]) ** 2).sum()) for chunk in chunks)]


def torch_kmeans(where: str, rows: Array, start: Array) -> Job:
    torch = import_module("torch")
    points, first = torch.from_numpy(rows).to(where), torch.from_numpy(start).to(where)

    def run(steps: int) -> Array:
        centres = first
        for _ in range(steps):
            biases = (centres * centres).sum(1) / 2
            labels = torch.cat([torch.addmm(biases, x, centres.T, alpha=-1).argmin(1) for x in points.split(CHUNK)])
            counts = torch.bincount(labels, minlength=len(centres))
            centres = torch.zeros_like(centres).index_add_(0, labels, points) / counts.clamp(min=1)[:, None]
        return centres.cpu()

    return Job(run, lambda centres: inertia(points, centres.to(where)))


def cupy_kmeans(rows: Array, start: Array) -> Job:
    cupy = import_module("cupy")
    points, first = cupy.asarray(rows), cupy.asarray(start)

    def run(steps: int) -> Array:
        centres = first
        for _ in range(steps):
            labels = cupy.concatenate([nearest(points[i : i + CHUNK], centres) for i in range(0, len(points), CHUNK)])
            counts = cupy.bincount(labels, minlength=len(centres))
            sums = cupy.zeros_like(centres)
            cupy.add.at(sums, labels, points)
            centres = sums / cupy.maximum(counts, 1).astype(sums.dtype)[:, None]
        return centres.get()

    return Job(run, lambda centres: inertia(points, cupy.asarray(centres)))


def cuml_kmeans(rows: Array, start: Array) -> Job:
    cupy = import_module("cupy")
    kmeans = import_module("cuml.cluster").KMeans
    points = cupy.asarray(rows)

    def run(steps: int) -> Array:
        # It refuses a tolerance of 0.
        model = kmeans(n_clusters=len(start), init=start.copy(), n_init=1, max_iter=steps, tol=1e-30).fit(points)
        if model.n_iter_ < steps:
            raise RuntimeError(f"it ended after {model.n_iter_} of {steps} iterations")
        return cupy.asnumpy(model.cluster_centers_)

    return Job(run, lambda centres: inertia(points, cupy.asarray(centres)))


def torch_pagerank(where: str, graph: Graph) -> Job:
    torch = import_module("torch")
    starts, sources, weights, sinks = (torch.from_numpy(part).to(where) for part in vars(graph).values())
    matrix = torch.sparse_csr_tensor(starts, sources, weights, (len(sinks), len(sinks)))
    return Job(partial(power_method, matrix, sinks), lambda ranks: sorted(ranks.tolist(), reverse=True))


def cupy_pagerank(graph: Graph) -> Job:
    starts, sources, weights, sinks = map(import_module("cupy").asarray, vars(graph).values())
    matrix = import_module("cupyx.scipy.sparse").csr_matrix((weights, sources, starts), (len(sinks), len(sinks)))
    return Job(partial(power_method, matrix, sinks), lambda ranks: sorted(ranks.tolist(), reverse=True))


def step_seconds(job: Job) -> float:
    """The difference between a long and a short run leaves out what a run costs before and after its steps."""

    def seconds(steps: int) -> float:
        began = time.perf_counter()
        job.run(steps)
        return time.perf_counter() - began

    return statistics.median(seconds(STEPS) - seconds(1) for _ in range(3)) / (STEPS - 1)


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder
        self.failed = False
        on_gpu = options.device.startswith("gpu")
        self.torch_device = "cuda" if on_gpu else "cpu"
        self.peers = [name for name in (["torch", "cupy", "cuml"] if on_gpu else ["torch"]) if find_spec(name)]
        self.yoke("devices", "--ceilings", "ceilings.json")
        self.ceilings = json.loads((folder / "ceilings.json").read_text())[options.device]

    def yoke(self, *arguments: object) -> str:
        command = [self.options.yoke, *map(str, arguments)]
        return subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.PIPE, text=True).stdout

    def iterate(self, *arguments: object) -> tuple[str, dict[str, Any], float]:
        """Gives a job's output, its result's figures, and the seconds of an iteration on resident data."""
        settings = ["--max-iter", STEPS, "--tol", 0, "--device", self.options.device, "--report", "report.json", "-q"]
        output = self.yoke(*arguments, *settings)
        report = json.loads((self.folder / "report.json").read_text())
        if report["iterations"] != STEPS or report["notices"]:
            sys.exit(f"gpu_peers.py: Yoke ran {report['iterations']} iterations, with notices {report['notices']}")
        return output, report["result"], statistics.median(report["iteration_seconds"][1:])

    def race(self, ours: float, expected: list[float], tolerance: float, jobs: dict[str, Callable[[], Job]]) -> None:
        for name in (name for name in self.peers if name in jobs):
            try:
                job = jobs[name]()
                answer = job.answer(job.run(STEPS))
                if len(answer) != len(expected):
                    raise RuntimeError(f"it gives {len(answer)} numbers, but Yoke gives {len(expected)}")
                for theirs, right in zip(answer, expected):  # noqa: B905  # Python 3.9 has no `strict`.
                    if not abs(theirs - right) <= tolerance * right:
                        raise RuntimeError(f"it gives {theirs}, but Yoke gives {right}")
                seconds = step_seconds(job)
                version = import_module(name).__version__
                row(name, seconds, f"Yoke has {seconds / ours:.2f}x its speed; answers equal; version {version}")
            except Exception as error:  # noqa: BLE001  # One broken peer must not cost the others' figures.
                self.failed = True
                print(f"  {name:<10}FAILED: {error!r}", flush=True)


def row(name: str, seconds: float, remark: str = "") -> None:
    print(f"  {name:<10}{1e3 * seconds:>10.3f} ms  {remark}".rstrip(), flush=True)


def kmeans(bench: Bench, rows: int, columns: int, k: int) -> None:
    print(f"\nk-means pass: {rows} x {columns} floats, k = {k}", flush=True)
    for name, count in (("points.npy", rows), ("start.npy", k)):
        bench.yoke("generate", "points", "-n", count, "-d", columns, "-k", k, "--spread", 8, "-o", name)
    _, result, ours = bench.iterate("kmeans", "points.npy", "-k", k, "--init", "start.npy", "--algorithm", "lloyd")
    row("Yoke", ours)
    floor, bound = max(
        (2 * rows * columns * k / bench.ceilings["operations"], "multiply-adds"),
        (4 * rows * columns / bench.ceilings["memory_bytes"], "memory"),
    )
    row("roofline", floor, f"Yoke reaches {floor / ours:.0%} of it; bound by {bound}")
    if bench.peers:
        data = [import_module("numpy").load(bench.folder / name) for name in ("points.npy", "start.npy")]
        jobs: dict[str, Callable[..., Job]] = {
            "torch": partial(torch_kmeans, bench.torch_device),
            "cupy": cupy_kmeans,
            "cuml": cuml_kmeans,
        }
        # The peers assign and add in float.
        bench.race(ours, [result["inertia"]], 1e-3, {name: partial(job, *data) for name, job in jobs.items()})


def pagerank(bench: Bench, edges: int) -> None:
    print(f"\nPageRank step: {edges} R-MAT edges, ranks in double", flush=True)
    bench.yoke("generate", "graph", "-n", edges, "--distinct", edges // 16 + 1, "-o", "graph.el")
    output, _, ours = bench.iterate("pagerank", "graph.el", "--damping", DAMPING)
    row("Yoke", ours)
    if bench.peers:
        graph = read_graph(bench.folder / "graph.el")
        ranks = [float(rank) for rank in output.split()[1::2]]
        on_torch, on_cupy = partial(torch_pagerank, bench.torch_device, graph), partial(cupy_pagerank, graph)
        bench.race(ours, ranks, 1e-9, {"torch": on_torch, "cupy": on_cupy})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--yoke", default="yoke", help="the command: a name on the PATH, or an absolute path")
    parser.add_argument("--device", default="gpu0", help="an id from `yoke devices`")
    parser.add_argument("--rows", type=int, default=8_000_000, help="points of 16 columns, and edges")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="yoke-gpu-peers-") as folder:
        bench = Bench(options, Path(folder))
        print(f"Yoke on {options.device}, {bench.ceilings['name']}")
        print(f"Peers on {bench.torch_device}: {', '.join(bench.peers) or 'none is installed'}")
        kmeans(bench, options.rows, 16, 64)
        kmeans(bench, options.rows // 8, 128, 256)
        pagerank(bench, options.rows)
        return int(bench.failed)


if __name__ == "__main__":
    sys.exit(main())
