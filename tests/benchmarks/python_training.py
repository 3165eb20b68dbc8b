"""The worker's training as one would write it in PyTorch. It prints the time of each step."""

import argparse
import json
import os
import time
from collections.abc import Callable
from typing import Any

import torch


def workload(args: argparse.Namespace, layout: Any) -> tuple[Any, Any, Callable[[Any], Any]]:
    """The model, its optimizer, and the loss of one synthetic batch."""
    if args.model == "bert_tiny":
        import transformers

        sizes = {"hidden_size": 128, "intermediate_size": 512, "num_attention_heads": 2}
        model = transformers.BertForMaskedLM(transformers.BertConfig(num_hidden_layers=2, **sizes))
        tokens = torch.randint(30522, (args.batch_size, 128))
        labels = tokens.masked_fill(torch.arange(128) % 7 != 0, -100)
        optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
        return model, optimizer, lambda net: net(tokens, labels=labels).loss
    import torchvision

    model = torchvision.models.get_model(args.model).to(memory_format=layout)
    images = torch.randn(args.batch_size, 3, args.image_size, args.image_size)
    images = images.contiguous(memory_format=layout)
    classes = torch.randint(1000, (args.batch_size,))
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4, momentum=0.9)
    return model, optimizer, lambda net: torch.nn.functional.cross_entropy(net(images), classes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("request", type=json.loads, help="as for the worker")
    args = argparse.Namespace(**parser.parse_args().request)
    torch.set_num_threads(args.threads)
    layout = torch.channels_last if args.layout == "channels_last" else torch.contiguous_format
    model, optimizer, loss = workload(args, layout)
    if args.replicas > 1:
        os.environ["GLOO_SOCKET_IFNAME"] = "lo"
        torch.distributed.init_process_group(
            "gloo", f"file://{args.rendezvous}", rank=args.rank, world_size=args.replicas
        )
        model = torch.nn.parallel.DistributedDataParallel(model)
    while True:
        began = time.perf_counter()
        loss(model).backward()
        optimizer.step()
        optimizer.zero_grad()
        print(
            json.dumps({"event": "step", "step_seconds": time.perf_counter() - began}), flush=True
        )


if __name__ == "__main__":
    main()
