"""The callback that tells a FitWatcher what `fit` is doing."""

from __future__ import annotations

from typing import Any

from ..faults import guarded
from .watcher import FitWatcher


def callback_for(keras: Any, watcher: FitWatcher) -> Any:
    """It has no method for the end of a batch, since Keras would then wait for each one."""

    class Autotune(keras.callbacks.Callback):
        def on_train_begin(self, logs: Any = None) -> None:
            guarded(watcher.on_train_begin, self.params.get("steps"))

        def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
            guarded(watcher.on_epoch_begin)

        def on_test_begin(self, logs: Any = None) -> None:
            guarded(watcher.on_test_begin)

        def on_test_end(self, logs: Any = None) -> None:
            guarded(watcher.on_test_end)

        def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
            guarded(watcher.on_test_end)
            guarded(watcher.on_steps_end)
            guarded(watcher.between_calls, lambda: self.model)

    class Audited(Autotune):
        def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
            guarded(watcher.between_calls, lambda: self.model)

    return Audited() if watcher.is_audited else Autotune()
