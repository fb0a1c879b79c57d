"""Each job on the host within a small budget, beside itself in memory."""

from collections.abc import Iterator

from races import bayes, pagerank, wordcount
from races.harness import Bench, require
from races.table import Row

BUDGET_MB = 40
OVERHEAD_MB = 64


def measure(bench: Bench, work: str, job: list[object], flag: str, target: float) -> Row:
    small, roomy = bench.race(
        lambda: bench.yoke(*job, flag, "small", "--device", "host", "--memory", f"{BUDGET_MB}M"),
        lambda: bench.yoke(*job, flag, "roomy", "--device", "host"),
    )
    require(bench.same_files("small", "roomy"), f"{work} depends on the budget")
    return Row(f"{work}, `--memory {BUDGET_MB}M`", small, {"Yoke in memory": roomy}, target, BUDGET_MB + OVERHEAD_MB)


def rows(bench: Bench) -> Iterator[Row]:
    yield measure(bench, *pagerank.prepare(bench), "-o", 0)
    yield measure(bench, *bayes.prepare(bench), "--model", 0)
    yield measure(bench, *wordcount.prepare(bench, 5_000_000), "-o", 1 / 3)
