"""PageRank on graphs that are unlike R-MAT's: one like a road map, and one whose ids are text."""

import math
import random
from collections.abc import Iterator

from races import pagerank
from races.harness import Bench
from races.table import Row


def write_roads(bench: Bench, side: int) -> int:
    """A grid of two-way roads, in which some that run north are missing and a few cut across. Counts the edges."""
    chance = random.Random(0).random
    edges = 0
    with (bench.folder / "roads.el").open("w") as file:
        for here in range(side * side):
            goes_east, goes_north = (here + 1) % side != 0, here + side < side * side
            for step, odds in ((1, goes_east), (side, 0.8 * goes_north), (side + 1, 0.1 * goes_east * goes_north)):
                if chance() < odds:
                    file.write(f"{here} {here + step}\n{here + step} {here}\n")
                    edges += 2
    return edges


def write_links(bench: Bench, edges: int) -> None:
    """An R-MAT graph whose vertices are addresses of pages."""
    bench.generate("graph", "-n", edges, "--distinct", max(edges // 8, 2), "-o", "numbers.el")
    with (bench.folder / "numbers.el").open() as numbers, (bench.folder / "links.el").open("w") as file:
        for source, target in map(str.split, numbers):
            file.write(f"example.org/{source[-2:]}/page-{source} example.org/{target[-2:]}/page-{target}\n")


def rows(bench: Bench) -> Iterator[Row]:
    edges = write_roads(bench, 2 + math.isqrt(bench.scaled(2_000_000)))
    yield from pagerank.race(bench, f"PageRank, a road grid of {edges:,} edges", "roads.el", (1, 1))
    edges = bench.scaled(1 << 22)
    write_links(bench, edges)
    yield from pagerank.race(bench, f"PageRank, {edges:,} edges between URLs", "links.el", (0, 1), ids="text")
