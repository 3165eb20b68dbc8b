"""Images a second on one core: the worker's pipeline beside torchvision's ImageFolder."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import torch
from torchvision import datasets, transforms

BATCH, BATCHES, ROUNDS = 32, 6, 10


def write_images(root: Path, suffix: str) -> None:
    """Of ImageNet's usual size, with detail at every scale so that they compress as photos do."""
    for index in range(64):
        layers = [torch.randn(1, 3, 3 * side, 4 * side) / side**0.4 for side in (2, 8, 32, 125)]
        image = sum(torch.nn.functional.interpolate(x, (375, 500), mode="bicubic") for x in layers)
        path = root / str(index % 2) / f"{index}.{suffix}"
        path.parent.mkdir(exist_ok=True)
        transforms.ToPILImage()(torch.sigmoid(image)[0]).save(path, quality=90)


def worker_rate(root: Path) -> float:
    request = {"model": "mlp", "image_size": 224, "batch_size": BATCH, "data": str(root)}
    worker = Path(os.environ["AUTOTUNE"]).with_name("autotune-probe")
    with subprocess.Popen([worker, json.dumps(request)], stdout=subprocess.PIPE) as child:
        steps = (event for event in map(json.loads, child.stdout or ()) if event["event"] == "step")
        seconds = [next(steps)["input_seconds"] for _ in range(BATCHES + 1)]
        child.kill()
    return float(BATCH / statistics.mean(seconds[1:]))


def torchvision_rate(root: Path) -> float:
    steps = [
        transforms.RandomResizedCrop(224),
        transforms.RandomHorizontalFlip(),
        transforms.ToTensor(),
        transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
    ]
    data = datasets.ImageFolder(root, transforms.Compose(steps))
    sampler = torch.utils.data.RandomSampler(data, True, BATCH * BATCHES)
    began = time.perf_counter()
    images = sum(
        len(batch) for batch, _ in torch.utils.data.DataLoader(data, BATCH, sampler=sampler)
    )
    return images / (time.perf_counter() - began)


def compare(root: Path, label: str) -> None:
    rounds = [(worker_rate(root), torchvision_rate(root)) for _ in range(ROUNDS)]
    ours, theirs = (statistics.geometric_mean(rates) for rates in zip(*rounds, strict=True))
    print(f"{label}: worker {ours:.0f}, torchvision {theirs:.0f}: {ours / theirs:.2f}x", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="by default, generated images")
    folder = parser.parse_args().folder
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    torch.set_num_threads(1)
    if folder:
        compare(folder, str(folder))
    for suffix in () if folder else ("jpg", "png"):
        with tempfile.TemporaryDirectory() as root:
            write_images(Path(root), suffix)
            compare(Path(root), suffix)


if __name__ == "__main__":
    main()
