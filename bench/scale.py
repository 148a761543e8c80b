"""Times Handful at ImageNet's size, and over MPI ranks. docs/performance.md has the results.

python bench/scale.py build/handful WORK features [NAME...]
python bench/scale.py build/handful WORK folder
python bench/scale.py build/handful WORK ranks --launcher .deps/build/bin/mpirun

WORK keeps the inputs, which take 2.5 GB. Every time is a whole process's.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

from processes import Finished, run

ROWS, COLUMNS, CLASSES, LABELLED = 1_280_000, 384, 1000, 10_000
FILES, FOLDERS = 200_000, 100
# The words after DATA, and which labels go with them.
JOBS = {
    "select": ("select --keep 10%", "labels"),
    "unlabelled": ("select --keep 10%", None),
    "audit": ("audit", "labels"),
    "next": ("next -n 1000", "few"),
    "bwcl": ("select --keep 10% --method bwcl", "labels"),
    "egdis": ("select --method egdis", "labels"),
}


def make_features(work: Path, rows: int) -> Path:
    """In another process, since a child's peak memory starts from its parent's."""
    script = Path(__file__).with_name("synthetic.py")
    sizes = rows, COLUMNS, CLASSES, "--labelled", LABELLED
    return Path(run(sys.executable, script, work, *sizes).output.strip())


def run_job(args: argparse.Namespace, name: str, features: Path) -> Finished:
    words, labels = JOBS[name]
    options: list[object] = ["-o", args.work / "out.csv", "--json", "--quiet"]
    options += ["--labels", features.with_stem(f"{features.stem}-{labels}")] if labels else []
    return run(args.program, *words.split(), features, *options)


def measure_features(args: argparse.Namespace) -> None:
    tenth, whole = (make_features(args.work, rows) for rows in (ROWS // 10, ROWS))
    print("| Job | Time | Peak over the file | Over a tenth of the rows | Recall |\n" + "|---" * 5)
    for name in args.names or JOBS:
        small, large = run_job(args, name, tenth), run_job(args, name, whole)
        print(
            f"| {name} | {large.seconds:.1f} s "
            f"| {large.peak_megabytes * 1e6 / whole.stat().st_size:.2f} "
            f"| {large.seconds / small.seconds:.1f} "
            f"| {json.loads(large.output).get('index_recall') or ''} |",
            flush=True,
        )


def make_pictures(folder: Path, count: int) -> Path:
    for i in range(0 if folder.exists() else count):
        path = folder / f"{i % FOLDERS:03}" / f"{i:06}.ppm"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"P6\n8 8\n255\n" + os.urandom(8 * 8 * 3))
    return folder


def measure_folder(args: argparse.Namespace) -> None:
    """The smallest input size fills the cache soonest, and a rerun costs the same at any."""
    folder = make_pictures(args.work / "pictures", FILES)
    words = "embed", folder, "--size", 14, "-o", args.work / "out.npy", "--json", "--quiet"
    for _ in range(3):
        done = run(args.program, *words, variables={"HANDFUL_CACHE": str(args.work / "cache")})
        print(f"{json.loads(done.output)['embedding']['cached']} cached: {done.seconds:.2f} s")


def measure_ranks(args: argparse.Namespace) -> None:
    features = make_features(args.work, ROWS // 10)
    pictures = make_pictures(args.work / "few-pictures", 2000)

    def on_pictures(words: str, *launcher: object) -> Finished:
        with tempfile.TemporaryDirectory() as empty:
            stores = {"HANDFUL_CACHE": empty, "HANDFUL_HISTORY": empty}
            options = "--threads", 1, "--quiet", "--json"
            return run(
                *launcher, args.program, *words.split(), pictures, *options, variables=stores
            )

    def on_features(words: str, *launcher: object) -> Finished:
        options = "--threads", 1, "--quiet", "-o", args.work / "out.csv"
        return run(*launcher, args.program, *words.split(), features, *options)

    labels = f"--labels {features.with_stem(features.stem + '-labels')}"
    jobs = [
        (on_pictures, "embed --size 140"),
        (on_features, f"select --method egdis --no-compress {labels}"),
        (on_features, "audit --exact"),
        (
            on_pictures,
            "compare --net resnet9 --net-size 32 --epochs 2 --methods random --keep 50% --runs 4",
        ),
    ]
    print("| Job | One rank | Two | Speed-up |\n" + "|---" * 4 + "|")
    for job, words in jobs:
        if args.names and words.split()[0] not in args.names:
            continue
        one, two = (job(words, args.launcher, "-n", count).seconds for count in (1, 2))
        name = words.removesuffix(f" {labels}")
        print(f"| `{name}` | {one:.1f} s | {two:.1f} s | {one / two:.2f}× |", flush=True)


def main() -> None:
    parts = {"features": measure_features, "folder": measure_folder, "ranks": measure_ranks}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("work", type=Path)
    parser.add_argument("part", choices=parts)
    parser.add_argument("names", nargs="*", help="the only jobs, or for ranks the only commands")
    parser.add_argument("--launcher", default="mpirun")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    parts[args.part](args)


if __name__ == "__main__":
    main()
