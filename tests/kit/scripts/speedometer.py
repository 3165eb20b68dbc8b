"""The training scripts' own clock, which owes nothing to autotune."""

import time

import torch

WARM_UP_STEPS = 5


class Speedometer:
    def __init__(self, device: str, seconds: float) -> None:
        self._device = device
        self._seconds = seconds
        self._steps = 0
        self._samples = 0
        self._began = 0.0

    def count(self, samples: int) -> bool:
        """Counts a step. Once the time is up, it prints the speed and returns True."""
        self._steps += 1
        if self._steps <= WARM_UP_STEPS:
            self._began = self._when_finished()
            return False
        self._samples += samples
        if time.perf_counter() - self._began < self._seconds:
            return False
        print(f"{self._samples / (self._when_finished() - self._began):.3f} samples/s")
        return True

    def _when_finished(self) -> float:
        if self._device == "cuda":
            torch.cuda.synchronize()
        return time.perf_counter()
