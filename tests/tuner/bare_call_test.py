"""A tune with no placeholder, on real scripts whose times come from sleeping."""

import json
import os
import re
import signal
import subprocess
import sys
import termios
import unittest

from cli import finding
from torch_cli import TorchCli, found

PRELUDE = """
import argparse, time, torch
from torch import nn
from torch.utils.data import DataLoader

parser = argparse.ArgumentParser()
for name, default in dict(batch=4, workers=0, accumulate=1, epochs=20).items():
    parser.add_argument("--" + name, type=int, default=default)
args = parser.parse_args()

class Pictures(torch.utils.data.Dataset):
    seconds = 0.01

    def __len__(self):
        return 64

    def __getitem__(self, index):
        time.sleep(self.seconds)
        return torch.randn(3, 6, 6)

class Net(nn.Conv2d):
    def forward(self, images):
        time.sleep(0.06 if self.weight.is_contiguous() else 0.02)
        return super().forward(images)

model = Net(3, 2, 3)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
"""
# No flag reaches its loader, although one has the right name and the right value.
PLAIN = """
loader = DataLoader(Pictures(), args.batch, shuffle=True, num_workers=0)
for epoch in range(args.epochs):
    for images in loader:
        model(images).square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()
print(loader.num_workers, model.weight.is_contiguous())
"""
QUICK = "tune -o tuned.yaml --threads 1 --allocator default --confirm-rounds 3 --watch 1s"


class BareCall(TorchCli):
    switches = "on"

    def setUp(self):
        super().setUp()
        self.environment["OMP_NUM_THREADS"] = "1"

    def dropped(self, tuned):
        return " ".join(f["message"] for f in tuned["findings"] if f["kind"] == "switch_dropped")

    def paste(self, export):
        lines = (self.folder / "train.py").read_text().splitlines(keepends=True)
        for number, what, text in re.findall(r"^# train.py:(\d+): (.*)\n((?:.+\n)+)", export, re.M):
            index = int(number) - 1
            if "arguments" in what:
                lines[index] = lines[index].replace("num_workers=0", text.strip())
            else:
                lines.insert(index, text)
        (self.folder / "train.py").write_text("".join(lines))

    def test_switches_are_found_confirmed_run_checked_and_exported(self):
        self.write(PLAIN, PRELUDE)
        tuned = self.on_script(f"{QUICK} --max-probes 4 --report report.html")
        best = tuned["best"]["config"]
        self.assertEqual(tuned["bindings"]["batch_size"]["flag"], "--batch")
        self.assertRegex(
            self.dropped(tuned), "through --workers was dropped: the run had workers=0"
        )
        self.assertNotIn("persistent_workers", self.dropped(tuned))
        self.assertEqual(tuned["bindings"]["workers"]["via"], "switch")
        self.assertEqual((best["layout"], best["batch_size"]), ("channels_last", 4))
        self.assertGreater(tuned["speedup"]["interval"][0], 1)
        self.assertLessEqual({"layout", "workers"}, set(tuned["audited"]))
        report = (self.folder / "report.html").read_text()
        self.assertIn("faster, and the same training", report)
        self.assertIn("A step is an optimizer step with 4 samples", report)
        self.assertIn("autotune export tuned.yaml --to python", report)
        self.assertNotIn("Which starts", report)

        expected = f"{best['workers']} False\n"
        self.assertEqual(self.finish(self.start("run tuned.yaml -- --epochs 1")), expected)
        seen = self.run_json("check tuned.yaml --soak 2s --json")["soak"]["observed"]
        self.assertEqual((seen["layout"], seen["workers"]), ("channels_last", best["workers"]))
        left_out = self.run_json("export tuned.yaml --to env --json")["not_expressed"]
        self.assertIn("layout=channels_last", [each["setting"] for each in left_out])

        self.paste(self.finish(self.start("export tuned.yaml --to python")))
        plain = [sys.executable, "train.py", "--epochs", "1"]
        self.assertEqual(subprocess.check_output(plain, cwd=self.folder, text=True), expected)

    def test_a_switch_that_crashes_or_freezes_the_augmentation_is_dropped(self):
        script = PLAIN.replace("model(images)", "model(images).view(-1)").replace(
            "num_workers=0", "num_workers=args.workers, worker_init_fn=torch.manual_seed"
        )
        self.write(script, PRELUDE)
        tuned = self.on_script(f"{QUICK} --max-probes 2 --persistent-workers off")
        self.assertRegex(self.dropped(tuned), "layout=channels_last .* view size is not compatible")
        self.assertRegex(self.dropped(tuned), "--workers was dropped: workers or epochs repeat")
        self.assertEqual(tuned["best"]["config"], tuned["baseline"]["config"])

    def test_workers_that_were_asked_for_stay_but_are_not_kept_if_they_would_miss_the_epoch(self):
        self.write(
            """
            Pictures.__len__ = lambda self: 24
            Pictures.__getitem__ = lambda self, index: torch.ones(3, 6, 6) / self.epoch
            start = lambda worker: time.sleep(0.5)
            loader = DataLoader(Pictures(), 4, num_workers=args.workers, worker_init_fn=start)
            for loader.dataset.epoch in range(1, args.epochs):
                for images in loader:
                    model(images).square().mean().backward()
                    optimizer.step()
            """,
            PRELUDE,
        )
        line = f"{QUICK} --max-probes 3 --workers 1 --layout contiguous"
        tuned = self.on_script(line, "--workers {workers=0}")
        self.assertIn("persistent_workers=on through the switch was dropped", self.dropped(tuned))
        best = tuned["best"]["config"]
        self.assertEqual((best["workers"], best["persistent_workers"]), (1, "off"))

    def test_persistent_workers_are_advised_only_if_they_were_not_tried(self):
        self.write(
            """
            start = lambda worker: time.sleep(3)
            loader = DataLoader(Pictures(), 4, num_workers=1, worker_init_fn=start)
            for epoch in range(args.epochs):
                for images in loader:
                    model(images).square().mean().backward()
                    time.sleep(0.06 * loader.persistent_workers)
                    optimizer.step()
            """,
            PRELUDE,
        )
        alone = self.on_script("measure")
        self.assertIn("persistent_workers=True", finding(alone, "epoch_overhead"))
        both = self.on_script("measure --persistent-workers off,on")
        self.assertNotIn("persistent_workers=True", finding(both, "epoch_overhead"))

    def test_switches_reach_a_script_that_accelerate_launches_and_prepares(self):
        prepared = """
import accelerate
accelerator = accelerate.Accelerator()
model, optimizer, loader = accelerator.prepare(model, optimizer, loader)
for epoch"""
        self.write(PLAIN.replace("\nfor epoch", prepared), PRELUDE)
        launch = f"{sys.executable} -m accelerate.commands.launch --cpu"
        pinned = "--workers 2 --persistent-workers off --prefetch 2 --max-probes 2"
        line = f"{QUICK} {pinned} --layout channels_last --precision fp32"
        bindings = self.on_script(line, python=launch)["bindings"]
        self.assertEqual(bindings["prefetch"]["via"], "switch")
        self.assertEqual(self.finish(self.start("run tuned.yaml -- --epochs 1")), "2 False\n")

    def accumulating(self, loss, flags=""):
        self.write(
            f"""
            Pictures.seconds = 0
            loader = DataLoader(Pictures(), args.batch, shuffle=True)
            for epoch in range(args.epochs):
                for number, images in enumerate(loader, 1):
                    (model(images).square().mean() {loss}).backward()
                    if number % args.accumulate == 0:
                        optimizer.step()
                        optimizer.zero_grad()
            print(args.batch, args.accumulate)
            """,
            PRELUDE,
        )
        pinned = "--layout contiguous --workers 0 --precision fp32"
        return self.on_script(f"{QUICK} {pinned} {flags}", "--batch 2 --accumulate 2 --epochs 9")

    def test_a_split_with_the_same_gradient_wins(self):
        tuned = self.accumulating("/ args.accumulate")
        self.assertEqual(tuned["audited"], ["accumulation", "batch_size"])
        self.assertEqual(self.finish(self.start("run tuned.yaml -- --epochs 0")), "4 1\n")
        self.assertEqual((tuned["offers"], found(tuned, "gradient_changed")), ([], {}))

    def test_a_split_with_another_gradient_is_only_offered(self):
        tuned = self.accumulating("")
        message = found(tuned, "gradient_changed")["message"]
        self.assertIn("the gradient of step 1 differs by 50.0%", message)
        (offer,) = tuned["offers"]
        self.assertEqual(offer["changes"], ["batch"])
        self.assertGreater(offer["speedup"]["interval"][1], 1.5)
        for allowed, expected in (("order", "2 2\n"), ("order,batch", "4 1\n")):
            run = self.start(f"run tuned.yaml --allow {allowed} -- --epochs 0")
            self.assertEqual(self.finish(run), expected)
        self.assert_refused("run tuned.yaml --allow bach", "did you mean 'batch'")

    def test_a_change_that_is_allowed_wins_the_tune_and_is_not_called_the_same_training(self):
        tuned = self.accumulating("", "--allow batch --max-probes 3 --report report.html")
        self.assertGreater(tuned["best"]["config"]["batch_size"], 2)
        self.assertNotIn("and the same training", (self.folder / "report.html").read_text())

    def test_compiling_is_no_switch_for_a_model_without_a_forward_of_its_own(self):
        for model, is_switch in (("Net(3, 2, 3)", True), ("nn.Conv2d(3, 2, 3)", False)):
            self.write(PLAIN, PRELUDE.replace("Net(3, 2, 3)", model))
            bindings = self.on_script(f"{QUICK} --max-probes 1")["bindings"]
            self.assertEqual("compile" in bindings, is_switch)

    def test_an_export_goes_through_the_mapping_that_a_call_takes_its_arguments_from(self):
        shared = PLAIN.replace("num_workers=0)", "\n    **options)")
        self.write("options = dict(num_workers=0)" + shared, PRELUDE)
        self.on_script(f"{QUICK} --workers 1 --layout contiguous --max-probes 2")
        lines = self.finish(self.start("export tuned.yaml --to python"))
        (pasted,) = re.findall(r"in place of \*\*options\n(.*)", lines)
        self.write("options = dict(num_workers=0)" + shared.replace("**options", pasted), PRELUDE)
        plain = [sys.executable, "train.py", "--epochs", "1"]
        self.assertRegex(subprocess.check_output(plain, cwd=self.folder, text=True), "^1 ")

    def test_ctrl_c_before_a_change_is_confirmed_gives_no_advice(self):
        self.write(PLAIN, PRELUDE)
        process = self.start(f"{QUICK} -- {sys.executable} train.py")
        self.assertTrue(any(line.startswith("  1 ") for line in process.stderr))
        process.send_signal(signal.SIGINT)
        said = self.finish(process, 130)
        self.assertIn("interrupted before any change had been confirmed", said)
        self.assertNotRegex(said, "Keep what you have|To train with it")

    def test_ctrl_c_during_the_offers_keeps_the_confirmed_gain(self):
        self.write(f"Pictures.seconds = 0{PLAIN}", PRELUDE)
        pinned = "--workers 0 --precision fp32 --json"
        process = self.start(f"{QUICK} {pinned} -- {sys.executable} train.py")
        self.assertTrue(any("Ctrl-C now keeps that" in line for line in process.stderr))
        process.send_signal(signal.SIGINT)
        tuned = json.loads(self.finish(process))
        self.assertEqual(
            (tuned["best"]["config"]["layout"], tuned["offers"]), ("channels_last", [])
        )
        self.assertIn("channels_last", (self.folder / "tuned.yaml").read_text())

    def test_a_run_that_gets_longer_with_a_larger_batch_is_not_called_faster(self):
        fixed_steps = """
for step in range(10_000):
    time.sleep(0.002 * args.batch)
    model(torch.randn(args.batch, 3, 6, 6)).square().mean().backward()
    optimizer.step()
"""
        self.write(fixed_steps, PRELUDE)
        self.on_script(f"{QUICK} --batch-size 32 --layout contiguous --report report.html")
        report = (self.folder / "report.html").read_text()
        self.assertIn("x the samples a second, at global batch 32 instead of 4", report)

    def test_a_short_budget_goes_to_what_was_listed_or_says_that_it_was_too_short(self):
        self.write("time.sleep(8)" + PLAIN, PRELUDE)
        line = "tune --allocator retain --workers 0 -o tuned.yaml --budget"
        tuned = self.on_script(f"{line} 9m --max-probes 1", status=1)
        self.assertIn("with --max-probes", found(tuned, "nothing_measured")["message"])
        (first,) = tuned["probes"]
        tuned = self.on_script(f"{line} {3 * first['wall_seconds']:.0f}s --fresh")
        self.assertEqual(tuned["best"]["config"]["allocator"], "retain")
        # An audit would take two more starts.
        self.assertEqual(
            (tuned["best"]["config"]["layout"], tuned.get("audited")), ("contiguous", None)
        )
        self.assertIn("the budget does not leave", found(tuned, "switch_dropped")["message"])
        tuned = self.on_script(f"{line} {1.4 * first['wall_seconds']:.0f}s --fresh", status=1)
        self.assertIn("Give a larger --budget", found(tuned, "nothing_measured")["message"])

    def test_a_script_that_is_started_from_a_terminal_has_one_with_nothing_to_read(self):
        asking = """
import os, sys
assert os.popen("stty size").read().split() == ["31", "97"]
assert sys.stdin.read() == ""
"""
        self.write(asking + PLAIN, PRELUDE)
        ours, theirs = os.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        termios.tcsetwinsize(theirs, (31, 97))
        from_terminal = ["sh", "-c", f'exec "$@" <{os.ttyname(theirs)}', "sh"]
        line = ["measure", "--json", "--", sys.executable, "train.py"]
        (probe,) = self.run_json(line, prefix=from_terminal)["probes"]
        self.assertEqual(probe["status"], "ok")

    def test_a_listed_knob_needs_no_placeholder(self):
        self.write(PLAIN, PRELUDE)
        probes = self.on_script("measure --batch-size 2,8 --layout channels_last")["probes"]
        seen = [(p["observed"]["batch_size"], p["observed"]["layout"]) for p in probes]
        self.assertEqual(seen, [(2, "channels_last"), (8, "channels_last")])
        refused = f"measure --batch-size 2 --switches off -- {sys.executable} train.py"
        self.assert_refused(refused, "nothing passes batch_size to the command")

    def test_nor_does_a_column_of_a_file_of_points(self):
        self.write(PLAIN, PRELUDE)
        (self.folder / "points.csv").write_text("batch_size,fused,way\n2,on,50\n8,off,60\n")
        probes = self.on_script("measure --at points.csv --watch 1s", "--epochs {way}")["probes"]
        seen = [
            [p["observed"][key] for key in ("batch_size", "fused", "run_steps")] for p in probes
        ]
        self.assertEqual(seen, [[2, "on", 50 * 32], [8, "off", 60 * 8]])

    def under_autocast(self, first_line=""):
        """In bf16, rounding alone moves this network's gradient by more than an audit allows."""
        self.write(
            f"""
            Pictures.seconds = 0
            block = lambda: (nn.BatchNorm2d(16), nn.ReLU(), nn.Conv2d(16, 16, 1))
            deep = [layer for _ in range(BLOCKS) for layer in block()]
            model = nn.Sequential(Net(3, 16, 3), *deep)
            optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
            for epoch in range(args.epochs):
                for images in DataLoader(Pictures(), args.batch):
                    with torch.autocast("cpu", torch.bfloat16):
                        output = model(images)
                    {first_line}
                    (output - 1).float().square().mean().backward()
                    optimizer.step()
                    optimizer.zero_grad()
            """.replace("BLOCKS", "1" if first_line else "20"),
            PRELUDE,
        )
        pinned = (
            "--workers 0 --fused off --compile off --batch-size 4 --precision bf16 --max-probes 2"
        )
        tuned = self.on_script(f"{QUICK} {pinned}")
        self.assertEqual((self.dropped(tuned), tuned["audited"]), ("", ["layout"]))

    def test_a_deep_network_under_autocast_is_audited_in_fp32(self):
        self.under_autocast()

    def test_a_script_that_fails_in_fp32_is_audited_in_its_own_precision(self):
        self.under_autocast("assert output.dtype is torch.bfloat16")


if __name__ == "__main__":
    unittest.main()
