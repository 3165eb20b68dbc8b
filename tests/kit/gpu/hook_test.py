"""The hook's paths for CUDA on a real GPU, as autotune reports them. This Python needs CUDA."""

import json
import subprocess
import sys
from pathlib import Path

from devices import WithGpus, main, needs_a_gpu

LOOPS = Path(__file__).with_name("loops.py")
BATCH = 512
WEIGHT_BYTES = 4 * 4 * (4096 * 4096 + 4096)


@needs_a_gpu
class Hook(WithGpus):
    def measure(self, loop):
        """Returns the probe. What the loop says of itself is then in `self.own()`."""
        kept = self.folder / "kept"
        kept.mkdir()
        command = [sys.executable, LOOPS, loop, kept]
        line = ["measure", "--json", "--gpus", 1, "--keep", kept, "--", *command]
        (probe,) = self.run_json(line)["probes"]
        self.assertEqual(probe["observed"]["device"], "cuda")
        self.assertEqual(probe["observed"]["samples_per_step"], BATCH)
        return probe

    def own(self):
        return json.loads((self.folder / "kept/figures.json").read_text())

    def test_a_command_is_tuned_and_its_check_passes(self):
        line = ["--json", "--gpus", 1, "--max-probes", 1, "--confirm-rounds", 3, "-o", "t.yaml"]
        best = self.run_json([*line, "--", sys.executable, LOOPS, "plain"])["best"]
        self.assertEqual(best["observed"]["precision"], "fp32")
        self.assertTrue(self.run_json("check t.yaml --soak 3s --json")["passed"])

    def test_a_step_takes_the_gpus_time_and_not_the_hosts(self):
        probe = self.measure("ahead_of_the_gpu")
        self.assertGreater(probe["step_seconds"], self.own()["sleep_seconds"] / 2)

    def test_tf32_is_seen_when_it_is_set_by_the_new_api(self):
        self.assertEqual(self.measure("tf32")["observed"]["precision"], "tf32")

    def test_the_optimizers_state_is_found_though_grad_scaler_skips_the_first_update(self):
        observed = self.measure("scaled")["observed"]
        self.assertEqual(observed["precision"], "fp16")
        self.assertEqual(observed["optimizer_bytes"], WEIGHT_BYTES)

    def test_the_replays_of_a_cuda_graph_are_steps(self):
        steps_before_the_capture = 3
        self.assertGreater(self.measure("graphed")["steps_seen"], steps_before_the_capture + 1)

    def test_memory_is_pytorchs_peak_after_the_first_step_and_the_context(self):
        context_bytes = self.measure("with_a_spike")["memory_bytes"] - self.own()["allocated"]
        self.assertGreaterEqual(context_bytes, 0)
        self.assertLess(context_bytes, 2 << 30)

    def test_a_line_that_waits_for_the_gpu_is_not_taken_for_a_slow_one(self):
        lines = self.measure("with_a_slow_line")["slow_lines"]
        slow = [line["text"] for line in lines if line["seconds"] > 0.02]
        self.assertEqual(slow, ["time.sleep(0.05)"])

    def test_a_rehearsal_times_a_long_evaluation_by_its_first_batches(self):
        probe = self.measure("with_long_epochs")
        seen = probe["observed"]
        self.assertEqual((seen["epochs_seen"], seen["checkpoints"]), (2, 1))
        ratio = probe["evaluation_seconds"] * seen["epoch_steps"] / self.own()["evaluation_seconds"]
        self.assertGreater(ratio, 0.8)
        self.assertLess(ratio, 2)

    def test_running_out_of_memory_in_a_late_evaluation_fails_check(self):
        command = [sys.executable, LOOPS, "with_a_large_evaluation"]
        checks = self.run_json(["check", "--soak", "1s", "--json", "--", *command], 1)["checks"]
        (memory,) = (check for check in checks if check["name"] == "memory")
        self.assertIn("evaluation that needs it, with its batch of 2", memory["message"])

    def test_the_gpu_has_the_uuid_that_nvml_gives_it(self):
        (used,) = self.measure("plain")["observed"]["gpus"].split(",")
        self.assertIn(f"(UUID: {used})", subprocess.check_output(["nvidia-smi", "-L"], text=True))


if __name__ == "__main__":
    main()
