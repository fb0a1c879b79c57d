"""A user's own reductions by key, through the library."""

from collections.abc import Iterator
from functools import partial

from races.harness import Bench, Clock, median, medians, reported, require_checksums, whole_process
from races.table import Row

#: Which set-up of a peer is its best depends on the number of keys, so each runs.
SET_UPS = {
    "DuckDB, to a table": ("duckdb", "table"),
    "DuckDB, to Arrow": ("duckdb", "arrow"),
    "polars, in memory": ("polars", "in-memory"),
    "polars, streaming": ("polars", "streaming"),
}


def measure(bench: Bench, work: str, job: str, path: str, clock: Clock) -> Row:
    (ours,), peers = bench.contest(
        [partial(bench.library, job, path)],
        {name: partial(bench.peer, f"{job}_{peer}", path, way) for name, (peer, way) in SET_UPS.items()},
    )
    require_checksums(ours, peers)
    return Row(work, median(ours, clock), medians(peers, clock), 2)


def sum_by_key(bench: Bench) -> Iterator[Row]:
    records = bench.scaled(50_000_000)
    for keys in map(bench.scaled, (1_000, 1_000_000, 25_000_000)):
        bench.peer("write_records", "records.bin", records, keys)
        work = f"Sum by key, {records:,} records, {keys:,} keys"
        yield measure(bench, work, "sum_by_key", "records.bin", reported("seconds"))


def customers(bench: Bench) -> Iterator[Row]:
    people = bench.scaled(1_000_000)
    bench.peer("write_sales", "sales.csv", bench.scaled(24_000_000), people)
    megabytes = (bench.folder / "sales.csv").stat().st_size / 1e6
    work = f"Statistics of {people:,} customers, from a {megabytes:,.0f} MB CSV"
    yield measure(bench, work, "customers", "sales.csv", whole_process)
