"""Reads from a loss's graph what it is a mean over."""

from __future__ import annotations

from typing import Any

from ..faults import optional

_MEAN = 1  # This is at::Reduction::Mean.
_MOST_NODES = 12


def averaged_targets(loss: Any) -> int | None:
    """Returns how many targets a cross entropy averages, 0 if it adds them up, or else None."""
    with optional:
        nodes = [loss.grad_fn]
        for node in nodes:
            if node.name().startswith("NllLoss") and hasattr(node, "_saved_reduction"):
                if node._saved_reduction == 0:
                    return None  # The script reduces it in a way of its own.
                return int(node._saved_target.numel()) if node._saved_reduction == _MEAN else 0
            if len(nodes) < _MOST_NODES:
                nodes += [earlier for earlier, _ in node.next_functions if earlier is not None]
    return None
