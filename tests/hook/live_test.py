"""One start of a script serves several trials, as autotune's messages ask."""

import json
import random
import sys
import unittest

from hooked import HookTest

# It ends by itself, and prints what each step ran with.
SCRIPT = """
import json, os, time, torch
from torch import nn
from torch.utils.data import DataLoader

class Pictures(torch.utils.data.Dataset):
    def __len__(self):
        return 60

    def __getitem__(self, index):
        worker = torch.utils.data.get_worker_info()
        return torch.full((3, 6, 6), index / 60), index, worker.num_workers if worker else 0

torch.manual_seed(0)
convolution = nn.Conv2d(3, 2, 3)
model = nn.Sequential(convolution)
if "RANK" in os.environ:
    torch.distributed.init_process_group("gloo")
    model = nn.parallel.DistributedDataParallel(model)
optimizer = torch.optim.AdamW(model.parameters())
loader = DataLoader(Pictures(), 2)
steps = []
for epoch in range(4):
    for images, indices, workers in loader:
        time.sleep(0.025)
        steps.append(dict(
            indices=indices.tolist(),
            workers=int(workers[0]),
            threads=torch.get_num_threads(),
            fused="on" if optimizer.param_groups[0]["fused"] else None,
            layout=None if convolution.weight.is_contiguous() else "channels_last",
        ))
        optimizer.zero_grad()
        model(images).square().mean().backward()
        optimizer.step()
with open(f"rank{os.environ.get('RANK', 0)}.json", "w") as file:
    json.dump(dict(steps=steps, weights=convolution.weight.flatten().tolist()), file)
"""
PROBE = json.dumps({"takes_turns": True, "reads_switches": True})
TODAY = {"workers": 0, "threads": 1, "fused": None, "layout": None}


class LiveTrials(HookTest):
    def run_trials(self, configs, ranks=1, text=SCRIPT, **options):
        self.configs, self.ranks, self.held, self.is_holding = configs, ranks, [], False
        return self.run_cleanly(text, AUTOTUNE_PROBE=PROBE, **options)

    def answer(self, event):
        trial = len(self.held) // self.ranks
        if event["event"] == "held":
            self.held.append(event["next_step"])
            if len(self.held) % self.ranks == 0:
                self.is_holding = False
                return {"message": "apply", "trial": trial + 1, "config": self.configs[trial]}
        elif event["event"] == "step" and not self.is_holding and trial < len(self.configs):
            if event["index"] >= max(self.held, default=0) + 3:
                self.is_holding = True
                return {"message": "hold"}
        return None

    def record(self, rank=0):
        return json.loads((self.folder / f"rank{rank}.json").read_text())

    def assert_steps_follow(self, run, configs, rank=0):
        events, steps = run.events("step", rank), self.record(rank)["steps"]
        self.assertEqual({each.get("trial", 0) for each in events}, set(range(len(configs) + 1)))
        for event, step in zip(events, steps):
            config = {**TODAY, **[{}, *configs][event.get("trial", 0)]}
            self.assertEqual({key: step[key] for key in TODAY}, {key: config[key] for key in TODAY})
        self.assertEqual([index for step in steps for index in step["indices"]], [*range(60)] * 4)

    def test_any_series_of_configs_takes_effect_and_trains_the_same(self):
        self.run_trials([])
        undisturbed = self.record()["weights"]
        draw = random.Random(0).choice
        configs = [
            {
                "workers": draw([0, 1, 2]),
                "prefetch": draw([2, 4]),
                "persistent_workers": draw(["off", "on"]),
                "threads": draw([1, 2]),
                "fused": draw([None, "on"]),
                "layout": draw([None, "channels_last"]),
            }
            for _ in range(10)
        ]
        run = self.run_trials(configs)
        self.assert_steps_follow(run, configs)
        for weight, expected in zip(self.record()["weights"], undisturbed):
            self.assertAlmostEqual(weight, expected, places=4)
        self.assertEqual(run.facts()["workers"], configs[-1]["workers"])
        self.assertNotIn("own_threads", run.facts())
        self.assertEqual(max(step.get("epoch", 0) for step in run.events("step")), 3)

    def test_a_switch_from_the_start_is_taken_back(self):
        switches = json.dumps({"fused": "on", "layout": "channels_last", "precision": "bf16"})
        run = self.run_trials([{**TODAY, "precision": None}], AUTOTUNE_SWITCHES=switches)
        _, first, *_, last = self.record()["steps"]
        self.assertEqual((first["fused"], first["layout"]), ("on", "channels_last"))
        self.assertEqual((last["fused"], last["layout"]), (None, None))
        facts = [event["observed"] for event in run.events("facts")]
        precisions = [each["precision"] for each in facts if "precision" in each]
        self.assertEqual(precisions, ["bf16", "fp32"])

    def test_two_ranks_switch_at_the_same_step(self):
        configs = [{"workers": 1, "fused": "on"}, {"workers": 0, "fused": None}] * 2
        launcher = "-m torch.distributed.run --standalone --nproc-per-node 2 train.py"
        run = self.run_trials(configs, ranks=2, command=(sys.executable, *launcher.split()))
        self.assertEqual(self.held[::2], self.held[1::2])
        for rank in (0, 1):
            self.assert_steps_follow(run, configs, rank)
        self.assertNotIn("layout", run.facts()["live_knobs"])

    def test_only_what_a_running_step_would_follow_is_offered(self):
        knobs = set(self.run_trials([]).facts()["live_knobs"].split(","))
        self.assertLessEqual({"workers", "threads", "layout", "fused", "precision"}, knobs)
        self.assertEqual(knobs & {"compile", "cudnn_benchmark"}, set())
        compiled = SCRIPT.replace(
            "steps = []", "model = torch.compile(model, backend='eager')\nsteps = []"
        )
        knobs = set(self.run_trials([], text=compiled).facts()["live_knobs"].split(","))
        self.assertEqual(knobs, {"workers", "prefetch", "persistent_workers"})


if __name__ == "__main__":
    unittest.main()
