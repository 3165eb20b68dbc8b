"""Traces steps of a Transformers config, one for each `trace` message that autotune sends."""

from __future__ import annotations

import gc
import itertools
import os
import traceback
from typing import Any

import torch

from ..channel import channel
from . import gpu_kernels, sending
from .recorder import Recorder
from .transformers_model import Training, Unusable, read_config


class Tracer:
    def __init__(self) -> None:
        gpu_kernels.attach()
        self.recorder = Recorder(is_hollow=True)
        self.recorder.start()
        self._settings: dict[str, Any] = {}
        self._training: Any = None

    def _prepare(self, settings: dict[str, Any], fused: bool) -> Training:
        """Returns a training whose optimizer has made its state. The last one serves if it can."""
        if self._settings != {**settings, "fused": fused}:
            self._settings, self._training = {**settings, "fused": fused}, None
            gc.collect()
            self._training = Training(read_config(settings), settings)
            self._training.make_optimizer(fused)
            for weight in self._training.trained():
                weight.grad = torch.zeros_like(weight)
            self._training.update()
        return self._training  # type: ignore[no-any-return]

    def trace(self, settings: dict[str, Any], config: dict[str, Any]) -> dict[str, Any]:
        training = self._prepare(dict(settings), config.get("fused") == "on")
        training.set_recompute(config.get("recompute") == "on")
        self.recorder.begin_step()
        batch = training.batch(config["batch_size"])
        training.accumulate(batch, config["precision"])
        self.recorder.blocks.label((weight.grad for weight in training.trained()), "gradients")
        training.update()
        return {**self.recorder.end_step(), **training.describe()}


def _describe(error: Exception) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    last = next(
        (each for each in reversed(frames) if "/transformers/" in each.filename), frames[-1]
    )
    cause = " ".join(f"{type(error).__name__}: {error}".split())
    return f"{cause} (at {os.path.basename(last.filename)}:{last.lineno})"


def serve() -> None:
    tracer = Tracer()
    channel.send("ready")
    for number in itertools.count(1):
        request = channel.wait_for("trace", number)
        try:
            sending.send(tracer.trace(request["settings"], request["config"]))
        except Unusable as error:
            channel.send("trace", refusal=str(error), is_whole=True)
        except Exception as error:
            channel.send("trace", refusal=_describe(error), is_whole=True)
