"""`plan` for a user's own command, on real PyTorch scripts."""

import sys
import unittest

from cli import finding
from torch_cli import TorchCli

PRELUDE = """
import argparse, torch
from torch import nn

parser = argparse.ArgumentParser()
parser.add_argument("--bs", type=int, default=16)
parser.add_argument("--width", type=int, default=256)
args = parser.parse_args()
device = "cuda" if torch.cuda.is_available() else "cpu"
model = nn.Sequential(nn.Linear(64, args.width), nn.ReLU(), nn.Linear(args.width, 10))
model.to(device)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
loader = torch.utils.data.DataLoader(torch.rand(4096, 8, 64), args.bs)

def train(loss_of):
    for epoch in range(3):
        for batch in loader:
            loss_of(batch.to(device)).backward()
            optimizer.step()
            optimizer.zero_grad()
"""


class Scripts(TorchCli):
    def planned(self, text, flags="--on l4", arguments=""):
        self.write(text, PRELUDE)
        return self.run_json(
            f"plan --json -o t.yaml {flags} -- {sys.executable} train.py {arguments}"
        )

    def test_a_script_for_cuda_that_is_too_large_for_this_host_is_traced_at_other_sizes(self):
        script = """
            torch.cuda.set_device(0)
            scaler, stream = torch.amp.GradScaler("cuda"), torch.cuda.Stream()
            def loss_of(batch):
                with torch.cuda.stream(stream):
                    noise = torch.randn(64).pin_memory().cuda(non_blocking=True)
                with torch.autocast("cuda"):
                    loss = model(batch + noise + torch.ones(64, device="cuda:0")).sum()
                assert torch.isfinite(loss)
                open("checkpoint", "w").close()
                return scaler.scale(loss)
            train(loss_of)
        """
        width = 1 << 24
        planned = self.planned(script, "--on h200 --batch-size 16,128", f"--width {width}")
        (plan,) = planned["plans"]
        given, best = plan["baseline"], plan["best"]
        self.assertEqual(
            (given["config"]["precision"], best["config"]["batch_size"]), ("fp16", 128)
        )
        # A ReLU's result, its gradient and the gradient of its input, in half precision.
        self.assertAlmostEqual(best["memory_parts"]["activations"] / (128 * 8 * width), 6, 2)
        self.assertAlmostEqual(given["run_seconds"] / given["step_seconds"], 3 * 4096 / 16, 1)
        self.assertEqual(planned["findings"], [])
        self.assertFalse((self.folder / "checkpoint").exists())

    def test_a_preview_after_the_first_step_is_not_traced_and_few_samples_are_enough(self):
        script = """
            data = torch.rand(30, 8, 64)
            previews = torch.utils.data.DataLoader(data[:4], 4)
            for step, batch in enumerate(torch.utils.data.DataLoader(data, args.bs)):
                model(batch.to(device)).sum().backward()
                optimizer.step()
                if step == 0:
                    model(next(iter(previews)).to(device))
        """
        planned = self.planned(script, arguments="--bs 1")
        self.assertEqual(planned["plans"][0]["baseline"]["config"]["batch_size"], 1)
        self.assertEqual(finding(planned, "rough_scaling"), "")
        self.assertEqual(planned["plans"][0]["largest_batch_size"], 30)

    def test_only_what_is_allowed_changes_and_run_takes_the_file(self):
        script = "train(lambda batch: model(batch).tanh().mean())"
        (plan,) = self.planned(script)["plans"]
        self.assertEqual(plan["best"]["config"]["batch_size"], 16)
        (plan,) = self.planned(script, "--on l4 --allow batch")["plans"]
        size = plan["best"]["config"]["batch_size"]
        self.assertGreater(size, 16)
        self.stand_in_gpus(gpus=2)
        checked = self.run_json("check --json --soak 1s t.yaml", status=1)  # It has no real GPU.
        self.assertEqual(checked["soak"]["observed"]["global_batch"], size)
        self.assertIn(f"--bs {size}", self.finish(self.start("run --dry-run t.yaml")))

    def test_a_script_that_needs_real_values_is_really_run_at_a_small_batch(self):
        script = """
            def loss_of(batch):
                assert model[0].weight.std() > 0.06 and model[0].weight.min() < 0, "no weights"
                assert args.bs < 8, "too large to run here"
                return model(batch).sum()
            train(loss_of)
        """
        planned = self.planned(script, arguments="--bs {batch_size=512} --width 1024")
        self.assertIn("no weights", finding(planned, "real_values"))
        hollow = self.planned(
            "train(lambda batch: model(batch).sum())", arguments="--bs 512 --width 1024"
        )
        peaks = [each["plans"][0]["baseline"]["peak_allocated_bytes"] for each in (planned, hollow)]
        self.assertAlmostEqual(peaks[0] / peaks[1], 1, places=2)

    def test_a_script_that_uses_more_of_cuda_than_is_pretended_is_traced_as_on_a_cpu(self):
        script = """
            if device == "cuda":
                torch.cuda.get_rng_state()
            train(lambda batch: model(batch).sum())
        """
        self.assertEqual(self.planned(script)["findings"], [])

    def test_a_shape_that_follows_from_values_is_named_by_its_line(self):
        script = """
            def loss_of(batch):
                scores = model(batch)
                return scores[scores > 0].sum()
            train(loss_of)
        """
        planned = self.planned(script)
        self.assertIn(f"train.py:{self.line_of('scores > 0')}", finding(planned, "real_values"))

    def test_a_script_that_fails_either_way_is_refused_with_its_line(self):
        self.write("train(lambda batch: model(batch[..., 1:]).sum())", PRELUDE)
        self.assert_refused(
            f"plan --on l4 -- {sys.executable} train.py", f"line {self.line_of('1:]')}"
        )

    def test_more_gpus_than_the_command_starts_are_estimated_and_get_no_file(self):
        planned = self.planned("train(lambda batch: model(batch).sum())", "--on l4 --gpus 4")
        self.assertGreater(planned["plans"][0]["baseline"]["sync_seconds"], 0)
        self.assertIn("The command starts 1 rank", finding(planned, "other_ranks"))
        self.assertFalse((self.folder / "t.yaml").exists())

    def test_a_tune_does_not_try_a_batch_that_the_trace_rules_out(self):
        self.write("train(lambda batch: model(batch).tanh().mean())", PRELUDE)
        flags = "--json --batch-size 2,2048 --memory-limit 1GiB --threads 1 --allocator default"
        flags += " --budget 10m --max-probes 2 --confirm-rounds 3"
        tuning = self.start(f"{flags} -- {sys.executable} train.py --bs 2 --width 16384")
        self.assertRegex(tuning.communicate()[1], "batch_size=2048 .* are not tried")


if __name__ == "__main__":
    unittest.main()
