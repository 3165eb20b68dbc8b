"""The worker's traces of the built-in models, held against those of the same models in Python."""

import json
import subprocess
import sys
import unittest

from cli import BIN, Cli

SCRIPT = """
import sys, torch, torchvision
model = torchvision.models.get_model(sys.argv[1]).cuda()
optimizer = torch.optim.SGD(model.parameters(), 0.1, momentum=0.9, fused=True)
images, labels = torch.zeros(48, 3, 224, 224).cuda(), torch.zeros(48).long().cuda()
while True:
    torch.nn.functional.cross_entropy(model(images), labels).backward()
    optimizer.step()
    optimizer.zero_grad()
"""


class Models(Cli):
    def given(self, line):
        return self.run_json(f"plan --json --on a100 {line}")["plans"][0]["baseline"]

    def test_the_worker_and_the_hook_agree_on_memory_and_time(self):
        (self.folder / "train.py").write_text(SCRIPT)
        for model in ("vgg16", "mobilenet_v2"):
            built_in = self.given(f"--model {model} --batch-size 48 --precision fp32")
            in_python = self.given(f"-- {sys.executable} train.py {model}")
            for key in ("peak_allocated_bytes", "compute_seconds"):
                with self.subTest((model, key)):
                    self.assertAlmostEqual(built_in[key] / in_python[key], 1, delta=0.02)

    def test_every_model_is_traced_with_all_its_weights(self):
        for model in self.run_json("models --json")["models"]:
            request = {"model": model["name"], "batch_size": 3, "precision": "bf16"}
            line = [BIN / "autotune-probe", "--trace", json.dumps(request)]
            trace = json.loads(subprocess.check_output(line))
            weights = sum(each["bytes"] for each in trace["blocks"] if each["role"] == "weights")
            self.assertEqual(
                weights, 4 * model["parameters"], (model["name"], trace.get("refusal"))
            )


if __name__ == "__main__":
    unittest.main()
