"""Python runs this at start-up, since autotune puts its folder first on a probe's PYTHONPATH."""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec


def install_hook() -> None:
    try:
        import autotune_hook

        autotune_hook.install()
    except Exception as error:  # A Python before 3.7 cannot even parse the package.
        message = f"autotune's hook cannot start ({error!r}); --metric times a command without it"
        print(message, file=sys.stderr)


def run_shadowed_sitecustomize() -> None:
    """Takes this folder off `sys.path`, and runs the sitecustomize module that it was hiding."""
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != here]
    spec = PathFinder.find_spec("sitecustomize")
    if spec is not None and spec.loader is not None:
        sys.modules["sitecustomize"] = module = module_from_spec(spec)
        spec.loader.exec_module(module)


install_hook()
run_shadowed_sitecustomize()
