"""Training loops on a GPU for the tests beside this file: `loops.py NAME [FOLDER]`."""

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


def with_convolutions():
    """A deep network with BatchNorm in bf16, on which a GPU gains much from channels_last."""
    nn, channels = torch.nn, 64
    layers = [nn.Conv2d(3, channels, 3, padding=1)]
    for _ in range(12):
        layers += [nn.BatchNorm2d(channels), nn.ReLU(), nn.Conv2d(channels, channels, 3, padding=1)]
    head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, 10)]
    model = nn.Sequential(*layers, *head).to(DEVICE)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
    data = torch.utils.data.TensorDataset(torch.randn(4096, 3, 16, 16), torch.arange(4096) % 10)
    loader = torch.utils.data.DataLoader(data, 64, shuffle=True)
    for _ in range(1000):
        for images, labels in loader:
            enlarged = nn.functional.interpolate(images.to(DEVICE), scale_factor=8)
            with torch.autocast(DEVICE, torch.bfloat16):
                loss = nn.functional.cross_entropy(model(enlarged), labels.to(DEVICE))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        counts = [state["step"] for state in optimizer.state_dict()["state"].values()]
        leave(
            pinned=images.is_pinned(),
            benchmark=torch.backends.cudnn.benchmark,
            expandable=any(segment["is_expandable"] for segment in torch.cuda.memory_snapshot()),
            fused=bool(optimizer.param_groups[0]["fused"]),
            saved_counts_on=sorted({count.device.type for count in counts}),
        )


if __name__ == "__main__":
    globals()[sys.argv[1]]()
