"""Measures the labelling strategies. docs/labelling.md has the results.

python bench/active.py build/handful accuracy FEATURES [--methods auto,bait] [--runs 10]
python bench/active.py build/handful speed FEATURES
python bench/active.py build/handful networks TRAIN TEST --rate 1e-3
python bench/active.py build/handful networks TRAIN TEST --net vgg16 --rounds 10 -n 100 --runs 1

FEATURES is a folder with NAME.npy, NAME_y.npy, NAME_test.npy and NAME_test_y.npy for cifar10,
cifar100 and fashion, from `handful embed`. `speed` needs scikit-activeml. `networks` takes hours,
and resumes if it is stopped.
"""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from cover import run_apart, run_numpy
from processes import add_program, ask

ROUNDS = 21
BATCHES = {"cifar10": 10, "cifar100": 100, "fashion": 10, "imbalanced": 10}
IMBALANCE = 20
# BAIT's mean accuracy less random's, over each third of the rounds (dal-toolbox).
BAIT_MARGINS = {"cifar10": [8.3, 3.7, 2.3], "cifar100": [5.3, 3.8, 2.4]}
PEERED = ["random", "margin", "entropy", "badge", "kcenter"]
MOST_PEER_GRADIENTS = 5e8  # values; its badge holds several copies of them all


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells: object) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def thin_out(features: Path, folder: Path) -> None:
    """Class sizes fall geometrically, from the whole first class to a twentieth of the last."""
    x, y = np.load(features / "cifar10.npy"), np.load(features / "cifar10_y.npy")
    members = [np.flatnonzero(y == label) for label in np.unique(y)]
    shares = np.geomspace(1, 1 / IMBALANCE, len(members))
    kept = [rows[: round(share * len(rows))] for rows, share in zip(members, shares, strict=True)]
    rows = np.sort(np.concatenate(kept))
    np.save(folder / "imbalanced.npy", x[rows])
    np.save(folder / "imbalanced_y.npy", y[rows])


def curves_of(result: dict[str, Any]) -> dict[str, np.ndarray]:
    """For each method, rounds by runs, in percent."""
    curves: dict[str, list[list[float]]] = {}
    for row in result["results"]:
        curves.setdefault(row["method"], []).append(row["runs"])
    return {method: 100 * np.array(rows) for method, rows in curves.items()}


def gap(a: np.ndarray, b: np.ndarray) -> str:
    """Between two sets of runs, with its standard error."""
    error = np.sqrt((a.var(ddof=1) + b.var(ddof=1)) / len(a)) if len(a) > 1 else np.nan
    return f"{a.mean() - b.mean():+.1f} ± {error:.1f}".removesuffix(" ± nan")


def print_accuracy(name: str, result: dict[str, Any]) -> None:
    curves, batch = curves_of(result), BATCHES[name]
    thirds = np.split(np.arange(ROUNDS), 3)
    ranges = [f"{(part[0] + 1) * batch:,}–{(part[-1] + 1) * batch:,}" for part in thirds]
    print_header(name, *ranges, "Worst round", "Labels to match random", "Choosing, a round")
    random = curves["random"]
    for method in result["methods"]:
        curve = curves[method["method"]]
        worst = (curve - random).mean(1).argmin()
        share = method["labels_to_match"] and f"{1 - method['labels_saved']:.0%}"
        print_row(
            method["method"],
            *[
                f"{curve[p].mean():.1f} ({gap(curve[p].mean(0), random[p].mean(0))})"
                for p in thirds
            ],
            gap(curve[worst], random[worst]),
            share or "never",
            f"{method['choose_seconds'] / ROUNDS:.3f} s",
        )
    if name in BAIT_MARGINS:
        print_row("BAIT, as published", *[f"({m:+.1f})" for m in BAIT_MARGINS[name]], "", "", "")


def measure_accuracy(args: argparse.Namespace, folder: Path) -> None:
    for name in args.sets:
        pool, test = args.features / name, args.features / f"{name}_test"
        if name == "imbalanced":
            thin_out(args.features, folder)
            pool, test = folder / name, args.features / "cifar10_test"
        words = [f"{pool}.npy", "--labels", f"{pool}_y.npy", "--test", f"{test}.npy"]
        words += ["--test-labels", f"{test}_y.npy", "--methods", args.methods]
        words += ["--time-limit", args.time_limit] if "kcenter-mip" in args.methods else []
        plan = ["--rounds", ROUNDS, "-n", BATCHES[name], "--runs", args.runs]
        print_accuracy(name, ask(args, "simulate", *words, *plan))


def time_peer(method: str, x: np.ndarray, y: np.ndarray, count: int) -> float:
    """From features in memory to the batch, with the fit where the strategy needs one."""
    from skactiveml import pool
    from skactiveml.classifier import SklearnClassifier
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    common = {"missing_label": -1, "random_state": 0}
    strategy = {
        "random": pool.RandomSampling(**common),
        "margin": pool.UncertaintySampling(method="margin_sampling", **common),
        "entropy": pool.UncertaintySampling(method="entropy", **common),
        "badge": pool.Badge(**common),
        "kcenter": pool.CoreSet(**common),
    }[method]
    head = SklearnClassifier(LogisticRegression(), classes=np.unique(y[y >= 0]), **common)
    needs = {} if method in ("random", "kcenter") else {"clf": head}
    times = []
    for threads in (1, None):  # small fits are often faster on one
        with threadpool_limits(threads):
            start = time.perf_counter()
            strategy.query(x, y, batch_size=count, **needs)
            times.append(time.perf_counter() - start)
    return min(times)


def measure_speed(args: argparse.Namespace, folder: Path) -> None:
    x = np.load(args.features / f"{args.set}.npy")[: args.rows]
    y = np.load(args.features / f"{args.set}_y.npy")[: args.rows]
    np.save(folder / "x.npy", x)

    def fastest(method: str, labelled: int, count: int) -> tuple[dict[str, Any], np.ndarray]:
        labels = np.where(np.arange(len(y)) < labelled, y, -1)
        np.save(folder / "y.npy", labels)
        words = ["next", folder / "x.npy", "--labels", folder / "y.npy", "--method", method]
        results = [ask(args, *words, "-n", count) for _ in range(args.runs)]
        return min(results, key=lambda result: result["seconds"]), labels

    print(f"{args.count} of {x.shape[0]} x {x.shape[1]}, with {args.labelled} labels")
    print_header("Strategy", "Fit", "Choose", "Whole command", "scikit-activeml", "Over ours")
    for method in ["auto", *PEERED, "herding", "bait", "das"]:
        result, labels = fastest(method, args.labelled, args.count)
        times = [f"{result[key]:.3f} s" for key in ("fit_seconds", "choose_seconds", "seconds")]
        too_large = method == "badge" and x.size * (y.max() + 1) > MOST_PEER_GRADIENTS
        if method not in PEERED or too_large:
            print_row(method, *times, "", "")
            continue
        # Like for like: the two that consult no classifier fit ours only for the batch's guesses.
        ours = result["choose_seconds"] + result["fit_seconds"] * (
            method not in ("random", "kcenter")
        )
        peer = time_peer(method, x, labels, args.count)
        print_row(method, *times, f"{peer:.3f} s", f"{peer / ours:.1f}x")

    picks = len(x) // 10
    ours = fastest("kcenter", 1, picks)[0]["seconds"]
    peer, _ = run_apart(run_numpy, x, picks)
    print(f"\n{picks} kcenter picks: {ours:.2f} s in all; NumPy {peer:.2f} s ({peer / ours:.1f}x)")


def measure_networks(args: argparse.Namespace, _: Path) -> None:
    words = [args.train, "--test", args.test, "--methods", args.methods, "--recipe", "das"]
    words += ["--net", args.net, *(["--weights", args.weights] if args.weights != "none" else [])]
    words += ["--epochs", args.epochs, "--net-size", args.net_size, "--rate", args.rate]
    plan = ["--rounds", args.rounds, "-n", args.count, "--runs", args.runs]
    result = ask(args, "simulate", *words, *plan)
    curves, methods = curves_of(result), result["methods"]
    print(f"{result['training']}; {result['net_size']} px")
    print_header("Labels", *curves)
    for step in range(args.rounds):
        runs = [curve[step] for curve in curves.values()]
        print_row((step + 1) * args.count, *[f"{r.mean():.1f} ± {r.std():.1f}" for r in runs])
    print_header("Picks (accuracy)", *curves)
    for name in result["class_names"]:
        print_row(name, *[f"{m['picks'][name]:.0f} ({m['recall'][name]:.1%})" for m in methods])
    print_row("Choosing", *[f"{m['choose_seconds']:.0f} s" for m in methods])
    print_row("Training", *[f"{m['fit_seconds']:.0f} s" for m in methods])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_program(parser)
    parts = parser.add_subparsers(required=True)

    part = parts.add_parser("accuracy")
    part.set_defaults(measure=measure_accuracy)
    part.add_argument("features", type=Path)
    part.add_argument("--sets", nargs="+", choices=list(BATCHES), default=list(BATCHES))
    part.add_argument("--methods", default="auto")
    part.add_argument("--runs", type=int, default=10)
    part.add_argument("--time-limit", type=float, default=1, help="kcenter-mip's, a round")

    part = parts.add_parser("speed")
    part.set_defaults(measure=measure_speed)
    part.add_argument("features", type=Path)
    part.add_argument("--set", default="cifar10")
    part.add_argument("--rows", type=int, default=50_000)
    part.add_argument("--labelled", type=int, default=1000)
    part.add_argument("-n", "--count", type=int, default=100)
    part.add_argument("--runs", type=int, default=2, help="Handful's fastest counts")

    part = parts.add_parser("networks")
    part.set_defaults(measure=measure_networks)
    part.add_argument("train", type=Path)
    part.add_argument("test", type=Path)
    part.add_argument("--methods", default="das,kcenter")
    part.add_argument("--net", default="resnet18")
    part.add_argument("--weights", default="imagenet", help="or a file, or none")
    part.add_argument("--rate", type=float, default=1e-4)
    part.add_argument("--epochs", type=int, default=10, help="a round")
    part.add_argument("--net-size", type=int, default=32)
    part.add_argument("--rounds", type=int, default=20)
    part.add_argument("-n", "--count", type=int, default=500)
    part.add_argument("--runs", type=int, default=2)

    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        args.measure(args, Path(name))


if __name__ == "__main__":
    main()
