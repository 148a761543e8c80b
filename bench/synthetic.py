"""Features that behave as a pre-trained network's do, at any size.

python bench/synthetic.py FOLDER ROWS COLUMNS CLASSES

It writes the features, their labels and the first few of those, and prints the first file's path.

Classes come in families and have several modes. Each class varies in directions of its own, whose
variances fall off as a power, and all share a fainter noise. Some samples lie between two classes,
some are mislabelled, and some are copies or near-copies of others.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np

FAMILY, MODES, DIRECTIONS = 10, 6, 64
CLASS_GAP, MODE_GAP, NOISE = 0.55, 0.5, 0.55  # lengths, beside 1 for a class's own directions
MISLABELLED, COPIES, NEAR_COPIES, SHAKE = 0.03, 0.005, 0.02, 0.1


@dataclass(frozen=True)
class Shape:
    rows: int
    columns: int
    classes: int
    imbalance: int = 1  # the largest class over the smallest

    @property
    def name(self) -> str:
        return f"{self.rows}x{self.columns}-{self.classes}-{self.imbalance}"


def draw(shape: Shape) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    spectrum = np.arange(1, shape.columns + 1, dtype=np.float32) ** -0.3
    spectrum /= np.linalg.norm(spectrum)

    def vectors(count: int) -> np.ndarray:
        return spectrum * random.standard_normal((count, shape.columns), np.float32)

    kinds = np.arange(shape.classes)
    centres = CLASS_GAP * (vectors(shape.classes)[kinds // FAMILY] + vectors(shape.classes))
    shares = np.geomspace(shape.imbalance, 1, shape.classes)
    y = random.choice(kinds, shape.rows, p=shares / shares.sum())
    lengths = np.arange(1, DIRECTIONS + 1, dtype=np.float32) ** -0.5
    lengths /= np.linalg.norm(lengths)
    x = np.empty((shape.rows, shape.columns), np.float32)
    for kind in kinds:
        rows = np.flatnonzero(y == kind)
        count = len(rows)
        stray = random.beta(0.5, 3, (count, 1)).astype(np.float32)
        part = (1 - stray) * centres[kind] + stray * centres[random.choice(kinds, count)]
        own = (
            random.standard_normal((count, DIRECTIONS), np.float32) * lengths @ vectors(DIRECTIONS)
        )
        own += MODE_GAP * vectors(MODES)[random.choice(MODES, count)]
        x[rows] = part + (1 - stray) * own + NOISE * vectors(count)

    for share, shake in ((NEAR_COPIES, SHAKE), (COPIES, 0)):
        originals, copies = random.choice(shape.rows, (2, int(share * shape.rows)), replace=False)
        x[copies], y[copies] = x[originals] + shake * vectors(len(copies)), y[originals]
    wrong = random.random(shape.rows) < MISLABELLED
    y[wrong] = random.permutation(y)[wrong]
    return x, y


def first_labels(y: np.ndarray, count: int) -> np.ndarray:
    return np.where(np.arange(len(y)) < count, y, -1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sizes", type=int, nargs=3)
    parser.add_argument("--labelled", type=int, default=1000)
    args = parser.parse_args()
    shape = Shape(*args.sizes)
    files = [args.folder / f"{shape.name}{end}.npy" for end in ("", "-labels", "-few")]
    if not files[-1].exists():
        x, y = draw(shape)
        args.folder.mkdir(parents=True, exist_ok=True)
        for file, array in zip(files, (x, y, first_labels(y, args.labelled)), strict=True):
            np.save(file, array)
    print(files[0])


if __name__ == "__main__":
    main()
