"""The switches, their audit and live trials on a real GPU. This Python needs CUDA."""

import json
import sys
from pathlib import Path

from devices import WithGpus, main, needs_a_gpu

COMMAND = [sys.executable, Path(__file__).with_name("loops.py"), "with_convolutions"]
OF_THE_SCRIPT = {"pinned": False, "benchmark": False, "expandable": False, "fused": False}


@needs_a_gpu
class Switches(WithGpus):
    def as_the_script_sees_it(self, flags):
        kept = self.folder / "kept"
        kept.mkdir(exist_ok=True)
        line = f"measure --json --gpus 1 --keep kept --watch 3s {flags} --".split()
        self.run_json([*line, *COMMAND, kept])
        return json.loads((kept / "figures.json").read_text())

    def test_the_switches_of_a_gpu_take_effect_and_leave_the_checkpoint_alone(self):
        saved = {"saved_counts_on": ["cpu"]}
        self.assertEqual(self.as_the_script_sees_it(""), OF_THE_SCRIPT | saved)
        flags = "--pin-memory on --cudnn-benchmark on --gpu-allocator expandable --fused on"
        all_on = dict.fromkeys(OF_THE_SCRIPT, True)
        self.assertEqual(self.as_the_script_sees_it(flags), all_on | saved)

    def test_channels_last_is_tried_live_and_passes_its_audit_under_autocast(self):
        line = "--json --gpus 1 --budget 100s --watch 2s --threads 1 --allocator default --"
        tuned = self.run_json([*line.split(), *COMMAND])
        self.assertEqual(tuned["best"]["config"]["layout"], "channels_last", tuned["findings"])
        self.assertIn("layout", tuned["audited"])
        self.assertGreater(tuned["speedup"]["interval"][0], 1)
        self.assertTrue(any(probe.get("spared_seconds") for probe in tuned["probes"]))


if __name__ == "__main__":
    main()
