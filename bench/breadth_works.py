"""Each command and method on features, beside the peer's way to do the same, or a part of it."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import faiss
import numpy as np
from active import time_peer
from audit import run_cleanlab
from cover import run_numpy, run_submodlib
from openTSNE import TSNE
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from synthetic import first_labels

KEEP, BATCH, ROUNDS = 0.1, 100, 5
TIMED_QUERIES = 4000
INDEXED_ROWS = 100_000  # from here on, FAISS uses its own cluster index


@dataclass
class Data:
    x: np.ndarray
    y: np.ndarray
    few: np.ndarray  # the labels of the first rows, and then -1
    test_x: np.ndarray
    test_y: np.ndarray


Peer = Callable[[Data], float]  # gives its seconds


@dataclass
class Work:
    command: str
    peer_name: str
    peer: Peer
    options: dict[str, Any] = field(default_factory=dict)  # the name of one of Data's is that array


def timed(work: Callable[[Data], object]) -> Peer:
    def peer(data: Data) -> float:
        start = time.perf_counter()
        work(data)
        return time.perf_counter() - start

    return peer


def regression(x: np.ndarray) -> Any:
    return make_pipeline(StandardScaler(), LogisticRegression(C=5 / x.shape[1]))


def fit_and_test(data: Data, share: float = 1) -> object:
    rows = max(int(share * len(data.y)), 10)
    return regression(data.x).fit(data.x[:rows], data.y[:rows]).predict_proba(data.test_x)


def predict(data: Data) -> object:
    """As in `predict`, confidences are checked on up to five folds, until 2,000 were held out."""
    for done, (taught, held) in enumerate(KFold(5).split(data.x), 1):
        regression(data.x).fit(data.x[taught], data.y[taught]).predict_proba(data.x[held])
        if done * len(held) >= 2000:
            break
    return fit_and_test(data)


def score(data: Data) -> object:
    return regression(data.x).fit(data.x, data.y).predict_proba(data.x)


def score_in_folds(data: Data) -> object:
    folds = 2 if len(data.y) >= 400 * len(np.unique(data.y)) else 5  # as in `auto`
    return cross_val_predict(regression(data.x), data.x, data.y, cv=KFold(folds))


def search(data: Data, exact: bool) -> float:
    """Some of the queries stand for all, since each takes as long."""
    start, (rows, columns) = time.perf_counter(), data.x.shape
    index = flat = faiss.IndexFlatL2(columns)
    if not exact and rows >= INDEXED_ROWS:
        index = faiss.IndexIVFFlat(flat, columns, int(rows**0.5))
        index.cp.niter, index.cp.max_points_per_centroid, index.nprobe = 5, 64, 16
        index.train(data.x)
    index.add(data.x)
    built, queries = time.perf_counter(), data.x[:TIMED_QUERIES]
    index.search(queries, 4)
    return built - start + (time.perf_counter() - built) * rows / len(queries)


def by_class(pick: Callable[[np.ndarray, int], object]) -> Peer:
    def pick_all(data: Data) -> None:
        order = data.y.argsort(kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(data.y[order])) + 1):
            if len(rows) > 1:
                pick(data.x[rows], max(round(KEEP * len(rows)), 1))

    return timed(pick_all)


def query(method: str, data: Data) -> float:
    """`next` also gives guesses, whose confidence it checks in five folds."""
    start, known = time.perf_counter(), data.few >= 0
    cross_val_predict(regression(data.x), data.x[known], data.few[known], cv=KFold(5))
    return time.perf_counter() - start + time_peer(method, data.x, data.few, BATCH)


def play(data: Data) -> None:
    for method in ("margin", "random"):
        for count in range(20, 20 * ROUNDS + 1, 20):
            regression(data.x).fit(data.x[:count], data.y[:count]).predict(data.test_x)
            time_peer(method, data.x, first_labels(data.y, count), 20)


def select(method: str, peer_name: str, peer: Peer, **options: Any) -> Work:
    budget = {} if method in ("pop", "egdis") else {"keep": KEEP}
    return Work("select", peer_name, peer, {"labels": "y", "method": method, **budget, **options})


def choose(method: str, like: str) -> Work:
    name = "scikit-activeml" + ("" if like == method else f"'s {like}")
    options = {"labels": "few", "method": method, "count": BATCH}
    return Work("next", name, partial(query, like), options)


SCORES = "scikit-learn's scores", timed(score)
TESTED = {"labels": "y", "test": "test_x", "test_labels": "test_y"}
WORKS = {
    "select auto": select(
        "auto",
        "scikit-learn and submodlib",
        lambda data: timed(score_in_folds)(data) + by_class(run_submodlib)(data),
    ),
    "select cl": select("cl", *SCORES),
    "select wcl": select("wcl", *SCORES),
    "select ccs": select("ccs", *SCORES),
    "select pop": select("pop", "NumPy's sort", timed(lambda d: d.x.argsort(0)), no_compress=True),
    "select egdis": select("egdis", "FAISS", partial(search, exact=True), no_compress=True),
    "select bwcl": select(
        "bwcl",
        "FAISS and scikit-learn",
        lambda data: search(data, exact=False) + timed(score)(data),
        no_compress=True,
    ),
    "select cover": select("cover", "submodlib", by_class(run_submodlib)),
    "select kcenter": select("kcenter", "NumPy", by_class(run_numpy)),
    "audit": Work("audit", "cleanlab", lambda d: run_cleanlab(d.x, d.y)[2], {"labels": "y"}),
    "train": Work("train", "scikit-learn", timed(fit_and_test), TESTED),
    "predict": Work("predict", "scikit-learn", timed(predict), {"from_": "x", "labels": "y"}),
    "compare": Work(
        "compare",
        "scikit-learn",
        timed(lambda d: [score(d), *(fit_and_test(d, share) for share in (KEEP, KEEP, 1))]),
        {**TESTED, "methods": "wcl", "keep": KEEP, "runs": 1},
    ),
    "plan": Work(
        "plan",
        "scikit-learn's learning curve",
        timed(lambda d: [fit_and_test(d, 0.8 / 2**n) for n in range(6) for _ in range(4)]),
        {"labels": "y", "target": 0.95},
    ),
    **{f"next {name}": choose(name, name) for name in ("margin", "entropy", "badge", "kcenter")},
    **{f"next {name}": choose(name, "badge") for name in ("auto", "herding", "bait", "das")},
    "simulate": Work(
        "simulate",
        "scikit-activeml",
        timed(play),
        {**TESTED, "methods": "margin", "rounds": ROUNDS, "count": 20, "runs": 1},
    ),
    "embed --tsne": Work(
        "embed",
        "openTSNE",
        timed(lambda d: TSNE(n_jobs=faiss.omp_get_max_threads()).fit(d.x)),
        {"tsne": True},
    ),
}
