"""Other shapes of work by key, in memory and through the library. None may be slower than its fastest peer."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from races.harness import BENCH, Bench, Run, median, medians, require_checksums
from races.keyed import SET_UPS
from races.table import Row

#: The work in words, its shape, the records, the keys that they are drawn from, and by which law.
SURVEY = [
    ("Sum by skewed keys", "sum", 8_000_000, 1_000_000, "zipf"),
    ("Sum by key", "sum", 8_000_000, 30_000, "even"),
    ("Sum by key", "sum", 10_000, 1_000, "even"),
    ("Sum by 55-byte text", "sum_by_name", 2_000_000, 200_000, "even"),
    ("Statistics by a key of two members", "statistics", 4_000_000, 200_000, "even"),
    ("Sort by number", "sort", 4_000_000, 4_000_000, "even"),
    ("Sort by 55-byte text", "sort_by_name", 1_000_000, 1_000_000, "even"),
    ("Top 100", "top", 8_000_000, 1_000_000, "even"),
    ("Group by key", "group", 4_000_000, 1_000, "even"),
    ("Group by key", "group", 4_000_000, 500_000, "even"),
    ("Join with a tenth, in the order of the keys", "join", 4_000_000, 400_000, "even"),
]
#: Ten times the input may take so many times as long.
GROWTH = 12


def own_figures(bench: Bench, *command: object) -> Run:
    """Loading the input and checking the answer are not timed, and checking takes no part in the peak memory."""
    run = bench.run_json(*command)
    return replace(run, seconds=run.report["seconds"], peak_mb=run.report["peak_mb"])


def write_pairs(bench: Bench, path: str, records: int, keys: int, law: str) -> None:
    bench.run(bench.python, BENCH / "survey_jobs.py", "write_pairs", path, records, keys, law)


def in_yoke(bench: Bench, shape: str, path: str) -> Run:
    return own_figures(bench, bench.options.library.with_name("keyed_survey"), shape, bench.options.threads, path)


def in_peer(bench: Bench, shape: str, path: str, peer: str, way: str) -> Run:
    return own_figures(bench, bench.python, BENCH / "survey_jobs.py", shape, bench.options.threads, path, peer, way)


def beside_peers(bench: Bench, work: str, shape: str, path: str) -> Row:
    """Each set-up runs once, and the fastest then takes turns with Yoke."""
    set_ups = {name: partial(in_peer, bench, shape, path, *set_up) for name, set_up in SET_UPS.items()}
    peers = {name: run() for name, run in set_ups.items()}
    fastest = min(peers, key=lambda name: peers[name].seconds)
    (ours,), theirs = bench.contest([partial(in_yoke, bench, shape, path)], {fastest: set_ups[fastest]})
    require_checksums(ours[:1], {name: (run,) for name, run in peers.items()})
    return Row(work, median(ours), peers | medians(theirs), 1)


def growth(bench: Bench, work: str, shape: str) -> Row:
    large, small = bench.race(*(partial(in_yoke, bench, shape, path) for path in ("pairs.bin", "tenth.bin")))
    allowed = replace(small, seconds=GROWTH * small.seconds, peak_mb=GROWTH * small.peak_mb)
    return Row(work, large, {f"{GROWTH} times Yoke on a tenth": allowed}, 1)


def rows(bench: Bench) -> Iterator[Row]:
    for work, shape, records, keys, law in SURVEY:
        records, keys = bench.scaled(records), bench.scaled(keys)
        write_pairs(bench, "pairs.bin", records, keys, law)
        yield beside_peers(bench, f"{work}, {records:,} records of {keys:,} keys", shape, "pairs.bin")

    tenth, keys = bench.scaled(2_000_000), bench.scaled(200_000)
    write_pairs(bench, "tenth.bin", tenth, keys, "even")
    write_pairs(bench, "pairs.bin", 10 * tenth, 10 * keys, "even")
    for work, shape in (("Sum by key", "sum"), ("Sort by number", "sort")):
        yield growth(bench, f"{work}, {10 * tenth:,} records of {10 * keys:,} keys", shape)
