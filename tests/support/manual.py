"""Runs the manual's commands as they are written, with the real program, on two hosts.

What would take minutes is cut short: training is scripted, and tunes and soaks are brief.
"""

import re
import shutil
import subprocess
import sys

from cli import AUTOTUNE, BIN, ROOT, SCRIPTED_COMMAND, STAND_IN_GPUS
from on_hosts import OnHosts

PROGRAMS = {
    "autotune": f"""#!{sys.executable}
import os, sys
words = sys.argv[1:]
command = "tune" if words[0].startswith("-") else words[0]
brief = dict(tune={{"--max-probes": "2", "--confirm-rounds": "3"}}, check={{"--soak": "0.3s"}})
for flag, value in brief.get(command, {{}}).items():
    at = words.index(flag) if flag in words else (words + ["--"]).index("--")
    words[at : at + 2 * (flag in words)] = [flag, value]
os.execv({str(AUTOTUNE)!r}, ["autotune", *words])
""",
    "worker": f"""#!/bin/sh
case $1 in
  --describe) [ -n "$CUDA_VISIBLE_DEVICES" ] || exec '{BIN}/autotune-probe' "$@"
    '{BIN}/autotune-probe' "$@" |
    sed 's/"cuda_build":false/"cuda_build":true/; s/"cuda_devices":0/"cuda_devices":2/' ;;
  --inspect | --trace) exec '{BIN}/autotune-probe' "$@" ;;
  *) exec '{BIN}/scripted_worker' "$@" ;;
esac
""",
    "torchrun": """#!/bin/sh
exec python train.py $(echo "$@" |
  sed 's/--nnodes/--nodes/; s/--nproc-per-node/--ranks/; s/--batch-size/--do divide --bs/')
""",
}
TRAIN = f"""import json, os, runpy
if json.loads(os.environ.get("AUTOTUNE_PROBE", "{{}}")).get("trace"):
    runpy.run_path({str(ROOT / "configs/examples/slow_input/train.py")!r}, run_name="__main__")
elif "AUTOTUNE_SOCKET" in os.environ:
    runpy.run_path({str(SCRIPTED_COMMAND)!r})
"""
PRINTS_SPEED = 'for _ in range(50): print("images/sec: 100.0, 10ms/step")'
FILES = {
    "train.py": TRAIN,
    **dict.fromkeys(("tf_train.py", "jax_train.py", "tf.py"), PRINTS_SPEED),
    "table.csv": "batch_size,replicas,status,message,samples_per_second\n"
    "32,1,ok,,160\n64,1,ok,,183\n64,2,ok,,320\n",
    "mistral/config.json": '{"model_type": "mistral"}',
    "my-gpus.yaml": "mine: {like: l4, memory_gib: 48}",
    "points.csv": "batch_size,replicas\n128,4\n",
}
MAKE_INPUTS = """import os, torch, torchvision
class Tagger(torch.nn.Embedding):
    def forward(self, tokens, mask):
        return self.weight[tokens] * mask.unsqueeze(-1)
torch.jit.script(Tagger(30522, 3)).save("tagger.pt")
layers = [torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten(), torch.nn.Linear(3, 2)]
torch.jit.script(torch.nn.Sequential(*layers)).save("net.pt")
for folder in ("images/a", "images/b", "imagenet/train/a", "imagenet/train/b"):
    os.makedirs(folder)
    torchvision.utils.save_image(torch.rand(3, 8, 8), folder + "/1.png")
"""
# These install or build, as the tests of the packages do.
SET_UP = re.compile(r"scripts/|pip |cmake |build/|AUTOTUNE_TORCH=")


def commands_in(text):
    lines = text.replace("\\\n", "").splitlines()
    return [line for line in map(str.strip, lines) if line and not line.startswith("#")]


def commands_of(page):
    return commands_in("".join(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S)))


class Manual(OnHosts):
    def setUp(self):
        super().setUp()
        (self.folder / "bin").mkdir()
        for name, text in PROGRAMS.items():
            (self.folder / "bin" / name).write_text(text)
            (self.folder / "bin" / name).chmod(0o755)
        (self.folder / "autotune").symlink_to("bin/autotune")
        for name, text in FILES.items():
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).write_text(text)
        shutil.copytree(ROOT / "configs/jobs", self.folder / "configs/jobs")
        self.script()
        self.environment["AUTOTUNE_PYTHON"] = sys.executable
        self.environment["AUTOTUNE_WORKER"] = str(self.folder / "bin/worker")

    def make_inputs(self):
        (self.folder / "make.py").write_text(MAKE_INPUTS)
        subprocess.run([sys.executable, "make.py"], cwd=self.folder, check=True)
        self.type("autotune -o tuned.yaml -- python train.py --bs {batch_size=32}")

    def type(self, line):
        gpus = STAND_IN_GPUS if "gpus" in line else {}
        shell = ["env", *(f"{k}={v}" for k, v in gpus.items()), "bash", "-ec"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        typed = self.spawn([*shell, f"PATH=$PWD/bin:$PATH\n{line}"], cwd=self.folder, **pipes)
        printed = typed.communicate()[0]
        self.assertEqual(typed.returncode, 0, f"{line}\n{printed}")
        return printed
