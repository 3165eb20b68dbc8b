"""Trains one of timm's classifiers on generated images, with timm's optimizer and loss."""

import argparse
from typing import Any

import timm
import torch
from speedometer import Speedometer
from timm.loss import LabelSmoothingCrossEntropy
from timm.optim import create_optimizer_v2

CLASSES = 1000
HALF_TYPES = {"bf16": torch.bfloat16, "fp16": torch.float16}


class GeneratedImages(torch.utils.data.Dataset):
    def __init__(self, size: int) -> None:
        self._images = torch.randint(256, (64, 3, size, size), dtype=torch.uint8)

    def __len__(self) -> int:
        return 1_000_000

    def __getitem__(self, index: int) -> tuple[Any, int]:
        return self._images[index % len(self._images)], index % CLASSES


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--model", default="resnet50")
    parser.add_argument("--image-size", type=int, default=224)
    parser.add_argument("--batch-size", type=int, default=64)
    parser.add_argument("--workers", type=int, default=0)
    parser.add_argument("--precision", choices=["fp32", "tf32", *HALF_TYPES], default="fp32")
    parser.add_argument("--layout", choices=["contiguous", "channels_last"], default="contiguous")
    parser.add_argument("--seconds", type=float, default=600)
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    torch.backends.cudnn.benchmark = True
    torch.backends.cuda.matmul.allow_tf32 = args.precision == "tf32"
    half = HALF_TYPES.get(args.precision)
    layout = torch.channels_last if args.layout == "channels_last" else torch.contiguous_format
    model = timm.create_model(args.model, num_classes=CLASSES).to(args.device, memory_format=layout)
    optimizer = create_optimizer_v2(model, "sgd", lr=1e-3, weight_decay=1e-4)
    scaler = torch.amp.GradScaler(args.device, enabled=args.precision == "fp16")
    criterion = LabelSmoothingCrossEntropy()
    loader = torch.utils.data.DataLoader(
        GeneratedImages(args.image_size),
        args.batch_size,
        num_workers=args.workers,
        pin_memory=args.device == "cuda",
    )
    speedometer = Speedometer(args.device, args.seconds)
    for images, labels in loader:
        images = images.to(args.device, non_blocking=True).to(torch.float32, memory_format=layout)
        labels = labels.to(args.device, non_blocking=True)
        with torch.autocast(args.device, half, enabled=half is not None):
            loss = criterion(model(images / 127.5 - 1), labels)
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        if speedometer.count(len(labels)):
            break


if __name__ == "__main__":
    main()
