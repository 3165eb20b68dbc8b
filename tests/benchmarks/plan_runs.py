"""Traces the model of each published run, for plan_fit. It writes a line of JSON for each run.

FOLDER holds finetuning-a100.csv, mpt.csv, neusight.csv and timm-rtx3090.csv, and the tables of
architectures beside them. docs/benchmarks.md names their authors. The last table needs timm.
"""

import argparse
import csv
import json
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
import transformers

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "probes/hook"))
from autotune_hook.trace.transformers_step import Tracer

Row = dict[str, str]
Run = dict[str, Any]

NEUSIGHT_GPUS = {
    "NVIDIA_A100_80GB_PCIe": "a100-80gb-pcie",
    "NVIDIA_L4": "l4",
    "Tesla_V100-PCIE-32GB": "v100-32gb-pcie",
    "NVIDIA_H100_80GB_HBM3": "h100",
}
MPT_GPUS = {"h100_80gb": "h100", "a100_80gb": "a100-80gb", "a100_40gb": "a100-40gb"}


def read(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def with_architectures(folder: Path, runs: str, models: str) -> list[Row]:
    architectures = {row["model"]: row for row in read(folder / models)}
    return [architectures[row["model"]] | row for row in read(folder / runs)]


def sizes(row: Row) -> dict[str, int]:
    names = {
        "layers": "num_hidden_layers",
        "hidden": "hidden_size",
        "heads": "num_attention_heads",
        "vocabulary": "vocab_size",
        "seq_len": "max_position_embeddings",
    }
    return {name: int(row[column]) for column, name in names.items()}


def finetuned_config(row: Row) -> Any:
    inner, experts = int(row["intermediate"]), int(row["experts"])
    if row["tied_embeddings"] == "1":
        return transformers.GPTBigCodeConfig(n_inner=inner, multi_query=True, **sizes(row))
    more = {"intermediate_size": inner, "num_key_value_heads": int(row["kv_heads"]), **sizes(row)}
    if experts > 1:
        return transformers.MixtralConfig(num_local_experts=experts, **more)
    return transformers.MistralConfig(**more)


def mpt_config(row: Row) -> Any:
    """Transformers' own MPT has no fused attention. This GPT has the same layers, and has it."""
    without_dropout = dict.fromkeys(("attn_pdrop", "embd_pdrop", "resid_pdrop"), 0.0)
    inner = int(row["expansion"]) * int(row["hidden"])
    return transformers.GPT2Config(
        n_inner=inner, activation_function="gelu", **without_dropout, **sizes(row)
    )


def neusight_config(row: Row) -> Any:
    name = row["architecture"]
    kind, more = getattr(transformers, name).config_class, sizes(row)
    if name.startswith("Switch"):  # The table lacks these, which are in NeuSight's config.
        layers = more.pop("num_hidden_layers")
        del more["max_position_embeddings"]
        more |= {"num_layers": layers, "num_decoder_layers": layers, "num_experts": 4, "d_kv": 128}
        more |= {f"num_sparse_{half}_layers": layers // 2 for half in ("encoder", "decoder")}
        more |= {"d_ff": int(row["intermediate"]), "decoder_start_token_id": 0}
    elif row["intermediate"]:
        more["ffn_dim" if name.startswith("OPT") else "intermediate_size"] = int(
            row["intermediate"]
        )
    return kind(architectures=[name], **more)


def traced(tracer: Tracer, model: Any, row: Row, config: dict[str, Any], **settings: Any) -> Run:
    folder = Path(tempfile.gettempdir(), f"autotune-{os.getpid()}-{row['model']}-{row['seq_len']}")
    model.save_pretrained(folder)
    usual = {"method": "full", "weights": "fp32", "optimizer": "adamw", "lora_rank": 16}
    settings = {**usual, "model": str(folder), "seq_len": int(row["seq_len"]), **settings}
    config = {"batch_size": int(row["batch_size"]), **config}
    trace = tracer.trace(settings, config)
    (folder / "config.json").unlink()
    folder.rmdir()
    return {"model": row["model"], "family": row["model"], "config": config, "trace": trace}


def finetuning(folder: Path, tracer: Tracer) -> Iterator[Run]:
    for row in with_architectures(folder, "finetuning-a100.csv", "finetuning-models.csv"):
        config = {"precision": "bf16", "recompute": "on", "strategy": "sharded"}
        run = traced(
            tracer, finetuned_config(row), row, config, method=row["method"], weights="bf16"
        )
        run["config"]["replicas"] = int(row["replicas"])
        names = ("step_seconds", "peak_allocated_bytes", "memory_bytes")
        figures = {name: float(row[name]) for name in names if row[name]}
        yield run | figures | {"gpu": "a100-80gb", "fits": row["status"] == "ok"}


def mpt(folder: Path, tracer: Tracer) -> Iterator[Run]:
    for row in with_architectures(folder, "mpt.csv", "mpt-models.csv"):
        config = {"precision": "bf16", "recompute": row["checkpointing"], "strategy": "sharded"}
        run = traced(tracer, mpt_config(row), row, config)
        config = run["config"]
        config |= {name: int(row[name]) for name in ("replicas", "accumulation")}
        config["zero_stage"] = 3 if row["sharding"] == "full_shard" else 2
        samples = config["batch_size"] * config["accumulation"] * config["replicas"]
        seconds = samples / float(row["samples_per_second"])
        yield run | {"gpu": MPT_GPUS[row["gpu"]], "step_seconds": seconds}


def neusight(folder: Path, tracer: Tracer) -> Iterator[Run]:
    for row in with_architectures(folder, "neusight.csv", "neusight-models.csv"):
        model, config = neusight_config(row), {"precision": "fp32"}
        run = traced(tracer, model, row, config, attention="eager", optimizer="none")
        yield run | {"gpu": NEUSIGHT_GPUS[row["gpu"]], "step_seconds": float(row["step_seconds"])}


def family_of(name: str) -> str:
    """The first word, without a prefix for the weights' origin and without sizes."""
    return re.split(r"[\d_]", re.sub(r"^(tf|tv|gluon|ssl|swsl|ig|legacy|adv|ens_adv)_", "", name))[
        0
    ]


def timm_step(tracer: Tracer, row: Row) -> Any:
    """The step of timm's benchmark.py: SGD with momentum, under fp16 autocast."""
    import timm  # type: ignore[import-not-found]

    is_last = row["layout"] == "channels_last"
    layout = torch.channels_last if is_last else torch.contiguous_format
    model = timm.create_model(row["model"]).to(memory_format=layout)
    count = sum(weight.numel() for weight in model.parameters())
    if abs(count / 1e6 / float(row["million_parameters"]) - 1) > 0.05:
        raise ValueError("this timm builds another model under that name")
    optimizer = torch.optim.SGD(model.parameters(), 0.01, momentum=0.9)
    batch, side = int(row["batch_size"]), int(row["image_size"])
    images = torch.empty(batch, 3, side, side, memory_format=layout)
    tracer.recorder.begin_step()
    with torch.autocast("cpu", torch.bfloat16):
        logits = model(images)
        logits = logits[0] if isinstance(logits, tuple) else logits
        loss = torch.nn.functional.cross_entropy(logits, torch.zeros(batch, dtype=torch.long))
    loss.backward()
    optimizer.step()
    return tracer.recorder.end_step() | {"blocks": []}


def timm_models(folder: Path, tracer: Tracer) -> Iterator[Run]:
    os.environ["TIMM_FUSED_ATTN"] = "0"  # The PyTorch of these runs had none.
    for row in read(folder / "timm-rtx3090.csv"):
        try:
            trace = timm_step(tracer, row)
        except Exception as error:
            print(f"left out {row['model']}: {str(error)[:80]}", file=sys.stderr)
            continue
        batch = int(row["batch_size"])
        yield {
            "model": row["model"],
            "family": family_of(row["model"]),
            "gpu": "rtx3090",
            "config": {"batch_size": batch, "precision": "fp16"},
            "step_seconds": batch / float(row["samples_per_second"]),
            "trace": trace,
        }


TABLES = {"finetuning": finetuning, "mpt": mpt, "neusight": neusight, "timm": timm_models}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--tables", nargs="+", choices=list(TABLES), default=list(TABLES))
    args = parser.parse_args()
    tracer = Tracer()
    for table in args.tables:
        for run in TABLES[table](args.folder, tracer):
            print(json.dumps({"table": table, **run}), flush=True)


if __name__ == "__main__":
    main()
