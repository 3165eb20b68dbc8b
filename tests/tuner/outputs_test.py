import json
import unittest

from cli import ROOT, Cli

TUNE = "--model toy --max-probes 2 --confirm-rounds 3"
TUNED = ROOT / "tests/fixtures/release-0.1.0/gpus/tuned.yaml"
USERS_FILES = {
    "env": "module load cuda\nexport A=1\n",
    "torchrun": "cd project\ntorchrun train.py\n",
    "sbatch": "#!/bin/sh\n#SBATCH --job-name=mine\n",
    "transformers": json.dumps({"bf16": True, "learning_rate": 1e-4}, indent=2),
    "lightning": "trainer:\n  devices: 2\n  max_epochs: 90\n",
    "deepspeed": json.dumps({"train_batch_size": 8, "optimizer": {"type": "Adam"}}, indent=2),
    "tf_cnn_benchmarks": "my notes\n",
}


class Outputs(Cli):
    def assert_kept(self, line, text):
        (self.folder / "mine").write_text(text)
        self.assert_refused(line, "mine exists and is not")
        self.assertEqual((self.folder / "mine").read_text(), text)

    def test_a_file_of_the_users_is_never_replaced(self):
        self.script()
        for flag, text in {
            "-o": "format: parquet\nlr: 0.1\n",
            "--csv": "image,label,status\n",
            "--report": "<!DOCTYPE html>\n<title>My page</title>",
            "--trace": '{"traceEvents": []}',
        }.items():
            self.assert_kept(f"{TUNE} {flag} mine", text)
        self.assert_kept(["report", TUNED, "-o", "mine"], "<html>")
        for target, text in USERS_FILES.items():
            self.assert_kept(["export", TUNED, "--to", target, "-o", "mine"], text)
        self.assertEqual(self.started(), [])

    def test_an_earlier_file_of_the_same_kind_or_an_empty_one_is(self):
        self.script()
        (self.folder / "t.yaml").touch()
        for _ in range(2):
            self.finish(self.start(f"{TUNE} -o t.yaml --csv t.csv --report t.html --trace t.json"))
            for target in USERS_FILES:
                for source in (TUNED, "t.yaml"):
                    self.finish(self.start(["export", source, "--to", target, "-o", target]))


if __name__ == "__main__":
    unittest.main()
