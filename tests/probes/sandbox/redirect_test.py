import json
import os
import shutil
import sys
import unittest

import file_operations
from sandboxed import AS_IN_DOCKER, Sandboxed, state_of

SEEDS = range(int(os.environ.get("SEEDS", 200)))

TRAIN = """import logging, os, shutil, subprocess, torch
from safetensors.torch import load_file, save_file

logging.basicConfig(filename="out/train.log", level=logging.INFO)
os.rename("out/last.pt", "out/previous.pt")
shutil.rmtree("out/checkpoint-1")
os.rename("out/checkpoint-2", "out/old")
os.remove("out/stale.log")
model = torch.nn.Linear(8, 2)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
torch.save(model.state_dict(), "out/best.pt")
save_file(model.state_dict(), "out/model.safetensors")
subprocess.check_call("echo more | tee -a out/train.log && mv out/best.pt out/last.pt", shell=True)
assert torch.load("out/last.pt")["weight"].equal(load_file("out/model.safetensors")["weight"])
assert open("out/old/weights").read() == open("out/previous.pt").read() == "mine"
assert open("out/train.log").read() == "minemore\\n"
data = torch.utils.data.TensorDataset(torch.randn(100_000, 8))
for (batch,) in torch.utils.data.DataLoader(data, int(os.sys.argv[1]), num_workers=1):
    model(batch).sum().backward()
    optimizer.step()
    logging.info("a step")
"""


class Redirect(Sandboxed):
    """With namespaces refused, as in Docker."""

    def test_a_script_that_does_everything_to_its_checkpoints_is_tuned_and_changes_none(self):
        names = "best.pt last.pt model.safetensors train.log stale.log"
        for name in [*names.split(), "checkpoint-1/weights", "checkpoint-2/weights"]:
            self.write(f"out/{name}", "mine")
        self.write("train.py", TRAIN)
        before = state_of(self.project)
        flags = "--max-probes 2 --batch-size 8,64 --threads 1 --allocator default --budget 40s"
        line = f"{flags} --json -o ../tuned.yaml -- '{sys.executable}' train.py {{batch_size=8}}"
        tune = self.start(line, [*AS_IN_DOCKER, "env", "-C", self.project])
        out, err = tune.communicate()
        self.assertEqual(tune.returncode, 0, err)
        self.assertEqual({probe["status"] for probe in json.loads(out)["probes"]}, {"ok"})
        self.assertEqual(state_of(self.project), before)
        (line,) = (line for line in err.splitlines() if line.startswith("sandbox:"))
        self.assertRegex(line, "redirected.*this container allows no namespaces.*Not covered")

    def test_random_operations_go_just_as_on_the_real_files(self):
        shutil.copy(file_operations.__file__, self.project)
        expected = []
        (self.folder / "real").mkdir()
        self.addCleanup(os.chdir, os.getcwd())
        for seed in SEEDS:
            for parent in (self.project, self.folder / "real"):
                file_operations.plant(str(parent / str(seed)), seed)
            expected.append(file_operations.operate(str(self.folder / f"real/{seed}"), seed))
        code = f"""import json, sys
top = os.getcwd()
sys.path.append(top)
from file_operations import operate
seen = [operate(f"{{top}}/{{seed}}", seed) for seed in {SEEDS}]
with open(top + "/../kept/seen", "w") as file: json.dump(seen, file)"""
        self.probe(code, AS_IN_DOCKER)
        self.maxDiff = None
        for seed, seen in enumerate(json.loads((self.kept / "seen").read_text())):
            with self.subTest(seed=seed):
                self.assertEqual(seen, expected[seed])

    def test_no_other_name_of_a_file_is_a_way_to_write_to_it(self):
        self.write("best.pt", "mine")
        self.write("runs/1/log", "mine")
        (self.project / "latest").symlink_to("runs/1")
        code = """reading = os.open("best.pt", os.O_RDONLY)
os.fchmod(reading, 0o600)
os.utime(reading, (1, 1))
for name in (f"/proc/self/fd/{reading}", f"/dev/fd/{reading}", "/proc/self/cwd/best.pt",
             "../kept/../project/best.pt", f"/proc/self/root{os.getcwd()}/best.pt"):
    with open(name, "a") as file: file.write("+")
assert open("best.pt").read() == "mine+++++"
os.symlink(os.path.abspath("best.pt"), "../kept/link")
open("../kept/link", "w").close()
os.link("latest/log", "second")
with open("second", "a") as file: file.write("+")
assert open("runs/1/log").read() == "mine+"
with open("/dev/stdout", "a") as file: file.write("to the log")"""
        self.probe(code, AS_IN_DOCKER)

    def test_what_a_script_makes_can_be_run_loaded_and_connected_to(self):
        code = """import ctypes, ctypes.util, shutil, socket, subprocess, tempfile, _ctypes
os.makedirs("new/" + "deep" * 20)
with open("new/run.sh", "w") as file: file.write("#!/bin/sh\\npwd -P; cat made")
os.chmod("new/run.sh", 0o755)
with open("new/made", "w") as file: file.write("made")
said = subprocess.run(["./run.sh"], cwd="new", env={}, capture_output=True, text=True).stdout
assert said == os.getcwd() + "/new\\nmade", said
ctypes.CDLL(os.path.abspath(shutil.copy(_ctypes.__file__, "new/library.so")))
for path in ("new/socket", "new/" + "deep" * 20 + "/socket"):
    server, client = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
    server.bind(path)
    server.listen()
    client.connect(path)
    socket.socket(socket.AF_UNIX).connect(server.getsockname())
with tempfile.TemporaryFile(dir=".") as file: file.write(b"nameless")
stopped = subprocess.Popen(["sh", "-c", "kill -STOP $$; exit 3"])
assert os.WIFSTOPPED(os.waitpid(stopped.pid, os.WUNTRACED)[1])
stopped.send_signal(18)
assert stopped.wait() == 3"""
        self.probe(code, AS_IN_DOCKER)

    def test_a_death_by_signal_is_still_named(self):
        probe, _ = self.probe("os.kill(os.getpid(), 7)", AS_IN_DOCKER, status=1)
        self.assertIn("signal 7", probe["message"])

    def test_what_the_user_may_not_write_a_probe_may_not_either(self):
        self.write("locked/file", "mine").chmod(0o444)
        (self.project / "locked").chmod(0o555)
        code = """for name in ("locked/file", "locked/new"):
    try: open(name, "w")
    except PermissionError: continue
    raise SystemExit(name + " was written")"""
        unprivileged = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []
        self.probe(code, [*unprivileged, *AS_IN_DOCKER])


if __name__ == "__main__":
    unittest.main()
