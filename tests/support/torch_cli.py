"""For tests that run autotune on a small PyTorch script, whose times come from sleeping."""

import sys
import textwrap

from cli import Cli, words_of

PRELUDE = """
import argparse, time, torch
from torch.utils.data import DataLoader, Dataset, IterableDataset

parser = argparse.ArgumentParser()
for name, default in dict(bs=4, workers=0, accumulate=1, every=5000, way=0).items():
    parser.add_argument("--" + name, type=int, default=default)
args = parser.parse_args()
torch.set_num_threads(1)

class Net(torch.nn.Linear):
    seconds = 0.02

    def forward(self, batch):
        time.sleep(self.seconds)
        return super().forward(batch)

model = Net(4, 1)
optimizer = torch.optim.SGD(model.parameters(), lr=0.001)

def train(batch):
    model(batch).square().mean().backward()
    optimizer.step()
    optimizer.zero_grad()

def evaluate(loader):
    model.eval()
    with torch.no_grad():
        outputs = torch.cat([model(batch) for batch in loader])
    model.train()
    return outputs

def loader_of(samples, batch_size=4, **options):
    return DataLoader(torch.rand(samples, 4), batch_size, **options)
"""
TWO_RANKS = f"{sys.executable} -m torch.distributed.run --standalone --nproc-per-node 2"


class TorchCli(Cli):
    switches = "off"  # Most tests are of one placeholder, and need no other knob in the search.

    def write(self, text, prelude=PRELUDE):
        (self.folder / "train.py").write_text(prelude + textwrap.dedent(text))

    def on_script(self, line, arguments="", status=0, python=sys.executable):
        self.environment["GLOO_SOCKET_IFNAME"] = "lo"
        command = words_of(f"{python} train.py {arguments}")
        return self.run_json(
            [*words_of(line), "--switches", self.switches, "--json", "--", *command], status
        )

    def line_of(self, text):
        lines = (self.folder / "train.py").read_text().splitlines()
        return next(number for number, line in enumerate(lines, 1) if text in line)

    def assert_about(self, value, least):
        """A sleep never ends early, and on a busy host may end much later."""
        self.assertGreater(value, 0.9 * least)
        self.assertLess(value, 1.8 * least)


def found(document, kind):
    return next((each for each in document["findings"] if each["kind"] == kind), {})


def checked(document, name):
    (check,) = (each for each in document["checks"] if each["name"] == name)
    return check["status"], check["message"]
