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
    draft = Path(sys.argv[2] if sys.argv[2:] else ".", "draft")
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


def seconds_of_sleep(cycles):
    for _ in range(2):
        torch.cuda.synchronize()
        began = time.perf_counter()
        torch.cuda._sleep(cycles)
        torch.cuda.synchronize()
    return time.perf_counter() - began


def ahead_of_the_gpu():
    """The host queues each step in far less time than the GPU takes over it."""
    training = Training()
    cycles = 100_000_000
    leave(sleep_seconds=seconds_of_sleep(cycles))
    while True:
        torch.cuda._sleep(cycles)
        training.step()


def with_a_slow_line():
    """Both lines take the host long, but the first only waits for the model's work on the GPU."""
    training = Training()
    while True:
        training.step()
        torch.cuda._sleep(100_000_000)
        training.inputs[0, 0].item()
        time.sleep(0.05)


def with_long_epochs(evaluation_bytes=0):
    training = Training()
    data = torch.zeros(1, WIDTH).expand(BATCH * 1_000_000, WIDTH)
    loader = torch.utils.data.DataLoader(data, BATCH, num_workers=2, pin_memory=True)
    held_out = torch.utils.data.DataLoader(data[: 2 * 10_000], 2)
    cycles = 20_000_000
    leave(evaluation_seconds=len(held_out) * seconds_of_sleep(cycles))
    for _ in range(5):
        for batch in loader:
            training.inputs = batch.to(DEVICE, non_blocking=True)
            training.step()
        training.model.eval()
        with torch.no_grad():
            for batch in held_out:
                training.model(batch.to(DEVICE)[:1])
                torch.empty(evaluation_bytes, dtype=torch.uint8, device=DEVICE)
                torch.cuda._sleep(cycles)
        training.model.train()
        torch.save(training.model.state_dict(), "last.pt")


def with_a_large_evaluation():
    with_long_epochs(evaluation_bytes=1 << 40)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
