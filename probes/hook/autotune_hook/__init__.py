"""Reports the training steps of an unmodified script to autotune, and switches inside it.

The package runs in the user's Python (3.8 or later), so it may use only the standard library and
the user's own PyTorch or Keras.
"""

import os

from . import faults, keras_fit, observe, script, switches


def install() -> None:
    """Installs the hook, which costs a process next to nothing until it imports a framework."""
    if "AUTOTUNE_BYTECODE" in os.environ:
        from . import bytecode

        faults.guarded(bytecode.keep_in, os.environ["AUTOTUNE_BYTECODE"])
    has_switches = "AUTOTUNE_SWITCHES" in os.environ
    if has_switches:
        faults.guarded(switches.install)
    # The real training has switches and no socket, and nothing in it is observed.
    observes = "AUTOTUNE_SOCKET" in os.environ or not has_switches
    faults.guarded(keras_fit.install, observes)
    if observes:
        faults.guarded(script.install)
        faults.guarded(observe.install)
