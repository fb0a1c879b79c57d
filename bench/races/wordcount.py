"""Word count on words drawn by Zipf's law."""

from collections.abc import Iterator
from functools import partial

from races.harness import Bench, median, medians, require
from races.table import Row

WORDS_IN_A_LINE = 12


def prepare(bench: Bench, distinct: int) -> tuple[str, list[object]]:
    """Writes words.txt. Gives the work in words, and Yoke's arguments."""
    lines, distinct = bench.scaled(5_600_000), bench.scaled(distinct)
    bench.generate("words", "-n", lines, "--distinct", distinct, "-o", "words.txt")
    return f"Word count, {lines * WORDS_IN_A_LINE:,} words of {distinct:,}", ["wordcount", "words.txt"]


def rows(bench: Bench) -> Iterator[Row]:
    work, job = prepare(bench, 1_000_000)
    (ours,), peers = bench.contest(
        [partial(bench.yoke, *job, "-o", "ours")], {"DuckDB": partial(bench.peer, "wordcount", "words.txt", "theirs")}
    )
    require(bench.same_files("ours", "theirs"), "DuckDB counts otherwise")
    yield Row(f"{work}, text to sorted counts", median(ours), medians(peers), 3)
