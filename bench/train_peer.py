"""usage: train_peer.py NET WIDTH STEPS. Does bench/train.c's work in PyTorch, for train.py."""

import sys
import time

import torch
from networks import build, normalise
from torch import Tensor
from torch.nn import functional as F

SIDE, REACH, BATCH, CLASSES, WARM_UP_STEPS = 32, 4, 128, 10, 2


def augment(padded: Tensor) -> Tensor:
    """A crop and a flip of its own for each image, in one gather. N x H x W x 3 in and out."""
    top, left = torch.randint(2 * REACH + 1, (2, BATCH, 1)) + torch.arange(SIDE)
    left = torch.where(torch.rand(BATCH, 1) < 0.5, left.flip(1), left)
    return padded[torch.arange(BATCH)[:, None, None], top[:, :, None], left[:, None, :]]


def main() -> None:
    net, width, steps = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    network = build(net, CLASSES, width, SIDE).to(memory_format=torch.channels_last)
    optimiser = torch.optim.SGD(
        network.parameters(), 1e-3, momentum=0.9, weight_decay=5e-4, nesterov=True, fused=True
    )
    side = SIDE + 2 * REACH
    batches = torch.randint(256, (WARM_UP_STEPS + steps, BATCH, side, side, 3), dtype=torch.uint8)
    labels = torch.arange(BATCH) % CLASSES

    def step(padded: Tensor) -> None:
        images = normalise(augment(padded).permute(0, 3, 1, 2))  # channels-last already
        with torch.autocast("cpu", enabled=torch.ops.mkldnn._is_mkldnn_bf16_supported()):
            loss = F.cross_entropy(network(images), labels)
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()

    for padded in batches[:WARM_UP_STEPS]:
        step(padded)
    start = time.perf_counter()
    for padded in batches[WARM_UP_STEPS:]:
        step(padded)
    print(steps * BATCH / (time.perf_counter() - start))


if __name__ == "__main__":
    main()
