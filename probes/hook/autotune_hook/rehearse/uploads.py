"""Keeps a rehearsal's half-trained model off the Hugging Face Hub, which no sandbox covers."""

from __future__ import annotations

import sys
from typing import Any

from ..imports import after_import
from ..observe.wrapping import replaces

_MODULE = "huggingface_hub.hf_api"


def _refuse_commits() -> None:
    @replaces(sys.modules[_MODULE].HfApi, "create_commit")
    def end_before_upload(*args: Any, **kwargs: Any) -> None:
        sys.exit(0)  # An upload in the background ends only its own thread.


def attach() -> None:
    after_import(_MODULE, _refuse_commits)
