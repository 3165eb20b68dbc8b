"""A trace without data is held against a trace of the real thing, and against PyTorch's counts."""

import itertools
import random
import resource
import sys
import unittest

import torch
from hooked import HOOK
from torch import nn

sys.path.insert(0, str(HOOK))


def peak_of(trace):
    changes = [(block["born"], block["bytes"]) for block in trace["blocks"]]
    changes += [(block["died"], -block["bytes"]) for block in trace["blocks"]]
    return max(itertools.accumulate(size for _, size in sorted(changes)))


def held_as(role, trace):
    return sum(
        each["bytes"] for each in trace["blocks"] if (each["role"], each["born"]) == (role, 0)
    )


def calls_in(trace):
    counts = {}
    for call in trace["operators"]:
        key = call["name"], call["phase"], str([each["shape"] for each in call["outputs"]])
        counts[key] = counts.get(key, 0) + call["count"]
    # The CPU's group norm keeps channels_last, and so saves a copy that a GPU makes.
    return {key: count for key, count in counts.items() if key[0] != "clone"}


class Attending(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.layer = nn.TransformerEncoderLayer(width, 2, 2 * width, batch_first=True)

    def forward(self, images):
        tokens = self.layer(images.flatten(2).transpose(1, 2))
        return tokens.transpose(1, 2).reshape(images.shape)


def random_network(seed):
    choose = random.Random(seed).choice
    width = choose([16, 24, 32])
    kinds = [
        lambda: nn.Conv2d(width, width, 3, padding=1, groups=choose([1, 2, width])),
        lambda: nn.BatchNorm2d(width),
        lambda: nn.GroupNorm(2, width),
        lambda: nn.MaxPool2d(3, 1, 1),
        lambda: Attending(width),
        nn.Dropout,
        nn.GELU,
    ]
    layers = [choose(kinds)() for _ in range(5)]
    return nn.Sequential(nn.Conv2d(3, width, 3), *layers, nn.Flatten(), nn.Linear(width * 144, 10))


def trace_of(make, inputs, is_hollow=True, in_bf16=False, loss_of=lambda out: out.square().mean()):
    from autotune_hook.trace.recorder import Recorder

    recorder = Recorder(is_hollow)
    recorder.start()
    try:
        model = make()
        optimizer = torch.optim.Adam(model.parameters())
        for _ in range(2):
            recorder.begin_step()
            with torch.autocast("cpu", enabled=in_bf16):
                loss_of(model(inputs.clone())).backward()
            optimizer.step()
            optimizer.zero_grad()
        return recorder.end_step()
    finally:
        recorder.__exit__(None, None, None)


@unittest.skipIf(torch.__version__ < (2, 3), "a trace needs PyTorch 2.3")
class Trace(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        from autotune_hook.trace import gpu_kernels

        gpu_kernels.attach()

    def test_a_step_without_data_has_the_calls_and_the_peak_of_a_real_one(self):
        for seed in range(12):
            images = torch.randn(4, 3, 14, 14)
            traces = [
                trace_of(lambda seed=seed: random_network(seed), images, is_hollow, seed % 2 == 1)
                for is_hollow in (True, False)
            ]
            with self.subTest(seed):
                self.assertEqual(*map(calls_in, traces))
                self.assertEqual(*map(peak_of, traces))

    def test_a_model_of_64_gib_takes_none_and_its_parts_are_told_apart(self):
        side, before = 1 << 16, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        trace = trace_of(lambda: nn.Linear(side, side, bias=False), torch.zeros(2, side))
        self.assertLess(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before, 1 << 19)
        weights = 4 * side * side
        self.assertEqual(held_as("weights", trace), weights)
        self.assertEqual(held_as("optimizer", trace), 2 * weights)
        # On a GPU, Adam's update has a temporary tensor for each weight.
        self.assertAlmostEqual(peak_of(trace) / weights, 5, places=3)

    def test_dropout_attention_and_autocast_are_as_on_a_gpu(self):
        trace = trace_of(lambda: Attending(16), torch.randn(2, 16, 8, 8), in_bf16=True)
        calls = {call["name"]: call for call in trace["operators"]}
        self.assertIn("_scaled_dot_product_flash_attention_for_cpu", calls)
        self.assertNotIn("bernoulli_", calls)
        self.assertIn("native_dropout", calls)
        self.assertEqual(calls["addmm"]["outputs"][0]["type"], "half")
        self.assertEqual(calls["pow"]["inputs"][0]["type"], "single")

    def test_a_cross_entropy_under_autocast_is_widened_only_after_its_softmax(self):
        def loss_of(scores):
            return nn.functional.cross_entropy(scores, torch.zeros(64, dtype=torch.long))

        trace = trace_of(lambda: nn.Linear(8, 1000), torch.zeros(64, 8), True, True, loss_of)
        types = {call["name"]: call["outputs"][0].get("type") for call in trace["operators"]}
        self.assertEqual((types["_log_softmax"], types["nll_loss_forward"]), ("half", "single"))

    def test_a_data_set_on_the_host_is_not_counted(self):
        data = torch.randn(100_000, 64)
        self.assertLess(peak_of(trace_of(lambda: nn.Linear(64, 64), data[:8])), data.nbytes / 100)

    def test_a_router_spreads_its_tokens_evenly_and_the_guess_is_noted(self):
        counts = []

        def route(scores):
            chosen = nn.functional.one_hot(scores.topk(2).indices, 8)
            counts[:] = [len(chosen[..., expert].nonzero()) for expert in range(8)]
            return scores.sum()

        trace = trace_of(lambda: nn.Linear(64, 8), torch.zeros(4096, 64), loss_of=route)
        self.assertEqual(counts, [1024] * 8)
        self.assertIn("trace_test.py:", trace["guessed_at"])

    def test_a_mask_that_comes_from_the_data_keeps_its_values(self):
        lengths = []

        class Masking(nn.Embedding):
            def forward(self, tokens):
                lengths.append(int((tokens != 0).float().sum()))
                return super().forward(tokens)[tokens != 0]

        trace = trace_of(lambda: Masking(10, 64), torch.arange(20_000).view(4, -1) % 10)
        self.assertEqual(lengths, [18_000] * 2)
        self.assertEqual(trace["guessed_at"], "")


if __name__ == "__main__":
    unittest.main()
