"""Lets all ranks decide alike, since one that ended its epoch alone would hang the others."""

from __future__ import annotations

import torch

from ..faults import optional


def has_peers() -> bool:
    group = torch.distributed
    return bool(group.is_available() and group.is_initialized() and group.get_world_size() > 1)


def agreed(question: str, own_answer: bool) -> bool:
    """Returns the answer of the first rank that was asked. Nobody waits, as for a collective."""
    if not has_peers():
        return own_answer
    with optional:
        store = torch.distributed.distributed_c10d._get_default_store()
        return bool(store.compare_set(f"autotune/{question}", "", str(own_answer)) == b"True")
    return False


def is_turn_to_ask(count: int) -> bool:
    """True for each count up to 16, and then for eight in each doubling. Ranks ask only then."""
    return count % (1 << max(0, count.bit_length() - 4)) == 0
