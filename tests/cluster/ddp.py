"""An ordinary DistributedDataParallel script, for torchrun or srun to start."""

import argparse
import os
import socket

import torch

parser = argparse.ArgumentParser()
parser.add_argument("--bs", type=int)
parser.add_argument("--steps", type=int, default=10**6)
args = parser.parse_args()

if "RANK" not in os.environ:
    os.environ.update(RANK=os.environ["SLURM_PROCID"], WORLD_SIZE=os.environ["SLURM_NTASKS"])
torch.distributed.init_process_group("gloo")
with open(f"trained-on-{socket.gethostname()}", "w") as mark:
    mark.write(str(args.bs))
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(64, 64))
optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
for _ in range(args.steps):
    optimizer.zero_grad()
    model(torch.randn(args.bs, 64)).square().mean().backward()
    optimizer.step()
torch.distributed.destroy_process_group()
