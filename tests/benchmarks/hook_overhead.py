"""What the hook adds to a step, as a share of 50 ms. Run nothing beside it.

The model has many layers and next to no arithmetic, so that the hook's cost stands out.
"""

import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time

from common import ROOT

LAYERS, STEPS, ROUNDS = 200, 300, 60
AS_IN_A_TUNE = {"traces_lines": True, "scatters": True, "rehearses": True}


def train() -> None:
    """Times a stretch of steps for each line on stdin."""
    import torch

    torch.set_num_threads(1)
    model = torch.nn.Sequential(
        torch.nn.Linear(4, 4), *[torch.nn.Identity() for _ in range(LAYERS)]
    )
    optimizer = torch.optim.SGD(model.parameters(), lr=0)
    loader = torch.utils.data.DataLoader([(torch.zeros(4), 0)] * 2 * STEPS, batch_size=2)
    for _ in sys.stdin:
        began = time.perf_counter()
        for inputs, _label in loader:
            model(inputs).sum().backward()
            optimizer.step()
        print((time.perf_counter() - began) / STEPS, flush=True)


def drain(listener: socket.socket) -> None:
    connection = listener.accept()[0]
    while connection.recv(1 << 20):
        time.sleep(0.01)  # As autotune does.


def turn(child: "subprocess.Popen[bytes]") -> float:
    assert child.stdin and child.stdout
    child.stdin.write(b"\n")
    child.stdin.flush()
    return float(child.stdout.readline())


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"{folder}/events")
        listener.listen()
        threading.Thread(target=drain, args=(listener,), daemon=True).start()
        hook = {"PYTHONPATH": f"{ROOT}/probes/hook", "AUTOTUNE_SOCKET": f"{folder}/events"}
        hook["AUTOTUNE_PROBE"] = json.dumps(AS_IN_A_TUNE)
        command, pipe = [sys.executable, __file__, "train"], subprocess.PIPE
        with (
            subprocess.Popen(command, stdin=pipe, stdout=pipe) as plain,
            subprocess.Popen(command, stdin=pipe, stdout=pipe, env=os.environ | hook) as hooked,
        ):
            added = [turn(hooked) - turn(plain) for _ in range(ROUNDS + 1)][1:]
    median = statistics.median(added)
    print(f"{1000 * median:.3f} ms a step with {LAYERS} layers: {median / 0.05:.1%} of 50 ms")


if __name__ == "__main__":
    train() if sys.argv[1:] == ["train"] else main()
