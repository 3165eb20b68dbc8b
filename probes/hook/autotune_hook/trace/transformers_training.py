"""Really trains the model of a Transformers config on random tokens, for `autotune check`.

Its arguments are the settings and the config, each as JSON. Several ranks come from torchrun.
"""

from __future__ import annotations

import json
import os
import sys
from typing import Any

import torch

from .transformers_model import TYPES, Training, layers_of, read_config


def _shard(model: Any, config: dict[str, Any]) -> None:
    from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard

    options = {
        "mp_policy": MixedPrecisionPolicy(TYPES.get(config["precision"])),
        "reshard_after_forward": config.get("zero_stage", 3) == 3,
    }
    for layer in (*layers_of(model), model):
        fully_shard(layer, **options)


def train(settings: dict[str, Any], config: dict[str, Any]) -> None:
    device = torch.device("cpu")
    if torch.cuda.is_available():
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        torch.cuda.set_device(device)
    torch.set_float32_matmul_precision("high" if config["precision"] == "tf32" else "highest")
    has_peers = config["replicas"] > 1
    is_sharded = has_peers and config["strategy"] == "sharded"
    if has_peers:
        torch.distributed.init_process_group()
    with torch.device("meta" if is_sharded else device):  # The whole may be too large for one GPU.
        training = Training(read_config(settings), settings)
    if is_sharded:
        _shard(training.model, config)
        training.model.to_empty(device=device)
        for tensor in (*training.model.parameters(), *training.model.buffers()):
            tensor.detach().fill_(0.01)
    elif has_peers:
        training.called = torch.nn.parallel.DistributedDataParallel(training.model)
    training.set_recompute(config["recompute"] == "on")
    training.make_optimizer(config["fused"] == "on")
    while True:
        for _ in range(config["accumulation"]):
            batch = training.batch(config["batch_size"])
            batch = {name: tensor.to(device) for name, tensor in batch.items()}
            training.accumulate(batch, config["precision"])
        training.update()


if __name__ == "__main__":
    train(*map(json.loads, sys.argv[1:]))
