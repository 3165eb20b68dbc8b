"""The worker's training as one would write it in PyTorch. It prints the time of each step.

It takes the worker's request. As the worker does on a GPU, it lets cuDNN try its algorithms, uses
the fused optimizer, and keeps one step queued behind the one that is running.
"""

import argparse
import json
import math
import os
import time
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import nn

DEFAULTS = {
    "device": "cpu",
    "replicas": 1,
    "threads": 1,
    "precision": "fp32",
    "layout": "contiguous",
    "fused": "",
    "seq_len": 128,
    "classes": 0,
}
HALF_TYPES = {"bf16": torch.bfloat16, "fp16": torch.float16}
BERT_SIZES = {
    "bert_base": {},
    "bert_tiny": {
        "num_hidden_layers": 2,
        "hidden_size": 128,
        "intermediate_size": 512,
        "num_attention_heads": 2,
    },
}
WARM_UP_STEPS = 3

Loss = Callable[[Any], Any]


def vgg16(classes: int) -> Any:
    """With dense layers at the end, where timm's has convolutions."""
    layers = []
    channels = 3
    for width, depth in ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3)):
        for _ in range(depth):
            layers += [nn.Conv2d(channels, width, 3, padding=1), nn.ReLU(inplace=True)]
            nn.init.kaiming_normal_(layers[-2].weight, mode="fan_out")
            channels = width
        layers.append(nn.MaxPool2d(2))
    layers += [nn.AdaptiveAvgPool2d(7), nn.Flatten()]
    for inputs in (512 * 7 * 7, 4096):
        layers += [nn.Linear(inputs, 4096), nn.ReLU(inplace=True), nn.Dropout()]
    return nn.Sequential(*layers, nn.Linear(4096, classes))


def image_model(name: str, classes: int) -> Any:
    if name == "vgg16":
        return vgg16(classes)
    if name == "resnet50":
        import timm  # type: ignore[import-not-found]

        return timm.create_model(name, num_classes=classes, zero_init_last=False)
    import torchvision

    return torchvision.models.get_model(name, num_classes=classes)


def image_workload(args: argparse.Namespace) -> tuple[Any, Loss]:
    layout = torch.channels_last if args.layout == "channels_last" else torch.contiguous_format
    classes = args.classes or 1000
    model = image_model(args.model, classes).to(args.device, memory_format=layout)
    images = torch.randn(args.batch_size, 3, args.image_size, args.image_size)
    images = images.to(args.device, memory_format=layout)
    targets = torch.randint(classes, (args.batch_size,), device=args.device)
    return model, lambda net: nn.functional.cross_entropy(net(images), targets)


def language_workload(args: argparse.Namespace) -> tuple[Any, Loss]:
    import transformers

    config = transformers.BertConfig(vocab_size=args.classes or 30522, **BERT_SIZES[args.model])
    model = transformers.BertForMaskedLM(config).to(args.device)
    tokens = torch.randint(config.vocab_size, (args.batch_size, args.seq_len), device=args.device)
    labels = tokens.masked_fill(torch.arange(args.seq_len, device=args.device) % 7 != 0, -100)
    return model, lambda net: net(tokens, labels=labels).loss


def make_optimizer(args: argparse.Namespace, model: Any) -> Any:
    fused = args.fused == "on" if args.fused else args.device == "cuda"
    if args.optimizer == "sgd":
        return torch.optim.SGD(model.parameters(), lr=1e-4, momentum=0.9, fused=fused)
    return torch.optim.AdamW(model.parameters(), lr=1e-4, fused=fused)


def in_parallel(args: argparse.Namespace, model: Any) -> Any:
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.distributed.init_process_group(
        "gloo", f"file://{args.rendezvous}", rank=args.rank, world_size=args.replicas
    )
    return nn.parallel.DistributedDataParallel(model)


def step_times(args: argparse.Namespace, model: Any, loss: Loss) -> Iterator[float]:
    optimizer = make_optimizer(args, model)
    scaler = torch.amp.GradScaler(args.device, enabled=args.precision == "fp16")
    half = HALF_TYPES.get(args.precision)
    previous_step = None
    ended = time.perf_counter()
    while True:
        with torch.autocast(args.device, half, enabled=half is not None):
            value = loss(model)
        scaler.scale(value).backward()
        scaler.step(optimizer)
        scaler.update()
        optimizer.zero_grad()
        if args.device == "cuda":
            this_step = torch.cuda.current_stream().record_event()
            if previous_step:
                previous_step.synchronize()
            previous_step = this_step
        began, ended = ended, time.perf_counter()
        yield ended - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("request", type=json.loads, help="as for the worker")
    parser.add_argument("--seconds", type=float, default=math.inf, help="to train after warm-up")
    options = parser.parse_args()
    args = argparse.Namespace(**DEFAULTS | options.request)
    torch.set_num_threads(args.threads)
    torch.backends.cudnn.benchmark = True
    torch.backends.cuda.matmul.allow_tf32 = args.precision == "tf32"
    model, loss = (language_workload if args.model in BERT_SIZES else image_workload)(args)
    if args.replicas > 1:
        model = in_parallel(args, model)
    trained = 0.0
    for index, seconds in enumerate(step_times(args, model, loss)):
        if index >= WARM_UP_STEPS:
            print(json.dumps({"event": "step", "step_seconds": seconds}), flush=True)
            trained += seconds
        if trained >= options.seconds:
            break


if __name__ == "__main__":
    main()
