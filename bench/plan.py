"""Measures the planners. docs/plan.md has the results.

python bench/plan.py build/handful linear FEATURES WORK [--design]
python bench/plan.py build/handful network DATA WORK
python bench/plan.py build/handful thesis DATA WORK

FEATURES holds cifar10.npy, cifar10_y.npy, cifar10_test.npy and cifar10_test_y.npy, the same for
cifar100, and fashion_test.npy with fashion_test_y.npy. DATA holds cifar10/, cifar100/ and fashion/,
each with train.npz and test.npz. WORK keeps each answer and the run history, so starting again goes
on from where it stopped. `linear` takes minutes; the others take an hour each.
"""

import argparse
import json
import math
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import processes

TARGETS = (0.90, 0.93, 0.95, 0.97, 0.99)
IMBALANCE = 30
BURST_SCENES = 0.1  # the share of the images that come as a burst
LONGEST_BURST = 20
SHAKE = 0.1  # of a feature's standard deviation, between the frames of a burst
THESIS_METHODS = "pop,wcl,cl,bwcl"  # compare adds random
THESIS_SHARES = "1%,2%,3%,4%,6%,8%,11%,15%,20%,26%,33%,42%"


@dataclass
class Pool:
    source: str
    samples: int
    classes: int = 0  # 0: all
    bursts: bool = False


POOLS = {
    "cifar10": Pool("cifar10", 50000),
    "cifar100": Pool("cifar100", 50000),
    "fashion": Pool("fashion", 5000),
    "cifar10-small": Pool("cifar10", 4000),
    "cifar10-4": Pool("cifar10", 8000, classes=4),
    "cifar100-15": Pool("cifar100", 7500, classes=15),
    "cifar100-30": Pool("cifar100", 9000, classes=30),
    "bursts": Pool("cifar10", 15000, bursts=True),
}
# These are cut from the training features alone, and so is what they are tested on.
DESIGN_POOLS = {
    "cifar10": Pool("cifar10", 36000),
    "cifar10-small": Pool("cifar10", 4000),
    "cifar10-5": Pool("cifar10", 6000, classes=5),
    "cifar100-16": Pool("cifar100", 4800, classes=16),
    "cifar100-32": Pool("cifar100", 9600, classes=32),
    "bursts": Pool("cifar10", 12000, bursts=True),
    "cifar10-3": Pool("cifar10", 5000, classes=3),
    "cifar10-7": Pool("cifar10", 3000, classes=7),
    "cifar100-12": Pool("cifar100", 3900, classes=12),
    "cifar100-25": Pool("cifar100", 7000, classes=25),
}
NETWORK_POOLS = {
    "cifar10": Pool("cifar10", 50000),
    "cifar100-40": Pool("cifar100", 20000, classes=40),
    "fashion": Pool("fashion", 20000),
}


def ask(args: argparse.Namespace, name: str, *words: object) -> dict[str, Any]:
    record = args.work / f"{name}.json"
    if not record.exists():
        record.write_text(json.dumps(processes.ask(args, *words, HANDFUL_HISTORY=str(args.work))))
    return json.loads(record.read_text())


def make_bursts(x: np.ndarray, y: np.ndarray, random: np.random.Generator) -> list[np.ndarray]:
    """Class sizes fall geometrically, and some scenes come many times, a little changed."""
    kept = random.random(len(y)) < float(IMBALANCE) ** (-y / y.max())
    frames = 1 + (random.random(len(y)) < BURST_SCENES) * random.integers(1, LONGEST_BURST, len(y))
    rows = np.repeat(np.arange(len(y)), kept * frames)
    shake = SHAKE * x.std(0) * random.standard_normal((len(rows), x.shape[1]), np.float32)
    return [x[rows] + shake, y[rows]]


def write_pool(args: argparse.Namespace, pool: Pool, train: Path, test: Path) -> None:
    def load(name: str) -> list[np.ndarray]:
        return [np.load(args.data / f"{name}{end}.npy") for end in ("", "_y")]

    random = np.random.default_rng([pool.samples, args.design])
    halved = pool.source == "fashion"
    x, y = load("fashion_test" if halved else pool.source)
    classes = random.permutation(np.unique(y))[: pool.classes or None]
    rows = random.permutation(np.flatnonzero(np.isin(y, classes)))
    own, rest = np.sort(rows[: pool.samples]), rows[pool.samples :][:10000]
    if halved or args.design:
        np.savez(test, x=x[rest], y=y[rest])
    else:
        test_x, test_y = load(f"{pool.source}_test")
        np.savez(test, x=test_x[np.isin(test_y, classes)], y=test_y[np.isin(test_y, classes)])
    x, y = make_bursts(x[own], y[own], random) if pool.bursts else (x[own], y[own])
    np.savez(train, x=x, y=y)


def smallest_meeting(truth: dict[int, float], target: float) -> float:
    """Where the measured curve first meets the target, on a line between its sizes."""
    sizes = sorted(truth)
    at = next(i for i, size in enumerate(sizes) if truth[size] >= target)
    if at == 0:
        return sizes[0]
    low, high = sizes[at - 1], sizes[at]
    return low * (high / low) ** ((target - truth[low]) / (truth[high] - truth[low]))


def relative_accuracies(report: dict[str, Any]) -> dict[int, float]:
    return {r["size"]: r["relative_accuracy"] for r in report["results"] if r["method"] != "random"}


def measure_pool(args: argparse.Namespace, name: str, pool: Pool) -> list[tuple[bool, float]]:
    train, test = args.work / f"{name}.npz", args.work / f"{name}-test.npz"
    if not train.exists():
        write_pool(args, pool, train, test)
    plans = [
        ask(args, f"{name}-plan-{target}", "plan", train, "--target", target, "--net", "linear")
        for target in TARGETS
    ]
    # Only the first had no pilots from the history, so its time is the one that counts.
    plan, sizes = plans[0], [each["size"] for each in plans]
    classes = plan["data"]["classes"]
    steps = range(math.ceil(2 * math.log2(max(sizes) / classes)))
    keep = {round(classes * 2 ** (step / 2)) for step in steps} | set(sizes)
    # compare makes the subsets that select would, and fits the inspection only once.
    options = ["--keep", ",".join(map(str, keep)), "--for", plan["for"], "--runs", "1"]
    truth = relative_accuracies(ask(args, name, "compare", train, "--test", test, *options))
    cases = [
        (truth[size] >= target, size / smallest_meeting(truth, target))
        for size, target in zip(sizes, TARGETS, strict=True)
    ]
    cells = [
        f"{size:,}: {100 * truth[size]:.1f}{'' if met else ' (missed)'}, {ratio:.1f}x"
        for size, (met, ratio) in zip(sizes, cases, strict=True)
    ]
    print(f"| {name} | {plan['whole_size']:,} |", " | ".join(cells), f"| {plan['seconds']:.1f} s |")
    return cases


def measure_linear(args: argparse.Namespace) -> None:
    pools = DESIGN_POOLS if args.design else POOLS
    cases = [case for name in args.only or pools for case in measure_pool(args, name, pools[name])]
    met, ratios = zip(*cases, strict=True)
    print(
        f"Met in {sum(met)} of {len(met)}; median size {statistics.median(ratios):.2f}x the least"
    )


def write_images(args: argparse.Namespace, pool: Pool, train: Path, test: Path) -> None:
    """The first images of the first classes."""
    for name, target, most in (("train", train, pool.samples), ("test", test, None)):
        with np.load(args.data / pool.source / f"{name}.npz") as whole:
            x, y = whole["x"], whole["y"]
        rows = np.flatnonzero(y < (pool.classes or math.inf))[:most]
        np.savez(target, x=x[rows], y=y[rows])


def measure_set(args: argparse.Namespace, name: str, pool: Pool) -> list[float]:
    train, test = args.work / f"{name}.npz", args.work / f"{name}-test.npz"
    if not test.exists():
        write_images(args, pool, train, test)
    net = ["--net", "resnet9", "--width", args.width or 32, "--epochs", args.epochs]
    plan = ask(args, f"{name}-plan", "plan", train, "--target", "95%", *net)
    whole = plan["whole_size"]
    trained = {whole: ask(args, f"{name}-{whole}", "train", train, "--test", test, *net)}
    sizes = [round(share * whole) for share in args.shares]
    for size in sizes:
        subset = args.work / f"{name}-{size}.npy"
        options = ["--keep", size, "--for", plan["for"], "-o", subset]
        ask(args, f"{name}-{size}-select", "select", train, *options)
        options = ["--test", test, "--subset", subset, *net]
        trained[size] = ask(args, f"{name}-{size}", "train", train, *options)
    real = np.array([trained[size]["test_accuracy"] for size in sizes])
    real *= 100 / trained[whole]["test_accuracy"]
    curve = np.array([[p["size"], *p["relative_accuracy"]] for p in plan["curve"]]).T
    low, middle, high = (100 * np.interp(np.log(sizes), np.log(curve[0]), c) for c in curve[1:])
    cells = [
        f"{size:,}: {middle[i]:.1f} ({low[i]:.1f} to {high[i]:.1f}) for {real[i]:.1f}"
        for i, size in enumerate(sizes)
    ]
    steps = sum(pilot["size"] for pilot in plan["pilots"]) / whole
    time = sum(p["train_seconds"] for p in plan["pilots"]) / trained[whole]["train_seconds"]
    cost = f"pilots: {steps:.2f} of a run's steps, {time:.2f} of its time"
    print(f"| {name} |", " | ".join(cells), f"| {cost} |", flush=True)
    return list(abs(middle - real))


def measure_network(args: argparse.Namespace) -> None:
    names = args.only or NETWORK_POOLS
    errors = [error for name in names for error in measure_set(args, name, NETWORK_POOLS[name])]
    print(f"Mean error {statistics.mean(errors):.2f} points over {len(errors)} sizes")


def measure_thesis(args: argparse.Namespace) -> None:
    train, test = args.data / "cifar10" / "train.npz", args.data / "cifar10" / "test.npz"
    net = ["--net", "resnet9", "--width", args.width or 16, "--epochs", args.epochs]
    options = ["--methods", args.methods, "--keep", args.keep, "--runs", "1", *net]
    ask(args, "thesis-runs", "compare", train, "--test", test, *options)
    # Any subset will do: the checks are of the history's runs, in five 8:2 splits by subset.
    subset = args.work / "thesis-subset.npy"
    options = ["--method", "random", "--keep", "10%", "-o", subset]
    ask(args, "thesis-select", "select", train, *options)
    report = ask(args, "thesis", "plan", train, "--subset", subset, *net)
    print(f"{report['runs']} runs, of which {report['reaching']} reach 90%")
    for inputs, key in (("16 inputs", "check"), ("the share alone", "share_alone")):
        check = report[key]
        print(f"| {inputs} | R2 {check['r_squared']} | {100 * check['classifier_accuracy']:.1f}% |")


def main() -> None:
    parts = {"linear": measure_linear, "network": measure_network, "thesis": measure_thesis}
    parser = argparse.ArgumentParser(description=__doc__)
    processes.add_program(parser)
    parser.add_argument("part", choices=parts)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--design", action="store_true", help="linear: use no test features")
    parser.add_argument("--only", nargs="+", help="linear, network: these data sets")
    parser.add_argument("--shares", nargs="+", type=float, default=[0.1, 0.3], help="network")
    parser.add_argument("--width", type=int)
    parser.add_argument("--epochs", type=int, default=30)
    parser.add_argument("--methods", default=THESIS_METHODS)
    parser.add_argument("--keep", default=THESIS_SHARES)
    args = parser.parse_args()
    args.work /= f"{args.part}-design" if args.design else args.part
    args.work.mkdir(parents=True, exist_ok=True)
    parts[args.part](args)


if __name__ == "__main__":
    main()
