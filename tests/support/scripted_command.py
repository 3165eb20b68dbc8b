"""A user's command without PyTorch. It sends the times of a formula and does not spend them."""

import argparse
import json
import os
import signal
import socket
import subprocess
import sys
import time

parser = argparse.ArgumentParser()
parser.add_argument("--bs", type=int, default=32)
parser.add_argument("--accum", type=int, default=1)
parser.add_argument("--ranks", type=int, default=1)
parser.add_argument("--nodes", type=int, default=int(os.environ.get("SLURM_NTASKS", 1)))
parser.add_argument("-j", type=int, default=0)
parser.add_argument("--speed", type=float, default=1)
parser.add_argument("--do", default="", help="what it gets wrong")
parser.add_argument("--above", type=int, default=0, help="... above this batch size")
parser.add_argument("--facts", type=json.loads, default={})
parser.add_argument("--load", type=float, default=0, help="seconds of input for each sample")
parser.add_argument("--write", action="append", default=[])
args, _ = parser.parse_known_args()
action = args.do if args.bs > args.above else ""

if "RECORD" in os.environ:
    with open(os.environ["RECORD"], "a") as record:
        print(json.dumps({"argv": sys.argv[1:], "pid": os.getpid(), **os.environ}), file=record)
for path in filter(None, [*args.write, os.environ.get("WRITE")]):
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with open(path, "a") as file:
        file.write("written\n")
if action == "daemonise":
    subprocess.Popen([sys.executable, __file__, "--do", "hang"], start_new_session=True)
if action in ("hang", "daemonise"):
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    time.sleep(600)
if action == "out_of_memory":
    raise MemoryError
if action == "exit" or "AUTOTUNE_SOCKET" not in os.environ:
    sys.exit(0 if action else 7)

batch = {"ignore": 32, "divide": max(1, args.bs // args.ranks)}.get(action, args.bs)
threads = 1 if action == "own_threads" else int(os.environ.get("OMP_NUM_THREADS", 1))
compute = 0.01 * args.accum * (max(batch, 16) + 1) / args.speed
load = args.load * batch * args.accum
wait = max(0, load / args.j - compute) if args.j else load
memory = int(1e8 + 5e7 * max(0, batch - 16))

channel = socket.socket(socket.AF_UNIX)
channel.connect(os.environ["AUTOTUNE_SOCKET"])


def send(event, rank=0, **fields):
    rank += args.ranks * int(os.environ.get("NODE_RANK", os.environ.get("SLURM_PROCID", 0)))
    line = json.dumps({"version": 1, "event": event, "rank": rank, **fields})
    channel.sendall(line.encode() + b"\n")


send("ready", ranks=args.ranks * args.nodes)
facts = {"threads": threads, "workers": args.j, "counted_by": "dataloader", "evaluations": 1}
send("facts", observed={**facts, "torch": "2.0.0", "steps_by": "optimizer", **args.facts})
if action in ("slow_once", "dip_once") and not os.path.exists("kept/was_slow"):
    open("kept/was_slow", "w").close()
    compute *= 2 if action == "slow_once" else 1.3
if action == "drift":
    with open(os.environ["RECORD"]) as record:
        compute *= 1.3 if len(record.readlines()) > 4 else 1
if action == "lucky" and args.ranks > 1 and not os.path.exists("kept/was_lucky"):
    open("kept/was_lucky", "w").close()
    compute /= 2
if action == "contend":
    compute *= args.ranks**2
began = time.monotonic()
for index in range(10_000):
    factor = {
        "sag": 1 + min(time.monotonic() - began, 1),
        "jitter": 30 if index // 40 % 3 == 2 else 1,
    }
    seconds = (5 if index < 3 else 1) * factor.get(action, 1) * compute / 10
    more = {"leak": 1e5 * index, "settle": 1e7 * min(index, 5)}.get(action, 0)
    for rank in range(args.ranks):
        send(
            "step",
            rank,
            index=index,
            samples=batch * args.accum,
            micro_steps=args.accum,
            step_seconds=seconds + wait / 10,
            input_seconds=wait / 10,
            compute_seconds=seconds,
            device_memory_bytes=int(memory + more),
            loss_finite=action != "nan" or index < 32,
        )
    time.sleep(0.001)
