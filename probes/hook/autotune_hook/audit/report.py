"""Sends `audit` events. One rank stands for all, since they train the same weights."""

from __future__ import annotations

import os
from typing import Any

import torch

from ..channel import channel
from ..rehearse.agreement import has_peers


def send(**parts: Any) -> None:
    rank = torch.distributed.get_rank() if has_peers() else int(os.environ.get("RANK", 0))
    if rank == 0 and torch.utils.data.get_worker_info() is None:
        channel.send("audit", **parts)
