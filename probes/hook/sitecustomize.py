"""Python runs this at start-up, since autotune puts its folder first on a probe's PYTHONPATH."""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

import autotune_hook


def run_shadowed_sitecustomize() -> None:
    """Takes this folder off `sys.path`, and runs the sitecustomize module that it was hiding."""
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != here]
    spec = PathFinder.find_spec("sitecustomize")
    if spec is not None and spec.loader is not None:
        sys.modules["sitecustomize"] = module = module_from_spec(spec)
        spec.loader.exec_module(module)


autotune_hook.install()
run_shadowed_sitecustomize()
