"""One job in one peer, as `peer_jobs.py JOB THREADS ARGUMENT...`. peers.py runs these in their own environment.

Each job returns a report, which is printed as JSON. It imports only what it needs, since some are timed as whole
processes. The checksums are those of library/library_bench.cpp.
"""

import json
import sys
import time
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

Report = dict[str, Any]
JOBS: dict[str, Callable[..., Report]] = {}
RECORD = [("key", "i8"), ("value", "f8")]
BATCH = 1 << 20
#: Rows of an untimed first call, which pays for a peer's late imports and thread pools.
WARM_UP = 2000


def job(function: Callable[..., Report]) -> Callable[..., Report]:
    JOBS[function.__name__] = function
    return function


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    began = time.perf_counter()
    return work(), time.perf_counter() - began


def sklearn(module: str) -> Any:
    import_module("sklearn").set_config(assume_finite=True)
    return import_module(f"sklearn.{module}")


def duckdb(threads: int) -> Any:
    database = import_module("duckdb").connect(config={"threads": threads, "preserve_insertion_order": False})
    return database.execute("SET enable_progress_bar = false")


def kmeans_model(start: str, iterations: str, algorithm: str) -> Any:
    centres = import_module("numpy").load(start)
    return sklearn("cluster").KMeans(
        len(centres), init=centres, n_init=1, max_iter=int(iterations), tol=0, copy_x=False, algorithm=algorithm
    )


def inertia(rows: Any, centres: Any, labels: Any) -> float:
    """scikit-learn sums its own in float32. Batches keep this check out of the peak memory."""
    parts = (slice(first, first + 4096) for first in range(0, len(rows), 4096))
    return sum(((rows[part] - centres[labels[part]]) ** 2).sum(dtype="f8") for part in parts)


def read_points(path: str) -> Any:
    polars = import_module("polars")
    with open(path) as file:
        schema = {str(column): polars.Float32 for column in range(file.readline().count(",") + 1)}
    return polars.read_csv(path, has_header=False, schema=schema).to_numpy(order="c", writable=True)


def timed_fit(model: Any, rows: Any) -> Report:
    sklearn("base").clone(model).set_params(max_iter=1).fit(rows[: max(WARM_UP, model.n_clusters)].copy())
    _, seconds = timed(lambda: model.fit(rows))
    total = inertia(rows, model.cluster_centers_, model.labels_)
    return {"seconds": seconds, "inertia": total, "iterations": model.n_iter_}


@job
def kmeans(_threads: int, points: str, start: str, iterations: str, algorithm: str) -> Report:
    return timed_fit(kmeans_model(start, iterations, algorithm), import_module("numpy").load(points))


@job
def kmeans_plus_plus(_threads: int, points: str, k: str, iterations: str, algorithm: str) -> Report:
    rows = import_module("numpy").load(points)
    model = sklearn("cluster").KMeans(
        int(k), n_init=1, max_iter=int(iterations), tol=0, copy_x=False, algorithm=algorithm, random_state=0
    )
    return timed_fit(model, rows)


@job
def kmeans_faiss(_threads: int, points: str, start: str, iterations: str) -> Report:
    rows, centres = map(import_module("numpy").load, (points, start))
    # By default it trains on a sample.
    settings = {"niter": int(iterations), "min_points_per_centroid": 1, "max_points_per_centroid": len(rows)}
    model = import_module("faiss").Kmeans(rows.shape[1], len(centres), **settings)

    def fit(some: Any) -> Any:
        model.train(some, init_centroids=centres)
        return model.assign(some)[1]

    fit(rows[: max(WARM_UP, len(centres))])
    labels, seconds = timed(lambda: fit(rows))
    return {"seconds": seconds, "inertia": inertia(rows, model.centroids, labels)}


@job
def to_double(_threads: int, *paths: str) -> Report:
    numpy = import_module("numpy")
    for path in paths:
        numpy.save(path, numpy.load(path).astype("f8"))
    return {}


@job
def kmeans_csv(_threads: int, points: str, start: str, iterations: str, algorithm: str, output: str) -> Report:
    model = kmeans_model(start, iterations, algorithm).fit(read_points(points))
    import_module("numpy").savetxt(output, model.cluster_centers_, delimiter=",")
    return {"iterations": model.n_iter_}


@job
def inertias(_threads: int, points: str, *centroids: str) -> Report:
    rows, nearest = read_points(points), sklearn("metrics").pairwise_distances_argmin
    return {"inertias": [inertia(rows, centres, nearest(rows, centres)) for centres in map(read_points, centroids)]}


@job
def pagerank(threads: int, edges: str, steps: str, ids: str) -> Report:
    """polars reads the file faster than NetworKit does. Ids that are "text" become its categories."""
    networkit = import_module("networkit")
    polars = import_module("polars")
    networkit.setNumberOfThreads(threads)
    kind = polars.Categorical if ids == "text" else polars.UInt64
    table = polars.read_csv(edges, separator=" ", has_header=False, schema={"s": kind, "t": kind})
    ends = [column.to_physical().cast(polars.UInt64).to_numpy(writable=True) for column in table]
    # Left to itself, NetworKit can take too few vertices.
    graph = networkit.GraphFromCoo(tuple(ends), n=1 + int(max(end.max() for end in ends)), directed=True)
    ranker = networkit.centrality.PageRank(graph, damp=0.85, tol=0)
    ranker.maxIterations = int(steps)
    scores = import_module("numpy").array(ranker.run().scores())
    highest = (-scores).argsort()[:10].tolist()
    if ids == "text":
        highest = [table["t"][int((ends[1] == vertex).argmax())] for vertex in highest]
    return {"highest": list(map(str, highest))}


def read_libsvm(path: str, features: int | None = None) -> tuple[Any, Any]:
    counts, labels = sklearn("datasets").load_svmlight_file(path, zero_based=False, n_features=features)
    return counts, labels.astype(int)


def fit_and_predict(train: str, kind: str, method: str = "predict") -> Report:
    counts, labels = read_libsvm(train)
    # The products then read less memory than with the reader's 64-bit indices.
    counts.indices, counts.indptr = counts.indices.astype("i4"), counts.indptr.astype("i4")
    if kind == "GaussianNB":
        counts = counts.toarray()
    model = getattr(sklearn("naive_bayes"), kind)()
    getattr(model.fit(counts[:WARM_UP], labels[:WARM_UP]), method)(counts[:WARM_UP])
    _, fit = timed(lambda: model.fit(counts, labels))
    predicted, predict = timed(lambda: getattr(model, method)(counts))
    if method == "predict_proba":
        predicted = model.classes_[predicted.argmax(axis=1)]
    checksum = int(predicted @ import_module("numpy").arange(1, len(predicted) + 1))
    return {"fit": fit, "predict": predict, "checksum": [len(predicted), checksum]}


@job
def bayes(_threads: int, train: str) -> Report:
    return fit_and_predict(train, "MultinomialNB")


@job
def bayes_probabilities(_threads: int, train: str) -> Report:
    return fit_and_predict(train, "MultinomialNB", "predict_proba")


@job
def bayes_bernoulli(_threads: int, train: str) -> Report:
    return fit_and_predict(train, "BernoulliNB")


@job
def bayes_gaussian(_threads: int, train: str) -> Report:
    return fit_and_predict(train, "GaussianNB")


@job
def bayes_file(_threads: int, train: str, test: str = "") -> Report:
    model = sklearn("naive_bayes").MultinomialNB().fit(*read_libsvm(train))
    return {"labels": model.predict(read_libsvm(test, model.n_features_in_)[0]).tolist()} if test else {}


@job
def compress(_threads: int, path: str, codec: str, output: str) -> Report:
    with open(path, "rb") as plain:
        if codec == "gzip":
            packed = import_module("gzip").open(output, "wb", compresslevel=3)
        else:
            packed = import_module("pyarrow").CompressedOutputStream(output, codec)
        with packed:
            import_module("shutil").copyfileobj(plain, packed, BATCH)
    return {}


def write_report(table: Any) -> Report:
    table.head(WARM_UP).write_csv("theirs.csv")
    import_module("os").remove("theirs.csv")
    return {"seconds": timed(lambda: table.write_csv("theirs.csv", include_header=False))[1]}


@job
def copy_sales(_threads: int, path: str) -> Report:
    return write_report(import_module("polars").read_csv(path, columns=["customer", "amount"]))


@job
def copy_points(_threads: int, path: str) -> Report:
    return write_report(import_module("polars").from_numpy(import_module("numpy").load(path)).rechunk())


@job
def same_tables(_threads: int, first: str, second: str) -> Report:
    """polars writes 3.0 where Yoke writes 3."""
    polars = import_module("polars")
    table = polars.read_csv(first, has_header=False)
    return {"same": table.equals(polars.read_csv(second, has_header=False, schema=table.schema))}


@job
def wordcount(threads: int, text: str, output: str) -> Report:
    database = duckdb(threads)
    lines = database.read_csv(
        text, columns={"line": "VARCHAR"}, header=False, sep="\t", quotechar="", auto_detect=False
    )
    words = lines.select("unnest(string_split(line, ' ')) AS word")
    words.aggregate("word, count(*) AS n").order("n DESC, word").write_csv(output, sep="\t", header=False)
    return {}


@job
def write_records(_threads: int, path: str, count: str, keys: str) -> Report:
    """Every key occurs equally often, in random order."""
    numpy = import_module("numpy")
    random = numpy.random.default_rng(0)
    records = numpy.empty(int(count), RECORD)
    records["key"] = random.integers(-(2**63), 2**63, int(keys))[random.permutation(len(records)) % int(keys)]
    records["value"] = random.integers(1, 1000, len(records))
    records.tofile(path)
    return {}


def record_batches(path: str) -> Iterator[Any]:
    """Loading in batches keeps a second copy of the input out of a peer's peak memory."""
    with open(path, "rb") as file:
        while len(batch := import_module("numpy").fromfile(file, RECORD, BATCH)):
            yield batch


def sums_report(seconds: float, batches: Iterator[Any]) -> Report:
    """`batches` are Arrow's, of keys and sums."""
    groups = checksum = 0
    for keys, sums in (batch.columns for batch in batches):
        groups += len(keys)
        checksum += int(keys.to_numpy().view("u8") @ sums.to_numpy().astype("u8"))
    return {"seconds": seconds, "checksum": [groups, checksum % 2**64]}


def materialise(database: Any, query: str, way: str) -> None:
    """Leaves the query's rows in memory under the name `result`."""
    if way == "arrow":
        database.register("result", database.sql(query).to_arrow_table())
    else:
        database.execute(f"CREATE TEMP TABLE result AS {query}")


@job
def sum_by_key_duckdb(threads: int, path: str, way: str) -> Report:
    database, arrow = duckdb(threads), import_module("pyarrow")
    database.execute("CREATE TABLE records (key BIGINT, value DOUBLE)")
    for batch in record_batches(path):
        database.from_arrow(arrow.table({name: batch[name] for name, _ in RECORD})).insert_into("records")
    _, seconds = timed(lambda: materialise(database, "SELECT key, sum(value) FROM records GROUP BY key", way))
    return sums_report(seconds, database.sql("FROM result").to_arrow_reader(BATCH))


@job
def sum_by_key_polars(_threads: int, path: str, engine: str) -> Report:
    numpy, polars = import_module("numpy"), import_module("polars")
    columns = {name: numpy.empty(len(numpy.memmap(path, RECORD, "r")), kind) for name, kind in RECORD}
    for number, batch in enumerate(record_batches(path)):
        for name, column in columns.items():
            column[number * BATCH :][:BATCH] = batch[name]
    records = polars.LazyFrame(columns)

    def add_up(rows: Any) -> Any:
        return rows.group_by("key").agg(polars.sum("value")).collect(engine=engine)

    add_up(records.head(WARM_UP))
    sums, seconds = timed(lambda: add_up(records))
    return sums_report(seconds, (batch for part in sums.iter_slices(BATCH) for batch in part.to_arrow().to_batches()))


@job
def write_sales(_threads: int, path: str, count: str, customers: str) -> Report:
    numpy, polars = import_module("numpy"), import_module("polars")
    random, rows = numpy.random.default_rng(0), int(count)
    sales = polars.LazyFrame(
        {
            "sale": numpy.arange(rows),
            "customer": random.integers(0, int(customers), rows),
            "day": numpy.datetime64("2024-01-01") + random.integers(0, 366, rows),
            "amount": random.integers(1, 100_000, rows) / 100,
        }
    )
    sales.with_columns(customer=polars.format("customer-{}", "customer")).sink_csv(path, float_precision=2)
    return {}


@job
def customers_duckdb(threads: int, path: str, way: str) -> Report:
    database = duckdb(threads)
    columns = {"sale": "BIGINT", "customer": "VARCHAR", "day": "DATE", "amount": "DOUBLE"}
    database.read_csv(path, columns=columns, header=True, auto_detect=False).create_view("sales")
    statistics = "count(*) AS n, sum(amount) AS total, min(amount) AS low, max(amount) AS high"
    materialise(database, f"SELECT customer, {statistics} FROM sales GROUP BY customer", way)
    checksum = "SELECT count(*), sum(n * strlen(customer)), sum(total * n), sum(low), sum(high) FROM result"
    return {"checksum": database.execute(checksum).fetchone()}


@job
def customers_polars(_threads: int, path: str, engine: str) -> Report:
    polars = import_module("polars")
    schema = {"sale": polars.Int64, "customer": polars.String, "day": polars.Date, "amount": polars.Float64}
    amount, n = polars.col("amount"), polars.col("n").cast(polars.Int64)
    by_customer = polars.scan_csv(path, schema=schema).group_by("customer")
    query = by_customer.agg(n=polars.len(), total=amount.sum(), low=amount.min(), high=amount.max())
    checksum = query.collect(engine=engine).select(
        polars.len(),
        (n * polars.col("customer").str.len_bytes()).sum(),
        (polars.col("total") * n).sum(),
        polars.sum("low", "high"),
    )
    return {"checksum": checksum.row(0)}


if __name__ == "__main__":
    print(json.dumps(JOBS[sys.argv[1]](int(sys.argv[2]), *sys.argv[3:])))
