"""One peer's turn in embed.py. Prints images a second: from files, then for the network alone."""

import argparse
import itertools
import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

Infer = Callable[[np.ndarray], object]
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
CROP_SHARES = {"dinov2-small": 224 / 256, "resnet18": 0.95, "resnet50": 0.95}
MEAN, STD = (
    np.float32([[[0.485]], [[0.456]], [[0.406]]]),
    np.float32([[[0.229]], [[0.224]], [[0.225]]]),
)


def export(args: argparse.Namespace) -> None:
    import torch
    from embed_models import load_network

    torch.onnx.export(
        load_network(args.model),
        (torch.zeros(2, 3, args.size, args.size),),
        args.export,
        input_names=["images"],
        dynamic_shapes=({0: "batch"},),
        external_data=False,
        verbose=False,
    )


def pytorch(args: argparse.Namespace) -> Callable[[int], Infer]:
    """Channels-last, in bf16 where the processor has it, with batch norms folded away."""
    import torch
    from embed_models import load_network
    from torch.fx.experimental.optimization import fuse

    number = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
    network = load_network(args.model)
    network = fuse(network) if args.model.startswith("resnet") else network
    network = network.to(number, memory_format=torch.channels_last)

    @torch.inference_mode()
    def infer(images: np.ndarray) -> object:
        batch = torch.from_numpy(images).to(number, memory_format=torch.channels_last)
        return network(batch).float().numpy()

    return lambda batch: infer


def onnxruntime(args: argparse.Namespace) -> Callable[[int], Infer]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime as ort

    def make(batch: int) -> Infer:
        options = ort.SessionOptions()
        options.intra_op_num_threads = CORES
        options.add_free_dimension_override_by_name("batch", batch)
        # An idle thread that spins takes its core from the decoders.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        session = ort.InferenceSession(args.export, options, ["CPUExecutionProvider"])
        return lambda images: session.run(None, {"images": images})

    return make


def openvino(args: argparse.Namespace) -> Callable[[int], Infer]:
    """In throughput mode, at the precision that it chooses: one request in flight a stream."""
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # it reports each import
    import openvino as ov

    def make(batch: int) -> Infer:
        core = ov.Core()
        model = core.read_model(args.export)
        model.reshape([batch, 3, args.size, args.size])
        hints = {"PERFORMANCE_HINT": "THROUGHPUT"}
        if os.environ.get("ONEDNN_MAX_CPU_ISA") == "AVX2":  # it would still choose bf16, and fail
            hints["INFERENCE_PRECISION_HINT"] = "f32"
        compiled = core.compile_model(model, "CPU", hints)
        queue = ov.AsyncInferQueue(compiled)
        return lambda images: queue.start_async([images])

    return make


def decode(paths: list[Path], size: int, crop_share: float) -> np.ndarray:
    """The models' own preprocessing, but only the part that the crop keeps is resized."""
    batch = np.empty((len(paths), 3, size, size), np.float32)
    for row, path in zip(batch, paths, strict=True):
        with Image.open(path) as file:
            file.draft("RGB", (2 * size, 2 * size))  # a large JPEG is decoded at a smaller scale
            half, x, y = min(file.size) * crop_share / 2, file.width / 2, file.height / 2
            image = file if file.mode == "RGB" else file.convert("RGB")
            box = (x - half, y - half, x + half, y + half)
            pixels = np.asarray(image.resize((size, size), Image.Resampling.BICUBIC, box))
        np.multiply(pixels.transpose(2, 0, 1), 1 / (255 * STD), out=row)
        row -= MEAN / STD
    return batch


def decoded_batches(args: argparse.Namespace, batch: int) -> Iterator[np.ndarray]:
    """Without end, and decoded ahead in other threads."""
    paths = itertools.cycle(sorted(args.folder.iterdir()))
    with ThreadPoolExecutor(CORES) as pool:
        jobs = (
            pool.submit(
                decode, list(itertools.islice(paths, batch)), args.size, CROP_SHARES[args.model]
            )
            for _ in itertools.count()
        )
        ahead = deque(itertools.islice(jobs, CORES))
        for job in jobs:
            ahead.append(job)
            yield ahead.popleft().result()


def rate(infer: Infer, batches: Iterator[np.ndarray], seconds: float) -> float:
    """The warm-up also fills any queue, which is as full at the end."""
    for images in itertools.islice(batches, 1 + CORES):
        infer(images)
    count, start = 0, time.perf_counter()
    while time.perf_counter() - start < seconds:
        infer(images := next(batches))
        count += len(images)
    return count / (time.perf_counter() - start)


def main() -> None:
    peers = {peer.__name__: peer for peer in (pytorch, onnxruntime, openvino)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=[*peers, "export"])
    parser.add_argument("model", choices=CROP_SHARES)
    parser.add_argument("size", type=int)
    parser.add_argument("export", help="the model's ONNX file")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=float)
    parser.add_argument("--batches", type=int, nargs="+")
    args = parser.parse_args()
    if args.peer == "export":
        return export(args)

    make, seconds = peers[args.peer](args), args.seconds / 2
    trials = []
    for batch in args.batches:
        infer, same = make(batch), itertools.repeat(next(decoded_batches(args, batch)))
        trials.append((rate(infer, same, seconds / len(args.batches)), batch))
    alone, batch = max(trials)
    print(rate(make(batch), decoded_batches(args, batch), seconds), alone)


if __name__ == "__main__":
    main()
