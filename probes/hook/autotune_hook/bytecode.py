"""Keeps the bytecode of libraries that were installed without any, from one probe to the next.

PYTHONPYCACHEPREFIX would also hide the bytecode that is installed, and so slow the first start.
"""

import os
import sys
from importlib import _bootstrap_external
from typing import Any

from .stack import HOOK_FOLDER, is_users


def keep_in(folder: str) -> None:
    loader = _bootstrap_external.SourceFileLoader
    usual_path, write = _bootstrap_external.cache_from_source, loader.set_data
    may_write_beside_source = not sys.dont_write_bytecode

    def path_of_bytecode(source: Any, *args: Any, **kwargs: Any) -> str:
        path = usual_path(source, *args, **kwargs)
        is_library = not (is_users(path) or path.startswith(HOOK_FOLDER))
        return folder + os.path.abspath(path) if is_library and not os.path.exists(path) else path

    def write_if_allowed(self: Any, path: str, *args: Any, **kwargs: Any) -> None:
        if may_write_beside_source or path.startswith(folder):
            write(self, path, *args, **kwargs)

    setattr(_bootstrap_external, "cache_from_source", path_of_bytecode)  # noqa: B010
    setattr(loader, "set_data", write_if_allowed)  # noqa: B010
    sys.dont_write_bytecode = False
