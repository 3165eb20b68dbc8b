"""The folder in which release 0.1.0 was recorded, set up again on this machine."""

import json
import os
import re
import shutil
import sys
from pathlib import Path
from shlex import quote
from subprocess import PIPE

from cli import AUTOTUNE, BIN, ROOT, SCRIPTED_COMMAND, STAND_IN_GPUS, Cli

RELEASE = ROOT / "tests/fixtures/release-0.1.0"
FOLDER = "/tmp/an example"  # A shell quotes it, as it does a test's own folder.
TUNING_VARIABLE = "LD_PRELOAD|GLIBC_TUNABLES|(MALLOC|OMP|KMP|MKL|ONEDNN|DNNL|NCCL|PYTORCH|THP)_"


def recorded(name):
    return json.loads((RELEASE / name).read_text())


def with_facts(text, facts):
    """Gives these keys other values, in YAML or JSON, and leaves every other byte."""
    entry = rf"""(\b({"|".join(facts)})"?: ?)("[^"]*"|[^,}}\n]+)"""
    return re.sub(entry, lambda at: at[1] + json.dumps(facts[at[2]], ensure_ascii=False), text)


def store_name(old_name, lines):
    """A store's file is named after the FNV-1a hash of its key, as compact JSON."""
    key = json.loads(lines.split("\n")[0])["key"]
    digest = 0xCBF29CE484222325
    for byte in json.dumps(key, separators=(",", ":"), ensure_ascii=False).encode():
        digest = (digest ^ byte) * 0x100000001B3 % 2**64
    return f"{old_name.rpartition('-')[0]}-{digest:016x}.jsonl"


def typed_keys(value, path=""):
    """Pairs such as (".probes[]", "status:string"), for all that a document holds."""
    kinds = {dict: "object", list: "array", str: "string", bool: "boolean", type(None): "null"}
    if isinstance(value, dict):
        entries = value.items()
    else:
        entries = [("[]", item) for item in value] if isinstance(value, list) else []
    found = set()
    for key, item in entries:
        found.add((path or ".", f"{key}:{kinds.get(type(item), 'number')}"))
        found |= typed_keys(item, path + (key if key == "[]" else "." + key))
    return found


class Example(Cli):
    maxDiff = None

    def setUp(self):
        super().setUp()
        self.folder = self.folder.resolve()
        shutil.copytree(RELEASE / "example", self.folder, dirs_exist_ok=True)
        shutil.copy(SCRIPTED_COMMAND, self.folder)
        # A store's key covers the times of the files that a command names, and these variables.
        os.utime(self.folder / "train.py", (1_700_000_000, 1_700_000_000))
        for name in [name for name in os.environ if re.match(TUNING_VARIABLE, name)]:
            del os.environ[name]
        self.environment["NCCL_DEBUG"] = "WARN"
        self.environment["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        self.worker(gpus=0)

    def worker(self, gpus):
        rules = [
            {"when": {"layout": "channels_last"}, "speed": 2},
            {"when": {"precision": "bf16"}, "speed": 1.5},
            {"when": {"batch_size": 5}, "do": "out_of_memory"},
        ]
        self.script(gpus=gpus, rules=rules, bytes_per_sample=1e5, sleep_ms=1)
        self.environment.pop("LD_LIBRARY_PATH", None)
        self.environment |= STAND_IN_GPUS if gpus else {"CUDA_VISIBLE_DEVICES": ""}

    def add_twin(self):
        """Gives the scripted worker a second model, which reads tokens."""
        worker = BIN / "scripted_worker"
        described = json.loads(
            self.finish(self.spawn([worker, "--describe"], stdout=PIPE, stderr=PIPE))
        )
        twin = {"name": "twin", "image_size": 0, "seq_len": 8, "max_seq_len": 8}
        described["models"].append(described["models"][0] | twin)
        wrapper = self.folder / "worker"
        wrapper.write_text(
            f'#!/bin/sh\n[ "$1" = --describe ] || exec {quote(str(worker))} "$@"\n'
            f"echo {quote(json.dumps(described))}\n"
        )
        wrapper.chmod(0o755)
        self.environment["AUTOTUNE_WORKER"] = str(wrapper)

    def machine(self):
        hardware = self.run_json("hardware --json")["hardware"]
        facts = hardware | hardware["versions"] | {"directory": str(self.folder)}
        names = ("host", "cpu_model", "kernel", "libc", "driver", "directory")
        return {name: facts[name] for name in names if name in facts}

    def install(self, workload, release=RELEASE):
        """Copies in the files that a tune wrote, as if it had run on this machine."""
        self.worker(gpus=2 if workload == "gpus" else 0)
        store = self.folder / "state/autotune"
        shutil.rmtree(store, ignore_errors=True)
        store.mkdir(parents=True)
        machine = self.machine()
        for file in (release / workload).iterdir():
            text = file.read_text()
            if "driver" in machine and "driver" not in text:  # It counts even with no GPU visible.
                text = text.replace(',"torch":', ',"driver":"","torch":', 1)
            text = with_facts(text, machine)
            if file.suffix == ".jsonl":
                (store / store_name(file.name, text)).write_text(text)
            else:
                (self.folder / file.name).write_text(text)

    def answer(self, line):
        out = self.finish(self.start(line)).replace(str(self.folder), FOLDER)
        out = out.replace(quote(str(AUTOTUNE.resolve())), "autotune")
        return json.loads(out) if "--json" in line else out

    def document(self, line):
        """What a line of keys.json prints, whatever its verdict."""
        self.worker(gpus=2 if "gpus" in line else 0)
        self.add_twin()
        command, _, rest = line.partition(" ")
        process = self.start(f"{command} --json {rest}")
        out, err = process.communicate()
        self.assertIn(process.returncode, (0, 1), err)
        return json.loads(out)
