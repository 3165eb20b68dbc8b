"""Audited runs agree where the training is the same, and only there."""

import json
import math
import sys
import unittest

from hooked import HookTest

SCRIPT = """
import random, sys, time
import numpy, torch
from torch import nn

torch.manual_seed(time.time_ns())

class Pictures(torch.utils.data.Dataset):
    epoch = 0

    def __len__(self):
        return 400

    def __getitem__(self, index):
        return torch.randn(3, 8, 8) + random.random() + numpy.random.rand() + self.epoch

def seed_alike(worker):
    numpy.random.seed(1)

data = Pictures()
start = seed_alike if "frozen" in sys.argv else None
loader = torch.utils.data.DataLoader(data, 4, shuffle=True, worker_init_fn=start)
model = nn.Sequential(nn.Conv2d(3, 4, 3), nn.Dropout(), nn.Conv2d(4, 2, 3))
optimizer = torch.optim.Adam(model.parameters())
for data.epoch in range(2):
    for batch in loader:
        output = model(batch)
        (output - torch.randn_like(output)).square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()
        if data.epoch == 1:
            break
    torch.save(model.state_dict(), "model.pt")
"""
# Rounding flips some of its activations, and each flip moves the gradient.
DEEP = """
import torch
from torch import nn

def block():
    return nn.Conv2d(32, 32, 3, padding=1, groups=8), nn.BatchNorm2d(32), nn.ReLU6()

model = nn.Sequential(*(layer for _ in range(30) for layer in block()))
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
(model(torch.randn(32, 32, 32, 32)) - torch.randn(32, 32, 32, 32)).square().mean().backward()
optimizer.step()
"""


def distance(one, other):
    pairs = zip(one["updates"], other["updates"], strict=True)
    return max(math.dist(a[key], b[key]) / math.hypot(*a[key]) for a, b in pairs for key in a)


def marks(audit, epoch):
    return [(each["index"], each["mark"]) for each in audit["samples"] if each["epoch"] == epoch][
        :4
    ]


class Audits(HookTest):
    def audit(self, *arguments, kind="exact", script=SCRIPT, **switches):
        run = self.run_cleanly(
            script,
            command=(sys.executable, "train.py", *arguments),
            AUTOTUNE_PROBE=json.dumps({"audit": kind, "rehearses": True}),
            AUTOTUNE_SWITCHES=json.dumps({"dataset": "Pictures", **switches}),
        )
        parts = ("samples", "draws", "updates", "saved")
        return {key: [x for e in run.events("audit") for x in e.get(key, ())] for key in parts}

    def test_what_keeps_the_training_agrees_and_what_changes_it_does_not(self):
        today = self.audit()
        self.assertEqual((len(today["updates"]), len(marks(today, 1))), (3, 4))
        self.assertTrue(0 < distance(today, self.audit(kind="nudged")) < 1e-3)

        same = self.audit(workers=2, layout="channels_last", fused="on")
        self.assertEqual((same["samples"], same["saved"]), (today["samples"], today["saved"]))
        self.assertLess(distance(today, same), 1e-3)
        self.assertEqual(len(set(same["draws"])), 3 * len(same["samples"]) / 4)

        kept = self.audit(workers=1, persistent_workers="on", precision="bf16")
        self.assertEqual(marks(kept, 0), marks(today, 0))
        self.assertNotEqual(marks(kept, 1), marks(today, 1))  # Its workers are still in epoch 0.
        self.assertGreater(distance(today, kept), 0.005)

        draws = self.audit("frozen", workers=1)["draws"]
        self.assertLess(len(set(draws)), len(draws))

    def test_a_seed_from_the_clock_does_not_reach_a_gpu(self):
        script = """
            import time, torch, types
            torch.cuda.default_generators = (types.SimpleNamespace(manual_seed=print),)
            torch.cuda.random.device_count = lambda: 1
            torch.cuda.random.current_device = lambda: 0
            torch.cuda.random._lazy_call = lambda call, **options: call()
            torch.cuda.manual_seed(time.time_ns())
            torch.cuda.manual_seed_all(time.time_ns())
        """
        run = self.run_cleanly(script, AUTOTUNE_PROBE=json.dumps({"audit": "exact"}))
        self.assertEqual(run.stdout.split(), ["0", "0"])

    def test_the_nudge_covers_the_rounding_of_another_layout_in_a_deep_model(self):
        today = self.audit(script=DEEP)
        own = distance(today, self.audit(script=DEEP, kind="nudged"))
        other = distance(today, self.audit(script=DEEP, layout="channels_last"))
        self.assertTrue(0 < other < 4 * own < 0.8, (other, own))


if __name__ == "__main__":
    unittest.main()
