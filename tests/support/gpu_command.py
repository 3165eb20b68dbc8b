"""A user's command on stand_in_nvml.cc's GPUs, which reports as the hook does."""

import argparse
import json
import os
import socket
import sys
import time

GIB = 1 << 30

parser = argparse.ArgumentParser()
parser.add_argument("--bs", type=int, default=32)
parser.add_argument("--ranks", "--nproc_per_node", default="1", help="a count, or gpu")
parser.add_argument("--tp", type=int, default=1)
parser.add_argument("--device", type=int, default=0, help="that of rank 0")
parser.add_argument("--gib", type=float, default=1, help="allocated at batch 32")
parser.add_argument("--total", type=float, default=16)
parser.add_argument("--retries", type=int, default=0)
parser.add_argument("--compile", type=float, default=0, help="seconds, once it is ready")
parser.add_argument("--fail", help="the error that it ends with")
args = parser.parse_args()

visible = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")
if "RECORD" in os.environ:
    with open(os.environ["RECORD"], "a") as record:
        print(json.dumps({"visible": ",".join(visible), "bs": args.bs}), file=record)
if args.fail:
    sys.exit("Traceback (most recent call last):\n" + args.fail)
ranks = len(visible) if args.ranks == "gpu" else int(args.ranks)
cards = [visible[args.device + rank].split("-")[-5:][0][0] for rank in range(ranks)]
allocated, context = args.gib * GIB * args.bs / 32, GIB / 2
for card in cards:
    if card in os.environ.get("STAND_IN_FULL", "") or allocated + context > args.total * GIB:
        sys.exit("torch.OutOfMemoryError: CUDA out of memory.")
if "AUTOTUNE_SOCKET" not in os.environ:
    sys.exit(0)
channel = socket.socket(socket.AF_UNIX)
channel.connect(os.environ["AUTOTUNE_SOCKET"])


def send(event, rank=0, **fields):
    line = json.dumps({"version": 1, "event": event, "rank": rank, **fields})
    channel.sendall(line.encode() + b"\n")


send("ready", ranks=ranks)
send("facts", observed={"device": "cuda", "counted_by": "dataloader", "steps_by": "optimizer"})
for rank, card in enumerate(cards):
    send(
        "device",
        rank,
        uuid=f"GPU-{card}0ab0000-0000-0000-0000-000000000000",
        index=args.device + rank,
        name="Its own GPU",
        total_bytes=args.total * GIB,
        capacity_bytes=args.total * GIB - context,
        allocator_retries=args.retries,
    )
if args.compile:
    send("compiling", active=True)
    time.sleep(args.compile)
    send("compiling", active=False)
for index in range(10_000):
    # The first step's peak holds cuDNN's trials, and only some steps tell theirs.
    peak = {"device_memory_bytes": int(allocated if index else 99 * GIB)} if index % 4 < 2 else {}
    for rank in range(ranks):
        seconds = 0.001 * (args.bs + 32)
        send(
            "step", rank, index=index, samples=args.bs, micro_steps=1, step_seconds=seconds, **peak
        )
    time.sleep(0.001)
