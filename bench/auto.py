#!/usr/bin/env python3
"""Times `--device auto` beside each fixed device, on every bundled job from 1 KB to 1 GB, as whole processes.

The exit status is 1 if a target is missed.
"""

import argparse
import functools
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from races.harness import BENCH, Bench, Run

SIZES = {"1K": 10**3, "1M": 10**6, "30M": 3 * 10**7, "200M": 2 * 10**8, "1G": 10**9}
# For each job: what generates its input, the bytes of a row, and its arguments.
JOBS = {
    "kmeans": ("points -d 16 -k 64 --spread 8", 160, "kmeans input -k {k} --max-iter 20 --tol 0"),
    "pagerank": ("graph --distinct {few}", 14, "pagerank input --max-iter 20 --tol 0"),
    "bayes": ("libsvm -k 20", 400, "bayes train input --model model"),
    "wordcount": ("words --distinct 1000000", 90, "wordcount input"),
}
WARM_UPS = 3


def empty_caches(bench: Bench) -> None:
    for cache in ("cache", "pocl"):
        shutil.rmtree(bench.folder / cache, ignore_errors=True)


def time_case(bench: Bench, job: str, size: str, fixed: list[str]) -> None:
    generator, row_bytes, command = JOBS[job]
    rows = SIZES[size] // row_bytes
    bench.generate(*generator.format(few=rows // 16 + 2).split(), "-n", rows, "-o", "input")
    arguments = command.format(k=min(64, rows // 2)).split()

    def run(device: str) -> Run:
        return bench.yoke(*arguments, "--device", device, "-o", "output", "--report", "report.json")

    def cold(device: str) -> Run:
        """Less the wait for a kernel at the end of the process, which later runs repay."""
        empty_caches(bench)
        whole = run(device)
        waited = whole.seconds - json.loads((bench.folder / "report.json").read_text())["seconds"]["total"]
        built = (bench.folder / "cache/kernels").exists()
        return Run(whole.seconds - (waited if built else 0), whole.peak_mb, "")

    first, alone = bench.race(lambda: cold("auto"), lambda: cold("host"))
    for device in fixed + ["auto"] * WARM_UPS:
        run(device)
    warm, *others = bench.race(*(functools.partial(run, device) for device in ["auto", *fixed]))

    best = min(other.seconds for other in others)
    missed = warm.seconds > 1.1 * best + 0.005 or first.seconds > 1.25 * alone.seconds + 0.005
    bench.missed |= missed
    times = [f"{one.seconds:.3f}" for one in (*others, warm)]
    ratios = [f"{warm.seconds / best:.2f}", f"{first.seconds / alone.seconds:.2f}" + (", missed" if missed else "")]
    print("|", " | ".join([job, size, *times, *ratios]), "|", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--yoke", type=Path, default=BENCH.parent / "build/release/yoke")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--devices", nargs="+", default=["host", "cpu"], help="the fixed devices")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    options.yoke = options.yoke.resolve()
    options.python = sys.executable

    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options, Path(folder))
        bench.environment["POCL_CACHE_DIR"] = f"{folder}/pocl"
        heads = [f"`{device}` s" for device in [*options.devices, "auto"]]
        print("|", " | ".join(["Job", "Input", *heads, "`auto` over the best", "Cold, over the host"]), "|")
        print("| --- | --- |" + " ---: |" * (len(heads) + 2))
        for job in options.jobs:
            for size in options.sizes:
                time_case(bench, job, size, options.devices)
        return int(bench.missed)


if __name__ == "__main__":
    sys.exit(main())
