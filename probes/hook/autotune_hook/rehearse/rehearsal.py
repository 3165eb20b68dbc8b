"""Leads a script through its worst batch, its schedules and the end of its epoch, when asked."""

from __future__ import annotations

import inspect
import math
import os
import re
import time
from itertools import islice
from opcode import opname
from types import FrameType
from typing import Any, Callable

import torch

from .. import probe
from ..channel import Channel
from ..faults import optional
from ..observe.batches import Epoch
from ..observe.classifier import WorkClassifier
from ..observe.clock import Clock
from ..observe.facts import Facts
from ..plan.planner import Planner
from ..plan.run_plan import Schedule
from ..stack import users_frames
from .agreement import agreed, is_turn_to_ask
from .worst_batch import find_worst_batches

END_OF_EPOCH = object()
_AUDITED_STEPS = 4
_ASKING_SECONDS = 0.05


def _expects_the_end(caller: FrameType) -> bool:
    """True if the caller of `next` is a loop, or handles StopIteration itself."""
    code = caller.f_code
    is_loop = opname[code.co_code[caller.f_lasti]] in ("FOR_ITER", "SEND", "YIELD_FROM")
    return is_loop or "StopIteration" in code.co_names


def _checks_its_count() -> bool:
    """True if the user's code on the stack compares something with the length of a data set."""
    length = r"len\([\w.]*dataset\)"
    source = "".join(map(inspect.getsource, users_frames()))
    return bool(re.search(rf"{length}\s*[!=]=|[!=]=\s*{length}", source))


def _may_vary_in_size(epoch: Epoch) -> bool:
    """PyTorch's own collation takes only samples of one size."""
    loader = epoch.loader
    is_stacked = loader.collate_fn is torch.utils.data.default_collate and loader.batch_size != 1
    return epoch.shapes_vary or not is_stacked


def _fits_in_memory(epoch: Epoch) -> bool:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return epoch.batch_bytes * (epoch.length or 0) <= memory


class Rehearsal:
    """Its stages follow each other at the ends of steps, and are the same in all ranks."""

    def __init__(
        self, channel: Channel, facts: Facts, clock: Clock, work: WorkClassifier, planner: Planner
    ) -> None:
        self.is_running = False
        self.is_scanning = False
        self._channel = channel
        self._facts = facts
        self._clock = clock
        self._work = work
        self._planner = planner
        self._steps = 0
        self._done = 0
        self._asked_at = 0.0
        self._stages: list[Callable[[], None]] = []
        self._wants_scan = False
        self._worst_batches: list[Any] = []
        self._ending: Epoch | None = None
        self._steps_to_wait = 0
        self._stand_ins = 0  # The loader did not draw these of the batches that the script got.
        self._missed: set[str] = set()
        self._undo_in_step: list[Callable[[], None]] = []
        self._undo_in_epoch: list[Callable[[], None]] = []
        self._replay: tuple[Any, list[Any]] | None = None
        self._evaluations_in_step: list[Epoch] = []

    def after_step(self) -> None:
        self._steps += 1
        self._evaluations_in_step.clear()
        if not self.is_running and not self._is_asked_for():
            return
        if not self.is_running:
            self.is_running = True
            self._facts.announce(rehearsal="begun")
            self._stages = [self._bring_steps_forward, self._end_epoch]
            if probe.scan_seconds and not self._done:
                # A script may fetch a batch one step before it trains on it.
                self._stages[:0] = [self._ask_for_scan, *[lambda: None] * 2]
        if self._stages:
            self._stages.pop(0)()
        elif self._ending is None or self._ending is not self._work.epoch:
            self._finish()
        elif not self._ending.is_cut:  # Its batches come from another thread, or from a cache.
            self._steps_to_wait -= 1
            if self._steps_to_wait == 0:
                self._finish()

    def before_backward(self) -> None:
        """The script has been once through its loop since the schedules were brought forward."""
        _undo(self._undo_in_step)

    def on_new_epoch(self, epoch: Epoch) -> None:
        """After a cut, an epoch draws the batches of the last, which a cache would then hold."""
        if self._replay is not None and epoch.loader.dataset is self._replay[0]:
            epoch.order = iter(self._replay[1])
            epoch.is_cut = True

    def end_replay(self, epoch: Epoch | None) -> bool:
        """Epochs have their own length again. Returns true if this one was being replayed."""
        replay, self._replay = self._replay, None
        if replay is None or epoch is None or epoch.has_been_ended or not epoch.is_cut:
            return False
        if (iterator := epoch.iterator()) is not None:
            epoch.order = islice(iterator._sampler_iter, len(epoch.drawn), None)
        return True

    def before_fetch(self, epoch: Epoch, caller: FrameType) -> Any:
        """Returns a batch to give in place of the loader's, END_OF_EPOCH, or None."""
        if epoch.has_been_ended:
            return END_OF_EPOCH
        if not epoch.is_training:
            is_cut = self._may_cut_evaluation(epoch) and _expects_the_end(caller)
            return self._cut_evaluation(epoch) if is_cut else None
        if epoch is self._ending and _expects_the_end(caller):
            return self._cut_epoch(epoch)
        if self._wants_scan:
            self._scan(epoch)
        if not self._worst_batches:
            return None
        indices, batch = self._worst_batches.pop(0)
        self._stand_ins += 1
        epoch.sampled_sizes.appendleft(len(indices))
        return batch

    def _is_asked_for(self) -> bool:
        if probe.audit:  # Runs that are to be compared must end their epochs at the same step.
            return self._steps >= _AUDITED_STEPS and not self._done
        if self._work.has_peers:
            return is_turn_to_ask(self._steps) and agreed(
                f"rehearse/{self._steps}", self._channel.count("rehearse") > self._done
            )
        if time.perf_counter() < self._asked_at + _ASKING_SECONDS:
            return False
        self._asked_at = time.perf_counter()
        return self._channel.count("rehearse") > self._done

    def _ask_for_scan(self) -> None:
        self._wants_scan = True

    def _scan(self, epoch: Epoch) -> None:
        self._wants_scan = False
        if not _may_vary_in_size(epoch):
            return
        self._facts.announce(scanned_share=0)
        if not epoch.has_indices:
            return
        self._work.pause_from(self._clock.now(), "scan")
        self.is_scanning = True
        try:
            self._worst_batches, facts = find_worst_batches(epoch.loader, probe.scan_seconds)
            self._facts.announce(**facts, doing="worst_batch")
        except Exception as error:  # The data set's own code may raise anything.
            cause = str(error).strip().rpartition("\n")[2]
            self._facts.note(scan_error=f"{type(error).__name__}: {cause}")
        self.is_scanning = False

    def _bring_steps_forward(self) -> None:
        self._wants_scan, self._worst_batches = False, []
        self._facts.announce(doing="")
        for schedule in self._planner.schedules_now():
            # One with a shorter period has come by itself, and one with a longer never will.
            run_steps = self._planner.plan.steps or math.inf
            if not schedule.is_in_epochs and self._steps <= schedule.period <= run_steps:
                self._bring_forward(schedule, self._undo_in_step)

    def _end_epoch(self) -> None:
        schedules = [each for each in self._planner.schedules_now() if each.is_in_epochs]
        has_seen_an_end = self._work.epochs > 1 and not self._done
        if self._work.epoch is not None and (schedules or not has_seen_an_end):
            self._ending, self._steps_to_wait = self._work.epoch, 3
        elif self._work.epoch is None and self._planner.end_epoch(self._steps):
            self._work.epochs = max(self._work.epochs, 1) + 1
            self._facts.announce(epoch_cut_after=self._steps)
        else:
            return
        for schedule in schedules:
            self._bring_forward(schedule, self._undo_in_epoch)

    def _bring_forward(self, schedule: Schedule, undos: list[Callable[[], None]]) -> None:
        with optional:
            if schedule.bring_forward is not None:
                undos.append(schedule.bring_forward())
                return
        if schedule.may_evaluate_or_save():
            self._missed.add(schedule.place)
            self._facts.note(not_rehearsed=", ".join(sorted(self._missed)))

    def _cut_epoch(self, epoch: Epoch) -> Any:
        epoch.has_been_ended = epoch.is_cut = True
        self._facts.announce(epoch_cut_after=epoch.fetched)
        # What is too large for the memory is in no cache in the second epoch either.
        read = epoch.drawn[epoch.unscattered : epoch.fetched - self._stand_ins]
        if self._replay is None and read and agreed("replay", _fits_in_memory(epoch)):
            self._replay = epoch.loader.dataset, read
        return END_OF_EPOCH

    def _finish(self) -> None:
        _undo(self._undo_in_step)
        _undo(self._undo_in_epoch)
        self.is_running, self._ending = False, None
        self._done += 1
        self._facts.note(rehearsal="done")

    def _may_cut_evaluation(self, epoch: Epoch) -> bool:
        # The workers' first batches come all at once, and do not show their pace.
        least = 2 * epoch.loader.num_workers + 3
        if not (probe.evaluation_seconds and self._steps and epoch.is_evaluation and epoch.length):
            return False
        if epoch not in self._evaluations_in_step:
            self._evaluations_in_step.append(epoch)
        if epoch.fetched < least or epoch.second_fetch is None or not is_turn_to_ask(epoch.fetched):
            return False
        seen = time.perf_counter() - epoch.second_fetch.host_seconds
        left = seen * (epoch.length - epoch.fetched) / (epoch.fetched - 1)
        question = f"evaluate/{self._steps}/{len(self._evaluations_in_step)}/{epoch.fetched}"
        return agreed(question, min(seen, left) > probe.evaluation_seconds)

    def _cut_evaluation(self, epoch: Epoch) -> Any:
        assert epoch.length and epoch.second_fetch
        epoch.has_been_ended = True
        pace = self._clock.now().seconds_since(epoch.second_fetch) / (epoch.fetched - 1)
        self._work.skip_in_pause(pace * (epoch.length - epoch.fetched))
        counts = [epoch.fetched, epoch.length, epoch.samples]
        with optional:
            counts.append(len(epoch.loader.dataset))
        with optional:
            self._facts.note(evaluation_counts=int(_checks_its_count()))
        self._facts.announce(evaluation_cut=" of ".join(map(str, counts)))
        return END_OF_EPOCH


def _undo(undos: list[Callable[[], None]]) -> None:
    while undos:
        undos.pop()()
