"""Multinomial naive Bayes on sparse counts."""

from collections.abc import Iterator
from functools import partial

from races.harness import Bench, median, medians, reported, require, require_checksums
from races.table import Row

NON_ZEROS = 50


def generate(bench: Bench, path: str, rows: int, seed: int) -> None:
    bench.generate("libsvm", "-n", rows, "-d", NON_ZEROS, "-k", 20, "--seed", seed, "-o", path)


def prepare(bench: Bench) -> tuple[str, list[object]]:
    """Writes train.svm. Gives the work in words, and Yoke's arguments."""
    rows = bench.scaled(1_000_000)
    generate(bench, "train.svm", rows, seed=0)
    return f"Naive Bayes, {rows * NON_ZEROS:,} non-zeros", ["bayes", "train", "train.svm"]


def in_memory(bench: Bench) -> Iterator[Row]:
    work, _ = prepare(bench)
    (ours,), peers = bench.contest(
        [partial(bench.library, "bayes", "train.svm")], {"scikit-learn": partial(bench.peer, "bayes", "train.svm")}
    )
    require_checksums(ours, peers)
    for phase in ("fit", "predict"):
        yield Row(f"{work}, {phase}", median(ours, reported(phase)), medians(peers, reported(phase)), 4)


def from_file(bench: Bench) -> Iterator[Row]:
    work, job = prepare(bench)
    generate(bench, "test.svm", bench.scaled(10_000), seed=1)
    peer = partial(bench.peer, "bayes_file", "train.svm")
    (ours,), peers = bench.contest([partial(bench.yoke, *job, "--model", "model")], {"scikit-learn": peer})
    labels = bench.yoke("bayes", "predict", "test.svm", "--model", "model").output.split()
    require(list(map(int, labels)) == peer("test.svm").report["labels"], "scikit-learn predicts other labels")
    yield Row(f"{work}, LIBSVM to model", median(ours), medians(peers), 15)
