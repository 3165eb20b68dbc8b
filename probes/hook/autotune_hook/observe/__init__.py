"""Watches a script train, and sends autotune an event for each step.

patches.py wraps PyTorch's functions and notifies tracker.py, which divides the work into steps.
loading.py looks at the batches, classifier.py tells training from evaluation, inspection.py learns
what holds for the whole run, gpus.py reads the GPUs' memory, and report.py sends the events. Only
this file and exits.py are loaded at start-up: the others import torch, and so wait until the script
has.
"""

import os

from ..faults import optional
from ..imports import after_import
from .exits import exit_watcher


def _patch_torch() -> None:
    from .. import audit, probe
    from ..rehearse import uploads
    from ..script import survey
    from . import compiler, modes, patches

    if probe.audit:
        audit.attach()
    if probe.trace:
        from ..trace import script_step

        script_step.attach()
        patches.tracker.after_step = script_step.after_step
    patches.attach()
    survey.attach()
    compiler.attach()
    modes.attach()
    if probe.rehearses:
        uploads.attach()


def _mark_framework() -> None:
    """Tells autotune that steps may yet come, without connecting as a rank would."""
    with optional, open(os.environ["AUTOTUNE_SOCKET"] + ".framework", "w"):
        pass


def install() -> None:
    for framework in ("torch", "keras", "tf_keras"):
        after_import(framework, _mark_framework)
    exit_watcher.install()
    after_import("torch", _patch_torch)
