"""Naive Bayes on sparse counts."""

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


def survey(bench: Bench) -> Iterator[Row]:
    """Other shapes and kinds, each fitted and then asked about its own rows."""
    for name, job, classes, features in (
        ("2 classes, 100 features", "bayes", 2, 100),
        ("2 classes, 10,000,000 features", "bayes", 2, 10_000_000),
        ("1,000 classes, 10,000 features", "bayes", 1000, 10_000),
        ("with probabilities", "bayes_probabilities", 20, 100_000),
        ("Bernoulli", "bayes_bernoulli", 20, 100_000),
        ("Gaussian, 50 features", "bayes_gaussian", 20, NON_ZEROS),
    ):
        # scikit-learn holds a number for each row and class.
        rows = bench.scaled(min(100_000, 10_000_000 // classes))
        bench.generate("libsvm", "-n", rows, "-d", NON_ZEROS, "-k", classes, "--distinct", features, "-o", "shape.svm")
        (ours,), peers = bench.contest(
            [partial(bench.library, job, "shape.svm")], {"scikit-learn": partial(bench.peer, job, "shape.svm")}
        )
        require_checksums(ours, peers)
        for phase in ("fit", "predict"):
            work = f"Naive Bayes, {rows:,} rows, {name}, {phase}"
            yield Row(work, median(ours, reported(phase)), medians(peers, reported(phase)), 1)
