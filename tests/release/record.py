"""Records what the programs in $AUTOTUNE_TEST_BIN take, print and write, as a release's fixtures.

PYTHONPATH=tests/support AUTOTUNE_TEST_BIN=... python3 tests/release/record.py NEW_FOLDER
"""

import json
import re
import sys
from pathlib import Path

from released import FOLDER, Example, store_name, typed_keys, with_facts

NO_MACHINE = {
    "host": "example",
    "cpu_model": "Example CPU",
    "kernel": "6.1.0",
    "libc": "2.36",
    "directory": FOLDER,
}

# Those of tf_cnn_benchmarks, which --help does not list.
THEIR_FLAGS = """--num_gpus=1 --local_parameter_device=gpu --num_intra_threads=1
--num_inter_threads=1 --data_dir=images --tf_random_seed=1 --variable_update=replicated
--all_reduce_spec=nccl --data_format=NHWC --data_name=imagenet --use_fp16 --nouse_fp16 --noxla
--num_batches=1 --num_warmup_batches=1 --num_epochs=1 --display_every=1 --train_dir=out
--summary_verbosity=1 --save_summaries_steps=1 --save_model_secs=1 --print_training_accuracy
--init_learning_rate=1 --momentum=1 --weight_decay=1 --allow_growth --benchmark_log_dir=out"""

SCRIPT = "--cpus 1 --allow-writes -- python3 scripted_command.py --bs {batch_size=16}"
SHORT = "--max-probes 3 --confirm-rounds 3"
# For each test its lines, which start from the files of the model's tune.
DOCUMENTS = {
    "tune": (
        "tune --job model.yaml",
        "tune --job gpus.yaml",
        "tune --job command.yaml",
        f"tune {SHORT} --batch-size 16,64 --allocator default {SCRIPT}",
        "tune --replay sweep.csv --max-probes 30 --baseline batch_size=8 --baseline replicas=1",
        "tune --job model.yaml --model toy,twin",
    ),
    "dry runs": (
        "tune --dry-run --job model.yaml",
        "tune --dry-run --job command.yaml",
        "tune --dry-run --env API_TOKEN=made-up-value --metric '([0-9]+)' --metric-unit ms/step "
        f"--samples-per-step 8 {SCRIPT} --token made-up-value",
        "tune --dry-run --replay sweep.csv",
        "tune --dry-run --job model.yaml --model toy,twin",
        "measure --dry-run --job model.yaml",
        "measure --dry-run --job command.yaml",
        "measure --dry-run --replay sweep.csv",
    ),
    "measure": (
        "measure --model toy --cpus 1 --batch-size 5,8 --rounds 2",
        "measure --model toy --gpus 2 --cpus 1 --batch-size 8 --replicas 1,2",
        f"measure --synthetic-args=--speed=2 --compare-model toy {SCRIPT}",
        "measure --replay sweep.csv",
    ),
    "check": (
        "check tuned.yaml --soak 0.3s --steps 1000",
        f"check --soak 0.3s --steps 1000 {SCRIPT}",
    ),
    "readers": (
        "predict --from sweep.csv --replicas 2,16 --steps 1000",
        "predict --from tuned.yaml --replicas 2",
        "export tuned.yaml --to deepspeed",
        "results --model toy",
        "models",
        "hardware",
    ),
}
# Keys that are up to the machine, to noise or to the path of a search, unless the line holds this.
UNSTEADY = {
    r"cpus_limited_by|challenger": None,
    r"probes\[\]\.config fused": None,
    r"best_unchanged": "--batch-size 16,64",
    r"findings ?\[\]": "predict --from tuned.yaml",
}

TARGETS = "env torchrun sbatch transformers lightning deepspeed tf_cnn_benchmarks"


class Recorder(Example):
    def flags(self):
        found = {}
        commands = self.answer("--help").split("Commands:")[1].split("\n\n")[0]
        for command in re.findall(r"^  (\w+)", commands, re.M):
            text = self.answer(f"{command} --help")
            listed = re.findall(r"^  (?:(-[^h]), {5}| {8})(--[a-z-]+)( \S)?", text, re.M)
            found[command] = [
                name + (" 1" if value else "") for *names, value in listed for name in names if name
            ]
        for command in ("tune", "measure"):
            found[command] += THEIR_FLAGS.split()
        return found

    def keys(self, release, lines):
        self.install("model", release)
        found = {line: {} for line in lines}
        for line in lines:
            unsteady = [keys for keys, mark in UNSTEADY.items() if not mark or mark not in line]
            for path, key in sorted(typed_keys(self.document(line))):
                if not re.search("|".join(unsteady), f"{path} {key}"):
                    found[line][path] = f"{found[line].get(path, '')} {key}".strip()
        return found

    def tune(self, release, workload):
        self.worker(gpus=2 if workload == "gpus" else 0)
        self.answer(f"--job {workload}.yaml -o tuned.yaml --csv table.csv --store {workload}")
        (release / workload).mkdir()
        (store,) = (self.folder / workload).glob("*.jsonl")
        for file in (store, self.folder / "tuned.yaml", self.folder / "table.csv"):
            text = with_facts(file.read_text(), NO_MACHINE)
            name = store_name(file.name, text) if file == store else file.name
            (release / workload / name).write_text(text)

    def answers(self, release, workload):
        self.install(workload, release)
        found = {}

        def ask(line, *keys):
            answer = self.answer(line)
            return {line: {key: answer[key] for key in keys} if keys else answer}

        if workload == "command":
            found["run"] = ask("run tuned.yaml --dry-run -- --epochs 90")
        found["export"] = {}
        for target in TARGETS.split():
            line = f"export tuned.yaml --json --to {target}"
            found["export"] |= ask(line, "text")
        found["predict"] = {}
        for source in ("tuned.yaml", "table.csv"):
            line = f"predict --json --from {source} --batch-size 16,32"
            points = self.answer(line)["predictions"]
            kept = [{key: point[key] for key in ("config", "step_seconds")} for point in points]
            found["predict"][line] = {"predictions": kept}
        found["results"] = ask("results --json", "results")
        for entry in found["results"]["results --json"]["results"]:
            del entry["hardware"]
            if workload != "command":  # It says whether this machine has more CPUs than one.
                del entry["standing"]
        found["job"] = ask(f"--json --dry-run --job {workload}.yaml", "workload", "baseline")
        found["replay"] = ask("--json --replay table.csv --max-probes 99", "best")
        return found


def main():
    release = Path(sys.argv[1]).resolve()
    release.mkdir(exist_ok=True)

    def afresh(method, *arguments):
        recorder = Recorder()
        recorder.setUp()
        try:
            return method(recorder, *arguments)
        finally:
            recorder.doCleanups()

    def write(name, content):
        with open(release / name, "x") as file:
            print(json.dumps(content, indent=1), file=file)

    write("flags.json", afresh(Recorder.flags))
    workloads = ("model", "gpus", "command")
    for workload in workloads:
        afresh(Recorder.tune, release, workload)
    write("answers.json", {name: afresh(Recorder.answers, release, name) for name in workloads})
    write("keys.json", {name: afresh(Recorder.keys, release, at) for name, at in DOCUMENTS.items()})


if __name__ == "__main__":
    main()
