"""What the tests of the label gpu share."""

import sys
import unittest

from cli import Cli
from driver import gpu_names

SKIPPED = 77  # CTest and the kit take this exit status for a skip.
GPUS = len(gpu_names())
DEVICE = "cuda" if GPUS else "cpu"
needs_a_gpu = unittest.skipUnless(GPUS >= 1, "needs a GPU")
needs_two_gpus = unittest.skipUnless(GPUS >= 2, "needs two GPUs")


class WithGpus(Cli):
    def setUp(self):
        super().setUp()
        del self.environment["CUDA_VISIBLE_DEVICES"]


def main():
    result = unittest.main(exit=False, verbosity=2).result
    if not result.wasSuccessful() or not (result.testsRun or result.skipped):
        sys.exit(1)
    sys.exit(SKIPPED if result.skipped else 0)
