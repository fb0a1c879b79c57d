"""One job in one peer, as `peer_jobs.py JOB THREADS ARGUMENT...`. peers.py runs these in their own environment."""

import importlib
import json
import sys
import time
from collections.abc import Callable


def kmeans(_threads: int, points: str, start: str, iterations: str) -> None:
    """Prints the inertia, and the seconds from loaded input."""
    numpy = importlib.import_module("numpy")
    cluster = importlib.import_module("sklearn.cluster")
    rows, centres = numpy.load(points), numpy.load(start)
    model = cluster.KMeans(len(centres), init=centres, n_init=1, max_iter=int(iterations), tol=0, copy_x=False)
    began = time.perf_counter()
    model.fit(rows)
    seconds = time.perf_counter() - began
    # scikit-learn sums its own inertia in float32.
    inertia = ((rows - model.cluster_centers_[model.labels_]) ** 2).sum(dtype=numpy.float64)
    print(json.dumps({"seconds": seconds, "inertia": inertia, "iterations": model.n_iter_}))


def pagerank(threads: int, edges: str, steps: str) -> None:
    """Prints the ten highest ids. polars reads the file faster than NetworKit does."""
    networkit = importlib.import_module("networkit")
    polars = importlib.import_module("polars")
    networkit.setNumberOfThreads(threads)
    table = polars.read_csv(edges, separator=" ", has_header=False, schema={"s": polars.UInt64, "t": polars.UInt64})
    graph = networkit.GraphFromCoo(
        (table["s"].to_numpy(writable=True), table["t"].to_numpy(writable=True)), directed=True
    )
    ranker = networkit.centrality.PageRank(graph, damp=0.85, tol=0)
    ranker.maxIterations = int(steps)
    scores = importlib.import_module("numpy").array(ranker.run().scores())
    print(*(-scores).argsort()[:10])


def bayes(_threads: int, train: str, test: str = "") -> None:
    """Fits multinomial Bayes, and prints the labels that it predicts for `test`, if there is one."""
    load = importlib.import_module("sklearn.datasets").load_svmlight_file
    counts, labels = load(train, zero_based=False)
    model = importlib.import_module("sklearn.naive_bayes").MultinomialNB().fit(counts, labels)
    if test:
        print(*model.predict(load(test, zero_based=False, n_features=counts.shape[1])[0]).astype(int), sep="\n")


def wordcount(threads: int, text: str, output: str) -> None:
    database = importlib.import_module("duckdb").connect(config={"threads": threads, "preserve_insertion_order": False})
    lines = database.read_csv(
        text, columns={"line": "VARCHAR"}, header=False, sep="\t", quotechar="", auto_detect=False
    )
    words = lines.select("unnest(string_split(line, ' ')) AS word")
    words.aggregate("word, count(*) AS n").order("n DESC, word").write_csv(output, sep="\t", header=False)


if __name__ == "__main__":
    jobs: dict[str, Callable[..., None]] = {job.__name__: job for job in (kmeans, pagerank, bayes, wordcount)}
    jobs[sys.argv[1]](int(sys.argv[2]), *sys.argv[3:])
