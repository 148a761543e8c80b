"""Times every command and method beside its fastest peer, on inputs of many shapes.

python bench/breadth.py build WORK [--write docs/performance.md]

It needs `make package` and the `bench` group of pyproject.toml, as `make bench` arranges. WORK
keeps the inputs and each finished cell, so starting again goes on from where it stopped.
"""

import argparse
import json
import math
import multiprocessing
import os
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import synthetic
from processes import TUNED_MALLOC, run, run_peer
from synthetic import Shape

USUAL = Shape(20_000, 384, 10)
TEST_ROWS, LABELLED = 2000, 1000
# A peer is stopped once it has taken this many times as long, within these bounds in seconds.
PATIENCE, LEAST_WAIT, MOST_WAIT = 2.5, 0.8, 60
SHORT_WORK = 5  # seconds: longer work has large products, which gain from threads
QUICK = 0.3  # seconds: such work is timed again, and the fastest counts
AVX2 = {
    "HANDFUL_ISA": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "FAISS_OPT_LEVEL": "avx2",
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}
PICTURES = {"32-px PNG": ("png", 32, 32, 140, 600), "12-MP JPEG": ("jpg", 4000, 3000, 224, 100)}
Cell = dict[str, Any]


@dataclass
class Column:
    shape: Shape = USUAL
    variables: dict[str, str] = field(default_factory=dict)
    one_core: bool = False


COLUMNS = {
    "Usual": Column(),
    "300 rows": Column(Shape(300, 384, 10)),
    "500,000 rows": Column(Shape(500_000, 384, 100)),
    "16 columns": Column(Shape(20_000, 16, 10)),
    "4,032 columns": Column(Shape(10_000, 4032, 10)),
    "2 classes": Column(Shape(20_000, 384, 2)),
    "1,000 classes": Column(Shape(20_000, 384, 1000)),
    "100:1": Column(Shape(20_000, 384, 10, 100)),
    "AVX2": Column(variables=AVX2),
    "One thread": Column(one_core=True),
}


def fastest(measure: Callable[[], float]) -> float:
    first = measure()
    return min(first, measure(), measure()) if first < QUICK else first


def apart(measure: Callable[[], float], limit: float | None = None) -> float | None:
    """In a process of its own, whose threads end with it. None past the limit; NaN if it fails."""
    reader, writer = multiprocessing.Pipe(False)

    def tell() -> None:
        writer.send(first := measure())
        writer.send(min(first, measure(), measure()) if first < QUICK else first)

    child = multiprocessing.get_context("fork").Process(target=tell)
    child.start()
    writer.close()
    try:
        seconds = (reader.recv(), reader.recv())[1] if reader.poll(limit) else None
    except EOFError:
        seconds = math.nan
    child.kill()
    child.join()
    return seconds


def load(shape: Shape, folder: Path) -> dict[str, Path]:
    """The test rows come from the same draw."""
    wider = Shape(shape.rows + TEST_ROWS, shape.columns, shape.classes, shape.imbalance)
    files = {name: folder / f"{name}.npy" for name in ("x", "y", "few", "test_x", "test_y")}
    if not files["test_y"].exists():
        x, y = synthetic.draw(wider)
        few = synthetic.first_labels(y[: shape.rows], min(LABELLED, shape.rows // 5))
        parts = x[: shape.rows], y[: shape.rows], few, x[shape.rows :], y[shape.rows :]
        folder.mkdir(parents=True, exist_ok=True)
        for path, part in zip(files.values(), parts, strict=True):
            np.save(path, part)
    return files


def time_ours(args: argparse.Namespace, work: Any, inputs: dict[str, Any]) -> float:
    """From Python if the inputs are arrays, and else from the command line."""
    import handful

    options = {key: inputs.get(value, value) for key, value in work.options.items()}
    data = inputs["test_x" if work.command == "predict" else "x"]
    with tempfile.TemporaryDirectory() as folder:
        os.environ["HANDFUL_HISTORY"] = folder
        if work.command == "embed":
            options["output"] = Path(folder, "map.npy")
        if isinstance(data, Path):
            words = [
                f"--{key.strip('_').replace('_', '-')}{'' if value is True else f'={value}'}"
                for key, value in options.items()
            ]
            return run(args.build / "handful", work.command, data, *words, "--quiet").seconds
        start = time.perf_counter()
        getattr(handful, work.command)(data, quiet=True, **options)
        return time.perf_counter() - start


def time_peer(peer: Callable[[], float], limit: float) -> float | None:
    """NumPy's and SciPy's threads get in each other's way, so one is often quicker than all."""
    from threadpoolctl import threadpool_limits

    seconds = apart(peer, limit)
    if len(os.sched_getaffinity(0)) == 1 or (seconds and math.isnan(seconds)):
        return seconds
    alone = apart(threadpool_limits.wrap(1)(peer), min(seconds or limit, limit, SHORT_WORK))
    return min(filter(None, (seconds, alone)), default=None)


def measure_features(args: argparse.Namespace, work: Any, files: dict[str, Path]) -> Cell:
    from breadth_works import Data

    arrays = {name: np.load(path) for name, path in files.items()}
    ours = apart(partial(time_ours, args, work, arrays))
    assert ours and not math.isnan(ours)
    limit = min(max(PATIENCE * ours, LEAST_WAIT), MOST_WAIT)
    cell = {"peer_name": work.peer_name, "ours": ours, "limit": limit}
    if ours < QUICK:
        cell["program"] = fastest(partial(time_ours, args, work, files))
    return cell | {"peer": time_peer(partial(work.peer, Data(**arrays)), limit)}


def make_pictures(folder: Path, ending: str, width: int, height: int, count: int) -> None:
    """Noise at every scale, which compresses about as a photo does."""
    from PIL import Image

    random = np.random.default_rng(0)
    folder.mkdir()
    for i in range(count):
        path = folder / f"{i:05}.{ending}"
        if i >= 4:
            path.symlink_to(f"{i % 4:05}.{ending}")
            continue
        picture = Image.new("RGB", (width, height), "grey")
        for step, scale in enumerate((32, 16, 4, 1)):
            noise = random.integers(256, size=(height // scale, width // scale, 3), dtype=np.uint8)
            layer = Image.fromarray(noise).resize((width, height))
            picture = Image.blend(picture, layer, 0.4**step)
        picture.save(path, quality=90)


def measure_pictures(args: argparse.Namespace, name: str) -> Cell:
    """Seconds for a thousand images."""
    ending, width, height, side, count = PICTURES[name]
    folder, export = args.work / ending, args.work / f"dinov2-{side}.onnx"
    if not folder.exists():
        make_pictures(folder, ending, width, height, count)
    model = "dinov2-small", side, export, folder
    if not export.exists():
        run_peer("embed_peer.py", "export", *model)
    words = "embed", folder, "--size", side, "--no-cache", "--quiet", "-o", args.work / "out.npy"
    ours = run(args.build / "handful", *words).seconds
    peer = run_peer("embed_peer.py", "openvino", *model, "--seconds", 5, "--batches", 1, 4)
    rate = float(peer.output.split()[0])
    return {"peer_name": "OpenVINO", "ours": 1000 * ours / count, "peer": 1000 / rate}


def measure_training(args: argparse.Namespace) -> Cell:
    work = "resnet9", 32, 15
    ours, peer = run(args.build / "bench/train", *work), run_peer("train_peer.py", *work)
    seconds = [1000 / float(side.output) for side in (ours, peer)]
    return {"peer_name": "PyTorch", "ours": seconds[0], "peer": seconds[1]}


def record_of(args: argparse.Namespace, column: str) -> Path:
    return args.work / (re.sub(r"\W+", "-", column) + ".json")


def read_cells(args: argparse.Namespace, column: str) -> dict[str, Cell]:
    record = record_of(args, column)
    return json.loads(record.read_text()) if record.exists() else {}


def measure_column(args: argparse.Namespace, name: str) -> None:
    import cleanlab.filter  # noqa: F401  # a peer's imports are no part of its time
    import cleanlab.outlier  # noqa: F401
    import skactiveml.pool  # noqa: F401
    import submodlib  # noqa: F401
    from breadth_works import WORKS

    shape, cells = COLUMNS[name].shape, read_cells(args, name)
    files = load(shape, args.work / shape.name)
    jobs = {row: partial(measure_features, args, work, files) for row, work in WORKS.items()}
    if shape == USUAL:
        jobs |= {f"embed, {kind}": partial(measure_pictures, args, kind) for kind in PICTURES}
        jobs["train resnet9"] = partial(measure_training, args)
    for row, job in jobs.items():
        if re.search(args.again, row) or (row not in cells and re.search(args.rows, row)):
            cells[row] = job()
            record_of(args, name).write_text(json.dumps(cells))
            print(f"{name}, {row}: {describe(cells[row])}", file=sys.stderr)


def start_column(args: argparse.Namespace, name: str) -> None:
    """Libraries read their settings when they load, so each column is a process."""
    column, cores = COLUMNS[name], os.sched_getaffinity(0)
    variables = {**TUNED_MALLOC, "PYTHONWARNINGS": "ignore"}
    variables["PYTHONPATH"] = str(args.build / "package")
    # The OpenBLAS in FAISS's wheel does not recognise every new processor.
    if "avx512f" in Path("/proc/cpuinfo").read_text():
        variables["OPENBLAS_CORETYPE"] = "SkylakeX"
    os.sched_setaffinity(0, [min(cores)] if column.one_core else cores)
    run(sys.executable, *sys.argv, "--inside", name, variables=variables | column.variables)
    os.sched_setaffinity(0, cores)


def describe(cell: Cell) -> str:
    ratio = (cell["peer"] or cell["limit"]) / cell["ours"]
    figures = [f"{float(f'{figure:.2g}'):g}" for figure in (cell["ours"], ratio)]
    if math.isnan(ratio):
        return f"{figures[0]} s, peer fails"
    text = f"{figures[0]} s, {'' if cell['peer'] else '>'}{figures[1]}×"
    return f"**{text}**" if ratio < 2 else text


def make_table(args: argparse.Namespace) -> str:
    columns = [read_cells(args, name) for name in COLUMNS]
    rows = [["Work", "Peer", *COLUMNS], ["---"] * (2 + len(COLUMNS))]
    for row, usual in columns[0].items():
        cells = [describe(column[row]) if row in column else "" for column in columns]
        rows.append([f"`{row}`", usual["peer_name"], *cells])
    extras = [
        [c["program"] - c["ours"] for c in each.values() if "program" in c] for each in columns
    ]
    cells = [f"{1000 * statistics.median(each):.0f} ms" if each else "" for each in extras]
    rows.append(["The command line adds", "", *cells])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--columns", nargs="*", choices=COLUMNS, default=list(COLUMNS))
    parser.add_argument("--rows", default="", help="a pattern for those to measure")
    parser.add_argument("--again", default="^$", help="a pattern for those to measure afresh")
    parser.add_argument("--write", type=Path, help="a page whose table it replaces")
    parser.add_argument("--inside", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.inside:
        return measure_column(args, args.inside)
    for name in args.columns:
        start_column(args, name)
    table = make_table(args)
    print(table, end="")
    if args.write:
        page = args.write.read_text()
        args.write.write_text(re.sub(r"(?m)^\| Work \| Peer \|.*\n(\|.*\n)*", table, page))


if __name__ == "__main__":
    main()
