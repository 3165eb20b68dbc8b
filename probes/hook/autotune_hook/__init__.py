"""Reports the training steps of an unmodified PyTorch script to autotune.

The package runs in the user's Python (3.8 or later), so it may use only the standard library and
the user's own PyTorch.
"""

from . import faults, observe


def install() -> None:
    """Installs the hook, which costs a process next to nothing until it imports torch."""
    faults.guarded(observe.install)
