"""Trains with real computation, and does less of it by a known factor in the best config."""

import argparse
import time

import torch

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--batch-size", type=int, default=8)
parser.add_argument("--best-batch", type=int, help="this size is twice as fast as any other")
parser.add_argument("--gain", type=float, default=1, help="of channels_last")
parser.add_argument("--load-seconds", type=float, default=0)
parser.add_argument("--steps", type=int, default=1800)
args = parser.parse_args()
time.sleep(args.load_seconds)

PRODUCTS_FOR_A_SAMPLE = 22
model = torch.nn.Conv2d(3, 2, 3)
matrix = torch.randn(256, 256)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01, fused=True)
images = torch.randn(args.batch_size, 3, 4, 4)
for _ in range(args.steps):
    loss = model(images).square().mean()
    gain = 1 if model.weight.is_contiguous() else args.gain
    gain *= 2 if args.batch_size == args.best_batch else 1
    for _ in range(round(PRODUCTS_FOR_A_SAMPLE * args.batch_size / gain)):
        matrix @ matrix
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
