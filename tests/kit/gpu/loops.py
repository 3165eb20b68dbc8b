"""Training loops on a GPU for hook_test.py: `loops.py NAME [FOLDER]`."""

import itertools
import json
import sys
import time
from pathlib import Path

import torch

DEVICE = "cuda"
BATCH = 512
WIDTH = 4096


class Training:
    def __init__(self):
        layers = [torch.nn.Linear(WIDTH, WIDTH, device=DEVICE) for _ in range(4)]
        self.model = torch.nn.Sequential(*layers)
        self.optimizer = torch.optim.SGD(self.model.parameters(), lr=1e-4, momentum=0.9)
        self.inputs = torch.randn(BATCH, WIDTH, device=DEVICE)

    def loss(self):
        return self.model(self.inputs).float().square().mean()

    def step(self):
        self.optimizer.zero_grad()
        self.loss().backward()
        self.optimizer.step()


def leave(**figures):
    """Writes the figures whole or not at all, since the probe may be killed at any time."""
    draft = Path(sys.argv[2], "draft")
    draft.write_text(json.dumps(figures))
    draft.replace(draft.with_name("figures.json"))


def plain():
    training = Training()
    while True:
        training.step()


def tf32():
    torch.backends.fp32_precision = "tf32"
    plain()


def scaled():
    training = Training()
    scaler = torch.amp.GradScaler(DEVICE, init_scale=2.0**60)
    for index in itertools.count():
        with torch.autocast(DEVICE, torch.float16):
            loss = training.loss()
        training.optimizer.zero_grad()
        scaler.scale(loss).backward()
        scaler.step(training.optimizer)
        scaler.update(new_scale=1024.0)
        if index == 0:
            assert not training.optimizer.state, "the first update was meant to be skipped"


def graphed():
    training = Training()
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            training.step()
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        training.step()
    while True:
        graph.replay()
        torch.cuda.synchronize()


def with_a_spike():
    """The first step takes far more memory than the others, as when cuDNN tries its algorithms."""
    training = Training()
    torch.empty(6 << 30, dtype=torch.uint8, device=DEVICE)
    training.step()
    torch.cuda.reset_peak_memory_stats()
    while True:
        torch.empty(2 << 30, dtype=torch.uint8, device=DEVICE)
        training.step()
        leave(allocated=torch.cuda.max_memory_allocated())


def ahead_of_the_gpu():
    """The host queues each step in far less time than the GPU takes over it."""
    training = Training()
    cycles = 100_000_000
    for _ in range(2):
        torch.cuda.synchronize()
        began = time.perf_counter()
        torch.cuda._sleep(cycles)
        torch.cuda.synchronize()
    leave(sleep_seconds=time.perf_counter() - began)
    while True:
        torch.cuda._sleep(cycles)
        training.step()


if __name__ == "__main__":
    globals()[sys.argv[1]]()
