#!/usr/bin/env python3
"""Times Yoke beside its peers on generated data, checks that the answers agree, and prints a table.

Rows that start from a file are whole processes; the others are timed from loaded input. Memory is the process's peak.
The peers are installed from PyPI into a throwaway environment. The exit status is 1 if a target is missed, or if Yoke
takes more memory than the fastest peer.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from races import (
    bayes,
    chart,
    files_survey,
    graph_survey,
    keyed,
    keyed_survey,
    kmeans,
    pagerank,
    spill,
    table,
    wordcount,
)
from races.harness import BENCH, Bench

JOBS = {
    "kmeans": kmeans.in_memory,
    "kmeans-csv": kmeans.from_csv,
    "kmeans-survey": kmeans.survey,
    "pagerank": pagerank.rows,
    "graph-survey": graph_survey.rows,
    "bayes": bayes.in_memory,
    "bayes-file": bayes.from_file,
    "bayes-survey": bayes.survey,
    "wordcount": wordcount.rows,
    "sum-by-key": keyed.sum_by_key,
    "customers": keyed.customers,
    "files-survey": files_survey.rows,
    "keyed-survey": keyed_survey.rows,
    "spill": spill.rows,
}
THROUGH_THE_LIBRARY = {"bayes", "bayes-survey", "files-survey", "sum-by-key", "customers", "keyed-survey"}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--yoke", type=Path, default=BENCH.parent / "build/release/yoke", help="in its build folder")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--warm-ups", type=int, default=10, help="Yoke's untimed runs, in which it builds its kernels")
    parser.add_argument("--scale", type=float, default=1, metavar="F", help="shrinks every input, for a smoke run")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="draws the rows whose targets are above 1x")
    parser.add_argument("--gap", type=os.path.abspath, help="the GAP Benchmark Suite's pr_spmv, for the PageRank step")
    parser.add_argument("--python", type=os.path.abspath, help="an interpreter that already has the peers")
    options = parser.parse_args()
    options.yoke = options.yoke.resolve()
    options.library = options.yoke.parent / "bench/library/library_bench"
    if options.scale <= 0 or options.runs < 1:
        parser.error("--scale and --runs must be above 0")
    if THROUGH_THE_LIBRARY.intersection(options.jobs) and not options.library.exists():
        parser.error(f"build the library's rows first: cmake --build {options.yoke.parent} --target library_bench")
    return options


def main() -> int:
    options = parse_options()
    rows = []
    with tempfile.TemporaryDirectory(prefix="yoke-peers-") as folder:
        bench = Bench(options, Path(folder))
        print(table.HEAD, flush=True)
        for name in options.jobs:
            for row in JOBS[name](bench):
                print(row.markdown(), flush=True)
                rows.append(row)
    if options.chart:
        options.chart.write_text(chart.draw([row for row in rows if row.target > 1]))
    return int(any(row.too_slow or row.too_large for row in rows))


if __name__ == "__main__":
    sys.exit(main())
