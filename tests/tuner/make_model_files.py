"""Saves models into the present folder in each way that people do."""

import torch
from torch import nn


class Tagger(nn.Module):
    """Two inputs, tied weights, a head that gets no gradient, and a tuple for an output."""

    def __init__(self):
        super().__init__()
        self.words = nn.Embedding(50, 8)
        self.decoder = nn.Linear(8, 50)
        self.decoder.weight = self.words.weight
        self.unused = nn.Linear(8, 1)

    def forward(self, tokens, mask):
        hidden = self.words(tokens) * mask.unsqueeze(-1)
        return self.decoder(hidden), self.unused(hidden)


net = nn.Sequential(
    nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(4, 5)
)
torch.jit.script(net).save("net.pt")
torch.jit.script(Tagger()).save("tagger.pt")
torch.save(net.state_dict(), "weights.pt")
torch.save(net, "pickled.pt")
torch.export.save(torch.export.export(net, (torch.randn(2, 3, 8, 8),)), "exported.pt2")
torch.jit.freeze(torch.jit.script(net.eval())).save("frozen.pt")
