"""Counts the real tokens of a batch of text, and the positions that they are padded to."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import torch


def _is_sequence(value: Any) -> bool:
    return (
        isinstance(value, torch.Tensor)
        and value.dtype in (torch.int64, torch.int32, torch.bool)
        and value.dim() >= 2
        and value.is_cpu  # To read it on a GPU would make the CPU wait.
    )


def _has_padding_at_an_end(is_real: Any) -> bool:
    """True if every row has something real, and some have padding, all before or all after it."""
    changes = is_real.to(torch.int8).diff(dim=-1)
    is_one_sided = not (changes > 0).any() or not (changes < 0).any()
    return bool(is_one_sided and changes.any() and is_real.any(-1).all())


class TokenCounter:
    """A batch is text if its keys say so. Bare token ids are, once they are seen to be padded."""

    def __init__(self) -> None:
        self.has_seen_text = False
        self._looks_left = 16
        self._mask_place: int | None = None
        self._least_token: int | None = None

    def count(self, batch: Any, tensors: list[Any]) -> tuple[int, int]:
        """Returns the tokens and the positions, or zeros."""
        counts = self._count(batch, tensors)
        self.has_seen_text |= counts[0] > 0
        return counts

    def _count(self, batch: Any, tensors: list[Any]) -> tuple[int, int]:
        if isinstance(batch, Mapping):
            for name in ("attention_mask", "input_ids"):
                found = [batch[k] for k in batch if str(k).endswith(name)]
                if found := [each for each in found if _is_sequence(each) and each.dim() < 4]:
                    positions = sum(each.numel() for each in found)
                    if name == "input_ids":
                        return positions, positions
                    return sum(int(each.count_nonzero()) for each in found), positions
        if not tensors or not _is_sequence(tensors[0]):
            return 0, 0
        ids = tensors[0]
        if self._looks_left > 0:
            self._look_for_padding(tensors)
        if self._mask_place is not None:
            return int(tensors[self._mask_place].count_nonzero()), ids.numel()
        if self._least_token is not None:
            return int((ids >= self._least_token).count_nonzero()), ids.numel()
        return 0, 0

    def _look_for_padding(self, tensors: list[Any]) -> None:
        ids = tensors[0]
        self._looks_left -= 1
        for place, mask in enumerate(tensors[1:], 1):
            is_mask = _is_sequence(mask) and mask.shape == ids.shape and mask.max() == 1
            if is_mask and mask.min() == 0 and mask[..., 0].all() and _has_padding_at_an_end(mask):
                self._mask_place, self._looks_left = place, 0
                return
        for least in (0, 1):  # Padding is negative, or else 0.
            if any(_has_padding_at_an_end(rows >= least) for rows in (ids, ids.transpose(0, 1))):
                self._least_token, self._looks_left = least, 0
                return
