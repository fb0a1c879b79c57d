"""Reading compressed files, and writing results as text."""

from collections.abc import Iterator
from functools import partial

from races.harness import Bench, median, medians, reported, require, require_checksums
from races.table import Row


def compressed(bench: Bench) -> Iterator[Row]:
    sales = bench.scaled(3_000_000)
    bench.peer("write_sales", "sales.csv", sales, 1000)
    for codec, path in (("gzip", "sales.csv.gz"), ("zstd", "sales.csv.zst")):
        bench.peer("compress", "sales.csv", codec, path)
        (ours,), peers = bench.contest(
            [partial(bench.library, "customers", path)],
            {
                "DuckDB": partial(bench.peer, "customers_duckdb", path, "table"),
                "polars": partial(bench.peer, "customers_polars", path, "streaming"),
            },
        )
        require_checksums(ours, peers)
        yield Row(f"Statistics of {sales:,} sales, from {codec}", median(ours), medians(peers), 1)


def written(bench: Bench) -> Iterator[Row]:
    rows, seconds = bench.scaled(4_000_000), reported("seconds")
    bench.peer("write_sales", "sales.csv", rows, 1_000_000)
    bench.generate("points", "-n", max(rows // 8, 1), "-d", 16, "-o", "points.npy")
    for work, job, path in (
        (f"{rows:,} records of a text and a double", "copy_sales", "sales.csv"),
        (f"{2 * rows:,} floats of a matrix", "copy_points", "points.npy"),
    ):
        (ours,), peers = bench.contest([partial(bench.library, job, path)], {"polars": partial(bench.peer, job, path)})
        require(bench.peer("same_tables", "ours.csv", "theirs.csv").report["same"], f"polars writes other {work}")
        yield Row(f"Writing {work}", median(ours, seconds), medians(peers, seconds), 1)


def rows(bench: Bench) -> Iterator[Row]:
    yield from compressed(bench)
    yield from written(bench)
