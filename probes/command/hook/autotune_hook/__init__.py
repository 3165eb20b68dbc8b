"""Reports the training steps of an unmodified PyTorch script to autotune.

It runs in the user's Python (3.8 or later), so it needs only the standard library and their torch.
"""

from .exits import ExitWatcher
from .imports import after_import

exit_watcher = ExitWatcher()


def _attach() -> None:
    from .patches import attach

    attach()


def install() -> None:
    """Costs a process next to nothing until it imports torch."""
    exit_watcher.install()
    after_import("torch", _attach)
