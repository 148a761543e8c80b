"""Measures the default method against random subsets. docs/auto.md has the results.

python bench/subsets.py build/handful DATA WORK [ROW...] [--threads N]

DATA holds cifar10/, cifar100/ and fashion/, each with train.npz and test.npz. WORK keeps each
finished run, so starting again goes on from where it stopped. All the rows take hours.
"""

import argparse
import json
import statistics
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from processes import add_program, ask

IMBALANCE = 100
FLIPPED = 0.2
BURST_SCENES = 0.1  # the share of the images that come as a burst
LONGEST_BURST = 40


@dataclass
class Row:
    data: str
    keep: str
    seeds: int
    labels: bool = True
    bursts: bool = False


NETWORK_ROWS = {
    "cifar10-10": Row("cifar10", "10%", 3),
    "cifar100-10": Row("cifar100", "10%", 3),
    "cifar10-30": Row("cifar10", "30%", 1),
    "cifar100-30": Row("cifar100", "30%", 1),
    "fashion-10": Row("fashion", "10%", 3),
    "cifar10-1": Row("cifar10", "1%", 3),
    "unlabelled-10": Row("cifar10", "10%", 3, labels=False),
    "bursts-10": Row("cifar10", "10%", 3, bursts=True),
}
LINEAR_ROWS = {f"linear-{name}": name for name in ("cifar10", "cifar100", "fashion")}


def shake(image: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The next frame of a burst: moved by up to a pixel, with another exposure and noise."""
    down, right = random.integers(0, 3, 2)
    moved = np.pad(image, ((1, 1), (1, 1), (0, 0)), "edge")[down : down + 32, right : right + 32]
    return np.clip(moved * random.uniform(0.9, 1.1) + random.normal(0, 2, moved.shape), 0, 255)


def make_bursts(source: Path, target: Path) -> None:
    """Class sizes fall geometrically from 1,500 scenes, and some scenes come many times."""
    random, images, labels = np.random.default_rng(0), [], []
    with np.load(source) as whole:
        x, y = whole["x"], whole["y"]
    for label in range(10):
        for image in x[y == label][: round(1500 / IMBALANCE ** (label / 9))]:
            copies = random.integers(1, LONGEST_BURST) if random.random() < BURST_SCENES else 0
            images += [image] + [shake(image, random).astype(np.uint8) for _ in range(copies)]
            labels += [label] * (copies + 1)
    np.savez(target, x=np.array(images), y=np.array(labels))


def measure(args: argparse.Namespace, name: str, method: str, seed: int) -> float:
    row, record = NETWORK_ROWS[name], args.work / f"{name}-{method}-{seed}.json"
    if not row.labels and method == "random":
        return measure(args, f"{row.data}-{row.keep.rstrip('%')}", method, seed)
    if not record.exists():
        train, subset = args.data / row.data / "train.npz", record.with_suffix(".npy")
        if row.bursts:
            source, train = train, args.work / "bursts.npz"
            make_bursts(source, train)
        # Without labels, `random` is uniform: it has no class quotas.
        blind = not row.labels or (row.bursts and method == "random")
        options = ["--labels", "none"] if blind else []
        # As in `compare`, one head and one proxy serve all of auto's runs.
        options += ["--method", method, "--seed", str(seed if method == "random" else 0)]
        ask(args, "select", train, "--keep", row.keep, "-o", subset, *options)
        test = args.data / row.data / "test.npz"
        result = ask(args, "train", train, "--test", test, "--subset", subset, "--seed", seed)
        record.write_text(json.dumps(result))
    return 100 * json.loads(record.read_text())["test_accuracy"]


def report_network(args: argparse.Namespace, name: str) -> None:
    seeds = range(min(NETWORK_ROWS[name].seeds, args.most_seeds))
    runs = [[measure(args, name, method, seed) for seed in seeds] for method in ("auto", "random")]
    cells = [" ".join(f"{accuracy:.2f}" for accuracy in each) for each in runs]
    gain = statistics.mean(runs[0]) - statistics.mean(runs[1])
    print(f"| {name} | auto {cells[0]} | random {cells[1]} | {gain:+.2f} |", flush=True)


def report_linear(args: argparse.Namespace, name: str) -> None:
    folder = args.data / LINEAR_ROWS[name]
    for aim in ("any", "finetune"):
        options = ["--net", "linear", "--keep", "1%,3%,10%,30%,70%", "--runs", "5", "--for", aim]
        report = ask(args, "compare", folder / "train.npz", "--test", folder / "test.npz", *options)
        pairs = zip(report["results"][:-1:2], report["results"][1::2], strict=True)
        cells = [
            f"{100 * (ours['accuracy'] - random['accuracy']):+.2f} "
            f"(±{100 * statistics.stdev(random['runs']):.2f})"
            for ours, random in pairs
        ]
        print(f"| {name}, --for {aim} |", " | ".join(cells), "|", flush=True)


def report_flipped(args: argparse.Namespace) -> None:
    train, labels = args.data / "cifar10" / "train.npz", args.work / "flipped.npy"
    with np.load(train) as whole:
        true = whole["y"]
    random = np.random.default_rng(0)
    flipped = random.random(len(true)) < FLIPPED
    np.save(labels, (true + flipped * random.integers(1, 10, len(true))) % 10)
    for aim in ("any", "finetune"):
        kept = ask(args, "select", train, "--labels", labels, "--keep", "10%", "--for", aim)
        wrong = flipped[[sample["index"] for sample in kept["samples"]]]
        print(f"| flipped, --for {aim} | {100 * wrong.mean():.2f}% mislabelled |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_program(parser)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("rows", nargs="*", default=[*NETWORK_ROWS, *LINEAR_ROWS, "flipped"])
    parser.add_argument("--most-seeds", type=int, default=3)
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    for name in args.rows:
        if name == "flipped":
            report_flipped(args)
        elif name in LINEAR_ROWS:
            report_linear(args, name)
        else:
            report_network(args, name)


if __name__ == "__main__":
    main()
