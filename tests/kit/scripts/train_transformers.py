"""Trains Transformers' GPT-2 on generated tokens. Its Trainer would need Accelerate too."""

import argparse
from typing import Any

import torch
import transformers
from speedometer import Speedometer

HALF_TYPES = {"bf16": torch.bfloat16, "fp16": torch.float16}


class GeneratedText(torch.utils.data.Dataset):
    def __init__(self, vocabulary: int, length: int) -> None:
        self._texts = torch.randint(vocabulary, (4096, length))

    def __len__(self) -> int:
        return 1_000_000

    def __getitem__(self, index: int) -> dict[str, Any]:
        tokens = self._texts[index % len(self._texts)]
        return {"input_ids": tokens, "labels": tokens}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--layers", type=int, default=12)
    parser.add_argument("--width", type=int, default=768)
    parser.add_argument("--vocabulary", type=int, default=50257)
    parser.add_argument("--seq-len", type=int, default=512)
    parser.add_argument("--batch-size", type=int, default=4)
    parser.add_argument("--precision", choices=["fp32", "tf32", *HALF_TYPES], default="fp32")
    parser.add_argument("--seconds", type=float, default=600)
    return parser.parse_args()


def make_model(args: argparse.Namespace) -> Any:
    config = transformers.GPT2Config(
        vocab_size=args.vocabulary,
        n_layer=args.layers,
        n_embd=args.width,
        n_head=args.width // 64,
        bos_token_id=0,
        eos_token_id=0,
        use_cache=False,
    )
    with torch.device(args.device):
        return transformers.GPT2LMHeadModel(config)


def main() -> None:
    args = parse_arguments()
    if args.precision == "tf32":
        torch.backends.fp32_precision = "tf32"  # The Trainer's --tf32 does this.
    half = HALF_TYPES.get(args.precision)
    model = make_model(args)
    optimizer = torch.optim.AdamW(model.parameters(), lr=5e-5)
    schedule = transformers.get_constant_schedule_with_warmup(optimizer, 100)
    scaler = torch.amp.GradScaler(args.device, enabled=args.precision == "fp16")
    loader = torch.utils.data.DataLoader(
        GeneratedText(args.vocabulary, args.seq_len),
        args.batch_size,
        collate_fn=transformers.default_data_collator,
        pin_memory=args.device == "cuda",
    )
    speedometer = Speedometer(args.device, args.seconds)
    for batch in loader:
        batch = {name: tensor.to(args.device, non_blocking=True) for name, tensor in batch.items()}
        with torch.autocast(args.device, half, enabled=half is not None):
            loss = model(**batch).loss
        scaler.scale(loss).backward()
        scaler.unscale_(optimizer)
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        scaler.step(optimizer)
        scaler.update()
        schedule.step()
        optimizer.zero_grad()
        if speedometer.count(len(batch["labels"])):
            break


if __name__ == "__main__":
    main()
