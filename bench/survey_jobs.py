"""The peers' side of races/keyed_survey.py, as `survey_jobs.py SHAPE THREADS FILE PEER WAY`.

It prints what its namesake in library/keyed_survey.cpp does. The peers need not sort stably, nor keep the order of a
group's values.
"""

import json
import resource
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from statistics import median
from typing import Any

from peer_jobs import RECORD, WARM_UP, Report, duckdb, materialise, record_batches, timed

NAME_PREFIX = "https://example.com/catalogue/item/"
#: Shorter work is timed as the median of many runs.
LEAST_SECONDS = 0.02


@dataclass
class Shape:
    #: On the tables `pairs` and `tenth`.
    query: str
    #: The same on their LazyFrames.
    frame: Callable[[Any, Any], Any]
    #: The SQL for a whole number from each row of the result.
    value: str = "value"
    key: str = "key"
    is_ordered: bool = True


def col(name: str) -> Any:
    return import_module("polars").col(name)


def statistics(pairs: Any, _tenth: Any) -> Any:
    value = col("value")
    groups = pairs.group_by(high=col("key") // 256, low=col("key") & 255)
    return groups.agg(n=import_module("polars").len(), total=value.sum(), lo=value.min(), hi=value.max())


SHAPES = {
    "sum": Shape(
        "SELECT key, sum(value) AS value FROM pairs GROUP BY key",
        lambda pairs, _: pairs.group_by("key").agg(col("value").sum()),
        is_ordered=False,
    ),
    "statistics": Shape(
        "SELECT key >> 8 AS high, key & 255 AS low, count(*) AS n, sum(value) AS total, min(value) AS lo,"
        " max(value) AS hi FROM pairs GROUP BY high, low",
        statistics,
        "n + total + lo + hi",
        "high * 256 + low",
        is_ordered=False,
    ),
    "sort": Shape("FROM pairs ORDER BY key", lambda pairs, _: pairs.sort("key")),
    "top": Shape(
        "FROM pairs ORDER BY value DESC, key LIMIT 100",
        lambda pairs, _: pairs.sort("value", "key", descending=[True, False]).head(100),
    ),
    "group": Shape(
        "SELECT key, list(value) AS value FROM pairs GROUP BY key ORDER BY key",
        lambda pairs, _: pairs.group_by("key").agg("value").sort("key"),
        "list_sum(value)",
    ),
    "join": Shape(
        "SELECT key, pairs.value, tenth.value AS value_right FROM pairs JOIN tenth USING (key) ORDER BY key",
        lambda pairs, tenth: pairs.join(tenth, on="key").sort("key"),
        "value * value_right",
    ),
}


def write_pairs(path: str, count: str, keys: str, law: str) -> None:
    """Random 64-bit keys, drawn evenly or by Zipf's law."""
    numpy = import_module("numpy")
    random = numpy.random.default_rng(0)
    pairs = numpy.empty(int(count), RECORD)
    draws = random.random(len(pairs))
    ranks = (int(keys) + 1) ** draws - 1 if law == "zipf" else int(keys) * draws
    pairs["key"] = random.integers(-(2**63), 2**63, int(keys))[ranks.astype(int)]
    pairs["value"] = random.integers(1, 1000, len(pairs))
    pairs.tofile(path)


def measure(work: Callable[[], Any]) -> tuple[Any, Report]:
    result, first = timed(work)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    seconds = [first]
    while first < LEAST_SECONDS and sum(seconds) < 5 * LEAST_SECONDS:
        seconds.append(timed(work)[1])
    return result, {"seconds": median(seconds), "peak_mb": peak_mb}


def in_duckdb(shape: Shape, threads: int, path: str, prefix: str, way: str) -> tuple[Any, Report]:
    database, arrow = duckdb(threads), import_module("pyarrow")
    database.execute(f"CREATE TABLE pairs (key {'VARCHAR' if prefix else 'BIGINT'}, value DOUBLE)")
    database.execute("SET preserve_insertion_order = true")
    for batch in record_batches(path):
        rows = database.from_arrow(arrow.table({name: batch[name] for name, _ in RECORD}))
        rows.select(f"'{prefix}' || key, value" if prefix else "*").insert_into("pairs")
    if "tenth" in shape.query:
        database.execute("CREATE TABLE tenth AS FROM pairs LIMIT (SELECT count(*) // 10 FROM pairs)")
    database.execute("SET preserve_insertion_order = false")

    def work() -> None:
        if way == "table":
            database.execute("DROP TABLE IF EXISTS result")
        materialise(database, shape.query, way)

    _, report = measure(work)
    return database.execute("SET preserve_insertion_order = true"), report


def in_polars(shape: Shape, threads: int, path: str, prefix: str, engine: str) -> tuple[Any, Report]:
    polars = import_module("polars")
    key = polars.format(prefix + "{}", "key") if prefix else col("key")
    batches = (polars.DataFrame({name: batch[name] for name, _ in RECORD}) for batch in record_batches(path))
    pairs = polars.concat([batch.with_columns(key=key) for batch in batches], rechunk=False)
    # One piece is quickest. Each column in turn keeps a second copy of them all out of the peak memory.
    for name in pairs.columns:
        pairs = pairs.with_columns(pairs[name].rechunk())

    def work(rows: Any) -> Any:
        return shape.frame(rows.lazy(), rows.head(len(rows) // 10).lazy()).collect(engine=engine)

    work(pairs.head(WARM_UP))
    result, report = measure(lambda: work(pairs))
    database = duckdb(threads).execute("SET preserve_insertion_order = true")
    return database.register("result", result.to_arrow()), report


def checksum(database: Any, shape: Shape, prefix: str) -> list[int]:
    key = f"substr(key, {len(prefix) + 1})::BIGINT" if prefix else shape.key
    columns = database.sql(f"SELECT {key} AS k, ({shape.value})::BIGINT AS v FROM result").fetchnumpy()
    keys, values = columns["k"].view("u8"), columns["v"].view("u8")
    places = import_module("numpy").arange(1, len(keys) + 1, dtype="u8")
    return [len(keys), int(keys @ values), int(keys @ places) if shape.is_ordered else 0]


def run(name: str, threads: str, path: str, peer: str, way: str) -> Report:
    shape, prefix = SHAPES[name.removesuffix("_by_name")], NAME_PREFIX if name.endswith("_by_name") else ""
    database, report = (in_duckdb if peer == "duckdb" else in_polars)(shape, int(threads), path, prefix, way)
    return report | {"checksum": checksum(database, shape, prefix)}


if __name__ == "__main__":
    if sys.argv[1] == "write_pairs":
        write_pairs(*sys.argv[2:])
    else:
        print(json.dumps(run(*sys.argv[1:])))
