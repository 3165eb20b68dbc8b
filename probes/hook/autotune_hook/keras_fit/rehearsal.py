"""Ends an epoch early when autotune asks, so that a probe meets what follows it."""

from __future__ import annotations

import time

from ..channel import Channel
from ..observe.fact_sheet import FactSheet

_ASKING_SECONDS = 0.05
# An epoch that is this near to its end runs on. A cache is only kept if the epoch runs to its end.
_SECONDS_TO_WAIT = 2
_SECONDS_TO_WAIT_FOR_CACHE = 20


class Rehearsal:
    def __init__(self, channel: Channel, facts: FactSheet) -> None:
        self.is_running = False
        self._channel = channel
        self._facts = facts
        self._done = 0
        self._asked_at = 0.0

    def after_call(self, step: int, seconds_left: float, has_met_all: bool) -> bool:
        """Returns true if the epoch is to end now, after so many of its steps."""
        if self.is_running:
            self.is_running = False
            self._done += 1
            self._facts.note(rehearsal="done")
            return False
        if time.perf_counter() < self._asked_at + _ASKING_SECONDS:
            return False
        self._asked_at = time.perf_counter()
        if self._channel.count("rehearse") <= self._done:
            return False
        ends_epoch = bool(self._done) or not has_met_all
        fills_cache = self._facts.get("caches_input") and not self._facts.get("epochs_seen")
        patience = _SECONDS_TO_WAIT_FOR_CACHE if fills_cache else _SECONDS_TO_WAIT
        if ends_epoch and not self._facts.get("epochs_seen") and seconds_left < patience:
            return False
        self.is_running = True
        self._facts.announce(rehearsal="begun", **({"epoch_cut_after": step} if ends_epoch else {}))
        return ends_epoch
