"""Seeds a training with $LOSS_SEED, and writes the loss of each of its first steps to $LOSS_FILE.

It shares no code with the hook, whose effect it is there to show.
"""

import os
import random
import sys
from importlib.machinery import PathFinder
from typing import Any

STEPS = 100


def watch(torch: Any) -> None:
    import numpy
    from torch.optim.optimizer import register_optimizer_step_post_hook

    offset = int(os.environ["LOSS_SEED"])
    own_seed, own_backward = torch.manual_seed, torch.Tensor.backward
    parts: list[float] = []
    steps = 0

    def backward(loss: Any, *args: Any, **kwargs: Any) -> Any:
        if steps < STEPS:
            parts.append(loss.detach().sum().item())
        return own_backward(loss, *args, **kwargs)

    def after_update(*_: Any) -> None:
        nonlocal steps
        if parts:
            with open(os.environ["LOSS_FILE"], "a") as file:
                print(sum(parts), file=file)
            parts.clear()
            steps += 1

    torch.manual_seed = lambda seed: own_seed(seed + offset)
    torch.Tensor.backward = backward
    register_optimizer_step_post_hook(after_update)
    for seed in (random.seed, numpy.random.seed, own_seed):
        seed(offset)


class AfterTorch:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        spec: Any = PathFinder.find_spec(name) if name == "torch" else None
        if spec is not None:
            execute = spec.loader.exec_module

            def execute_and_watch(module: Any) -> None:
                execute(module)
                watch(module)

            spec.loader.exec_module = execute_and_watch
        return spec


# The hook's own finder must stay in front of this one, or no switch would be applied.
sys.meta_path.insert(sys.meta_path.index(PathFinder), AfterTorch())
