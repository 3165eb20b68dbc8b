"""Watches Keras's `fit` on TensorFlow, JAX and PyTorch, and switches inside it.

patches.py wraps the methods of `keras.Model`, and adds the callback of callback.py to each `fit`.
steps.py times the steps and sends them, evaluation.py times the validation, and rehearsal.py ends
an epoch early. survey.py reads what holds for the whole run, with the help of data.py. switches.py
sets `steps_per_execution` and `jit_compile`, and audit.py makes runs comparable. No file here may
import a framework, since the script has chosen its own.
"""

import functools
import sys

from ..imports import after_import


def _attach(package: str, observes: bool) -> None:
    from . import patches

    patches.attach(sys.modules[package], observes)


def install(observes: bool) -> None:
    for package in ("keras", "tf_keras"):
        after_import(package, functools.partial(_attach, package, observes))
