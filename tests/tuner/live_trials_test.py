"""Tunes in which one start serves many trials, on real scripts whose times come from sleeping."""

import json
import sys
import unittest

from torch_cli import TWO_RANKS, TorchCli

PRELUDE = """
import argparse, json, os, socket, time, torch

parser = argparse.ArgumentParser()
parser.add_argument("--way", type=int, default=0)
args = parser.parse_args()
with open("kept/starts", "a") as file:
    print(json.dumps([args.way, os.environ.get("AUTOTUNE_SWITCHES", "")]), file=file)

class Net(torch.nn.Conv2d):
    def forward(self, images):
        time.sleep(seconds())
        return super().forward(images)

def seconds():
    return 0.03 if args.way or not net.weight.is_contiguous() else 0.09

model = net = Net(3, 2, 3)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01, fused=True)

def train():
    torch.manual_seed(0)
    for step in range(1200):
        model(torch.randn(4, 3, 6, 6)).square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()
"""
FLAGS = """
parser.add_argument("--workers", type=int, default=1)
parser.add_argument("--epochs", type=int, default=100)
"""
TUNE = "tune -o tuned.yaml --threads 1 --allocator default --keep kept --watch 1s --budget 150s"
WAYS = f"{TUNE} --set way=0,1"


class LiveTrials(TorchCli):
    switches = "on"

    def setUp(self):
        super().setUp()
        self.environment["OMP_NUM_THREADS"] = "1"

    def starts(self):
        return [json.loads(line) for line in (self.folder / "kept/starts").read_text().splitlines()]

    def assert_gain(self, tuned, **changes):
        self.assertLessEqual(changes.items(), tuned["best"]["config"].items())
        low, high = tuned["speedup"]["interval"]
        self.assertGreater(low, 1.2)
        self.assertGreater(high, 2)

    def test_a_switch_is_tried_in_the_first_start_and_confirmed_in_the_winners(self):
        self.write("train()", PRELUDE)
        self.assert_gain(self.on_script(f"{TUNE} --precision fp32"), layout="channels_last")
        switched = [bool(switches) for _, switches in self.starts()]
        # The two in the middle are the audit, which may ask for a third.
        self.assertEqual(switched[:3], [False, False, True])
        self.assertTrue(switched[-1])
        self.assertLessEqual(len(switched), 5)

    def test_without_live_trials_each_run_is_a_start(self):
        self.switches = "off"
        self.write("train()", PRELUDE)
        self.on_script(f"{WAYS} --live-trials off --confirm-rounds 3", "--way {way=0}")
        self.assertEqual(len(self.starts()), 2 + 3 * 2)

    def test_a_clear_winner_of_a_placeholder_takes_turns_with_the_baseline_once(self):
        self.switches = "off"
        self.write("train()", PRELUDE)
        self.assert_gain(self.on_script(WAYS, "--way {way=0}"), way=1)
        self.assertEqual([way for way, _ in self.starts()], [0, 1, 1, 0])

    def test_a_default_budget_does_not_grow_for_switches_that_were_never_tried(self):
        self.write("train()", PRELUDE)
        line = WAYS.replace("--budget 150s", "--switches off")
        process = self.start(f"{line} -- {sys.executable} train.py --way {{way=0}}")
        _, progress = process.communicate()
        self.assertEqual(process.returncode, 0, progress)
        self.assertNotIn("the budget grows", progress)

    def test_two_groups_of_ranks_take_turns(self):
        self.switches = "off"
        script = """
            torch.distributed.init_process_group("gloo")
            model = torch.nn.parallel.DistributedDataParallel(net)
            train()
        """
        self.write(script, PRELUDE)
        self.assert_gain(self.on_script(WAYS, "--way {way=0}", python=TWO_RANKS), way=1)
        self.assertEqual([way for way, _ in self.starts()[::2]], [0, 1, 1, 0])

    def test_a_script_that_holds_a_port_runs_alone_and_is_not_blamed(self):
        self.switches = "off"
        script = f"""
            port = socket.socket(socket.AF_UNIX)
            port.bind("\\0{self.folder.name}")
            train()
        """
        self.write(script, PRELUDE)
        tuned = self.on_script(f"{WAYS} --confirm-rounds 3", "--way {way=0}")
        self.assertEqual(tuned["best"]["config"]["way"], 1)
        self.assertEqual({probe["status"] for probe in tuned["probes"]}, {"ok"})
        self.assertEqual(len(self.starts()), 2 + 3 * 2 + 1)

    def test_a_crash_from_switching_costs_a_start_and_not_the_switch(self):
        script = """
            def seconds(plain=seconds, seen=set()):
                seen.add(net.weight.is_contiguous())
                assert len(seen) == 1
                return plain()
            train()
        """
        self.write(script, PRELUDE)
        tuned = self.on_script(f"{TUNE} --precision fp32")
        self.assert_gain(tuned, layout="channels_last")
        self.assertNotIn("switch_dropped", [each["kind"] for each in tuned["findings"]])

    def test_a_flag_that_works_live_and_fails_at_a_start_takes_the_blame_itself(self):
        script = """
            import multiprocessing
            seconds = lambda: 0.09 if multiprocessing.active_children() else 0.03
            images = torch.randn(4000, 3, 6, 6)
            loader = torch.utils.data.DataLoader(
                images, 4, num_workers=args.workers, persistent_workers=True
            )
            for epoch in range(args.epochs):
                for batch in loader:
                    model(batch).square().mean().backward()
                    optimizer.step()
                    optimizer.zero_grad()
        """
        self.write(script, PRELUDE.replace("args = ", FLAGS + "args = "))
        self.environment["TORCH_COMPILE_DISABLE"] = "1"
        line = TUNE.replace("150s", "10m")
        tuned = self.on_script(f"{line} --precision fp32 --layout contiguous")
        self.assert_gain(tuned, workers=0)
        (blamed,) = (
            each["message"] for each in tuned["findings"] if "ValueError" in each["message"]
        )
        self.assertIn("workers=0 through --workers was dropped", blamed)
        self.assertEqual({probe["status"] for probe in tuned["probes"]}, {"ok"})


if __name__ == "__main__":
    unittest.main()
