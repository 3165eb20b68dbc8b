"""Chooses the order in which a probe's epoch draws its batches."""

from __future__ import annotations

import random
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import torch

_MOST_SAMPLES = 2_000_000  # A sampler may be endless, and to list these takes a second at most.
_GOLDEN_RATIO = (5**0.5 - 1) / 2


def is_shuffled(loader: Any) -> bool:
    sampler = getattr(loader.batch_sampler, "sampler", None)
    is_plain = type(loader.batch_sampler) is torch.utils.data.BatchSampler
    return is_plain and isinstance(sampler, torch.utils.data.RandomSampler)


def listed(batches: Iterator[Any]) -> list[Any]:
    first = list(islice(batches, 1))
    return first + list(islice(batches, _MOST_SAMPLES // len(first[0]))) if first else []


def spread_evenly(batches: list[Any]) -> list[Any]:
    """Reorders the batches so that any stretch of them is a fair sample of all.

    In a sorted epoch, steps of the golden ratio cover the lengths more evenly than chance would.
    """
    start = random.Random(len(batches)).random()
    count = len(batches)
    by_phase = sorted(range(count), key=lambda turn: (start + turn * _GOLDEN_RATIO) % 1)
    order = [None] * count
    for batch, turn in zip(batches, by_phase):
        order[turn] = batch
    return order


def scattered(batches: Iterator[Any]) -> Iterator[Any]:
    return chain(spread_evenly(listed(batches)), batches)
