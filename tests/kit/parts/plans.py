"""Plans for this very GPU, and has `check` hold each estimate against a real run."""

import json

from gpu.driver import gpu_names
from part import Part

LLAMA_1B = {
    "model_type": "llama",
    "hidden_size": 2048,
    "intermediate_size": 5632,
    "num_hidden_layers": 22,
    "num_attention_heads": 32,
    "num_key_value_heads": 4,
}
PLANS = {
    "resnet50": "--model resnet50 --batch-size 256 --precision bf16 --layout channels_last",
    "llama_1b": "--hf-model . --batch-size 4 --weights bf16 --recompute off --fused on",
}


def run(part: Part) -> None:
    (part.folder / "config.json").write_text(json.dumps(LLAMA_1B))
    gpu = gpu_names()[0] if part.gpus else "h100"
    for name, flags in PLANS.items():
        planned = part.autotune("plan", "--on", gpu, "-o", f"{name}.yaml", *flags.split())
        best = planned["plans"][0]["best"]
        part.require(f"{name} has an estimate that fits", best is not None)
        if not part.gpus:
            continue
        checked = part.autotune("check", f"{name}.yaml", "--soak", "3s")
        part.require(f"`check` passes for {name}", checked["passed"])
        for key, unit, size in (("step_seconds", " ms", 1e-3), ("memory_bytes", " GiB", 2**30)):
            estimate, real = best[key] / size, checked["soak"][key] / size
            part.compare(f"{name}'s estimated {key}", estimate, "measured", real, unit, 0.3)
