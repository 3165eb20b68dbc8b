"""For tests that run a small Keras script."""

import os
import textwrap

BACKENDS = ("tensorflow", "jax", "torch")
PRELUDE = """
import argparse, sys, time
import keras, numpy

parser = argparse.ArgumentParser()
parser.add_argument("--bs", type=int, default=8)
args = parser.parse_args()
keras.utils.set_random_seed(1)
x, y = numpy.random.rand(644, 4).astype("float32"), numpy.random.rand(644, 1).astype("float32")
layers = [keras.layers.Dense(8), keras.layers.Dropout(0.5), keras.layers.Dense(1)]
model = keras.Sequential([keras.Input((4,)), *layers])
model.compile("adam", "mse")

class Batches(keras.utils.PyDataset):
    def __init__(self, count, seconds=0):
        super().__init__()
        self.count, self.seconds = count, seconds

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        time.sleep(self.seconds)
        return x[: args.bs], y[: args.bs]
"""


def keras_folder():
    folder = os.environ.get("AUTOTUNE_TEST_KERAS")
    assert folder, "AUTOTUNE_TEST_KERAS must name the folder that scripts/keras prints"
    return folder


def script(text):
    return PRELUDE + textwrap.dedent(text)
