"""An ordinary training script whose samples come from slow storage. It is not aware of tuning."""

import argparse
import time

import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset


class RemoteImages(Dataset):
    """Each read waits, as it would for a network file system or an object store."""

    def __init__(self, latency: float) -> None:
        self.latency = latency

    def __len__(self) -> int:
        return 50_000

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        time.sleep(self.latency)
        return torch.randn(3, 32, 32), index % 10


def make_model() -> nn.Module:
    layers: list[nn.Module] = []
    for inputs, outputs in ((3, 64), (64, 128), (128, 256)):
        layers += [nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(256 * 4 * 4, 10))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bs", type=int, default=32)
    parser.add_argument("-j", "--workers", type=int, default=0)
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--latency-ms", type=float, default=8)
    parser.add_argument("--checkpoint", default="model.pt")
    args = parser.parse_args()

    device = "cuda" if torch.cuda.is_available() else "cpu"
    data = RemoteImages(args.latency_ms / 1000)
    loader = DataLoader(data, batch_size=args.bs, shuffle=True, num_workers=args.workers)
    model = make_model().to(device)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)

    began = time.perf_counter()
    for step, (images, labels) in zip(range(1, args.steps + 1), loader, strict=False):
        loss = nn.functional.cross_entropy(model(images.to(device)), labels.to(device))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if step % 50 == 0:
            rate = 50 * args.bs / (time.perf_counter() - began)
            print(f"step {step}: loss {loss.item():.3f}, {rate:.0f} samples/s")
            torch.save(model.state_dict(), args.checkpoint)
            began = time.perf_counter()


if __name__ == "__main__":
    main()
