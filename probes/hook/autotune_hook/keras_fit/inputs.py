"""Times the wait for a batch, which each back end fetches in a place of its own."""

from __future__ import annotations

import itertools
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Callable

from ..faults import optional
from .steps import Steps


def _timed(fetch: Callable[..., Any], steps: Steps) -> Callable[..., Any]:
    def timed_fetch(*args: Any) -> Any:
        began = time.perf_counter()
        try:
            return fetch(*args)
        finally:
            steps.add_input(time.perf_counter() - began)

    return timed_fetch


def watch_torch(steps: Steps) -> None:
    """On PyTorch, the loop of `fit` fetches the batches before it makes a call."""
    with optional:
        iterator = sys.modules["keras.src.backend.torch.trainer"].TorchEpochIterator
        iterator.__next__ = _timed(iterator.__next__, steps)


@contextmanager
def watched(backend: str, args: tuple[Any, ...], count: int, steps: Steps) -> Iterator[Any]:
    """Gives the arguments for a call of `train_function` that makes `count` steps."""
    iterator = args[-1] if args else None
    if backend == "jax" and hasattr(iterator, "__next__"):
        fetch = _timed(iterator.__next__, steps)  # type: ignore[union-attr]
        yield (*args[:-1], map(lambda _: fetch(), itertools.repeat(None)))
    elif backend == "tensorflow" and count == 1 and hasattr(iterator, "get_next_as_optional"):
        # With more steps in a call, TensorFlow fetches inside its graph.
        fetch = _timed(iterator.get_next_as_optional, steps)  # type: ignore[union-attr]
        vars(iterator)["get_next_as_optional"] = fetch
        try:
            yield args
        finally:
            del vars(iterator)["get_next_as_optional"]
    else:
        yield args
