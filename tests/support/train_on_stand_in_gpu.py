"""A user's PyTorch script on stand_in_cuda.py's GPU, which is card 0 of stand_in_nvml.cc."""

import argparse

import stand_in_cuda
import torch

GIB = 1 << 30

parser = argparse.ArgumentParser()
parser.add_argument("--bs", type=int)
parser.add_argument("--gib", type=float, help="allocated at batch 32")
args = parser.parse_args()

card = stand_in_cuda.Card(uuid="00ab0000-0000-0000-0000-000000000000", foreign_bytes=GIB // 2)
stand_in_cuda.install(card)
model = torch.nn.Linear(4, 1).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0)
activations = int(args.gib * GIB * args.bs / 32)
# As cuDNN's trials do, the first step takes all that is free, and the allocator keeps it.
card.allocate(card.total_bytes - card.foreign_bytes)
card.free(card.total_bytes - card.foreign_bytes)
for batch in torch.utils.data.DataLoader(torch.zeros(1, 4).expand(1 << 20, 4), batch_size=args.bs):
    card.allocate(activations)
    loss = model(batch.cuda()).sum()
    stand_in_cuda.work(0.0005 * (args.bs + 32))
    loss.backward()
    card.free(activations)
    optimizer.step()
