"""Obeys autotune's `hold` and `apply` messages."""

from __future__ import annotations

import time
from typing import Any

from ..channel import Channel
from ..rehearse.agreement import agreed, is_turn_to_ask

_ASKING_SECONDS = 0.02


class Orders:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._holds = 0
        self._steps = 0  # Since the last hold.
        self._asked_at = 0.0

    def is_told_to_hold(self, has_peers: bool) -> bool:
        """It is asked once after each step, and gives all ranks the same answer."""
        self._steps += 1
        if has_peers:
            question = f"hold/{self._holds}/{self._steps}"
            return is_turn_to_ask(self._steps) and agreed(question, self._has_order())
        if time.perf_counter() < self._asked_at + _ASKING_SECONDS:
            return False
        self._asked_at = time.perf_counter()
        return self._has_order()

    def hold(self, next_step: int) -> dict[str, Any]:
        """Waits for the next trial, and returns its `apply` message."""
        self._channel.send("held", next_step=next_step)
        self._holds, self._steps = self._holds + 1, 0
        return self._channel.wait_for("apply", self._holds)

    def _has_order(self) -> bool:
        return self._channel.count("hold") > self._holds
